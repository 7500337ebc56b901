//! Objects as a running cluster holds them, for dumps.

use serde_json::{Value, json};

pub const MADE_AT: &str = "2026-03-01T12:00:00Z";
const LONG_AGO: &str = "2026-03-01T09:00:00Z";

fn stored(api_version: &str, kind: &str, name: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": name, "uid": name, "creationTimestamp": LONG_AGO});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

pub fn conditions(states: &[(&str, &str)]) -> Value {
    states
        .iter()
        .map(|(name, status)| json!({"type": name, "status": status, "lastTransitionTime": LONG_AGO}))
        .collect()
}

/// A pool of on-demand `m5` types that consolidates at once.
pub fn pool(name: &str) -> Value {
    let only = |key: &str, value: &str| json!({"key": key, "operator": "In", "values": [value]});
    let template = json!({"spec": {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [only("karpenter.k8s.aws/instance-family", "m5"), only("karpenter.sh/capacity-type", "on-demand")],
    }});
    let spec = json!({"template": template, "disruption": {"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]}});
    stored("karpenter.sh/v1", "NodePool", name, spec, json!({"conditions": conditions(&[("Ready", "True")])}))
}

/// A NodeClaim and its Node, both called `name`, of 2, 4 or 8 vCPUs.
pub fn machine(name: &str, pool: &str, vcpus: usize) -> [Value; 2] {
    let size = ["large", "xlarge", "2xlarge"][vcpus / 4];
    let labels = json!({
        "karpenter.sh/nodepool": pool, "karpenter.sh/initialized": "true", "karpenter.sh/capacity-type": "on-demand",
        "node.kubernetes.io/instance-type": format!("m5.{size}"), "kubernetes.io/hostname": name,
        "topology.kubernetes.io/zone": "us-east-1a",
    });
    let room = json!({"cpu": vcpus.to_string(), "memory": format!("{}Gi", vcpus * 4), "pods": "58"});
    let states = conditions(&["Launched", "Registered", "Initialized", "Ready"].map(|state| (state, "True")));
    let status = json!({"nodeName": name, "capacity": room, "allocatable": room, "conditions": states});
    [("karpenter.sh/v1", "NodeClaim"), ("v1", "Node")].map(|(api_version, kind)| {
        let mut object = stored(api_version, kind, name, json!({}), status.clone());
        object["metadata"]["labels"] = labels.clone();
        object
    })
}

/// With no `node`, it is Pending.
pub fn pod(name: &str, node: &str, cpu: &str) -> Value {
    let spec = json!({"nodeName": Some(node).filter(|node| !node.is_empty()), "containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]});
    let mut pod =
        stored("v1", "Pod", name, spec, json!({"phase": if node.is_empty() { "Pending" } else { "Running" }}));
    pod["metadata"]["namespace"] = "shop".into();
    pod["metadata"]["labels"] = json!({"app": name.split('-').next()});
    pod
}

pub fn list(objects: impl IntoIterator<Item = Value>) -> String {
    let items: Vec<_> = objects.into_iter().map(|object| object.to_string()).collect();
    format!("{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n{}\n]}}\n", items.join(",\n"))
}
