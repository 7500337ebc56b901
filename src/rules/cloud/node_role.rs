//! The role that a class gives its nodes, against the roles that the repo makes and lets join.

use super::examples::{eks, karpenter, role};
use crate::base::source::{Span, Spanned};
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::provider::aws::iam::{CNI_NEED, NODE_NEEDS};
use crate::k8s::object::Kind;
use crate::model::class::ec2::Ec2Class;
use crate::model::cloud::rights::Request;
use crate::model::cloud::{AccessEntry, AutoMode, Cloud, Name, Role};
use crate::model::eks::AwsAuth;
use crate::model::{Class, Cluster};

macro_rules! attached {
    ($policies:literal) => {
        concat!(
            "resource \"aws_iam_role_policy_attachment\" \"node\" {\n  for_each   = toset([",
            $policies,
            "])\n",
            "  role       = aws_iam_role.node.name\n  policy_arn = \"arn:aws:iam::aws:policy/${each.key}\"\n}\n"
        )
    };
}

rules! {
    /// The repo makes the cluster and the role or the instance profile for its nodes, and a class names another.
    ///
    /// Nodes with a role that has no access entry launch and never join. The modules add an ending to a role's name
    /// unless they are told not to. Nothing is reported where the repo calls a module that could make the role.
    UNKNOWN_ROLE = "cloud/unknown-role", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# EC2NodeClass spec\nrole: KarpenterNodeRole-demo\n", eks!([], karpenter!("21.3.1"))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], karpenter!("21.3.1")));

    /// A class names a role that EC2 may not assume, such as the controller's. Its nodes get no credentials.
    NOT_A_NODE_ROLE = "cloud/not-a-node-role", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], role!("node", "pods.eks.amazonaws.com"))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!(["access_entries = { a = { principal_arn = aws_iam_role.node.arn, type = \"EC2_LINUX\" } }"], role!("node", "ec2.amazonaws.com")));

    /// The nodes' role has no access entry, or one of the wrong type, so nodes launch and never join.
    ///
    /// Linux nodes need `EC2_LINUX`, Windows nodes `EC2_WINDOWS`, and those of Auto Mode `EC2`. A missing entry is
    /// reported only where the repo makes the cluster, and nothing in it may list the role in `aws-auth`.
    NO_ACCESS_ENTRY = "cloud/no-access-entry", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], karpenter!("21.3.1", "create_access_entry = false"))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!([], karpenter!("21.3.1")));

    /// The nodes' role lacks a policy that every node of EKS needs.
    ///
    /// This is reported only where the repo shows each of the role's policies. The CNI's policy is asked for only
    /// where nothing gives the VPC CNI a role of its own, or installs another CNI.
    NODE_POLICY = "cloud/node-policy", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# EC2NodeClass spec\nrole: node\n", eks!(["access_entries = { a = { principal_arn = aws_iam_role.node.arn, type = \"EC2_LINUX\" } }"], role!("node", "ec2.amazonaws.com"), attached!("\"AmazonEKSWorkerNodePolicy\""))),
    good: concat!("# EC2NodeClass spec\nrole: node\n", eks!(["access_entries = { a = { principal_arn = aws_iam_role.node.arn, type = \"EC2_LINUX\" } }"], role!("node", "ec2.amazonaws.com"), attached!("\"AmazonEKSWorkerNodePolicy\", \"AmazonEC2ContainerRegistryPullOnly\", \"AmazonEKS_CNI_Policy\"")));
}

pub(super) fn check(class: &Class, spec: Ec2Class, cluster: &Cluster) -> Option<Finding> {
    let cloud = cluster.cloud;
    let written = super::role_or_profile(spec)?;
    // An ARN in place of a name has a finding of its own.
    if written.text.starts_with("arn:") {
        return None;
    }
    let Some(role) = cloud.role_of_nodes(spec) else {
        if spec.role().span() != Some(written.span) {
            return unknown_profile(&written, cloud);
        }
        // The role may be made elsewhere, and its entry here.
        let name = written.last_part();
        return wrong_entry(class, &name, written.span, cloud)
            .filter(|_| name.has_known_part())
            .or_else(|| unknown_role(&written, cluster));
    };
    if !role.may_serve_nodes() {
        let message =
            format!("EC2 may not assume the role `{}`, so nodes get no credentials and never join", role.name);
        let finding = NOT_A_NODE_ROLE
            .at(written.span, message)
            .related(role.span, "its trust policy does not name `ec2.amazonaws.com`");
        let others = node_roles(cloud).map(|role| &role.name).collect::<Vec<_>>();
        let help = if others.is_empty() {
            "let EC2 assume it".into()
        } else {
            format!("use the nodes' role, {}", text::code_list(others, "or"))
        };
        return Some(finding.help(help));
    }
    no_entry(class, role, written.span, cluster).or_else(|| lacks_policy(class, role, written.span, cluster))
}

fn is_for_nodes(entry: &AccessEntry) -> bool {
    entry.kind.may_be("EC2*")
}

/// The roles that the repo makes and lets join as nodes.
fn node_roles(cloud: &Cloud) -> impl Iterator<Item = &Role> + Clone {
    let entries = cloud.certain(|stack| &stack.access_entries).filter(|entry| is_for_nodes(entry));
    let admitted: Vec<_> = entries.map(|entry| entry.role.last_part().text).collect();
    cloud.certain(|stack| &stack.roles).filter(move |role| admitted.contains(&role.name.text))
}

fn unknown_role(written: &Name, cluster: &Cluster) -> Option<Finding> {
    let (cloud, name) = (cluster.cloud, written.last_part());
    if let Some(profile) =
        cloud.certain(|stack| &stack.profiles).find(|it| it.name.text == name.text && name.has_known_part())
        && let Some(role) = cloud.role(&profile.role)
    {
        let message = format!("`{name}` is the name of an instance profile and not of its role, so no node launches");
        let finding = UNKNOWN_ROLE.at(written.span, message).related(role.span, "its role");
        return Some(finding.help(format!("write `{}`, or use `instanceProfile` in place of `role`", role.name)));
    }
    let (made, text) = (cloud.whole_cluster()?, name.known()?);
    let roles = cloud.possible(|stack| &stack.roles).map(|role| role.name.clone());
    let mut admitted = roles.chain(
        cloud.possible(|stack| &stack.access_entries).filter(|it| is_for_nodes(it)).map(|entry| entry.role.last_part()),
    );
    let is_mapped = cluster.config_map(AwsAuth::NAME).is_some() || cloud.may_map(text);
    if admitted.any(|other| other.may_be(text))
        || cloud.mentions(text)
        || is_mapped && made.has_only_entries != Some(true)
    {
        return None;
    }
    // A repo whose only nodes are those of its managed groups leaves Karpenter's roles to another.
    let has_own_entry = cloud
        .certain(|stack| &stack.access_entries)
        .any(|it| is_for_nodes(it) && it.kind.text != AccessEntry::OF_GROUP);
    if !has_own_entry && cloud.role_for_controller().is_none() {
        return None;
    }
    let roles = node_roles(cloud);
    let meant = roles.clone().next()?;
    let message = format!(
        "the repo makes no role `{text}` and gives none of that name an access entry, so nodes with it never join"
    );
    let help = match meant.name.known() {
        Some(_) => format!("use {}", text::code_list(roles.map(|role| &role.name), "or")),
        None => format!(
            "the role's name is `{}`, with an ending that AWS picks; take it from Terraform's output, or turn the prefix off",
            meant.name
        ),
    };
    Some(UNKNOWN_ROLE.at(written.span, message).related(meant.span, "the role that may join").help(help))
}

fn unknown_profile(written: &Name, cloud: &Cloud) -> Option<Finding> {
    let text = cloud.whole_cluster().and(written.known())?;
    if cloud.possible(|stack| &stack.profiles).any(|profile| profile.name.may_be(text)) || cloud.mentions(text) {
        return None;
    }
    let roles: Vec<_> = node_roles(cloud).collect();
    let is_a_nodes = |role: &Name| roles.iter().any(|it| it.name.text == role.last_part().text);
    let profile = cloud.certain(|stack| &stack.profiles).find(|profile| is_a_nodes(&profile.role));
    let finding =
        UNKNOWN_ROLE.at(written.span, format!("the repo makes no instance profile `{text}`, so no node launches"));
    match (profile, roles.iter().find(|role| role.name.text == text)) {
        (Some(profile), _) => {
            Some(finding.related(profile.name.span, "the nodes' profile").help(format!("use `{}`", profile.name)))
        }
        (None, role) => {
            Some(finding.related(role?.span, "this is a role").help("write `role` in place of `instanceProfile`"))
        }
    }
}

fn entry_type(class: &Class) -> &'static str {
    match class.ami_family() {
        _ if class.object.kind == Kind::AutoNodeClass => "EC2",
        Some(family) if family.value.is_windows() => "EC2_WINDOWS",
        _ => "EC2_LINUX",
    }
}

fn fitting_entry<'a>(class: &Class, role: &Name, cloud: &'a Cloud) -> Option<&'a AccessEntry> {
    let needed = entry_type(class);
    // An entry for Windows gives all that one for Linux does.
    let fits =
        |entry: &AccessEntry| entry.kind.may_be(needed) || needed == "EC2_LINUX" && entry.kind.text == "EC2_WINDOWS";
    cloud.possible(|stack| &stack.access_entries).find(|entry| cloud.may_mean(&entry.role, &role.text) && fits(entry))
}

fn wrong_entry(class: &Class, role: &Name, place: Span, cloud: &Cloud) -> Option<Finding> {
    if fitting_entry(class, role, cloud).is_some() {
        return None;
    }
    let entry = cloud.certain(|stack| &stack.access_entries).find(|entry| entry.role.last_part().text == role.text)?;
    let message = format!(
        "the access entry of the role `{role}` has the type {}, so these nodes launch and never join",
        entry.kind
    );
    let finding = NO_ACCESS_ENTRY.at(place, message).related(entry.span, "its access entry");
    Some(finding.help(format!("give the entry the type `{}`", entry_type(class))))
}

fn no_entry(class: &Class, role: &Role, place: Span, cluster: &Cluster) -> Option<Finding> {
    let (cloud, name, needed) = (cluster.cloud, &role.name, entry_type(class));
    let is_auto = class.object.kind == Kind::AutoNodeClass;
    let built_in = match cloud.cluster().map(|made| &made.auto_mode) {
        Some(AutoMode::On { built_in_role, .. }) => {
            built_in_role.as_ref().is_some_and(|it| cloud.may_mean(it, &name.text))
        }
        Some(AutoMode::Off) => false,
        _ => is_auto,
    };
    if is_auto && built_in {
        return None;
    }
    if let Some(entry) = fitting_entry(class, name, cloud) {
        return is_auto.then(|| lacks_access_policy(entry, role, place, cloud)).flatten();
    }
    if let Some(finding) = wrong_entry(class, name, place, cloud) {
        return Some(finding);
    }
    let made = cloud.whole_cluster()?;
    let may_be_mapped = cloud.may_map(&name.text) || cluster.config_map(AwsAuth::NAME).is_some();
    if cloud.mentions(&name.text) || may_be_mapped && made.has_only_entries != Some(true) && !is_auto {
        return None;
    }
    let message = format!("nothing in the repo gives the role `{name}` an access entry, so these nodes never join");
    let finding = NO_ACCESS_ENTRY.at(place, message).related(role.span, "the role");
    let other_way = if made.has_only_entries == Some(true) || is_auto { "" } else { ", or map it in `aws-auth`" };
    Some(finding.help(format!("add an `aws_eks_access_entry` of the type `{needed}` for it{other_way}")))
}

/// Unlike the other types of entry for nodes, Auto Mode's grants nothing by itself.
fn lacks_access_policy(entry: &AccessEntry, role: &Role, place: Span, cloud: &Cloud) -> Option<Finding> {
    let is_authorized = cloud.possible(|stack| &stack.authorized).any(|it| cloud.may_mean(it, &role.name.text));
    if entry.kind.known() != Some("EC2") || is_authorized || cloud.is_open() || cloud.mentions(&role.name.text) {
        return None;
    }
    let message = format!("the access entry of the role `{}` has no policy, so these nodes never join", role.name);
    let help = "add an `aws_eks_access_policy_association` of `AmazonEKSAutoNodePolicy` for it";
    Some(NO_ACCESS_ENTRY.at(place, message).related(entry.span, "its access entry").help(help))
}

/// Whether the nodes run the VPC CNI, and it has no other role than theirs.
fn serves_cni(cluster: &Cluster) -> bool {
    let charts = cluster.releases.iter().map(|release| &release.chart).chain(cluster.charts_of_repo);
    let is_cni = |name: &str| ["cilium", "calico", "tigera", "vpc-cni"].iter().any(|word| name.contains(word));
    // An add-on's configuration is read as a release with no repository.
    let is_addon = |chart: &Spanned<String>| chart.value == "vpc-cni";
    let has_own = charts.filter(|chart| !is_addon(chart)).any(|chart| is_cni(&chart.value))
        || cluster.workloads().any(|workload| is_cni(&workload.object.id.name));
    cluster.cloud.whole_cluster().is_some() && !has_own && !cluster.cloud.any(|stack| stack.may_provide_cni)
}

fn lacks_policy(class: &Class, role: &Role, place: Span, cluster: &Cluster) -> Option<Finding> {
    if class.object.kind == Kind::AutoNodeClass {
        return None;
    }
    let rights = cluster.cloud.rights_of(role);
    let needs = NODE_NEEDS.iter().chain(serves_cni(cluster).then_some(&CNI_NEED));
    let lacking: Vec<_> = needs.filter(|(_, action, _)| rights.refusal(&Request::to(action)).is_some()).collect();
    let (_, _, harm) = lacking.last()?;
    let names = text::code_list(lacking.iter().map(|(name, ..)| name), "and");
    let message = format!("the role `{}` lacks {names}, so {harm}", role.name);
    Some(NODE_POLICY.at(place, message).related(role.span, "the role").help(format!("attach {names} to it")))
}
