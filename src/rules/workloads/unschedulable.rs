//! A workload that no pool can host.

use super::example;
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::object::Object;
use crate::model::ChartRelease;
use crate::simulate::launch::Resource;
use crate::simulate::workload::{Pod, Refusal, Scheduler, Targeting};

rules! {
    /// No pool can host a workload that is meant for Karpenter's nodes.
    ///
    /// Each pool is tried as the scheduler tries it: node selector and required affinity, taints, topology keys,
    /// and requests against what is allocatable beside the DaemonSets. A workload is judged only if it asks for
    /// one of Karpenter's keys or for a label that a pool defines, or if the config says that Karpenter launches
    /// every node. It is an error when the workload can use no other node and no webhook or controller setting
    /// could change the outcome. A DaemonSet is reported if it selects some pools and tolerates none of them.
    UNSCHEDULABLE = "workloads/unschedulable", Warning, Runtime,
    bad: example!(pool: ["taints: [{key: example.com/batch, effect: NoSchedule}]"],
        pod: ["nodeSelector: {karpenter.sh/nodepool: default}"]),
    good: example!(pool: ["taints: [{key: example.com/batch, effect: NoSchedule}]"],
        pod: ["nodeSelector: {karpenter.sh/nodepool: default}", "tolerations: [{key: example.com/batch, operator: Exists}]"]);
}

/// `explain` gives the reason for every pool.
const POOLS_SHOWN: usize = 6;

pub(super) fn check<'a>(
    scheduler: &Scheduler<'a>,
    object: &Object,
    pod: &Pod<'a>,
    targeting: Targeting,
) -> Option<Finding> {
    let mut refusals: Vec<_> =
        scheduler.refusals(pod)?.into_iter().map(|(template, refusal)| (template.pool.object, refusal)).collect();
    refusals.sort_by_key(|(_, refusal)| std::cmp::Reverse(refusal.progress()));
    let (pool, nearest) = refusals.first()?;
    let span = nearest.in_pod().or(pod.steering()).unwrap_or(object.name_span());
    let mut finding =
        UNSCHEDULABLE.at(span, format!("no pool can host {object}: {pool} {nearest}")).rests_on(Evidence::WholeCluster);
    for (pool, refusal) in refusals.iter().take(POOLS_SHOWN) {
        finding = finding.related(refusal.in_pool().unwrap_or(pool.name_span()), format!("{pool} {refusal}"));
    }
    let mut help = nearest.way_out();
    if let more @ 1.. = refusals.len().saturating_sub(POOLS_SHOWN) {
        let name = format!("{}/{}", object.id.kind, object.id.name);
        help += &format!("; `kubectl karp explain --name {name}` covers the {} not shown", text::count(more, "pool"));
    }
    if targeting == Targeting::Perhaps {
        let help = format!("that is fine if it runs on nodes that Karpenter does not launch; otherwise {help}");
        return Some(finding.help(help).advice());
    }
    let is_proven = targeting == Targeting::ThesePools
        && !ChartRelease::describes(object)
        && refusals.iter().all(|(_, refusal)| is_final(refusal));
    Some(finding.help(help).severity(if is_proven { Severity::Error } else { Severity::Warning }))
}

/// A DaemonSet that selects the nodes of some pools, and tolerates none of them.
pub(super) fn check_daemon<'a>(scheduler: &Scheduler<'a>, daemon: &'a Object) -> Option<Finding> {
    let pod = scheduler.pod(daemon).filter(Pod::is_known)?;
    if daemon.partial || scheduler.targeting(&pod) < Targeting::Karpenter || scheduler.may_select_a_pool(&pod) {
        return None;
    }
    let pool = scheduler.templates.iter().find(|template| template.has_labels_for(&pod))?.pool;
    let taint = pool.taints().iter().find(|taint| taint.is_binding() && !pod.tolerates(*taint))?;
    let message = format!(
        "{daemon} selects the nodes of {} but does not tolerate their taint `{}`, so it runs on none of them",
        pool.object,
        taint.describe()
    );
    let finding = UNSCHEDULABLE.at(pod.steering()?, message).related_all(taint.key().span(), "the taint");
    Some(finding.help(Refusal::Taint(taint).way_out()).rests_on(Evidence::SameCluster))
}

/// A webhook can add a toleration, an agent can label a running node, and the overhead of memory is a setting.
fn is_final(refusal: &Refusal) -> bool {
    match refusal {
        Refusal::OtherPool(_) | Refusal::Excluded(..) | Refusal::NoType(..) => true,
        Refusal::TooBig { request, most, shares_with_daemons: false, .. } => match request.resource {
            Resource::Cpu => most.is_some(),
            Resource::Memory => most.is_some_and(|most| request.amount > most.percent(125.0)),
            _ => false,
        },
        Refusal::Ignored(_)
        | Refusal::MinValues(_)
        | Refusal::Undefined(_)
        | Refusal::Taint { .. }
        | Refusal::NoDomain(_)
        | Refusal::TooBig { .. } => false,
    }
}
