//! The pod limit, against the addresses that the pool's instance types can give to pods.

use rustc_hash::FxHashSet;

use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::facts::catalog::InstanceType;
use crate::facts::provider::aws;
use crate::k8s::provider::Provider;
use crate::k8s::requirement::Operator;
use crate::model::controller::Addressing;
use crate::model::{Class, Cluster, Pool};
use crate::simulate::launch::{Launch, Resource};

rules! {
    /// `maxPods` is more than the pool's instance types have IP addresses for.
    ///
    /// Karpenter packs nodes up to the limit, and the pods beyond the addresses stay in `ContainerCreating`, unless
    /// the CNI uses prefix delegation, IPv6 or an overlay. A VPC CNI or a Cilium in the scope is heeded. Older types on Xen
    /// take no prefixes. It is a note when some of the types have enough, unless the pool names one that takes none.
    /// It is a note too where the repo shows neither the CNI nor the cluster.
    POD_DENSITY = "nodeclass/pod-density", Warning, Runtime,
    bad: "# NodePool spec.template.spec\nrequirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [t3.medium]}]\n\
          # EC2NodeClass spec\nkubelet: {maxPods: 110}\n\
          # file: cluster.yaml\napiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: prod, region: eu-west-1}\n",
    good: "# NodePool spec.template.spec\nrequirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [t3.medium]}]\n\
           # EC2NodeClass spec\nkubelet: {maxPods: 17}\n";
}

pub(super) fn check(cluster: &Cluster) -> Findings {
    let mut out = Findings::of_each(&cluster.pools, |pool, out| {
        out.add_all(cluster.kubelet_holder(pool), beyond_addresses(cluster, pool));
    });
    // One limit is one fault, however many pools share it.
    out.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut seen = FxHashSet::default();
    out.findings.retain(|finding| seen.insert(finding.span));
    out
}

fn beyond_addresses(cluster: &Cluster, pool: &Pool) -> Option<Finding> {
    if pool.object.target.provider != Provider::Aws {
        return None;
    }
    let (kubelet, class) = (cluster.kubelet_of(pool), cluster.class_of(pool));
    let limit = kubelet.max_pods().get()?;
    let has_prefixes = class.and_then(Class::ec2).is_some_and(|spec| spec.ip_prefix_count().setting().or(0) != Some(0));
    let on_ipv6 = kubelet.cluster_dns().values().any(|address| address.value.contains(':'));
    let has_prefixes = has_prefixes || cluster.tuning().addressing == Addressing::Prefixes;
    if cluster.tuning().addressing == Addressing::Unbounded
        || on_ipv6
        || class.and_then(|class| class.ami_family()).is_some_and(|family| family.value.is_windows())
    {
        return None;
    }
    let launch = Launch::of(cluster, pool)?;
    let addresses = |instance: InstanceType| Some(instance.network()?.max_pods());
    let falls_short = |instance: &InstanceType| {
        let Some(addresses) = addresses(*instance).filter(|addresses| *addresses < limit.value) else { return false };
        launch.sizing.allocatable(*instance, &Resource::Pods).is_some_and(|pods| pods.as_units() > addresses)
    };
    let mut without_prefixes = launch.types.clone();
    if has_prefixes {
        without_prefixes.keep(&launch.catalog().column(aws::HYPERVISOR)?.with_any(["xen"]));
    }
    let short: Vec<_> = launch.catalog().types(&without_prefixes).filter(falls_short).collect();
    let (largest, total) =
        (*short.iter().max_by_key(|instance| addresses(**instance))?, launch.catalog().count(&launch.types));
    let share = if short.len() == total {
        "every instance type".to_owned()
    } else {
        format!("{} of the {total} instance types", short.len())
    };
    let has = if short.len() == total || short.len() == 1 { "has" } else { "have" };
    let message = format!(
        "{share} of {} {has} fewer IP addresses than `maxPods` needs, so the last pods on a full node never start; the largest of them, {}, has room for {} pods",
        pool.object,
        largest.name(),
        addresses(largest)?
    );
    let help = if has_prefixes {
        "these types run on Xen and take no prefixes: require `karpenter.k8s.aws/instance-hypervisor` to be `nitro`"
    } else {
        "remove `maxPods` to use each type's own limit, or turn on prefix delegation in the CNI"
    };
    let finding = POD_DENSITY.at(limit.span, message).help(help);
    let is_likely = short.len() == total || has_prefixes && short.iter().any(|instance| is_named(pool, *instance));
    // A limit this high mostly means that prefixes or another CNI are set up elsewhere.
    let is_known = has_prefixes || cluster.tuning().has_cni || cluster.cloud.cluster().is_some();
    Some(if is_likely && is_known { finding } else { finding.advice() })
}

/// Whether the pool asks for the type or its family by name.
fn is_named(pool: &Pool, instance: InstanceType) -> bool {
    let family = instance.name().split('.').next();
    let lists = pool.requirements.iter().filter(|requirement| requirement.operator == Some(Operator::In));
    lists.flat_map(|list| &list.values).any(|listed| listed.value == instance.name() || Some(listed.value) == family)
}
