//! Tells from its words what Terraform or a script could do to the cloud, beyond what is modelled.

use super::names::is_for_karpenter;
use crate::model::cloud::Taggable;

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// Whether a resource type could be one that nodes or the controller depend on.
pub fn is_cloud_resource(kind: &str) -> bool {
    const PARTS: [&str; 11] = [
        "_eks_",
        "_iam_",
        "_sqs_queue",
        "_kms_",
        "_subnet",
        "_security_group",
        "_ec2_tag",
        "_autoscaling_group",
        "_kubernetes_cluster",
        "aws_route",
        "_event_target",
    ];
    has_any(kind, &PARTS) && !kind.starts_with("aws_route53")
}

/// Whether a resource has another tool make a whole stack.
pub fn may_make_stack(code: &str) -> bool {
    has_any(code, &["aws_cloudformation_", "aws cloudformation ", "eksctl create "])
}

/// Whether Terraform could have EventBridge send events somewhere.
pub fn may_route_events(code: &str) -> bool {
    has_any(code, &["_event_target", "eventbridge", "_events_rule", "cloudformation"])
}

pub fn may_map_roles(code: &str) -> bool {
    has_any(code, &["aws-auth", "aws_auth", "mapRoles", "iamidentitymapping"])
}

/// Whether it could give the VPC CNI a role, or install another CNI.
pub fn may_provide_cni(code: &str) -> bool {
    has_any(code, &[":aws-node", "\"aws-node\"", "vpc_cni_policy", "cilium", "calico"])
}

/// Whether nodes could reach a registry with neither a NAT gateway nor a public IPv4 address.
pub fn may_route_privately(code: &str) -> bool {
    has_any(
        code,
        &["ecr.dkr", "ecr_dkr", "ecr.api", "transit_gateway", "_route_table_ids", "ipv6_prefixes", "egress_only"],
    )
}

/// Whether what stands for a value shows that it is looked up in the account, or given by whoever applies the module.
pub fn is_from_outside(reference: &str) -> bool {
    has_any(reference, &["data.aws_", "{var.", ".var."])
}

/// What a reference such as `data.aws_subnet.a.id` is to.
pub fn taggable(reference: &str) -> Option<Taggable> {
    match (reference.contains("subnet"), has_any(reference, &["security_group", "sg-", "_sg"])) {
        (true, false) => Some(Taggable::Subnet),
        (false, true) => Some(Taggable::SecurityGroup),
        _ => None,
    }
}

/// What a command of the AWS CLI or eksctl changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Tags,
    Policies,
    Role,
    AccessEntry,
    PodIdentity,
    GroupRules,
}

pub fn change_by(command: &str) -> Option<Change> {
    const COMMANDS: [(&[&str], Change); 6] = [
        (&["create-tags"], Change::Tags),
        (&["attach-role-policy", "put-role-policy", "create-policy-version"], Change::Policies),
        (&["iam create-role", "create-instance-profile"], Change::Role),
        (&["create-access-entry", "create accessentry"], Change::AccessEntry),
        (&["create-pod-identity-association", "create podidentityassociation"], Change::PodIdentity),
        (&["authorize-security-group"], Change::GroupRules),
    ];
    let (_, change) = COMMANDS.iter().find(|(words, _)| has_any(command, words))?;
    // Scripts also make roles for CI and for other add-ons.
    let is_for_nodes = is_for_karpenter(command) || command.to_lowercase().contains("node");
    (is_for_nodes || matches!(change, Change::Tags | Change::GroupRules)).then_some(*change)
}
