//! On random edits, `lint --base` and the hook report what a full run newly finds, and nothing that it does not find.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::random::{Random, scaled};
use crate::support::{Folder, example, findings};

fn application(name: &str, cluster: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec:\n  destination: {{name: {cluster}}}\n  \
         source: {{repoURL: 'https://git.example.invalid/infra.git', {source}}}\n"
    )
}

/// An overlay and a chart go to one cluster, and plain manifests and that chart to another.
fn repo() -> Folder {
    let both =
        example::manifest("# NodePool spec\nweight: 10\n# NodePool spec.template\nmetadata: {labels: {tier: web}}");
    let (pool, class) = both.split_once("---\n").unwrap();
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n\
               spec: {nodeSelector: {karpenter.sh/nodepool: default, tier: web}, containers: [{name: a, image: a}]}\n";
    let template = pool.replacen("name: default", "name: batch", 1).replace("10", "{{ .Values.weight }}");
    Folder::committed(&[
        ("base/kustomization.yaml", "resources: [pool.yaml, class.yaml]\n"),
        ("base/pool.yaml", pool),
        ("base/class.yaml", class),
        (
            "overlay/kustomization.yaml",
            "resources: [../base, pod.yaml]\npatches: [{path: patch.yaml, target: {kind: NodePool}}]\n",
        ),
        ("overlay/patch.yaml", "- {op: add, path: /spec/limits, value: {cpu: 10}}\n"),
        ("overlay/pod.yaml", pod),
        ("plain/pool.yaml", pool),
        ("plain/pod.yaml", pod),
        ("classes/class.yaml", class),
        ("chart/Chart.yaml", "apiVersion: v2\nname: batch\nversion: 0.1.0\n"),
        ("chart/values.yaml", "weight: 10\n"),
        ("chart/large.yaml", "weight: 10\n"),
        ("chart/templates/pool.yaml", &template),
        ("apps/a.yaml", &application("a", "north", "path: overlay")),
        ("apps/b.yaml", &application("b", "north", "path: chart")),
        ("apps/c.yaml", &application("c", "south", "path: plain")),
        ("apps/d.yaml", &application("d", "south", "path: classes")),
        ("apps/e.yaml", &application("e", "south", "path: chart, helm: {valueFiles: [large.yaml]}")),
    ])
}

const EDITS: [(&str, &str); 9] = [
    ("weight: 10", "weight: 1000"),
    ("cpu: 10", "cpus: 10"),
    ("name: default\nspec:\n  role", "name: renamed\nspec:\n  role"),
    ("labels: {tier: web}", "labels: {tier: api}"),
    ("{name: south}", "{name: north}"),
    ("path: classes", "path: plain"),
    (", class.yaml]", "]"),
    ("[amd64]", "[amd46]"),
    ("role: node", "rol: node"),
];

/// Each error and warning as its file and rule.
fn loud(report: &Value) -> BTreeSet<String> {
    let loud = findings(report).iter().filter(|finding| finding["severity"] != "note");
    loud.map(|finding| format!("{} {}", finding["file"], finding["rule"])).collect()
}

#[test]
fn a_run_on_a_change_equals_a_full_run() {
    let (folder, mut random) = (repo(), Random::new());
    assert_eq!(loud(&folder.lint(&[])), BTreeSet::new());
    let names = folder.shell("git ls-files");
    let places = names.lines().flat_map(|name| EDITS.map(|edit| (name, edit)));
    let places: Vec<_> = places.filter(|(name, (from, _))| folder.read(name).contains(from)).collect();
    let mut found = 0;
    for _ in 0..scaled(12) {
        folder.shell("git checkout -q .");
        let edits: Vec<_> = (0..=random.below(2)).map(|_| *random.pick(&places)).collect();
        for (name, (from, to)) in &edits {
            folder.write(name, folder.read(name).replacen(from, to, 1));
        }
        let whole = loud(&folder.lint(&[]));
        let staged = edits.iter().map(|(name, _)| *name);
        let hook: Vec<_> = ["--base", "HEAD", "--tracked-only"].into_iter().chain(staged).collect();
        for args in [&["--base", "HEAD"][..], &hook] {
            // A class that is gone is proven missing only by the earlier revision.
            let mut narrowed = loud(&folder.lint(args));
            narrowed.retain(|finding| whole.contains(finding) || !finding.contains("references/"));
            assert_eq!(narrowed, whole, "{args:?} after {edits:?}");
        }
        found += whole.len();
    }
    assert!(found > 8, "{found}");
}
