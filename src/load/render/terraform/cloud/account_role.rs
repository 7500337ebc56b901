//! The role for service accounts that one of the IAM modules makes.

use super::controller_policy::{ControllerPolicy, Ownership};
use super::declared::{self, Declared, field, iam_arn, members, name};
use super::karpenter_module::{subject, trusting_accounts};
use super::resources;
use crate::facts::provider::aws::modules::{KnownModule, ModuleVersion};
use crate::load::eval::hcl::Value;
use crate::model::cloud::policy::Policy;
use crate::model::cloud::*;

const KARPENTER_POLICY: &str = "attach_karpenter_controller_policy";

/// Version 6 took `role_` off the start of its arguments, and adds an ending to the name.
fn role_name(it: &Declared) -> Name {
    if let Some(start) = it.name("name") {
        return it.prefixed(start, it.flag("use_name_prefix", true), "name");
    }
    it.name("role_name").unwrap_or_else(|| it.prefixed(it.name_or("role_name_prefix", "terraform-"), None, "name"))
}

pub fn output(output: &str, it: &Declared) -> Option<Value> {
    let result = match output {
        "iam_role_name" | "name" => role_name(it),
        "iam_role_arn" | "arn" => iam_arn("role", it.first(&["role_path", "path"]).as_ref().map(name), &role_name(it)),
        _ => return None,
    };
    Some(declared::value(&result))
}

pub fn add(it: &Declared, version: ModuleVersion, stack: &mut Stack) {
    let (span, role) = (it.span, role_name(it));
    let attached = ["role_policy_arns", "policies"].iter().flat_map(|argument| it.members(argument));
    let mut granted: Vec<_> = attached.map(|arn| Granted::Attached(name(&arn))).collect();
    if it.flag(KARPENTER_POLICY, false) != Some(false) {
        stack.controller_roles.push(role.clone());
        granted.push(Granted::Inline(controller_policy(it, version)));
    }
    if has_other_policies(it) {
        granted.push(Granted::Inline(Policy::unread(span)));
    }
    stack.grants.extend(granted.into_iter().map(|policy| Grant { role: role.clone(), policy }));
    let boundaries = ["role_permissions_boundary_arn", "permissions_boundary"];
    stack.boundaries.extend(boundaries.iter().find_map(|argument| resources::boundary(it, argument, &role)));
    stack.roles.push(Role { span, name: role, trust: trust(it) });
}

fn has_other_policies(it: &Declared) -> bool {
    let adds_policy = |argument: &str| {
        argument.starts_with("attach_") && argument != KARPENTER_POLICY
            || ["permissions", "_documents", "_statements"].iter().any(|ending| argument.ends_with(ending))
    };
    it.all().entries().is_none_or(|arguments| arguments.known.keys().any(|argument| adds_policy(argument)))
}

fn trust(it: &Declared) -> Policy {
    let providers = it.members("oidc_providers");
    let accounts = providers.iter().filter_map(|provider| field(provider, "namespace_service_accounts"));
    let mut subjects: Vec<_> = accounts.flat_map(|list| members(&list)).map(|account| subject(&account)).collect();
    let whole = ["oidc_fully_qualified_subjects", "oidc_subjects_with_wildcards"];
    subjects.extend(whole.iter().flat_map(|argument| it.members(argument)).map(|subject| name(&subject)));
    let has_patterns = it.first(&["assume_role_condition_test", "trust_condition_test", whole[1]]).is_some();
    let is_open = subjects.is_empty();
    let statement = trusting_accounts(if has_patterns { "StringLike" } else { "StringEquals" }, subjects, it.span);
    Policy { span: it.span, statements: vec![statement], is_open }
}

fn controller_policy(it: &Declared, version: ModuleVersion) -> Policy {
    let span = it.span;
    let cluster = it.first(&["karpenter_controller_cluster_name", "karpenter_controller_cluster_id"]);
    let cluster = cluster.as_ref().map_or_else(|| Name::new("*", span), name);
    let node_roles = it.get("karpenter_controller_node_iam_role_arns");
    let policy = ControllerPolicy {
        module: KnownModule::AccountRole,
        version,
        span,
        node_roles: node_roles.as_ref().map_or_else(|| vec![Name::new("*", span)], resources::ids_in),
        queue: it.name("karpenter_sqs_queue_arn"),
        makes_profiles: it.flag("enable_karpenter_instance_profile_creation", false) != Some(false),
        ownership: Ownership::by_class_tag(it, "karpenter_tag_key", vec![cluster]),
    };
    policy.build()
}
