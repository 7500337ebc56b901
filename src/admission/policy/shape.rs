//! Slips in a policy or a binding outside its expressions. Each leaves a policy that guards nothing.

use super::matching::resource;
use super::{INVALID, UNKNOWN_RESOURCE};
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::k8s::object::{Kind, Object, PROVISIONING_KINDS};
use crate::yaml::Node;

const POLICY: &[&str] = &[
    "auditAnnotations",
    "failurePolicy",
    "matchConditions",
    "matchConstraints",
    "paramKind",
    "validations",
    "variables",
];
const BINDING: &[&str] = &["matchResources", "paramRef", "policyName", "validationActions"];

/// The fields of the map, or of each map in the list, under this key.
fn fields_under(key: &str) -> Option<&'static [&'static str]> {
    Some(match key {
        "matchConstraints" | "matchResources" => {
            &["excludeResourceRules", "matchPolicy", "namespaceSelector", "objectSelector", "resourceRules"]
        }
        "resourceRules" | "excludeResourceRules" => {
            &["apiGroups", "apiVersions", "operations", "resourceNames", "resources", "scope"]
        }
        "namespaceSelector" | "objectSelector" | "selector" => &["matchExpressions", "matchLabels"],
        "validations" => &["expression", "message", "messageExpression", "reason"],
        "matchConditions" | "variables" => &["expression", "name"],
        "paramRef" => &["name", "namespace", "parameterNotFoundAction", "selector"],
        _ => return None,
    })
}

fn choices_under(key: &str) -> Option<&'static [&'static str]> {
    Some(match key {
        "validationActions" => &["Deny", "Warn", "Audit"],
        "operations" => &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"],
        "failurePolicy" => &["Fail", "Ignore"],
        "parameterNotFoundAction" => &["Allow", "Deny"],
        _ => return None,
    })
}

/// Why the API server refuses a policy or a binding.
pub(super) fn refusals(object: &Object) -> Vec<Finding> {
    let (is_binding, mut found) = (object.kind == Kind::AdmissionPolicyBinding, Vec::new());
    let Some(spec) = object.root.get("spec") else { return found };
    check_fields(object, spec, if is_binding { BINDING } else { POLICY }, &mut found);
    if is_binding && found.is_empty() && spec.lacks("validationActions") {
        let message = format!("{object} is rejected, and guards nothing: it has no `validationActions`");
        found.push(INVALID.at(object.name_span(), message).help("add `validationActions: [Deny]`"));
    }
    found
}

/// A field that is near to none of the known ones may be from a later release, and is left alone.
fn check_fields(object: &Object, map: &Node, known: &[&'static str], found: &mut Vec<Finding>) {
    let refusal = |span, cause: String| INVALID.at(span, format!("{object} is rejected, and guards nothing: {cause}"));
    for entry in map.entries() {
        let key = entry.key.as_str();
        if !known.contains(&key) {
            if let Some(meant) = suggest::nearest(key, known.iter().copied()) {
                found.push(refusal(entry.key_span, format!("there is no field `{key}`")).suggest(Some(meant)));
            }
            continue;
        }
        let values = if entry.value.is_list() { entry.value.items() } else { std::slice::from_ref(&entry.value) };
        for value in values {
            if let Some(fields) = fields_under(key) {
                check_fields(object, value, fields, found);
            } else if let Some((choices, written)) = choices_under(key).zip(value.as_str())
                && !choices.contains(&written)
            {
                let finding = refusal(value.span, format!("`{key}` does not take `{}`", text::excerpt(written)));
                found.push(finding.help(format!("use {}", text::code_list(choices, "or"))));
            }
        }
    }
}

/// The resources of a policy's rules that are nearly one of ours.
pub(super) fn misspelt_resources(policy: &Object) -> Vec<Finding> {
    let ours: Vec<_> = PROVISIONING_KINDS.iter().map(|(_, kind, _)| resource(kind)).collect();
    let rules = policy.root.items_at("spec.matchConstraints.resourceRules");
    let mut found = Vec::new();
    for listed in rules.iter().flat_map(|rule| rule.items_at("resources")) {
        let Some(written) = listed.as_str().filter(|written| !ours.iter().any(|known| known == written)) else {
            continue;
        };
        let Some(meant) = ours.iter().find(|known| **known == resource(written) || known.eq_ignore_ascii_case(written))
        else {
            continue;
        };
        let message =
            format!("{policy} never applies to `{written}`: a rule names a resource in lower case and plural");
        found.push(UNKNOWN_RESOURCE.at(listed.span, message).suggest(Some(meant)));
    }
    found
}
