//! The cloud resources that one root module, or one eksctl config, defines.

use super::policy::Policy;
use crate::base::source::{Span, Spanned};
use crate::model::name::{Name, Tags};
use crate::yaml::Text;

#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// The folder or the file that stands for it, as the user would type it.
    pub origin: String,
    pub clusters: Vec<ManagedCluster>,
    /// The names of the clusters that its other resources belong to.
    pub serves: Vec<Name>,
    pub roles: Vec<Role>,
    /// The names of those that a module makes for the controller.
    pub controller_roles: Vec<Name>,
    /// Customer-managed policies, each by its name.
    pub policies: Vec<(Name, Policy)>,
    pub grants: Vec<Grant>,
    pub profiles: Vec<Profile>,
    pub access_entries: Vec<AccessEntry>,
    /// The principals that are given one of EKS's access policies.
    pub authorized: Vec<Name>,
    pub pod_identities: Vec<PodIdentity>,
    /// Those that receive interruption notices.
    pub queues: Vec<Name>,
    /// It has EventBridge send events to some queue.
    pub routes_events: bool,
    pub keys: Vec<Key>,
    pub subnets: Vec<Subnet>,
    pub security_groups: Vec<SecurityGroup>,
    pub group_rules: Vec<GroupRules>,
    pub added_tags: Vec<AddedTag>,
    pub node_groups: Vec<NodeGroup>,
    pub fargate_selectors: Vec<FargateSelector>,
    /// The names of the add-ons that EKS installs.
    pub addons: Vec<Name>,
    /// The strings that are given to what is not modelled, such as a module from elsewhere. It may act on what they name.
    pub mentions: Vec<Text>,
    /// It runs commands, or calls a module that is not known, so it may make anything.
    pub is_open: bool,
    /// It speaks of the `aws-auth` ConfigMap, through which a role can join without an access entry.
    pub may_map_roles: bool,
}

#[derive(Clone, Debug)]
pub struct ManagedCluster {
    /// Where it is declared.
    pub span: Span,
    pub name: Name,
    pub version: Option<Name>,
    pub region: Option<Name>,
    /// Whether access entries are the only way in. `None` where that is not known.
    pub has_only_entries: Option<bool>,
    pub auto_mode: AutoMode,
    /// The ids of its subnets, or what stands for them.
    pub subnet_ids: Vec<Name>,
}

#[derive(Clone, Debug)]
pub enum AutoMode {
    Unknown,
    Off,
    On {
        span: Span,
        /// The role of the built-in pools, if there may be any.
        built_in_role: Option<Name>,
    },
}

#[derive(Clone, Debug)]
pub struct Role {
    pub span: Span,
    pub name: Name,
    pub trust: Policy,
}

/// A policy that a role has.
#[derive(Clone, Debug)]
pub struct Grant {
    pub role: Name,
    pub policy: Granted,
}

#[derive(Clone, Debug)]
pub enum Granted {
    Inline(Policy),
    /// By its ARN.
    Attached(Name),
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: Name,
    pub role: Name,
}

#[derive(Clone, Debug)]
pub struct AccessEntry {
    pub span: Span,
    pub role: Name,
    /// Such as `EC2_LINUX`.
    pub kind: Name,
}

#[derive(Clone, Debug)]
pub struct PodIdentity {
    pub span: Span,
    pub namespace: Name,
    pub service_account: Name,
    pub role: Name,
}

/// A KMS key.
#[derive(Clone, Debug)]
pub struct Key {
    pub span: Span,
    /// What stands for its ARN and its id.
    pub ids: [Name; 2],
    /// `None` for the default, which leaves the decision to IAM.
    pub policy: Option<Policy>,
}

/// One subnet, or all of one tier of a module.
#[derive(Clone, Debug)]
pub struct Subnet {
    pub span: Span,
    /// What stands for its id.
    pub id: Name,
    pub tags: Tags,
    /// It is routed to the internet with no NAT, and gives an instance no public address. This is what says so.
    pub lacks_public_address: Option<Span>,
    /// Each apply takes off the tags that it does not list.
    pub owns_tags: bool,
}

#[derive(Clone, Debug)]
pub struct SecurityGroup {
    pub span: Span,
    pub id: Name,
    pub tags: Tags,
    pub owns_tags: bool,
}

/// What one argument or resource lets in or out of a security group. It is compared, and not interpreted.
#[derive(Clone, Debug)]
pub struct GroupRules {
    /// What stands for the group's id.
    pub group: Name,
    /// The argument's name, or the resource's address.
    pub label: String,
    pub json: Name,
}

/// An `aws_ec2_tag`.
#[derive(Clone, Debug)]
pub struct AddedTag {
    pub span: Span,
    pub resource: Name,
    pub key: Name,
    pub value: Name,
}

/// Nodes that the cluster has without Karpenter.
#[derive(Clone, Debug)]
pub struct NodeGroup {
    pub span: Span,
    pub labels: Tags,
    /// The keys of the taints that certainly keep pods off it.
    pub taints: Vec<Spanned<Text>>,
}

#[derive(Clone, Debug)]
pub struct FargateSelector {
    /// It may have wildcards.
    pub namespace: Name,
    pub labels: Tags,
}
