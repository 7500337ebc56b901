//! Which nodes drift when Kubernetes or Karpenter is upgraded, with no manifest changed.

use super::{Cause, Reach};
use crate::facts::provider;
use crate::k8s::provider::{Provider, Release};
use crate::model::{Cluster, Pool};

/// `pools` is one pool, in the cluster before and after.
pub fn of_upgrade<'a>([old, new]: [&Cluster; 2], pools: [&Pool; 2]) -> Vec<Cause<'a>> {
    let mut causes = Vec::new();
    let versions = old.kubernetes_version().zip(new.kubernetes_version());
    if let Some((_, to)) = versions.filter(|(from, to)| from.release != to.release) {
        causes.extend(
            of_kubernetes(new, pools[1])
                .map(|(why, reach)| Cause { reason: format!("Kubernetes becomes {}, and {why}", to.release), reach }),
        );
    }
    let [from, to] = pools.map(|pool| pool.object.target);
    if from.pinned && to.pinned {
        causes.extend(of_releases(to.provider, from.release, to.release));
    }
    causes
}

/// What going from one release of Karpenter to another does to any pool.
pub fn of_releases<'a>(owner: Provider, from: Release, to: Release) -> impl Iterator<Item = Cause<'a>> {
    let crossed = provider::of(owner).upgrade_steps().iter().filter(move |step| step.is_between(from, to));
    crossed.filter(|step| step.may_drift).map(|step| Cause {
        reason: format!("Karpenter {} hashes node classes anew", step.release),
        reach: Reach::Undecided,
    })
}

/// Why a new version of Kubernetes replaces the pool's nodes, if it does or may.
pub fn of_kubernetes<'a>(cluster: &Cluster, pool: &Pool) -> Option<(&'static str, Reach<'a>)> {
    let may_follow = Some(("its image may follow that version", Reach::Undecided));
    let Some(class) = cluster.class_of(pool) else { return may_follow };
    match class.ec2() {
        Some(_) if class.published_family().is_some() => {
            Some(("its class takes the image that EKS publishes for that version", Reach::Everyone))
        }
        // Terms by ID, name, tag or parameter select what they did.
        Some(spec) if !spec.ami_terms().holds_unknown() => None,
        None if pool.object.target.provider == Provider::Kwok => None,
        _ => may_follow,
    }
}
