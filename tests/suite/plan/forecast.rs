//! Forecasts that can be worked out by hand. An m5.xlarge has 4 vCPUs, 3920m to allocate, and costs $0.192 an hour.

use serde_json::{Value, json};

use super::{deployment, pool_of};
use crate::support::Folder;

/// Each pool's nodes and pending pods.
fn forecast(nodes: &str, workloads: &str) -> Vec<[u64; 2]> {
    let explained = explain(nodes, workloads);
    let figures = |pool: &Value| ["nodes", "pendingPods"].map(|key| pool["forecast"][key].as_u64().unwrap());
    explained["nodePools"].as_array().unwrap().iter().map(figures).collect()
}

fn explain(nodes: &str, workloads: &str) -> Value {
    Folder::new(&[("nodes.yaml", nodes), ("workloads.yaml", workloads)]).run(&["explain", "-o", "json"]).json()
}

fn plain() -> String {
    pool_of("m5.xlarge", "", "")
}

#[test]
fn pods_share_nodes_beside_the_daemon_sets() {
    let web = deployment("web", 7, "1", "");
    assert_eq!(
        explain(&plain(), &web)["nodePools"][0]["forecast"],
        json!({"nodes": 3, "spotNodes": 3, "usdPerHour": 0.576, "pendingPods": 0})
    );
    assert_eq!(forecast(&plain(), &(web.clone() + &deployment("small", 4, "400m", ""))), [[3, 0]]);
    let agent = deployment("agent", 1, "1", "").replace("Deployment", "DaemonSet").replace("  replicas: 1\n", "");
    assert_eq!(forecast(&plain(), &(web + &agent)), [[4, 0]]);
}

#[test]
fn each_node_is_the_cheapest_type_that_holds_its_pods() {
    let nodes = pool_of("m5.large, m5.xlarge", "", "");
    // Three pods fill an m5.xlarge, and the fourth takes an m5.large at $0.096.
    assert_eq!(explain(&nodes, &deployment("web", 4, "1", ""))["nodePools"][0]["forecast"]["usdPerHour"], 0.288);
}

#[test]
fn anti_affinity_and_spread_take_more_nodes() {
    let selector = "labelSelector: {matchLabels: {app: web}}";
    let apart = format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
         [{{topologyKey: kubernetes.io/hostname, {selector}}}]}}}}"
    );
    let spread = |key: &str, skew: u32| {
        format!(
            "topologySpreadConstraints: [{{topologyKey: {key}, maxSkew: {skew}, whenUnsatisfiable: DoNotSchedule, {selector}}}]"
        )
    };
    for (more, nodes) in [
        (String::new(), 1),
        (apart, 8),
        (spread("topology.kubernetes.io/zone", 1), 3),
        (spread("kubernetes.io/hostname", 2), 4),
    ] {
        assert_eq!(forecast(&plain(), &deployment("web", 8, "100m", &more)), [[nodes, 0]], "{more}");
    }
}

#[test]
fn a_limit_sends_pods_to_the_next_pool_or_leaves_them_pending() {
    let (limited, web) = (pool_of("m5.xlarge", "weight: 50\nlimits: {cpu: 8}", ""), deployment("web", 10, "1", ""));
    assert_eq!(forecast(&limited, &web), [[2, 4]]);
    let spare = plain().split_once("---\n").unwrap().0.replacen("name: default", "name: spare", 1);
    assert_eq!(forecast(&format!("{limited}---\n{spare}"), &web), [[2, 0], [2, 0]]);

    let aimed = deployment("web", 10, "1", "nodeSelector: {karpenter.sh/nodepool: default}");
    let faults = |nodes: &str| Folder::new(&[("all.yaml", &format!("{nodes}{aimed}"))]).faults(&[]);
    assert_eq!(faults(&limited), ["all.yaml:7 warning workloads/limit-below-demand"]);
    assert!(faults(&limited.replace("cpu: 8", "cpu: 16")).is_empty());
}

#[test]
fn an_autoscalers_minimum_stands_for_the_replicas() {
    let scaler = "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web, namespace: shop}\n\
                  spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 6, maxReplicas: 60}\n";
    assert_eq!(forecast(&plain(), &(deployment("web", 1, "1", "") + scaler)), [[2, 0]]);
}

#[test]
fn an_unknown_price_and_too_many_pods_give_no_figure() {
    let unpriced =
        |pool: &Value| pool["cheapest"][0]["usdPerHour"].is_null() && pool["forecast"]["usdPerHour"].is_null();
    let explained = explain(&pool_of("hpc6a.48xlarge", "", ""), &deployment("web", 1, "1", ""));
    assert!(unpriced(&explained["nodePools"][0]) && explained["nodePools"][0]["forecast"]["nodes"] == 1, "{explained}");

    let explained = explain(&plain(), &deployment("web", 2_000_000_000, "1", ""));
    assert!(explained["nodePools"][0]["forecast"].is_null() && explained["skipped"][0]["kind"] == "limit");
}

fn keeps(kind: &str, key: &str, app: &str) -> String {
    let term = format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}}}");
    format!("affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

#[test]
fn a_host_port_is_taken_once_on_a_node() {
    let on_port = |name, replicas| {
        deployment(name, replicas, "100m", "")
            .replace("image: app", "image: app, ports: [{containerPort: 80, hostPort: 80}]")
    };
    assert_eq!(forecast(&plain(), &(on_port("web", 2) + &on_port("proxy", 3))), [[5, 0]]);
}

#[test]
fn pods_that_keep_together_or_apart_may_be_left_pending() {
    const HOST: &str = "kubernetes.io/hostname";
    assert_eq!(forecast(&plain(), &deployment("web", 5, "1", &keeps("podAffinity", HOST, "web"))), [[1, 2]]);
    // The larger pod comes first, and is tried again once its neighbour has a node.
    let beside = deployment("web", 1, "2", &keeps("podAffinity", HOST, "cache")) + &deployment("cache", 1, "1", "");
    assert_eq!(forecast(&plain(), &beside), [[1, 0]]);
    let apart = keeps("podAntiAffinity", "topology.kubernetes.io/zone", "web");
    assert_eq!(forecast(&plain(), &deployment("web", 5, "1", &apart)), [[3, 2]]);
}

#[test]
fn many_workloads_that_avoid_one_label_get_a_node_each() {
    let apart = keeps("podAntiAffinity", "kubernetes.io/hostname", "any").replace("app: any", "tier: web");
    let one =
        |number| deployment(&format!("web-{number}"), 2, "100m", &apart).replace("{labels: {", "{labels: {tier: web, ");
    let workloads: String = (0..20).map(one).chain([deployment("other", 40, "50m", "")]).collect();
    assert_eq!(forecast(&plain(), &workloads), [[40, 0]]);
}

#[test]
fn a_node_fills_only_as_far_as_min_values_allows() {
    let two_sizes = pool_of("m5.xlarge, m5.4xlarge", "", "");
    assert_eq!(forecast(&two_sizes, &deployment("web", 6, "1", "")), [[1, 0]]);
    let keeps_both = two_sizes.replace("operator: In", "minValues: 2, operator: In");
    assert_eq!(forecast(&keeps_both, &deployment("web", 6, "1", "")), [[2, 0]]);
}

#[test]
fn a_key_without_values_cannot_be_spread_over() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]";
    let hosts = |requirement: &str| {
        let pool = plain().replace("requirements: [", &format!("requirements: [{{key: rack, {requirement}}}, "));
        explain(&pool, &deployment("web", 1, "1", spread))["workloads"][0]["nodePools"].clone()
    };
    assert_eq!(hosts("operator: In, values: [a, b]"), json!(["default"]));
    assert_eq!(hosts("operator: Exists"), json!([]));
}
