//! Deployers that cannot be followed, and what each is taken for.

use super::with_chart;
use crate::support::fixture::Fixture;

fn application(name: &str, source: &str) -> String {
    format!(
        "
        # file: apps/{name}.yaml
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: {name}}}
        spec:
          destination: {{name: north}}
          source: {source}"
    )
}

#[test]
fn a_plugin_is_a_skip_if_its_folder_holds_pools_whatever_it_is_called() {
    let source = |path| format!("{{repoURL: 'https://example.com/us/fleet', path: {path}, plugin: {{name: ours}}}}");
    with_chart("# file: charts/web/page.yaml\nkind: ConfigMap")
        .with(&application("capacity", &(source("charts/pools") + "  # skip: unrendered")))
        .with(&application("karpenter-dashboards", &source("charts/web")))
        .check();
}

#[test]
fn those_that_nothing_decides_share_one_skip_that_lowers_no_error() {
    let report = Fixture::new(
        "
        # file: nodes/nodes.yaml
        # NodePool spec.template.spec
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: storage}  # fault: references/missing-class error",
    )
    .with(&application("a", "{repoURL: 'https://example.com/them/a', path: .}  # skip: unsupported"))
    .with(&application("b", "{repoURL: 'https://example.com/them/b', path: .}"))
    .check();
    assert!(report["skipped"][0]["reason"].as_str().unwrap().starts_with("this and 1 other deployer"));
}

#[test]
fn a_slip_in_the_path_of_the_pools_names_the_folder_that_was_meant() {
    let source = "{repoURL: 'https://example.com/us/fleet', path: chart/pools}";
    let report = with_chart("")
        .with(&application("capacity", &format!("{source}  # fault: yaml/render-failure warning  # skip: unrendered")))
        .check();
    assert_eq!(report["findings"][0]["help"], "did you mean `charts/pools`?");
}

#[test]
fn flux_leaves_out_what_the_nearest_sourceignore_names() {
    let fixture = Fixture::new(
        "
        # file: clusters/north/nodes.yaml
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: nodes}
        spec:
          sourceRef: {kind: GitRepository, name: flux-system}
          path: ./nodes
        # file: nodes/now.yaml
        # NodePool spec
        weight: 1
        # file: nodes/drafts/.sourceignore
        next.yaml
        # file: nodes/drafts/next.yaml
        # NodePool spec
        weight: 2",
    );
    fixture.commit();
    fixture.check();
}
