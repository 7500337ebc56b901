//! Pods that Karpenter passes over, whatever the pools allow.

use super::example;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::object::Object;
use crate::simulate::workload::{HOSTNAME, Ignored, POOL_KEYS, Pod, Scheduler, Targeting};

rules! {
    /// Karpenter launches no node for a workload whose selector or affinity it reads differently from kube-scheduler.
    ///
    /// It passes over a pod that names a restricted label in its selector or in any required term, even under `NotIn`:
    /// `kubernetes.io/hostname`, its own labels such as `karpenter.sh/initialized`, and before 1.9 most of
    /// `kubernetes.io`. It also passes over `matchFields`, and a mere preference for nodes without
    /// `karpenter.sh/nodepool`. The pod still runs where a node has room, so this shows only when the cluster is full.
    IGNORED_POD = "workloads/ignored-pod", Warning, Runtime,
    bad: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/nodepool: default, karpenter.sh/initialized: \"true\"}"]),
    good: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/nodepool: default}"]);
}

pub(super) fn check<'a>(
    scheduler: &Scheduler<'a>,
    object: &Object,
    pod: &Pod<'a>,
    targeting: Targeting,
) -> Option<Finding> {
    let ignored = scheduler.ignores(pod)?;
    let is_for_pools = targeting >= Targeting::Karpenter || scheduler.has_term_for_pools(pod);
    let help = match ignored {
        // That is how a pod is kept off Karpenter's nodes on purpose.
        Ignored::RequiresOtherNodes(_) => return None,
        Ignored::PrefersOtherNodes(_) if is_for_pools || scheduler.may_select_a_pool(pod) => {
            "prefer a label of the other nodes instead, such as their node group's".to_owned()
        }
        Ignored::RestrictedKey(asked) if POOL_KEYS.contains(&asked.key) && is_for_pools => {
            let pool_key = POOL_KEYS[usize::from(asked.key == POOL_KEYS[0])];
            format!("the nodes of these pools are labelled `{pool_key}`: select on that key")
        }
        Ignored::RestrictedKey(asked) if asked.key == HOSTNAME && !asked.allowed().allows_absent() => return None,
        Ignored::RestrictedKey(asked) if asked.key == HOSTNAME && is_for_pools => {
            "remove it; to keep pods off a node, cordon or taint that node".to_owned()
        }
        Ignored::RestrictedKey(_) if is_for_pools => {
            format!("remove it from every term, and select on `{}` or on a label of your own", POOL_KEYS[0])
        }
        Ignored::MatchFields(_) if is_for_pools => "use `matchExpressions` on labels".to_owned(),
        _ => return None,
    };
    let message = format!(
        "Karpenter launches no node for {object}, because it {ignored}; when no node has room, its pods stay Pending"
    );
    Some(IGNORED_POD.at(ignored.span(), message).help(help).rests_on(Evidence::SameCluster))
}
