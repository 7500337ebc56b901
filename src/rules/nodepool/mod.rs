//! What a pool's controller refuses after admission, and settings that work against each other.

pub(super) mod advice;
mod budgets;
pub(super) mod devices;
mod labels;
mod lifetime;
pub(super) mod limits;
mod provisioner;
pub(super) mod readiness;
mod sizing;
mod startup_taints;
pub(super) mod swap;
mod taints;

use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::model::Cluster;

pub static CATEGORY: &[&[&Rule]] = &[
    limits::RULES,
    advice::RULES,
    labels::RULES,
    taints::RULES,
    startup_taints::RULES,
    readiness::RULES,
    devices::RULES,
    swap::RULES,
    budgets::RULES,
    lifetime::RULES,
    sizing::RULES,
    provisioner::RULES,
];

/// The checks that need no catalog. [`super::launch`] runs the others.
pub fn check(cluster: &Cluster) -> Findings {
    let mut out = Findings::of_each(&cluster.pools, |pool, out| {
        for check in [labels::check, budgets::check, lifetime::check, provisioner::check] {
            out.add_all(pool.object, check(pool));
        }
        out.add_all(pool.object, taints::check(cluster, pool));
        out.add_all(pool.object, sizing::check_replicas(pool));
        out.add_all(pool.object, provisioner::check_kubelet(cluster, pool));
        out.skips.extend(provisioner::inline_provider(cluster, pool));
    });
    sizing::check_weights(cluster, &mut out);
    out
}
