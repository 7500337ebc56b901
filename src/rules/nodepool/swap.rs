//! The two old instance types on which Amazon Linux turns swap on.

use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::InstanceType;
use crate::facts::provider::aws::TYPES_WITH_SWAP;
use crate::model::{AmiFamily, Cluster};
use crate::rules::examples::pool;
use crate::simulate::launch::Launch;

rules! {
    /// A pool launches `c1.medium` or `m1.small`, whose swap volume keeps the kubelet from starting.
    ///
    /// It is a note where the pool does not name the type or its family, and the type is merely its cheapest: newer
    /// regions do not offer it. Nothing is reported where userData mentions swap.
    SWAP = "nodepool/swap-instance-type", Warning, Runtime,
    bad: pool!("requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c1.medium, c5.large]}]"),
    good: pool!("requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c5.large]}]");
}

pub(in crate::rules) fn check(cluster: &Cluster, launch: &Launch) -> Option<Finding> {
    let (pool, catalog) = (launch.pool, launch.catalog());
    let class = cluster.class_of(pool)?;
    if !matches!(class.ami_family()?.value, AmiFamily::Al2 | AmiFamily::Al2023) {
        return None;
    }
    let mut with_swap: Vec<_> = TYPES_WITH_SWAP.into_iter().filter_map(|name| catalog.get(name)).collect();
    with_swap.retain(|instance| launch.types.contains(*instance));
    if with_swap.is_empty() || class.ec2()?.user_data().setting().or("")?.to_lowercase().contains("swap") {
        return None;
    }
    let report = |span, instance: InstanceType| {
        let message = format!(
            "{} can launch `{}`, which boots with swap on, so its kubelet does not start and the node never joins",
            pool.object,
            instance.name()
        );
        SWAP.at(span, message).help("require `karpenter.k8s.aws/instance-generation` above 2, or leave the type out")
    };
    for value in pool.requirements.iter().flat_map(|requirement| &requirement.values) {
        let is_named =
            |candidate: &&InstanceType| candidate.name() == value.value || candidate.family() == Some(value.value);
        if let Some(named) = with_swap.iter().find(is_named) {
            return Some(report(value.span, *named));
        }
    }
    // Karpenter takes the cheapest type that fits, so a dearer one is seldom launched.
    let is_cheapest = |candidate: &&InstanceType| {
        let is_cheaper = |other: InstanceType| {
            other.price().zip(candidate.price()).is_some_and(|(other, candidate)| other < candidate)
        };
        !catalog.types(&launch.types).any(is_cheaper)
    };
    Some(report(pool.object.name_span(), *with_swap.iter().find(is_cheapest)?).advice())
}
