//! Objects, and parts of them, that stand inside another document.

use crate::base::source::Span;
use crate::k8s::names;
use crate::k8s::object::Kind;
use crate::load::guess::sniff;
use crate::yaml::{Node, Value};

/// The outermost values under `node` that are a whole provisioning object, as a map or as text.
pub fn manifests_in<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    if is_manifest(node) {
        found.push(node);
        return;
    }
    for child in node.children() {
        manifests_in(child, found);
    }
}

/// Some charts add the name themselves.
pub fn completed(manifest: &Node) -> Node {
    let mut tree = manifest.clone();
    if !tree.has("metadata.name") {
        tree.remove("metadata");
        tree.allow_omissions();
    }
    tree
}

fn is_manifest(node: &Node) -> bool {
    if let Value::Str(text) | Value::Unknown(text) = &node.value {
        return text.contains("apiVersion") && text.contains("spec") && sniff::defines_object(text);
    }
    let (Some(version), Some(kind)) = (node.str_at("apiVersion"), node.str_at("kind")) else { return false };
    node.has("spec") && Kind::of(names::domain(version.value), kind.value).provisions_nodes()
}

/// The first place under `node` that holds what only a pool or a class takes, such as requirements.
pub fn pool_settings_in(node: &Node) -> Option<Span> {
    let lists = |key: &str, fields: &[&str]| {
        let items = node.entry(key)?.value.items();
        items.iter().find(|item| fields.iter().all(|field| item.has(field))).map(|item| item.span)
    };
    let here = lists("requirements", &["key", "operator"])
        .or_else(|| lists("amiSelectorTerms", &[]))
        .or_else(|| lists("subnetSelectorTerms", &[]))
        .or_else(|| node.entry("nodeClassRef").filter(|it| it.value.has("kind")).map(|it| it.key_span));
    here.or_else(|| node.children().find_map(pool_settings_in))
}

/// Values are read as plain text, but a chart or a pipeline may still fill them in.
pub fn forget_placeholders(node: &mut Node) {
    if let Some(text) = node.as_str() {
        node.value = Node::text(text, node.span).value;
    }
    for child in node.children_mut() {
        forget_placeholders(child);
    }
}
