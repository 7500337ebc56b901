//! A real API server's pods: those that hold a plan back, and those that `explain --cluster` finds waiting.

use serde_json::{Value, json};

use super::cluster::{apply, diff, grant_documented_role};
use super::{MANIFESTS, edited};
use crate::support::api_server::ApiServer;
use crate::support::{Folder, checkout};

fn pod(name: &str, node: &str, metadata: &str, cpu: u32) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, labels: {{app: {name}}}, {metadata}}}\n\
         spec: {{nodeName: '{node}', containers: [{{name: app, image: app, resources: {{requests: {{cpu: {cpu}}}}}}}]}}\n"
    )
}

fn budget(name: &str, limit: &str) -> String {
    format!(
        "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: {name}}}\n\
         spec: {{{limit}, selector: {{matchLabels: {{app: {name}}}}}}}\n"
    )
}

/// A NodeClaim of the pool `general` whose node has the same name.
fn launch(server: &ApiServer, name: &str, capacity: &str, more: &str) {
    let claim = format!(
        "apiVersion: karpenter.sh/v1\nkind: NodeClaim\nmetadata: {{name: {name}, labels: {{karpenter.sh/nodepool: general, \
         karpenter.sh/capacity-type: {capacity}, karpenter.k8s.aws/instance-family: m5}}}}\n\
         spec: {{nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}, requirements: [], {more}}}\n"
    );
    apply(server, &claim);
    set_status(server, "nodeclaim", name, json!({"nodeName": name}));
}

fn set_status(server: &ApiServer, kind: &str, name: &str, status: Value) {
    let patch = json!({"status": status}).to_string();
    server.kubectl(&["patch", kind, name, "--subresource", "status", "--type", "merge", "-p", &patch], "").success();
}

#[test]
fn pods_hold_nodes_back_or_wait_for_them() {
    let server = ApiServer::with_crds("aws", "1.14");
    apply(&server, MANIFESTS);
    launch(&server, "spot-a", "spot", "");
    launch(&server, "spot-b", "spot", "terminationGracePeriod: 1h");
    launch(&server, "steady", "on-demand", "");
    let protected = "annotations: {karpenter.sh/do-not-disrupt: 'true'}";
    let objects = [
        pod("ledger", "spot-a", "", 1) + &budget("ledger", "minAvailable: 1"),
        pod("web", "spot-a", "", 1) + &budget("web", "maxUnavailable: 1"),
        pod("render", "spot-b", protected, 1),
        pod("done", "spot-a", protected, 1),
        pod("archive", "steady", protected, 1),
        pod("huge", "", "", 200),
    ];
    apply(&server, &objects.concat());
    set_status(&server, "pod", "done", json!({"phase": "Succeeded"}));
    grant_documented_role(&server);

    let on_demand = edited(MANIFESTS, "[spot, on-demand]", "[on-demand]");
    let plan = |args: &[&str]| diff(&server.kubeconfig(), &on_demand, &[&["--context", "reader"], args].concat());
    let blockers = plan(&["-o", "json"]).json()["changes"][0]["blockedBy"].take();
    let brief = |blocker: &Value| json!([blocker["kind"], blocker["name"], blocker["forcedAfter"]]);
    assert_eq!(
        blockers.as_array().unwrap().iter().map(brief).collect::<Value>(),
        json!([["Pod", "render", "1h"], ["PodDisruptionBudget", "ledger", null]])
    );

    let config = server.kubeconfig();
    let explain = |more: &[&str]| {
        let args = ["explain", "--cluster", "--kubeconfig", config.to_str().unwrap(), "--context", "reader"];
        Folder::new(&[]).run(&[&args, more].concat()).success()
    };
    let manual = std::fs::read_to_string(checkout("docs/cluster.md")).unwrap();
    let live_plan = plan(&[]).stdout;
    let address = live_plan.split(' ').find(|word| word.starts_with("https://")).unwrap();
    let shown = live_plan.replace(address, "https://prod.example.com:");
    assert!(manual.contains(&format!("```text\n{shown}```")), "docs/cluster.md does not show:\n{shown}");
    let huge = explain(&["--name", "Pod/huge", "-o", "json"]).json();
    assert_eq!((&huge["workloads"][0]["cause"]["kind"], &huge["skipped"]), (&json!("no-pool"), &json!([])));

    apply(&server, &pod("small", "", "", 1));
    let small = || explain(&["--name", "small", "-o", "json"]).json()["workloads"][0].take();
    assert_eq!(small()["nodePools"], json!(["general"]));
    set_status(&server, "nodepool", "general", json!({"resources": {"cpu": "1k"}}));
    assert!(small()["refusedBy"][0]["reason"].as_str().unwrap().starts_with("has reached its limit"));

    // Without the right to list pods, the plan still stands.
    let role = server.kubectl(&["get", "clusterrole", "kubectl-karp", "-o", "json"], "").stdout;
    server.kubectl(&["replace", "-f", "-"], &role.replace("\"pods\"", "\"services\"")).success();
    assert!((0..100).any(|_| server.kubectl(&["get", "pods", "--context", "reader"], "").code != 0));
    let run = plan(&[]);
    assert!(run.code == 1 && run.stdout.contains("What holds that back is unknown."), "{run:?}");
    assert!(run.stdout.contains("you need the right to list pods"), "{run:?}");
    assert!(explain(&[]).stderr.contains("you need the right to list pods"));
}
