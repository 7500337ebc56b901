//! The rules. Each is a pure function from a cluster to findings, and is declared in the folder of its category.

mod candidates;
pub mod causes;
mod cloud;
mod conditionals;
mod controller;
mod disruption;
mod examples;
pub mod group_examples;
mod instancegroup;
mod kwok;
mod labels;
mod launch;
mod nodeclass;
mod nodepool;
pub mod references;
mod requirements;
mod surroundings;
mod userdata;
pub mod workloads;

use rayon::prelude::*;

use crate::diagnostic::Dependence;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::model::Cluster;
use crate::simulate::instance_manager::Manager;

/// For each category, the `RULES` of each of its files.
static CATEGORIES: &[&[&[&Rule]]] = &[
    labels::CATEGORY,
    requirements::CATEGORY,
    references::CATEGORY,
    nodepool::CATEGORY,
    nodeclass::CATEGORY,
    userdata::CATEGORY,
    workloads::CATEGORY,
    controller::CATEGORY,
    cloud::CATEGORY,
    disruption::CATEGORY,
    kwok::CATEGORY,
    conditionals::CATEGORY,
    instancegroup::CATEGORY,
];

static CHECKS: &[fn(&Cluster) -> Findings] = &[
    labels::check,
    requirements::check,
    launch::check,
    |cluster| references::check(cluster).depending_on(Dependence::Classes),
    nodepool::check,
    nodeclass::check,
    userdata::check,
    check_surroundings,
    kwok::check,
];

/// The rules of loading, and those that judge admitted objects.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    CATEGORIES.iter().copied().flatten().chain(crate::load::faults::RULES).flat_map(|rules| rules.iter().copied())
}

pub fn check(cluster: &Cluster) -> Findings {
    let all = CHECKS.par_iter().map(|check| check(cluster)).reduce(Findings::default, Findings::merge);
    all.merge(check_groups(cluster))
}

/// Two categories judge the groups' effective specs, which are worked out once.
fn check_groups(cluster: &Cluster) -> Findings {
    let manager = Manager::of(cluster);
    let groups = manager.effective_groups();
    conditionals::check(cluster, &manager, &groups)
        .merge(instancegroup::check(&groups))
        .depending_on(Dependence::Defaults)
}

/// Several categories judge the workloads and add-ons around the pools, which are worked out once.
fn check_surroundings(cluster: &Cluster) -> Findings {
    let around = surroundings::Surroundings::of(cluster);
    let checks: [fn(&surroundings::Surroundings) -> Findings; _] = [
        |around| workloads::check(around).depending_on(Dependence::PoolsAndClasses),
        controller::check,
        cloud::check,
        disruption::check,
        nodepool::readiness::check,
        nodepool::devices::check,
        nodeclass::check_reach,
        |around| references::check_managed(around).depending_on(Dependence::Classes),
    ];
    checks.par_iter().map(|check| check(&around)).reduce(Findings::default, Findings::merge)
}
