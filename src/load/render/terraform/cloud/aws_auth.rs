//! The roles that Terraform lists in the `aws-auth` ConfigMap.

use super::commands::without_comments;
use super::declared::{Declared, field, name};
use crate::load::eval::hcl::Context;
use crate::load::eval::hcl::module::Block;
use crate::model::cloud::{Name, Stack};

/// Adds what the module's own blocks list. Returns whether those are all in it that could write the ConfigMap.
pub fn add_module(top: &Context, stack: &mut Stack) -> bool {
    let module = top.module();
    let mut has_writer = false;
    for block in module.blocks("resource").chain(module.blocks("module")) {
        let code = without_comments(top.run.sources().text(block.span));
        let words = ["aws-auth", "mapRoles", "aws_auth_roles", "aws_auth_configmap", "iamidentitymapping"];
        if !words.iter().any(|word| code.contains(word)) {
            continue;
        }
        let instances = top.instances(block);
        if !is_understood(block) || instances.is_empty() {
            return false;
        }
        has_writer = true;
        for instance in &instances {
            let it = Declared::of_block(block, instance);
            if block.kind == "module" { add_arguments(&it, stack) } else { add_config_map(&it, stack) }
        }
    }
    has_writer
}

fn is_understood(block: &Block) -> bool {
    if block.kind == "module" {
        return block.literal("source").is_some_and(|source| source.starts_with("terraform-aws-modules/eks/aws"));
    }
    block.label(0).starts_with("kubernetes_config_map")
}

/// Those of the EKS module before its version 20, and of its `aws-auth` since.
pub fn add_arguments(it: &Declared, stack: &mut Stack) {
    for entry in it.members("aws_auth_roles") {
        stack.mapped_roles.push(name(&field(&entry, "rolearn").unwrap_or(entry)));
    }
    for argument in ["aws_auth_node_iam_role_arns_non_windows", "aws_auth_node_iam_role_arns_windows"] {
        stack.mapped_roles.extend(it.members(argument).iter().map(name));
    }
}

fn add_config_map(it: &Declared, stack: &mut Stack) {
    let text = it.get("data").and_then(|data| field(&data, "mapRoles")).as_ref().map(name);
    match text.as_ref().and_then(roles_in) {
        Some(roles) => stack.mapped_roles.extend(roles),
        None => stack.may_map_roles = true,
    }
}

/// `None` unless it is a list in block style, with no entry that is unknown as a whole.
fn roles_in(list: &Name) -> Option<Vec<Name>> {
    let mut roles = Vec::new();
    for line in list.text.lines().map(|line| line.trim_start_matches([' ', '-']).trim_end()) {
        let (key, value) = line.split_once(": ").unwrap_or((line, ""));
        match key.trim_matches(['"', '\'']) {
            "rolearn" if value.starts_with(['>', '|']) => return None,
            "rolearn" => roles.push(Name::new(value.trim().trim_matches(['"', '\'']), list.span)),
            key if key.contains('{') || line.contains("rolearn") => return None,
            _ => {}
        }
    }
    (!roles.is_empty()).then_some(roles)
}
