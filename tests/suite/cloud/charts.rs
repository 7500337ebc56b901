//! Workloads in charts from a registry: read from the values, or pulled and rendered.

use crate::support::Folder;
use crate::support::fixture::Fixture;
use crate::support::stand_in::StandIn;

const POOL: &str = "
    # file: pool.yaml
    # NodePool spec.template.spec
    taints: [{key: example.com/batch, effect: NoSchedule}]
    requirements: [{key: example.com/role, operator: In, values: [batch]}]
    # end
";

const RELEASE: &str = "
    # file: release.yaml
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: queue}
    spec:
      destination: {server: https://kubernetes.default.svc, namespace: jobs}
      source:
        repoURL: REGISTRY
        chart: queue
        targetRevision: 1.0.0
        helm:
          valuesObject:
";

fn with_values(registry: &str, lines: &[&str]) -> Fixture {
    let values: String = lines.iter().map(|line| format!("            {line}\n")).collect();
    Fixture::new(POOL).with(&(RELEASE.replace("REGISTRY", registry) + &values))
}

fn offline(lines: &[&str]) -> Fixture {
    with_values("https://charts.example.com", lines)
}

const SELECTS: &str = "  nodeSelector: {example.com/role: batch}";
const TOLERATES: &str = "tolerations: [{key: example.com/batch, operator: Exists}]";

#[test]
fn values_that_steer_a_pod_are_judged_as_a_workload() {
    offline(&["worker:", &format!("{SELECTS}  # fault: workloads/unschedulable warning")]).check();
    offline(&["worker:", SELECTS, &format!("  {TOLERATES}")]).check();
    offline(&["worker:", SELECTS, "  enabled: false"]).check();
}

#[test]
fn tolerations_elsewhere_in_the_values_may_count() {
    offline(&[TOLERATES, "worker:", SELECTS]).check();
    offline(&["global:", SELECTS, "worker:", &format!("  {TOLERATES}")]).check();
}

#[test]
fn a_plan_shows_that_a_renamed_label_strands_a_release() {
    let repo = offline(&["worker:", SELECTS, &format!("  {TOLERATES}")]);
    repo.shell("git init -q");
    repo.commit();
    repo.write("pool.yaml", repo.read("pool.yaml").replace("example.com/role", "example.com/duty"));
    let plan = repo.run(&["diff", "--base", "HEAD", "-o", "json"]).json();
    assert_eq!(plan["workloads"][0]["name"], "queue.worker", "{plan:#}");
    assert!(plan["workloads"][0]["to"].is_null(), "{plan:#}");
}

#[test]
fn a_chart_is_pulled_only_when_asked_and_once() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: worker}\nspec:\n  containers: [{name: app, image: app}]\n  \
               nodeSelector: {karpenter.sh/nodepool: {{ .Values.pool }} }\n  tolerations: [{operator: Exists}]\n";
    let chart = Folder::new(&[
        ("queue/Chart.yaml", "apiVersion: v2\nname: queue\nversion: 1.0.0\n"),
        ("queue/templates/pod.yaml", pod),
    ]);
    chart.shell("helm package queue && helm repo index .");
    let served = chart.path().to_owned();
    let registry = StandIn::http(move |request| match std::fs::read(served.join(&request.target[1..])) {
        Ok(bytes) => (200, bytes),
        Err(_) => (404, Vec::new()),
    });

    let repo = with_values(&registry.url(), &["pool: defualt"]);
    repo.check();
    assert_eq!(registry.take_connections(), 0);
    assert_eq!(repo.faults(&["--remote-charts"]), ["release.yaml:12 warning workloads/unknown-pool"]);
    assert_eq!(registry.take_connections(), 2, "the index and the archive");

    let missing = with_values(&format!("{}/nowhere", registry.url()), &["pool: default"]);
    assert_eq!(missing.run(&["lint", "--remote-charts", "--fail-on-skip"]).code, 1);
}
