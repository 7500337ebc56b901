//! The cloud resources that one root module, or one eksctl config, defines.

use super::policy::Policy;
use crate::base::source::{Span, Spanned};
use crate::k8s::provider::Provider;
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
    /// The roles' permissions boundaries.
    pub boundaries: Vec<Grant>,
    pub profiles: Vec<Profile>,
    pub access_entries: Vec<AccessEntry>,
    /// The ARNs of the roles that it lists in the `aws-auth` ConfigMap.
    pub mapped_roles: Vec<Name>,
    /// The principals that are given one of EKS's access policies.
    pub authorized: Vec<Name>,
    pub pod_identities: Vec<PodIdentity>,
    /// Those that receive interruption notices.
    pub queues: Vec<Name>,
    /// It has EventBridge send events to some queue.
    pub routes_events: bool,
    /// Those of all its queues.
    pub queue_policies: Vec<Policy>,
    pub keys: Vec<Key>,
    pub subnets: Vec<Subnet>,
    /// What stands for the ids of those, and of the subnets whose number is not known.
    pub subnet_ids: Vec<Name>,
    /// The route tables that lead to an internet gateway.
    pub public_tables: Vec<Name>,
    pub table_uses: Vec<TableUse>,
    pub openings: Vec<Opening>,
    pub security_groups: Vec<SecurityGroup>,
    pub group_rules: Vec<GroupRules>,
    pub added_tags: Vec<AddedTag>,
    pub node_groups: Vec<NodeGroup>,
    pub fargate_selectors: Vec<FargateSelector>,
    /// The names of the add-ons that EKS installs.
    pub addons: Vec<Name>,
    /// The strings that are given to what is not modelled, such as a module from elsewhere. It may act on what they name.
    pub mentions: Vec<Text>,
    /// It calls a module that is not known, or is not read in full, so it may make anything.
    pub is_open: bool,
    /// It is not read in full, so it may also change what it is not seen to name.
    pub is_partial: bool,
    /// It may give the VPC CNI a role of its own, or install another CNI.
    pub may_provide_cni: bool,
    /// It may let nodes reach AWS by other ways than a NAT or an internet gateway.
    pub may_route_privately: bool,
    /// It may put pods in other security groups than those of their nodes.
    pub may_give_pods_groups: bool,
    /// It may list more roles in the `aws-auth` ConfigMap, through which a role can join without an access entry.
    pub may_map_roles: bool,
}

#[derive(Clone, Debug)]
pub struct ManagedCluster {
    /// Where it is declared.
    pub span: Span,
    pub provider: Provider,
    pub name: Name,
    pub version: Option<Name>,
    pub region: Option<Name>,
    /// Whether access entries are the only way in. `None` where that is not known.
    pub has_only_entries: Option<bool>,
    pub auto_mode: AutoMode,
    /// It is given subnets that are looked up, written out or left to a variable.
    pub has_outside_subnets: bool,
    pub private_endpoint: Option<PrivateEndpoint>,
}

/// While it is on, nodes reach the API server only through the security groups of the control plane.
#[derive(Clone, Debug)]
pub struct PrivateEndpoint {
    pub span: Span,
    pub group_ids: Vec<Name>,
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

impl Role {
    pub fn may_serve_nodes(&self) -> bool {
        self.trust.may_grant("sts:AssumeRole", "ec2.amazonaws.com*")
    }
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

impl AccessEntry {
    /// The type of the entry that a node group gets unasked, for either operating system.
    pub const OF_GROUP: &str = "EC2_*";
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
    /// What says that it gives an instance no public address.
    pub gives_no_address: Option<Span>,
    pub route: Route,
    /// The length of its range's prefix, if its ranges have one that is known.
    pub prefix_length: Option<u8>,
    /// Each apply takes off the tags that it does not list.
    pub owns_tags: bool,
}

/// A subnet's way out of the VPC.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    /// It has a NAT gateway, or a route table of its own decides.
    Other,
    Gateway,
    /// This is what says so.
    Nowhere(Span),
}

#[derive(Clone, Debug)]
pub struct TableUse {
    pub subnet: Name,
    pub table: Name,
}

/// A rule of a security group.
#[derive(Clone, Debug)]
pub struct Opening {
    pub group: Name,
    pub passage: Passage,
}

#[derive(Clone, Debug)]
pub enum Passage {
    /// It may let HTTPS in from the members of this group.
    HttpsFrom(Name),
    /// The same from a range of addresses, or from what is not known.
    HttpsFromAnywhere,
    /// It may let DNS in from the members of this group.
    DnsFrom(Name),
    DnsFromAnywhere,
    OtherPortIn,
    Out,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taggable {
    Subnet,
    SecurityGroup,
}

/// An `aws_ec2_tag`.
#[derive(Clone, Debug)]
pub struct AddedTag {
    pub span: Span,
    pub resource: Name,
    /// `None` where the reference does not tell.
    pub kind: Option<Taggable>,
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
    pub membership: Membership,
}

/// The security groups that the nodes of a group are in.
#[derive(Clone, Debug)]
pub enum Membership {
    Unknown,
    /// Only the one that EKS makes for the cluster.
    Primary,
    Groups(Vec<Name>),
}

#[derive(Clone, Debug)]
pub struct FargateSelector {
    /// It may have wildcards.
    pub namespace: Name,
    pub labels: Tags,
}

impl Stack {
    pub fn has_controller_role(&self) -> bool {
        self.roles.iter().any(|role| self.is_for_controller(role))
    }

    /// Whether one of its roles is evidently made for Karpenter's controller.
    pub fn is_for_controller(&self, role: &Role) -> bool {
        let is_it = |reference: &Name| reference.last_part().text == role.name.text;
        let is_controllers = |account: &Name| {
            ["karpenter", "karpenter-controller", "karpenter-sa"].contains(&&*account.last_part().text)
        };
        let conditions = role.trust.statements.iter().flat_map(|statement| &statement.conditions);
        let mut subjects =
            conditions.flat_map(|it| &it.values).filter(|it| it.text.starts_with("system:serviceaccount:"));
        let name = role.name.text.to_lowercase();
        let is_named_so = ["karpenter-controller", "karpentercontroller"].iter().any(|words| name.contains(words));
        // One that is limited to other service accounts is theirs, whatever it is called.
        let trusts_any_account = subjects.clone().next().is_none()
            && role.trust.statements.iter().any(|it| it.naming("sts:AssumeRoleWithWebIdentity").is_some());
        self.controller_roles.iter().any(is_it)
            || is_named_so && trusts_any_account
            || subjects.any(is_controllers)
            || self.pod_identities.iter().any(|it| is_it(&it.role) && is_controllers(&it.service_account))
    }
}
