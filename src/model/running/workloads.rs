//! The pods of a running cluster as workloads, so that a forecast can pack them anew.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::json;

use super::{POOL_LABEL, Running, RunningPod};
use crate::k8s::object::Object;
use crate::yaml::{Node, Style};

impl Running {
    /// One Deployment for each set of like pods that run on Karpenter's nodes, or wait for a node.
    pub fn workloads(&self) -> Vec<Object> {
        let launched = self.nodes.iter().filter(|node| node.metadata.label(POOL_LABEL).is_some());
        let nodes: FxHashSet<_> = launched.map(|node| node.metadata.name.as_str()).collect();
        let needs_node = |pod: &&RunningPod| {
            pod.live.is_rescheduled() && (pod.live.node().is_empty() || nodes.contains(pod.live.node()))
        };
        let mut alike = BTreeMap::<_, (&str, usize)>::new();
        for RunningPod { live, shape, .. } in self.pods.iter().filter(needs_node) {
            let key = (&live.metadata.namespace, &live.metadata.labels, *shape);
            alike.entry(key).or_insert((&live.metadata.name, 0)).1 += 1;
        }
        let deployments = alike.into_iter().filter_map(|((namespace, labels, shape), (name, replicas))| {
            let spec = &self.shapes[shape].spec;
            let deployment = json!({
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": name, "namespace": namespace},
                "spec": {"replicas": replicas, "template": {"metadata": {"labels": labels}, "spec": spec.to_json()}},
            });
            Object::new(Node::from_json(&deployment, spec.span, Style::Plain)).ok()
        });
        deployments.collect()
    }
}
