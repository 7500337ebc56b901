//! `cargo bench --bench plan`: the time and memory of forecasts and live plans, on large generated clusters.
//!
//! `KARP_BINARY` names another binary to measure.
#![allow(clippy::disallowed_methods, reason = "it sets up files and runs the binary")]
#![allow(clippy::unwrap_used)]

#[path = "lint/measure.rs"]
mod measure;
#[path = "lint/repos.rs"]
#[allow(dead_code)]
mod repos;
#[path = "../tests/suite/support/mod.rs"]
mod support;

use measure::{Cost, command, measure};
use serde_json::{Value, json};
use support::stand_in::StandIn;
use support::{BINARY, Folder, Run};

const POOLS: usize = 20;
const NODES: usize = 5_000;
const PODS: usize = 100_000;
const PAGE: usize = 500;

fn binary() -> String {
    std::env::var("KARP_BINARY").unwrap_or(BINARY.into())
}

fn report(what: &str, folder: &Folder, args: &[&str]) -> Cost {
    let cost = measure(&mut [(what, command(folder, binary(), args))], 3)[0];
    let Cost { milliseconds, cpu_milliseconds, megabytes } = cost;
    println!("{what:62} {milliseconds:6.0} ms, {cpu_milliseconds:6.0} ms of CPU, {megabytes:4.0} MB");
    cost
}

/// Pools whose limits leave room for all of the pods.
fn pools() -> String {
    let roomy = |n| repos::pool_and_class(n).replace("    cpu: 1", "    cpu: 901").replace("4000Gi", "4000Ti");
    (0..POOLS).map(roomy).collect::<Vec<_>>().join("---\n")
}

fn with_new_image(pools: &str) -> String {
    pools.replace("v20250915", "v20251001")
}

/// Ten replicas each. A third spread over the zones, and a tenth keep apart from their own kind.
fn workloads(count: usize) -> Folder {
    let folder = Folder::new(&[("pools.yaml", &pools())]);
    for n in 0..count {
        let mut text = repos::deployment(n, Some(n % POOLS)).replace("replicas: 3", "replicas: 10");
        let own = format!("labelSelector: {{matchLabels: {{app: app-{n}}}}}");
        if n % 3 == 0 {
            text += &format!(
                "      topologySpreadConstraints:\n        \
                 - {{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, {own}}}\n"
            );
        }
        if n % 10 == 0 {
            text += &format!(
                "      affinity:\n        podAntiAffinity:\n          requiredDuringSchedulingIgnoredDuringExecution:\n            \
                 - {{topologyKey: kubernetes.io/hostname, {own}}}\n"
            );
        }
        folder.write(&format!("app-{n}.yaml"), text);
    }
    folder
}

fn forecast() {
    let folder = workloads(5_000);
    // A child's peak memory starts at this process's, so the large JSON is not read here.
    let overview = Run::of(&mut command(&folder, binary(), &["explain"]), "").stdout;
    let has_no_pending_pod = |row: &&str| row.starts_with("pool-") && row.ends_with(" 0");
    assert!(
        overview.lines().filter(has_no_pending_pod).count() == POOLS && overview.contains("In all: "),
        "{overview}"
    );
    report("explain: 5,000 workloads with 50,000 replicas", &folder, &["explain"]);
    folder.commit();
    folder.write("pools.yaml", with_new_image(&pools()).replace("[c, m, r]", "[m, r]"));
    report("diff --base: the same, on both sides", &folder, &["diff", "--base", "HEAD"]);
}

fn growth_of_explain() {
    let folders = [2_000, 20_000].map(repos::selectors);
    for format in ["human", "json"] {
        let args = ["explain", "-o", format];
        let small = report(&format!("explain -o {format}: 2,000 workloads and 20 pools"), &folders[0], &args);
        let large = report(&format!("explain -o {format}: 20,000 workloads and 200 pools"), &folders[1], &args);
        println!("  ten times the input takes {:.1} times the CPU", large.cpu_milliseconds / small.cpu_milliseconds);
    }
}

fn claim(n: usize) -> Value {
    let mut labels = json!({"karpenter.sh/nodepool": format!("pool-{}", n % POOLS)});
    for label in 0..30 {
        labels[format!("karpenter.k8s.aws/label-{label}")] = "value".into();
    }
    json!({"metadata": {"name": format!("claim-{n}"), "labels": labels}, "status": {"nodeName": format!("node-{n}")}})
}

/// Twenty pods belong to each app, and a pod is about 5 kB, as a running one is.
fn pod(n: usize, containers: &str) -> String {
    let (app, node) = (n / 20, n % NODES);
    let metadata = json!({
        "name": format!("app-{app}-{n}"), "namespace": format!("team-{}", app % 50), "labels": {"app": format!("app-{app}")},
        "annotations": {"karpenter.sh/do-not-disrupt": (app % 500 == 0).to_string()},
        "ownerReferences": [{"kind": "StatefulSet", "name": format!("app-{app}")}],
    });
    format!(r#"{{"metadata": {metadata}, "spec": {{"nodeName": "node-{node}", "containers": {containers}}}}}"#)
}

fn budget(app: usize) -> Value {
    json!({
        "metadata": {"name": format!("app-{app}"), "namespace": format!("team-{}", app % 50)},
        "spec": {"selector": {"matchLabels": {"app": format!("app-{app}")}}},
        "status": {"observedGeneration": 1, "disruptionsAllowed": app % 100},
    })
}

/// Serves the lists of a large cluster page by page. A real API server would need minutes to take them in.
fn large_cluster(manifests: &str) -> StandIn {
    let objects: Vec<Value> = manifests.split("---\n").map(|text| serde_yaml::from_str(text).unwrap()).collect();
    let variables: Vec<_> = (0..80).map(|n| json!({"name": format!("SETTING_{n}"), "value": "x".repeat(28)})).collect();
    let containers = json!([{"name": "app", "env": variables}]).to_string();
    StandIn::http(move |request| {
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let first = query.split('&').find_map(|part| part.strip_prefix("continue=")?.parse().ok()).unwrap_or(0);
        let page = |count: usize, item: &dyn Fn(usize) -> String| {
            let items: Vec<_> = (first..count.min(first + PAGE)).map(item).collect();
            let next = if first + PAGE < count { (first + PAGE).to_string() } else { String::new() };
            format!(r#"{{"metadata": {{"continue": "{next}"}}, "items": [{}]}}"#, items.join(","))
        };
        let group = |name: &str| json!({"name": name, "versions": [{"groupVersion": format!("{name}/v1")}]});
        let resource = |name: &str, kind: &str| json!({"name": name, "kind": kind});
        let body = match path.trim_start_matches("/apis") {
            "" => json!({"groups": [group("karpenter.sh"), group("karpenter.k8s.aws")]}).to_string(),
            "/karpenter.sh/v1" => {
                json!({"resources": [resource("nodepools", "NodePool"), resource("nodeclaims", "NodeClaim")]})
                    .to_string()
            }
            "/karpenter.k8s.aws/v1" => json!({"resources": [resource("ec2nodeclasses", "EC2NodeClass")]}).to_string(),
            "/karpenter.sh/v1/nodepools" => page(POOLS, &|n| objects[2 * n].to_string()),
            "/karpenter.k8s.aws/v1/ec2nodeclasses" => page(POOLS, &|n| objects[2 * n + 1].to_string()),
            "/karpenter.sh/v1/nodeclaims" => page(NODES, &|n| claim(n).to_string()),
            "/policy/v1/poddisruptionbudgets" => page(PODS / 20, &|n| budget(n).to_string()),
            "/api/v1/pods" => page(PODS, &|n| pod(n, &containers)),
            _ => return (404, json!({"kind": "Status", "status": "Failure", "code": 404}).to_string().into()),
        };
        (200, body.into())
    })
}

fn live_plan() {
    let cluster = large_cluster(&pools());
    let config = format!(
        "current-context: c\ncontexts: [{{name: c, context: {{cluster: c}}}}]\nclusters: [{{name: c, cluster: {{server: '{}'}}}}]\n",
        cluster.url()
    );
    let folder = Folder::new(&[("pools.yaml", &with_new_image(&pools())), ("config", &config)]);
    let args = ["diff", "--kubeconfig", "config"];
    let plan = Run::of(command(&folder, binary(), &args).args(["-o", "json"]), "").json();
    let pools = || plan["changes"].as_array().unwrap().iter().filter(|change| change["kind"] == "NodePool");
    assert_eq!(pools().map(|pool| pool["nodeClaims"].as_array().unwrap().len()).sum::<usize>(), NODES);
    assert!(pools().all(|pool| pool["blockedBy"][0].is_object()));
    report("diff: a live plan over 5,000 nodes and 100,000 pods", &folder, &args);
}

fn main() {
    forecast();
    growth_of_explain();
    live_plan();
}
