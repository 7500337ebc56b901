//! Where pools and the controller ask to run, against the cluster's region and its own nodes.

use super::examples::{eks, nodes};
use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::facts::provider;
use crate::k8s::requirement::Operator;
use crate::model::cloud::{AutoMode, Cloud, NodeGroup};
use crate::model::controller::Controller;
use crate::model::{Cluster, Pool};

rules! {
    /// A pool allows only zones of another region than the cluster's, so it never launches a node.
    OTHER_REGION = "cloud/other-region", Warning, Runtime,
    bad: concat!("# NodePool spec.template.spec\nrequirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}]\n", eks!(["region  = \"eu-west-1\""])),
    good: concat!("# NodePool spec.template.spec\nrequirements: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]\n", eks!(["region  = \"eu-west-1\""]));

    /// The controller fits none of the cluster's node groups, so it stays Pending.
    ///
    /// Its `nodeSelector` asks for a label that no group has, or each group that has it also has a taint that the
    /// controller does not tolerate. In a cluster with only Fargate, no profile selects its namespace.
    NO_NODE_FOR_CONTROLLER = "cloud/no-node-for-controller", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo}, nodeSelector: {tier: system}"), eks!(["eks_managed_node_groups = { base = { labels = { tier = \"base\" } } }"])),
    good: concat!(nodes!("settings: {clusterName: demo}, nodeSelector: {tier: base}"), eks!(["eks_managed_node_groups = { base = { labels = { tier = \"base\" } } }"]));
}

/// The chart tolerates this taint unless its tolerations are replaced.
const TOLERATED_BY_DEFAULT: &str = "CriticalAddonsOnly";

pub(super) fn other_region(pool: &Pool, cloud: &Cloud) -> Option<Finding> {
    let region = cloud.cluster()?.region.as_ref()?;
    let (known, facts) = (region.known()?, provider::of(pool.object.target.provider));
    let mut lists = pool.requirements.iter().filter(|it| it.operator == Some(Operator::In) && !it.open);
    lists.find_map(|listed| {
        let region_of = |value| match listed.key {
            key if key == header::ZONE => facts.region_of(value),
            key if key == header::REGION => Some(value),
            _ => None,
        };
        let regions = listed.values.iter().map(|value| region_of(value.value)).collect::<Option<Vec<_>>>()?;
        let other = regions.first().filter(|_| !regions.contains(&known))?;
        let message =
            format!("{} never launches a node: it asks for {other}, and the cluster is in {known}", pool.object);
        let finding =
            OTHER_REGION.at(listed.values.first()?.span, message).related(region.span, "the cluster's region");
        Some(finding.help(format!("name zones of {known}, or leave the zones to the class's subnets")))
    })
}

pub(super) fn no_node(controller: Controller, cluster: &Cluster) -> Option<Finding> {
    let cloud = cluster.cloud;
    let made = cloud.cluster().filter(|made| !matches!(made.auto_mode, AutoMode::On { .. }))?;
    let has_all_groups = !cloud.is_open() || cluster.eksctl().is_some_and(|_| cloud.joined.len() == 1);
    let namespace = controller.install.namespace().unwrap_or("*");
    if !has_all_groups || cloud.possible(|stack| &stack.fargate_selectors).any(|it| it.namespace.may_be(namespace)) {
        return None;
    }
    if cloud.possible(|stack| &stack.node_groups).next().is_none() {
        let other = &cloud.certain(|stack| &stack.fargate_selectors).next()?.namespace;
        let message = format!(
            "the cluster has no node group, and no Fargate profile for `{namespace}`, so Karpenter's controller stays Pending"
        );
        let finding = NO_NODE_FOR_CONTROLLER
            .at(controller.install.span(), message)
            .related(other.span, format!("this is for `{other}`"));
        return Some(finding.help(format!("add `{namespace}` to a profile's selectors")));
    }
    let first = cloud.certain(|stack| &stack.node_groups).next()?;
    let obstacles = cloud.possible(|stack| &stack.node_groups).map(|group| obstacle(group, controller, cluster));
    let (span, cause) = obstacles.collect::<Option<Vec<_>>>()?.swap_remove(0);
    let message = format!(
        "no node group of the cluster `{}` takes Karpenter's controller, so it stays Pending: {cause}",
        made.name
    );
    Some(
        NO_NODE_FOR_CONTROLLER
            .at(span, message)
            .related(first.span, "a node group")
            .help("make its `nodeSelector` and `tolerations` fit a group"),
    )
}

/// What certainly keeps the controller off a group.
fn obstacle(group: &NodeGroup, controller: Controller, cluster: &Cluster) -> Option<(Span, String)> {
    let pod = controller.install.pod();
    // The kubelet and EKS add labels of their own. One that a pool has is reported as waiting for Karpenter's nodes.
    let is_custom = |key: &str| {
        let is_built_in = ["kubernetes.io/", "k8s.io/", "amazonaws.com/", "eksctl.io/", "karpenter.sh/nodepool"]
            .iter()
            .any(|it| key.contains(it));
        !is_built_in && cluster.pools.iter().all(|pool| pool.requirements.iter().all(|it| it.key != key))
    };
    let mut asked = pod
        .node_selector()
        .iter()
        .filter(|(key, _)| is_custom(key.value))
        .filter_map(|(key, value)| Some((key, value.written()?)));
    if let Some((key, value)) = asked.find(|(key, value)| group.labels.has(key.value, &value.value) == Some(false)) {
        return Some((value.span, format!("it selects `{}: {}`", key.value, value.value)));
    }
    let tolerations = pod.tolerations();
    if !controller.install.is_complete() || tolerations.holds_unknown() {
        return None;
    }
    let is_tolerated = |key: &str| match tolerations.is_unset() && controller.install.object().is_none() {
        true => key == TOLERATED_BY_DEFAULT,
        false => tolerations
            .iter()
            .any(|it| it.key().value().is_none_or(|tolerated| tolerated.is_empty() || tolerated == key)),
    };
    let taint = group.taints.iter().find(|taint| !is_tolerated(&taint.value))?;
    Some((tolerations.start().unwrap_or(controller.install.span()), format!("it does not tolerate `{}`", taint.value)))
}
