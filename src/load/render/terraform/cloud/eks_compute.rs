//! The node groups and Fargate profiles of `terraform-aws-modules/eks/aws`.

use super::declared::{self, Declared, field, iam_arn, members, name};
use super::karpenter_module::trusting;
use super::resources;
use crate::load::eval::hcl::{Entries, Turn, Value};
use crate::model::cloud::policy::Policy;
use crate::model::cloud::*;

pub const MANAGED_GROUPS: &str = "eks_managed_node_groups";

/// The name of the role that the module makes for a managed group, if it certainly makes one.
fn own_role(it: &Declared, turn: &Turn) -> Option<Name> {
    let key = turn.key.as_str().filter(|_| !turn.is_doubtful)?;
    let group = Declared::of_object(&turn.value, &format!("{}.{MANAGED_GROUPS}.{key}", it.address), turn.key.span);
    let defaults = it.get("eks_managed_node_group_defaults");
    let arguments = ["create_iam_role", "name", "iam_role_name", "iam_role_use_name_prefix"];
    let has_defaults =
        defaults.is_some_and(|defaults| arguments.iter().any(|argument| field(&defaults, argument).is_some()));
    if has_defaults || group.flag("create", true) != Some(true) || group.flag("create_iam_role", true) != Some(true) {
        return None;
    }
    let start = group.name_or("iam_role_name", &format!("{}-eks-node-group", group.name_or("name", key).text));
    Some(group.prefixed(start, group.flag("iam_role_use_name_prefix", true), "iam_role_name"))
}

/// The output that has each managed group under its key. Only their roles are known.
pub fn output(it: &Declared) -> Option<Value> {
    let mut groups = Entries::default();
    for turn in it.get(MANAGED_GROUPS)?.turns().ok()? {
        let role = own_role(it, &turn)?;
        let known = [("iam_role_arn", iam_arn("role", None, &role)), ("iam_role_name", role)];
        groups.insert(
            &turn.key,
            declared::object_in_part(known, &format!("{}.{}", it.address, turn.key.written()), it.span),
        );
    }
    Some(groups.into_map(it.span))
}

/// The module's launch template puts a managed group in the nodes' security group, and not in the primary one.
fn membership(it: &Declared, group: &Declared) -> Membership {
    const CHANGES: [&str; 7] = [
        "attach_cluster_primary_security_group",
        "create_launch_template",
        "launch_template_id",
        "network_interfaces",
        "security_group_ingress_rules",
        "use_custom_launch_template",
        "vpc_security_group_ids",
    ];
    let defaults = it.get("eks_managed_node_group_defaults");
    let has_default = |argument: &&str| defaults.as_ref().is_some_and(|defaults| field(defaults, argument).is_some());
    let is_changed = group.first(&CHANGES).is_some() || CHANGES.iter().any(has_default);
    if is_changed || it.flag("create_node_security_group", true) != Some(true) {
        return Membership::Unknown;
    }
    Membership::Groups(vec![it.generated("node_security_group_id")])
}

pub fn add(it: &Declared, stack: &mut Stack) {
    let has_defaults = it
        .get("eks_managed_node_group_defaults")
        .is_some_and(|it| field(&it, "labels").or(field(&it, "taints")).is_some());
    for (argument, is_managed) in [(MANAGED_GROUPS, true), ("self_managed_node_groups", false)] {
        for turn in it.get(argument).and_then(|groups| groups.turns().ok()).unwrap_or_default() {
            let group = Declared::of_object(&turn.value, &it.address, turn.key.span);
            let is_read = is_managed && !has_defaults && !turn.is_doubtful;
            stack.node_groups.push(if is_read {
                NodeGroup { membership: membership(it, &group), ..resources::node_group(&group, "taints") }
            } else {
                resources::unread_group(&group)
            });
            let start = group.name_or("name", &name(&turn.key).text).text;
            let default = format!("{start}-{}node-group", if is_managed { "eks-" } else { "" });
            let made = Name::new(&format!("{}*", group.name_or("iam_role_name", &default).text), group.span);
            let own = is_managed.then(|| own_role(it, &turn)).flatten();
            if let Some(role) = &own {
                // The module gives it the policies that a node needs.
                let trust = trusting("ec2.amazonaws.com", group.span);
                stack.roles.push(Role { span: group.span, name: role.clone(), trust });
                stack.grants.push(Grant { role: role.clone(), policy: Granted::Inline(Policy::unread(group.span)) });
            }
            let role = own.or(group.name("iam_role_arn")).unwrap_or(made);
            stack.access_entries.push(AccessEntry {
                span: group.span,
                role,
                kind: Name::new(AccessEntry::OF_GROUP, group.span),
            });
        }
    }
    for profile in it.members("fargate_profiles") {
        let selectors = field(&profile, "selectors").as_ref().map(members).unwrap_or_default();
        stack.fargate_selectors.extend(
            selectors
                .iter()
                .map(|it| resources::fargate_selector(&it.clone().doubted(it.is_doubtful || profile.is_doubtful))),
        );
    }
    // The defaults may name one role for all groups.
    for defaults in
        ["eks_managed_node_group_defaults", "self_managed_node_group_defaults"].iter().filter_map(|key| it.get(key))
    {
        let role = field(&defaults, "iam_role_arn").or(field(&defaults, "iam_role_name"));
        stack.mentions.extend(role.map(|role| name(&role).text));
    }
}
