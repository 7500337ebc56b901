//! The pods that a release's values describe, for a chart that is not rendered.
//!
//! By convention a chart takes `nodeSelector`, `affinity`, `tolerations` and `resources` side by side, for each of its
//! components. A map that steers pods to particular nodes is taken for one.

use crate::base::source::Span;
use crate::k8s::object::{Kind, Object};
use crate::model::ChartRelease;
use crate::yaml::{Entry, Node, Value};

pub fn described_by(release: &ChartRelease) -> Vec<Object> {
    let mut search = Search { release, path: vec![release.name.clone()], found: Vec::new() };
    let global = release.values.get("global").and_then(|global| given(global, "tolerations"));
    search.visit(&release.values, release.span, global);
    search.found
}

struct Search<'a> {
    release: &'a ChartRelease,
    /// The release's name, and the keys down to the map that is being read.
    path: Vec<String>,
    found: Vec<Object>,
}

impl<'a> Search<'a> {
    /// `inherited` are the nearest tolerations further up, which many charts fall back on.
    fn visit(&mut self, node: &'a Node, place: Span, inherited: Option<&'a Entry>) {
        let is_off = node.get("enabled").and_then(Node::as_bool) == Some(false);
        let is_manifest = node.get("apiVersion").is_some() && node.get("kind").is_some();
        if is_off || is_manifest {
            return;
        }
        let tolerations = given(node, "tolerations").or(inherited);
        self.found.extend(self.workload(node, place, tolerations));
        let entries = node.entries().map(|entry| (entry.key.to_string(), entry.key_span, &entry.value));
        let items = node.items().iter().enumerate().map(|(position, item)| (position.to_string(), item.span, item));
        for (step, place, child) in entries.chain(items).filter(|(.., child)| child.is_map() || child.is_list()) {
            self.path.push(step);
            self.visit(child, place, tolerations);
            self.path.pop();
        }
    }

    fn workload(&self, component: &Node, place: Span, tolerations: Option<&Entry>) -> Option<Object> {
        let map = |entries: Vec<Entry>| Node::new(Value::Map(entries.into_iter().collect()), place);
        let under = |key: &str, value: Node| Entry::new(key, place, value);

        let mut pod = Vec::from_iter(given(component, "nodeSelector").filter(|entry| entry.value.is_map()).cloned());
        if let Some(affinity) = given(component, "affinity")
            && let Some(of_nodes) = given(&affinity.value, "nodeAffinity")
        {
            pod.push(Entry { value: map(vec![of_nodes.clone()]), ..affinity.clone() });
        }
        if pod.is_empty() {
            return None;
        }
        // What is set for the whole chart may be completed for each component.
        let below = if self.path.last().is_some_and(|key| key == "global") { &self.release.values } else { component };
        let may_be_elsewhere = !self.release.has_all_values || below.children().any(has_tolerations);
        match tolerations {
            Some(tolerations) if tolerations.value.is_list() => pod.push(tolerations.clone()),
            None if !may_be_elsewhere => {}
            _ => pod.push(under("tolerations", Node::new(Value::Unknown("tolerations".into()), place))),
        }
        pod.extend(given(component, "runtimeClassName").cloned());
        let container = map(Vec::from_iter(given(component, "resources").cloned()));
        pod.push(under("containers", Node::new(Value::List(vec![container]), place)));

        let mut spec = vec![under("template", map(vec![under("spec", map(pod))]))];
        let replicas = component.get("replicas").or(component.get("replicaCount"));
        spec.extend(replicas.map(|count| under("replicas", count.clone())));
        let mut metadata = vec![under("name", Node::text(&self.path.join("."), place))];
        metadata.extend(self.release.namespace.as_ref().map(|name| under("namespace", Node::text(name, place))));
        let (api_version, kind) = ChartRelease::WORKLOAD;
        let root = map(vec![
            under("apiVersion", Node::text(api_version, place)),
            under("kind", Node::text(kind, place)),
            under("metadata", map(metadata)),
            under("spec", map(spec)),
        ]);
        Some(Object { kind: Kind::Workload, partial: true, ..Object::new(root).ok()? })
    }
}

/// An entry that is not null or empty.
fn given<'a>(map: &'a Node, key: &str) -> Option<&'a Entry> {
    let is_empty = |value: &Node| (value.is_map() || value.is_list()) && value.children().next().is_none();
    map.entry(key).filter(|entry| !entry.value.is_null() && !is_empty(&entry.value) && entry.value.as_str() != Some(""))
}

fn has_tolerations(node: &Node) -> bool {
    given(node, "tolerations").is_some() || node.children().any(has_tolerations)
}
