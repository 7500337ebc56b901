//! A class's selectors, against the tags of the subnets and security groups that the repo makes.

use super::examples::{eks, vpc};
use super::reach::{blocked_by_groups, dns_blocked, no_public_address, no_route};
use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::addon::Addon;
use crate::model::class::ec2::{Ec2Class, Terms};
use crate::model::cloud::selection::{Selection, Tagged};
use crate::model::cloud::{Cloud, Name, SecurityGroup, Taggable};
use crate::rules::examples::release;
use crate::rules::surroundings::Surroundings;

macro_rules! subnet {
    ($tags:literal, $more:literal) => {
        concat!("resource \"aws_subnet\" \"nodes\" {\n  tags = { ", $tags, " }\n}\n", $more)
    };
}

rules! {
    /// No subnet or no security group that the repo makes for the cluster has the tags that a class selects.
    ///
    /// The class never becomes ready. This is reported only where the repo makes the cluster's network, or gives the
    /// tag another value, and nothing else in it could add the tag.
    NOTHING_SELECTED = "cloud/nothing-selected", Warning, Runtime,
    bad: concat!("# NodePool spec\n", eks!([], vpc!("private_subnet_tags = { \"karpenter.sh/discovery\" = \"test\" }"))),
    good: concat!("# NodePool spec\n", eks!([], vpc!("private_subnet_tags = { \"karpenter.sh/discovery\" = \"demo\" }")));

    /// A class selects two security groups that have the cluster's tag, and load balancers want exactly one on a node.
    ///
    /// The EKS module puts its `tags` on all of the cluster's groups. It is a note where the AWS Load Balancer
    /// Controller is not among the inputs.
    TWO_CLUSTER_GROUPS = "cloud/two-cluster-groups", Warning, Runtime,
    bad: concat!("# NodePool spec\n", release!("aws-load-balancer-controller", "1.13.4", "vpcId: vpc-1, region: us-east-1"), eks!(["tags = { \"karpenter.sh/discovery\" = \"demo\" }"])),
    good: concat!("# NodePool spec\n", release!("aws-load-balancer-controller", "1.13.4", "vpcId: vpc-1, region: us-east-1"), eks!(["node_security_group_tags = { \"karpenter.sh/discovery\" = \"demo\" }"]));

    /// An `aws_ec2_tag` adds a tag that a class selects to a resource which lists its own tags.
    ///
    /// Each apply takes the tag off or puts it back, and while it is off the class finds nothing. Where the repo has no
    /// class, this is reported for `karpenter.sh/discovery`.
    TAG_HAS_TWO_OWNERS = "cloud/tag-has-two-owners", Warning, Runtime,
    bad: concat!("# NodePool spec\n", eks!([], subnet!("Name = \"nodes\"", "resource \"aws_ec2_tag\" \"discovery\" {\n  resource_id = aws_subnet.nodes.id\n  key         = \"karpenter.sh/discovery\"\n  value       = \"demo\"\n}\n"))),
    good: concat!("# NodePool spec\n", eks!([], subnet!("\"karpenter.sh/discovery\" = \"demo\"", "")));
}

pub(super) fn check(spec: Ec2Class, around: &Surroundings) -> Vec<Finding> {
    let cloud = around.cluster.cloud;
    let (subnet_terms, group_terms) = (spec.subnet_terms(), spec.security_group_terms());
    let subnets = Selection::of(subnet_terms, |stack| &stack.subnets, cloud);
    let groups = Selection::of(group_terms, |stack| &stack.security_groups, cloud);
    let findings = [
        nothing_selected(subnet_terms, &subnets, "subnet", cloud),
        nothing_selected(group_terms, &groups, "security group", cloud),
        no_public_address(spec, &subnets, cloud),
        no_route(subnet_terms, &subnets, cloud),
        blocked_by_groups(group_terms, &groups, cloud).or_else(|| dns_blocked(group_terms, &groups, cloud)),
        two_cluster_groups(group_terms, &groups, around),
        selected_tag_has_two_owners(subnet_terms, &subnets, cloud),
        selected_tag_has_two_owners(group_terms, &groups, cloud),
    ];
    findings.into_iter().flatten().collect()
}

fn nothing_selected<T: Tagged>(terms: Terms, selection: &Selection<T>, noun: &str, cloud: &Cloud) -> Option<Finding> {
    if !selection.certain.is_empty() || selection.may_hold_more || cloud.is_open() {
        return None;
    }
    let (key, value) = terms.iter().next()?.tags().iter().next()?;
    let value = Some(Name::from(value.template()?)).filter(|value| !value.is_stand_in())?;
    let other_value = selection
        .all
        .iter()
        .find_map(|resource| resource.tags().get(key.value).filter(|other| !other.may_be(&value.text)));
    // The value may come from a variable, and is the line to edit only where another one is at odds with it.
    let (place, span, note) = match other_value {
        Some(other) => (value.span, other.span, format!("here `{}` is `{other}`", key.value)),
        None => {
            (key.span, whole_of(selection, key.value, &value, cloud)?, format!("the cluster's {noun}s are made here"))
        }
    };
    let message = format!("no {noun} that the repo makes has these tags, so the class never becomes ready");
    let help = format!("tag the nodes' {noun}s with `{}: {value}`, or select the tags that they have", key.value);
    Some(NOTHING_SELECTED.at(place, message).related(span, note).help(help))
}

/// Where the repo makes the resources of this kind, if it shows all that could have the tag.
fn whole_of<T: Tagged>(selection: &Selection<T>, key: &str, value: &Name, cloud: &Cloud) -> Option<Span> {
    let made = selection.all.last().map(|resource| resource.span());
    if T::kind() == Taggable::Subnet {
        return cloud.network();
    }
    // Whoever tags the subnets for discovery here would tag the cluster's own groups here too.
    let tags_here =
        cloud.certain(|stack| &stack.added_tags).any(|tag| tag.key.text == key && tag.value.text == value.text);
    made.filter(|_| cloud.network().is_some() || cloud.cluster().is_some() && tags_here)
}

fn two_cluster_groups(terms: Terms, groups: &Selection<SecurityGroup>, around: &Surroundings) -> Option<Finding> {
    let key = format!("kubernetes.io/cluster/{}", around.cluster.cloud.cluster()?.name.text);
    let [first, _, ..] = groups.certain.iter().filter(|group| group.tags.get(&key).is_some()).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let selected_by = terms.iter().flat_map(|term| term.tags().iter()).find_map(|(key, _)| first.tags.get(key.value));
    let message =
        "this selects two security groups with the cluster's tag, so load balancers cannot open a way to these nodes";
    let finding = TWO_CLUSTER_GROUPS
        .at(terms.start()?, message)
        .related(selected_by.map_or(first.span, |tag| tag.span), "this reaches both");
    let severity = if around.has(Addon::LoadBalancerController) { Severity::Warning } else { Severity::Note };
    Some(finding.severity(severity).help("tag only the nodes' group, as with `node_security_group_tags`"))
}

fn selected_tag_has_two_owners<T: Tagged>(terms: Terms, selection: &Selection<T>, cloud: &Cloud) -> Option<Finding> {
    let selects = |key: &str| terms.iter().any(|term| term.tags().iter().any(|(other, _)| other.value == key));
    Some(two_owners(selects, &selection.all, cloud)?.related_all(terms.start(), "the class selects by it"))
}

/// For a cluster whose classes are not in the repo.
pub(super) fn check_discovery_tags(cloud: &Cloud) -> impl Iterator<Item = Finding> {
    let is_for_discovery = |key: &str| key.starts_with("karpenter.sh/discovery");
    let subnets: Vec<_> = cloud.certain(|stack| &stack.subnets).collect();
    let groups: Vec<_> = cloud.certain(|stack| &stack.security_groups).collect();
    two_owners(is_for_discovery, &subnets, cloud).into_iter().chain(two_owners(is_for_discovery, &groups, cloud))
}

fn two_owners<T: Tagged>(matters: impl Fn(&str) -> bool, resources: &[&T], cloud: &Cloud) -> Option<Finding> {
    let mut tags = cloud.certain(|stack| &stack.added_tags).filter(|tag| matters(&tag.key.text));
    tags.find_map(|tag| {
        let is_rival =
            |it: &&&T| it.is_at(&tag.resource) && it.owns_tags() && it.tags().has(&tag.key.text, "*") == Some(false);
        let owner = resources.iter().find(is_rival)?;
        let message = format!(
            "another resource lists all tags of this one, so each apply takes `{}` off or puts it back",
            tag.key
        );
        let finding = TAG_HAS_TWO_OWNERS.at(tag.span, message).related(owner.span(), "this owns the tags");
        Some(finding.help("move the tag to the resource's own `tags`"))
    })
}
