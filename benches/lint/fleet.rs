//! A GitOps repo of many clusters, timed against what it costs only to render it.

use std::fmt::Write;
use std::process::Command;

use crate::measure::{command, measure};
use crate::repos::{deployment, pool_and_class};
use crate::support::{BINARY, Folder, Run};

const ENVIRONMENTS: [&str; 3] = ["dev", "staging", "prod"];
pub const HOOK: [&str; 5] = ["lint", "--quiet", "--base", "HEAD", "--tracked-only"];
const POOLS: usize = 4;
const WORKLOADS: usize = 31;

fn cluster_name(n: usize) -> String {
    format!("{}-{}", ENVIRONMENTS[n % 3], n / 3)
}

/// Each cluster has three overlays, and takes a chart of pools with its environment's values.
pub fn generate(clusters: usize) -> Folder {
    let folder = Folder::new(&[("README.md", "A fleet.\n")]);
    write_bases(&folder);
    let mut elements = String::new();
    for n in 0..clusters {
        let (name, environment) = (cluster_name(n), ENVIRONMENTS[n % 3]);
        writeln!(elements, "          - {{cluster: {name}, env: {environment}, url: 'https://{name}.example.com'}}")
            .unwrap();
        let patched = |base: &str, kind: &str, path: &str| {
            format!(
                "resources: [../../../{base}]\npatches:\n  - target: {{kind: {kind}}}\n    patch: '- {{op: replace, path: {path}, value: {name}}}'\n"
            )
        };
        folder.write(&format!("clusters/{name}/apps/kustomization.yaml"), "resources: [../../../apps]\n");
        folder.write(
            &format!("clusters/{name}/karpenter/kustomization.yaml"),
            patched("pools", "EC2NodeClass", "/spec/role"),
        );
        let controller = patched("controller", "HelmRelease", "/spec/values/settings/clusterName");
        folder.write(&format!("clusters/{name}/controller/kustomization.yaml"), controller);
    }
    let overlays =
        ["apps", "karpenter", "controller"].map(|part| (part, format!("path: 'clusters/{{{{.cluster}}}}/{part}'")));
    let chart = ("teams", "path: charts/teams, helm: {valueFiles: ['values-{{.env}}.yaml']}".to_owned());
    for (part, source) in overlays.into_iter().chain([chart]) {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {part}}}
spec:
  goTemplate: true
  generators:
    - list:
        elements:
{elements}  template:
    metadata: {{name: '{{{{.cluster}}}}-{part}'}}
    spec:
      source: {{repoURL: 'https://example.com/us/fleet', {source}}}
      destination: {{server: '{{{{.url}}}}'}}
"
        );
        folder.write(&format!("argocd/{part}.yaml"), set);
    }
    folder
}

fn write_bases(folder: &Folder) {
    let base = |name: &str, texts: Vec<String>| {
        let files: Vec<_> = (0..texts.len()).map(|n| format!("{n}.yaml")).collect();
        folder.write(&format!("{name}/kustomization.yaml"), format!("resources: [{}]\n", files.join(", ")));
        for (file, text) in files.iter().zip(texts) {
            folder.write(&format!("{name}/{file}"), text);
        }
    };
    base("apps", (0..WORKLOADS).map(|n| deployment(n, Some(n % POOLS))).collect());
    base("pools", (0..POOLS).map(pool_and_class).collect());
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: karpenter}\nspec:\n  \
                   chart: {spec: {chart: karpenter, version: 1.8.3, sourceRef: {kind: HelmRepository, name: karpenter}}}\n  \
                   values: {settings: {clusterName: base, interruptionQueue: karpenter}}\n";
    base("controller", vec![release.into()]);

    folder.write("charts/teams/Chart.yaml", "apiVersion: v2\nname: teams\nversion: 1.0.0\n");
    folder
        .write("charts/teams/templates/nodes.yaml", pool_and_class(500).replace("cpu: 1500", "cpu: {{ .Values.cpu }}"));
    for (environment, cpu) in ENVIRONMENTS.into_iter().zip([500, 1000, 2000]) {
        folder.write(&format!("charts/teams/values-{environment}.yaml"), format!("cpu: {cpu}\n"));
    }
}

/// A committed fleet in which one file has been edited since.
pub fn edited(clusters: usize, file: &str, more: &str) -> Folder {
    let folder = generate(clusters);
    let commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm fleet";
    Run::of(folder.command("sh").args(["-c", commit]), "").success();
    folder.write(file, folder.read(file) + more);
    folder
}

/// Every overlay, and the chart with each values file, on all cores.
fn rendering_alone(folder: &Folder) -> Command {
    let cores = std::thread::available_parallelism().unwrap();
    let script = format!(
        "{{ for overlay in clusters/*/*; do echo kustomize build $overlay; done; \
           for values in charts/teams/values-*; do echo helm template charts/teams -f $values; done; }} | xargs -P {cores} -L 1 env"
    );
    command(folder, "sh", &["-c", &script])
}

pub fn overlay() -> String {
    format!("clusters/{}/karpenter/kustomization.yaml", cluster_name(2))
}

/// More lines for the overlay.
pub fn patch(weight: usize) -> String {
    format!("  - target: {{kind: NodePool}}\n    patch: '- {{op: replace, path: /spec/weight, value: {weight}}}'\n")
}

pub fn compare_with_rendering(clusters: usize) {
    let overlay = overlay();
    let (readme, one) = (edited(clusters, "README.md", "More.\n"), edited(clusters, &overlay, &patch(7)));
    assert_eq!(one.run(&["scopes", "-o", "json"]).json()["scopes"].as_array().unwrap().len(), clusters);
    let mut commands = [
        ("rendering alone", rendering_alone(&one)),
        ("lint .", command(&one, BINARY, &["lint", "."])),
        ("the hook, for a file that nothing reads", command(&readme, BINARY, &HOOK)),
        ("the hook, for one cluster's overlay", command(&one, BINARY, &[&HOOK[..], &[&overlay]].concat())),
        ("diff --base, for one cluster's overlay", command(&one, BINARY, &["diff", "--base", "HEAD"])),
    ];
    let costs = measure(&mut commands, 5);
    println!("A fleet of {clusters} clusters");
    for ((who, _), cost) in commands.iter().zip(&costs) {
        println!("  {who:42} {:9.1} ms   x{:.3}", cost.milliseconds, cost.milliseconds / costs[0].milliseconds);
    }
}
