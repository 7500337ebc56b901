//! Whether a node can reach the API server, a registry and CoreDNS, from the subnets and with the groups that its class selects.

use super::examples::{eks, vpc};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::model::class::ec2::{Ec2Class, Terms};
use crate::model::cloud::selection::{Selection, Tagged};
use crate::model::cloud::{AutoMode, Cloud, Membership, Name, Opening, Passage, Route, SecurityGroup, Subnet};

rules! {
    /// A class selects public subnets that give an instance no public address.
    ///
    /// Those have no route through a NAT gateway, so a node there reaches neither EC2 nor a registry. The VPC module
    /// gives no address by default since its version 4. It is a note where the class also selects larger private
    /// subnets, which Karpenter takes until they fill up.
    NO_PUBLIC_ADDRESS = "cloud/no-public-address", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# NodePool spec\n", eks!([], vpc!("public_subnet_tags = { \"karpenter.sh/discovery\" = \"demo\" }"))),
    good: concat!("# NodePool spec\n", eks!([], vpc!("private_subnet_tags = { \"karpenter.sh/discovery\" = \"demo\" }")));

    /// A class selects subnets that have no route out of the VPC, so nodes there never become ready.
    ///
    /// The VPC module puts its `tags` on every tier, also on the `intra` subnets, which have no NAT gateway. Nothing is
    /// reported where the repo has endpoints for ECR, a transit gateway or routes of its own.
    NO_ROUTE_OUT = "cloud/no-route-out", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# NodePool spec\n", eks!([], vpc!("enable_nat_gateway = false", "private_subnet_tags = { \"karpenter.sh/discovery\" = \"demo\" }"))),
    good: concat!("# NodePool spec\n", eks!([], vpc!("enable_nat_gateway = true", "private_subnet_tags = { \"karpenter.sh/discovery\" = \"demo\" }")));

    /// The security groups that a class selects keep its nodes from the API server, so they launch and never join.
    ///
    /// While the cluster's private endpoint is on, one of the control plane's groups must let in port 443 from the
    /// nodes. A group that Terraform makes also lets nothing out unless it has a rule for that.
    API_SERVER_BLOCKED = "cloud/api-server-blocked", Warning, Runtime, nature: KeepsNodesOut,
    bad: concat!("# NodePool spec\n", eks!(["security_group_tags = { \"karpenter.sh/discovery\" = \"demo\" }"])),
    good: concat!("# NodePool spec\n", eks!(["node_security_group_tags = { \"karpenter.sh/discovery\" = \"demo\" }"]));

    /// The cluster's node groups do not let in DNS from the security groups that a class selects.
    ///
    /// Nodes join, and their pods cannot reach CoreDNS on those groups. A managed group is in the security group that EKS
    /// makes for the cluster, but the EKS module puts it in one of its own instead.
    DNS_BLOCKED = "cloud/dns-blocked", Warning, Runtime,
    bad: concat!("# NodePool spec\n", eks!(["cluster_tags = { \"karpenter.sh/discovery\" = \"demo\" }", "eks_managed_node_groups = { base = {} }"])),
    good: concat!("# NodePool spec\n", eks!(["node_security_group_tags = { \"karpenter.sh/discovery\" = \"demo\" }", "eks_managed_node_groups = { base = {} }"]));
}

pub(super) fn no_public_address(spec: Ec2Class, subnets: &Selection<Subnet>, cloud: &Cloud) -> Option<Finding> {
    let asks_for_none =
        spec.public_address().is_unset() || spec.public_address().written().is_some_and(|it| it.value == "false");
    // Auto Mode has the field elsewhere.
    if !asks_for_none || !spec.auto_mode_public_address().is_unset() {
        return None;
    }
    let (public, private): (Vec<&Subnet>, Vec<_>) = subnets.certain.iter().partition(|subnet| cloud.is_public(subnet));
    let cause = public.iter().find_map(|subnet| subnet.gives_no_address)?;
    // In each zone Karpenter takes the subnet with the most free addresses.
    let is_smaller = |subnet: &&Subnet| {
        private
            .iter()
            .any(|other| other.prefix_length.zip(subnet.prefix_length).is_some_and(|(other, own)| other < own))
    };
    let severity = if public.iter().all(is_smaller) { Severity::Note } else { Severity::Warning };
    let message = "this selects public subnets that give no public address, so nodes there reach nothing outside the VPC and never become ready";
    let finding = NO_PUBLIC_ADDRESS.at(spec.subnet_terms().start()?, message).related(cause, "the public subnets");
    Some(finding.severity(severity).help("select only private subnets, or set `associatePublicIPAddress: true`"))
}

pub(super) fn no_route(terms: Terms, subnets: &Selection<Subnet>, cloud: &Cloud) -> Option<Finding> {
    if cloud.is_open() || cloud.any(|stack| stack.may_route_privately) {
        return None;
    }
    let cause =
        subnets.certain.iter().find_map(|it| if let Route::Nowhere(span) = it.route { Some(span) } else { None })?;
    let message = "this selects subnets with no route out of the VPC, so nodes there never become ready";
    let finding = NO_ROUTE_OUT.at(terms.start()?, message).related(cause, "they have no NAT gateway");
    Some(finding.help("select only private subnets with a NAT gateway, or add VPC endpoints for EC2, ECR, S3 and STS"))
}

/// An id that is of no group of the repo's may be any group's.
fn may_be_any_group(id: &Name, cloud: &Cloud) -> bool {
    !cloud.possible(|stack| &stack.security_groups).any(|group| group.is_at(id))
}

pub(super) fn blocked_by_groups(terms: Terms, groups: &Selection<SecurityGroup>, cloud: &Cloud) -> Option<Finding> {
    let made = cloud.whole_cluster().filter(|_| !groups.may_hold_more)?;
    let is_selected = |id: &Name| groups.certain.iter().any(|group| group.is_at(id));
    let is_unclear = |id: &Name| may_be_any_group(id, cloud);
    let openings = cloud.possible(|stack| &stack.openings);
    // Groups with no rule at all get theirs elsewhere.
    let has_rules = openings.clone().any(|opening| is_selected(&opening.group));
    if !has_rules || groups.certain.iter().any(|group| cloud.mentions(&group.id.text)) {
        return None;
    }
    let (place, first) = (terms.start()?, groups.certain.first()?);
    let lets_out =
        |it: &Opening| matches!(it.passage, Passage::Out) && (is_selected(&it.group) || is_unclear(&it.group));
    if !openings.clone().any(lets_out) {
        let message = "the security groups that this selects let nothing out, so nodes launch and never join";
        let finding = API_SERVER_BLOCKED.at(place, message).related(first.span, "it has no egress rule");
        return Some(finding.help("select the nodes' group, or give this one an egress rule"));
    }
    let endpoint = made.private_endpoint.as_ref()?;
    let lets_in = |opening: &Opening| {
        let is_on_endpoint =
            is_unclear(&opening.group) || endpoint.group_ids.iter().any(|id| id.text == opening.group.text);
        is_on_endpoint
            && match &opening.passage {
                Passage::HttpsFrom(source) => is_selected(source) || is_unclear(source),
                Passage::HttpsFromAnywhere => true,
                _ => false,
            }
    };
    if endpoint.group_ids.iter().any(|id| is_unclear(id) || cloud.mentions(&id.text)) || openings.clone().any(lets_in) {
        return None;
    }
    let message = "the cluster's private endpoint lets in none of the security groups that this selects, so nodes launch and never join";
    let finding = API_SERVER_BLOCKED.at(place, message).related(first.span, "the nodes' group");
    let help =
        "also select the group that EKS makes for the cluster, or let port 443 from the nodes' group into that one";
    Some(finding.related(endpoint.span, "the cluster").help(help))
}

pub(super) fn dns_blocked(terms: Terms, groups: &Selection<SecurityGroup>, cloud: &Cloud) -> Option<Finding> {
    // Auto Mode runs DNS on each node, and Fargate may be where CoreDNS is.
    cloud.whole_cluster().filter(|made| matches!(made.auto_mode, AutoMode::Off))?;
    let has_fargate = cloud.possible(|stack| &stack.fargate_selectors).next().is_some();
    if groups.may_hold_more || has_fargate || cloud.any(|stack| stack.may_give_pods_groups) {
        return None;
    }
    let primary = groups.all.iter().find(|group| group.tags.get("aws:eks:cluster-name").is_some())?;
    let mut hosts = Vec::new();
    for node_group in cloud.possible(|stack| &stack.node_groups) {
        match &node_group.membership {
            Membership::Unknown => return None,
            Membership::Primary => hosts.push(&primary.id),
            Membership::Groups(ids) => hosts.extend(ids),
        }
    }
    let is_selected = |id: &Name| groups.certain.iter().any(|group| group.is_at(id));
    let is_unclear = |id: &Name| may_be_any_group(id, cloud);
    let lets_in = |opening: &Opening| {
        let is_on_host = is_unclear(&opening.group) || hosts.iter().any(|id| id.text == opening.group.text);
        is_on_host
            && match &opening.passage {
                Passage::DnsFrom(source) => is_selected(source) || is_unclear(source),
                Passage::DnsFromAnywhere => true,
                _ => false,
            }
    };
    let mut involved = hosts.iter().copied().chain(groups.certain.iter().map(|group| &group.id));
    if involved.any(|id| cloud.mentions(&id.text)) || cloud.possible(|stack| &stack.openings).any(lets_in) {
        return None;
    }
    let (selected, node_group) = (groups.certain.first()?, cloud.certain(|stack| &stack.node_groups).next()?);
    let help = match node_group.membership {
        Membership::Primary => {
            "also select the group that EKS makes for the cluster, or let the two groups into each other"
        }
        _ => {
            "select the module's group for nodes, which `node_security_group_tags` tags, or let the two groups into each other"
        }
    };
    let message = "no node group lets in the security groups that this selects, so pods on these nodes cannot reach CoreDNS there";
    let finding = DNS_BLOCKED.at(terms.start()?, message).related(selected.span, "the selected group");
    Some(finding.related(node_group.span, "a node group").help(help))
}
