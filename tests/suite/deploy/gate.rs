//! A run that passes has checked everything, or says what it has not.

use super::{Fixture, nodes, skips, too_heavy, with_chart};
use crate::support::{BINARY, Folder, Run, faults};

fn overlay(kustomization: &str) -> Folder {
    Folder::new(&[("site/kustomization.yaml", kustomization), ("site/nodes.yaml", &nodes("5"))])
}

#[test]
fn what_kustomize_refuses_is_an_error_at_its_cause() {
    let missing_file = "
        # file: site/kustomization.yaml
        resources:
          - nodes.yaml
          - node.yaml";
    let misspelt_key = "
        # file: site/kustomization.yaml
        resources: [nodes.yaml]
        patchs: []";
    let patch_of_nothing = "
        # file: site/kustomization.yaml
        resources: [nodes.yaml]
        patches:
          - patch: |
              apiVersion: karpenter.sh/v1
              kind: NodePool
              metadata: {name: ghost}";
    for (kustomization, line) in [(missing_file, 3), (misspelt_key, 2), (patch_of_nothing, 6)] {
        let repo = Fixture::new(kustomization);
        repo.write("site/nodes.yaml", nodes("5"));
        assert_eq!(repo.faults(&[]), [format!("site/kustomization.yaml:{line} error yaml/render-failure")]);
    }
}

#[test]
fn a_file_that_something_else_writes_first_is_no_fault() {
    let folder = overlay("resources: [nodes.yaml, made.yaml]\nsecretGenerator: [{name: a, envs: [.env]}]");
    folder.write(".gitignore", "made.yaml\n");
    folder.commit();
    let report = folder.lint(&[]);
    assert_eq!((faults(&report), skips(&report)), (vec![], vec!["site/kustomization.yaml unrendered".into()]));
    folder.write("site/made.yaml", "{apiVersion: v1, kind: Service, metadata: {name: a}}");
    assert!(skips(&folder.lint(&[])).is_empty());
}

#[test]
fn a_template_that_does_not_parse_is_an_error_whatever_the_values() {
    let folder = with_chart(
        "
        # file: charts/pools/templates/_names.tpl
        {{/* Names. */}}
        {{ if }}",
    );
    assert_eq!(folder.faults(&[]), ["charts/pools/templates/_names.tpl:2 error yaml/render-failure"]);
}

#[test]
fn any_document_that_kubectl_refuses_fails_its_file() {
    for (document, rule) in [
        ("%TAG ! a", "yaml/syntax"),
        ("# x\n...", "yaml/syntax"),
        ("kind: Service", "api/missing-type"),
        ("!x y", "api/missing-type"),
    ] {
        let text = format!("{}---\n{document}\n", nodes("5"));
        let line = text.lines().count();
        assert_eq!(Folder::new(&[("a.yaml", &text)]).faults(&[]), [format!("a.yaml:{line} error {rule}")]);
    }
}

#[test]
fn pointers_absent_submodules_and_loose_settings_are_skips() {
    let folder = Fixture::new(
        r#"
        # file: .gitmodules
        [submodule "x"]
          path = vendor/x
        # file: big.json
        version https://git-lfs.github.com/spec/v1
        oid sha256:00
        size 1
        # file: sizes.yaml
        gpu:
          requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]"#,
    );
    std::fs::create_dir_all(folder.path().join("vendor/x")).unwrap();
    assert_eq!(skips(&folder.lint(&[])), ["big.json unreadable", "sizes.yaml unsupported", "vendor/x unreadable"]);
}

#[test]
fn a_tracked_file_in_an_ignored_folder_is_checked() {
    let folder =
        Folder::new(&[(".gitignore", "out/\n"), ("out/kept.yaml", &nodes("101")), ("out/loose.yaml", &nodes("102"))]);
    folder.shell("git init -q && git add -f out/kept.yaml");
    assert_eq!(folder.faults(&[]), too_heavy("out/kept.yaml:6"));
}

#[test]
fn a_change_to_a_helper_reports_what_it_breaks_and_nothing_older() {
    let folder = with_chart(
        r#"
        # file: charts/pools/templates/nodes.yaml
        # NodePool spec
        weight: {{ include "weight" . }}
        # file: charts/pools/templates/_helpers.txt
        {{ define "weight" }}5{{ end }}
        # file: clusters/old/nodes.yaml
        # NodePool spec
        weight: 999"#,
    );
    folder.commit();
    folder.write("draft.yaml", nodes("888"));
    folder.write("charts/pools/templates/_helpers.txt", r#"{{ define "weight" }}500{{ end }}"#);
    assert_eq!(folder.faults(&["--base", "HEAD", "--tracked-only"]), too_heavy("charts/pools/templates/nodes.yaml:6"));
    assert_eq!(folder.faults(&["--base", "HEAD"]).len(), 2);
}

#[test]
fn a_level_that_the_config_raises_is_a_change() {
    let folder = Folder::new(&[("a.yaml", &nodes("5").replace("v20250915", "latest")), (".karp.yaml", "version: 1\n")]);
    folder.commit();
    folder.write(".karp.yaml", "version: 1\nknownLabels: [a]\n");
    assert!(folder.faults(&["--base", "HEAD"]).is_empty());
    folder.write(".karp.yaml", "version: 1\nrules: {nodeclass/ami-latest: error}\n");
    assert_eq!(folder.run(&["lint", "--base", "HEAD"]).code, 1);
}

#[test]
fn a_comparison_reads_a_generators_file_and_writes_nothing() {
    let folder = overlay("resources: [nodes.yaml]\npatches: [{path: size.ops, target: {kind: NodePool}}]");
    folder.write("site/size.ops", "- {op: add, path: /spec/weight, value: 7}");
    folder.commit();
    folder.write("site/size.ops", "- {op: add, path: /spec/weight, value: 8}");
    folder.shell("touch site/nodes.yaml");
    let index = std::fs::read(folder.path().join(".git/index")).unwrap();
    let plan = folder.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    assert_eq!(plan["changes"][0]["fields"][0]["from"], 7);
    assert_eq!(std::fs::read(folder.path().join(".git/index")).unwrap(), index);
}

#[test]
fn a_slow_run_shows_its_progress_on_a_terminal_and_nowhere_else() {
    let folder = overlay("resources: [nodes.yaml]");
    folder.write("slow/kustomize", "#!/bin/sh\nsleep 1.5\ncat site/nodes.yaml\n");
    let lint = |wrapper: &str| {
        let script = format!("chmod +x slow/kustomize && TERM=xterm PATH=$PWD/slow:$PATH {wrapper} \"$0\" lint site");
        Run::of(folder.command("sh").args(["-c", &script, BINARY]), "").success()
    };
    let piped = lint("");
    assert!(piped.stderr.is_empty() && !piped.stdout.contains("Rendering"), "{piped:?}");
    let shown = lint("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'").stdout;
    let (progress, report) = shown.rsplit_once("\x1b[2K").unwrap();
    assert!(
        progress.contains("Rendering 0/1") && report.contains("Checked") && !report.contains("Rendering"),
        "{shown:?}"
    );
}

#[test]
fn two_lines_that_a_template_fills_each_open_their_own_field() {
    let repo = Fixture::new(
        "
        # file: pool.tftpl
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: a}
        spec:
          template:
            metadata:
              labels:
                ${indent(8, labels)}
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements:
                ${indent(8, requirements)}",
    );
    let errors = repo.faults(&[]).into_iter().filter(|fault| fault.contains(" error "));
    assert_eq!(errors.count(), 0);
}

#[test]
fn an_overlay_that_has_lost_its_pools_is_still_ours() {
    let folder = Folder::new(&[
        ("shared/sizes/kustomization.yaml", "resources: [nodes.yaml]\n"),
        ("shared/sizes/nodes.yaml", &nodes("10")),
    ]);
    for lost in ["../shared/sises", "../elsewhere/node-pools", "karpenter.yaml"] {
        folder.write("east/kustomization.yaml", format!("resources:\n  - {lost}\n"));
        assert_eq!(folder.faults(&[]), ["east/kustomization.yaml:2 error yaml/render-failure"], "{lost}");
    }
    folder.write("east/kustomization.yaml", "resources: [../shared/website]\n");
    assert!(folder.faults(&[]).is_empty());
}

#[test]
fn a_cluster_whose_source_is_lost_is_named_if_the_others_get_pools() {
    let folder = Fixture::new(
        "
        # file: argocd/set.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: base}
        spec:
          generators: [{list: {elements: [{at: east}, {at: west}]}}]  # skip: unrendered
          template:
            metadata: {name: '{{at}}'}
            spec:
              destination: {name: '{{at}}'}
              source: {repoURL: 'https://example.com/us/fleet', path: 'sites/{{at}}'}
        # file: sites/east/nodes.yaml
        # NodePool spec",
    );
    folder.check();
    folder.write("sites/west/kustomization.yaml", "resources: [../../gone]\n");
    assert_eq!(folder.faults(&[]), ["sites/west/kustomization.yaml:1 error yaml/render-failure"]);
}

#[test]
fn a_broken_deployer_is_reported_if_it_leads_to_pools() {
    let application = "
        # file: site/index.yaml
        {}
        # file: argocd/one.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: one}
        spec:
          destination: {name: east}
          source:
            repoURL: https://example.com/us/fleet
            path: charts/pools";
    let with_tab = application.replace("  source", "\tsource");
    assert_eq!(with_chart(&with_tab).faults(&[]), ["argocd/one.yaml:6 error yaml/syntax"]);
    assert!(with_chart(&with_tab.replace("charts/pools", "site")).faults(&[]).is_empty());
    let with_hard_space = application.replace("kind: ", "kind:\u{a0}");
    assert_eq!(with_chart(&with_hard_space).faults(&[]), ["argocd/one.yaml:2 error yaml/syntax"]);
    with_chart(
        "
        # file: flux/one.yaml
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        spec:
        	chart: {spec: {chart: ./charts/pools}}  # fault: yaml/syntax error",
    )
    .check();
}

#[test]
fn broken_values_are_reported_wherever_pools_take_them_from() {
    Fixture::new(
        "
        # file: east/all.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: all}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./sizes
          postBuild: {substituteFrom: [{kind: ConfigMap, name: weights}]}
        # file: east/weights.yaml
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: weights}
        data:
        	WEIGHT: '5'  # fault: yaml/syntax error
        # file: east/other.yaml
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: other}
        data:
        	WEIGHT: '5'
        # file: sizes/nodes.yaml
        # NodePool spec
        weight: ${WEIGHT}",
    )
    .check();
    Fixture::new(
        r#"
        # file: main.tf
        variable "weight" {}
        resource "kubectl_manifest" "pool" {
          yaml_body = <<-YAML
            # NodePool spec
            weight: ${var.weight}
            # end
          YAML
        }
        # file: terraform.tfvars
        weight = = 5  # skip: unreadable"#,
    )
    .check();
}
