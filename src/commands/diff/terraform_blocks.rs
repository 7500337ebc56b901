//! The Terraform blocks that are named for Karpenter, compared as they are written. What they do is not interpreted.

use std::collections::BTreeMap;
use std::path::Path;

use hcl_edit::structure::Block;
use serde_json::Value as Json;

use super::change::Action;
use super::surroundings::{Subject, Surrounding};
use super::terraform_inputs::{Arguments, address, arguments};
use crate::base::paths::parent;
use crate::load::revision::BothSides;
use crate::load::{Form, names, parse_hcl};
use crate::simulate::drift::fields::FieldChange;

/// What decides which code a module is.
const ORIGIN: [&str; 2] = ["source", "version"];

/// With `are_roles_told`, the plan already has what the change does to roles, and only a module's release is added to that.
pub(super) fn compare(sides: &BothSides, are_roles_told: bool) -> Vec<Surrounding> {
    let mut blocks = BTreeMap::<String, [BTreeMap<&Path, Arguments>; 2]>::new();
    for path in sides.changed.iter().filter(|path| Form::of(path) == Some(Form::Terraform)) {
        for (side, text) in sides.texts(path).iter().enumerate().filter(|(_, text)| names::is_for_karpenter(text)) {
            for block in parse_hcl(text).iter().flat_map(|body| body.blocks()).filter(|block| is_for_karpenter(block)) {
                blocks.entry(address(block)).or_default()[side].insert(parent(path), arguments(block, text));
            }
        }
    }
    let mut changed = Vec::new();
    for (address, sides) in blocks.into_iter().filter(|(address, _)| !are_roles_told || !address.contains("aws_iam_")) {
        for (old, new) in paired(sides) {
            let (action, mut fields) = match (old, new) {
                (Some(old), Some(new)) => (Action::Update, differences(&old, &new)),
                (None, _) => (Action::Create, Vec::new()),
                (_, None) => (Action::Delete, Vec::new()),
            };
            if are_roles_told && address.starts_with("module.") {
                fields.retain(|field| field.keys().any(|key| ORIGIN.contains(&key)));
            }
            if action != Action::Update || !fields.is_empty() {
                changed.push(Surrounding { action, ..Surrounding::new("", Subject::Terraform, &address, fields) });
            }
        }
    }
    changed
}

/// The blocks of one address, by their folder. Those that are left have moved with their module.
fn paired([mut before, after]: [BTreeMap<&Path, Arguments>; 2]) -> Vec<(Option<Arguments>, Option<Arguments>)> {
    let mut pairs: Vec<_> = after.into_iter().map(|(folder, new)| (before.remove(folder), Some(new))).collect();
    let mut left = before.into_values();
    for (old, _) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
        *old = left.next();
    }
    pairs.extend(left.map(|old| (Some(old), None)));
    pairs
}

/// Manifests, releases and the repo's own modules are followed to what they yield.
fn is_for_karpenter(block: &Block) -> bool {
    let kind = block.labels.first().map_or("", |label| label.as_str());
    let source = source_of(block);
    let is_compared = match block.ident.as_str() {
        "module" => !source.starts_with('.'),
        "resource" => !kind.ends_with("_manifest") && kind != "helm_release",
        "data" => kind == "aws_iam_policy_document",
        _ => false,
    };
    is_compared && names::is_for_karpenter(&format!("{} {source}", address(block)))
}

/// Empty for a block that has none, or works it out.
pub(super) fn source_of(block: &Block) -> &str {
    block.body.get_attribute("source").and_then(|source| source.value.as_str()).unwrap_or_default()
}

fn differences(old: &Arguments, new: &Arguments) -> Vec<FieldChange> {
    let shown = |code: Option<&String>| {
        let unquoted = |code: &String| {
            let inner = code.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            Json::from(inner.filter(|inner| !inner.contains('"')).unwrap_or(code))
        };
        code.map(unquoted).unwrap_or_default()
    };
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    let changed = names.filter(|name| old.get(*name) != new.get(*name));
    changed.map(|name| FieldChange::of_key(name, shown(old.get(name)), shown(new.get(name)))).collect()
}
