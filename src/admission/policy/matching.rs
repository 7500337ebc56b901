//! Whether a policy or a binding is about a request. `None` is for what cannot be told from the inputs.

use super::Request;
use crate::k8s::object::{Kind, Object, PROVISIONING_KINDS};
use crate::k8s::selector::{self, Label};
use crate::yaml::Node;

/// The name of a kind in a URL, and in a rule.
pub(super) fn resource(kind: &str) -> String {
    kind.to_lowercase() + if kind.ends_with('s') { "es" } else { "s" }
}

pub(super) fn is_namespaced(object: &Object) -> bool {
    object.kind == Kind::InstanceGroup
}

fn lists(rule: &Node, field: &str, wanted: &str) -> bool {
    rule.items_at(field).iter().filter_map(Node::as_str).any(|listed| {
        let listed = if field == "resources" { listed.strip_suffix("/*").unwrap_or(listed) } else { listed };
        listed == "*" || listed == wanted
    })
}

/// Other policies are none of this tool's business.
pub fn may_match_ours(policy: &Object) -> bool {
    let is_ours = |rule: &Node| {
        let mut groups = rule.items_at("apiGroups").iter();
        groups.any(|group| group.as_str().is_none_or(|group| group.contains("karpenter")))
            || PROVISIONING_KINDS
                .iter()
                .any(|(group, kind, _)| lists(rule, "apiGroups", group) && lists(rule, "resources", &resource(kind)))
    };
    policy.root.items_at("spec.matchConstraints.resourceRules").iter().any(is_ours)
}

fn rule_matches(rule: &Node, request: Request) -> bool {
    let subject = request.subject();
    let (id, names) = (&subject.id, rule.items_at("resourceNames"));
    let scope = if is_namespaced(subject) { "Namespaced" } else { "Cluster" };
    lists(rule, "apiGroups", id.group())
        && lists(rule, "apiVersions", id.version())
        && lists(rule, "operations", request.operation())
        && lists(rule, "resources", &resource(&id.kind))
        && rule.str_at("scope").is_none_or(|listed| listed.value == "*" || listed.value == scope)
        && (names.is_empty() || names.iter().any(|name| name.as_str() == Some(&id.name)))
}

/// `criteria` is a policy's `matchConstraints` or a binding's `matchResources`.
pub(super) fn matches(criteria: Option<&Node>, request: Request, namespace: Option<&Object>) -> Option<bool> {
    let Some(criteria) = criteria.filter(|criteria| !criteria.is_null()) else { return Some(true) };
    if criteria.holds_unknown() {
        return None;
    }
    let (included, excluded) = (criteria.items_at("resourceRules"), criteria.items_at("excludeResourceRules"));
    let is_named = |rules: &[Node]| rules.iter().any(|rule| rule_matches(rule, request));
    if !included.is_empty() && !is_named(included) || is_named(excluded) {
        return Some(false);
    }
    let subject = request.subject();
    let by_name = |rule: &Node| !rule.items_at("resourceNames").is_empty();
    if subject.name().is_none() && included.iter().chain(excluded).any(by_name) {
        return None;
    }
    // Either version of the object can meet the selector.
    let versions = [request.object(), request.old_object()].into_iter().flatten();
    let by_labels: Vec<_> =
        versions.map(|object| selects(criteria.get("objectSelector"), |key| label(object, key))).collect();
    let by_labels = if by_labels.contains(&Some(true)) { Some(true) } else { by_labels.into_iter().min().flatten() };
    if by_labels == Some(false) || !is_namespaced(subject) {
        return by_labels;
    }
    let of_namespace = |key: &str| match key {
        "kubernetes.io/metadata.name" => subject.id.namespace.clone().map_or(Label::Unknown, Label::Is),
        _ => namespace.map_or(Label::Unknown, |namespace| label(namespace, key)),
    };
    Some(selects(criteria.get("namespaceSelector"), of_namespace)? && by_labels?)
}

pub(super) fn label(object: &Object, key: &str) -> Label {
    Label::among(object.root.at("metadata.labels"), key)
}

/// A selector that is absent picks everything.
pub(super) fn selects(selector: Option<&Node>, label: impl Fn(&str) -> Label) -> Option<bool> {
    selector.map_or(Some(true), |selector| selector::selects(selector, label))
}
