//! The hash that Karpenter stamps on each node, of its pool's template and of its class's spec.
//!
//! It is taken over the Go structs that the objects decode into. A field that holds Go's zero value is passed over, so
//! what counts is the field's type: an empty list, an empty map and a pointer to zero are all not zero.

use std::collections::BTreeSet;

use crate::facts::provider;
use crate::k8s::duration::Duration;
use crate::k8s::object::{Kind, kind_of};
use crate::k8s::quantity::Quantity;
use crate::yaml::{Node, Value};

/// The scalar fields that are not pointers, so that `""`, `0` and `false` are the same as leaving them out.
const PLAIN: [&str; 11] = [
    "key",
    "value",
    "effect",
    "group",
    "kind",
    "role",
    "rootVolume",
    "networkCardIndex",
    "deviceIndex",
    "interfaceType",
    "cpuCFSQuotaPeriod",
];
/// The maps whose keys the user chooses. Each entry counts, even an empty one.
const MAPS: [&str; 8] = [
    "labels",
    "annotations",
    "tags",
    "kubeReserved",
    "systemReserved",
    "evictionHard",
    "evictionSoft",
    "evictionSoftGracePeriod",
];
/// These are hashed by their length, and not as they are written.
const DURATIONS: [&str; 6] = [
    "expireAfter",
    "terminationGracePeriod",
    "evictionSoftGracePeriod",
    "cpuCFSQuotaPeriod",
    "cacheDuration",
    "serveStaleDuration",
];

/// The structs of a kind that are hashed, each with the fields that are left out.
fn hashed_structs(kind: Kind) -> Vec<(&'static str, &'static [&'static str])> {
    match (kind, kind.class_provider()) {
        (Kind::NodePool, _) => vec![("spec.template.metadata", &[]), ("spec.template.spec", &["requirements"])],
        (Kind::AwsNodeTemplate, _) | (_, None) => Vec::new(),
        (_, Some(owner)) => Vec::from_iter(provider::of(owner).unhashed_fields().map(|fields| ("spec", fields))),
    }
}

pub(super) struct HashedField<'a> {
    parent: &'static str,
    pub name: &'a str,
    /// Before and after.
    pub sides: [Option<&'a Node>; 2],
}

impl HashedField<'_> {
    pub fn path(&self) -> String {
        format!("{}.{}", self.parent, self.name)
    }

    /// `None` where a placeholder hides a part of it.
    pub fn differs(&self) -> Option<bool> {
        if self.sides.iter().flatten().any(|side| side.holds_unknown()) {
            return None;
        }
        let [old, new] = self.sides.map(|side| digest_field(self.name, side?));
        Some(old != new)
    }
}

/// Every hashed field that either version of an object has.
pub(super) fn fields<'a>(old: &'a Node, new: &'a Node) -> Vec<HashedField<'a>> {
    let mut fields = Vec::new();
    for (parent, ignored) in hashed_structs(kind_of(new)) {
        let parents = [old, new].map(|root| root.at(parent));
        let names: BTreeSet<_> =
            parents.iter().flatten().flat_map(|side| side.all_entries()).map(|entry| &*entry.key).collect();
        for name in names.into_iter().filter(|name| !name.is_empty() && !ignored.contains(name)) {
            fields.push(HashedField { parent, name, sides: parents.map(|side| side?.get(name)) });
        }
    }
    fields
}

/// What a field adds to its struct's hash. `None` if it is passed over.
fn digest_field(name: &str, node: &Node) -> Option<String> {
    let digest = digest(name, node);
    let is_zero = node.is_null() || PLAIN.contains(&name) && matches!(digest.as_str(), "\"\"" | "0" | "false" | "0s");
    (!is_zero).then_some(digest)
}

/// A text that two values share exactly when their hashes are equal.
fn digest(name: &str, node: &Node) -> String {
    let joined = |parts: BTreeSet<String>| format!("({})", Vec::from_iter(parts).join(","));
    match &node.value {
        Value::Map(entries) if MAPS.contains(&name) => {
            joined(entries.iter().map(|entry| format!("{:?}={}", entry.key, digest(name, &entry.value))).collect())
        }
        Value::Map(entries) => {
            let set = entries.iter().filter_map(|entry| Some((&entry.key, digest_field(&entry.key, &entry.value)?)));
            joined(set.map(|(key, value)| format!("{key:?}={value}")).collect())
        }
        Value::List(items) => {
            // The items' hashes are combined by XOR: order does not count, and two equal items cancel out.
            let mut left = BTreeSet::new();
            for item in items.iter().map(|item| digest(name, item)) {
                if !left.remove(&item) {
                    left.insert(item);
                }
            }
            joined(left)
        }
        Value::Str(text)
            if DURATIONS.contains(&name)
                && let Ok(length) = Duration::parse(text) =>
        {
            length.to_string()
        }
        Value::Str(text)
            if name == "volumeSize"
                && let Ok(size) = text.parse::<Quantity>() =>
        {
            size.to_string()
        }
        _ => node.to_json().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drifts(kind: &str, old: &str, new: &str) -> bool {
        let group = if kind == "NodePool" { "karpenter.sh" } else { "karpenter.k8s.aws" };
        let [old, new] =
            [old, new].map(|spec| crate::yaml::tree(&format!("apiVersion: {group}/v1\nkind: {kind}\nspec: {spec}")));
        fields(&old, &new).iter().any(|field| field.differs() == Some(true))
    }

    #[test]
    fn what_is_empty_is_not_absent() {
        assert!(drifts("NodePool", "{template: {spec: {} } }", "{template: {spec: {startupTaints: []} } }"));
        assert!(drifts("NodePool", "{template: {} }", "{template: {metadata: {annotations: {} } } }"));
        assert!(drifts("EC2NodeClass", "{kubelet: {maxPods: 9} }", "{kubelet: {maxPods: 9, kubeReserved: {} } }"));
        assert!(drifts("EC2NodeClass", "{}", "{detailedMonitoring: false}"));
        assert!(drifts("EC2NodeClass", "{tags: {a: b} }", "{tags: {a: b, value: ''} }"));
    }

    #[test]
    fn zero_values_order_and_spelling_do_not_count() {
        assert!(!drifts("NodePool", "{template: {} }", "{template: {metadata: {} } }"));
        let taints = |list| format!("{{template: {{spec: {{taints: {list} }} }} }}");
        assert!(!drifts("NodePool", &taints("[{key: a}, {key: b}]"), &taints("[{key: b, value: ''}, {key: a}]")));
        assert!(!drifts(
            "NodePool",
            "{template: {spec: {expireAfter: 2h} } }",
            "{template: {spec: {expireAfter: 120m} } }"
        ));
        let dns = |list| format!("{{kubelet: {{clusterDNS: {list} }} }}");
        assert!(!drifts("EC2NodeClass", &dns("[a, b, b]"), &dns("[a]")));
    }
}
