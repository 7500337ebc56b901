//! PodDisruptionBudgets that let no pod go.

use rustc_hash::FxHashMap;

use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::model::{Pdb, Replicas, Workload};
use crate::rules::examples::{deployment, pool};
use crate::simulate::label_index::LabelIndex;
use crate::simulate::workload::Scheduler;

macro_rules! pdb {
    ($name:literal, $limit:literal) => {
        concat!(
            "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: ",
            $name,
            "}\n",
            "spec: {",
            $limit,
            ", selector: {matchLabels: {app: api}}}\n"
        )
    };
}

rules! {
    /// A PodDisruptionBudget never allows an eviction, so Karpenter cannot consolidate or replace the pods' nodes.
    ///
    /// `maxUnavailable` is zero, or `minAvailable` is all of the replicas; a percentage is rounded up. Only workloads that
    /// a pool can host are judged, and not Jobs, which end by themselves. It is a note where an autoscaler can add the
    /// replica that is missing. Over a DaemonSet, any `maxUnavailable` or percentage allows none.
    NO_EVICTION = "disruption/no-eviction", Warning, Runtime,
    bad: concat!(pool!(), deployment!([], []), pdb!("api", "minAvailable: 3")),
    good: concat!(pool!(), deployment!([], []), pdb!("api", "maxUnavailable: 1"));

    /// Two PodDisruptionBudgets select one pod.
    ///
    /// The API server refuses to evict such a pod, however lenient both are, so its node never drains.
    OVERLAPPING_BUDGETS = "disruption/overlapping-budgets", Warning, Runtime,
    bad: concat!(pool!(), deployment!([], []), pdb!("api", "maxUnavailable: 1"), pdb!("all", "maxUnavailable: 50%")),
    good: concat!(pool!(), deployment!([], []), pdb!("api", "maxUnavailable: 1"));
}

pub(super) fn check<'a>(scheduler: &Scheduler<'a>, workloads: &[Workload<'a>]) -> Findings {
    let mut out = Findings::default();
    let pdbs: Vec<_> = scheduler.cluster.pdbs().filter(|pdb| !pdb.object.partial).collect();
    if pdbs.is_empty() {
        return out;
    }
    let index = LabelIndex::new(workloads.to_vec());
    let mut first_budgets: FxHashMap<usize, Pdb> = FxHashMap::default();
    for pdb in pdbs {
        let positions = index.select(pdb.object.id.namespace.as_deref(), pdb.selector());
        let covered: Vec<_> = positions.iter().map(|&position| workloads[position]).collect();
        out.add_all(pdb.object, no_eviction(scheduler, pdb, &covered));
        let mut overlap = None;
        for &position in positions.iter().filter(|&&position| pdb.selects(workloads[position])) {
            let first = *first_budgets.entry(position).or_insert(pdb);
            if overlap.is_none()
                && first.object.id.name != pdb.object.id.name
                && is_drained(scheduler, workloads[position])
            {
                overlap = Some(overlapping(pdb, first, workloads[position]));
            }
        }
        out.add_all(pdb.object, overlap);
    }
    out
}

/// Whether Karpenter has to evict the workload's pods, or to ask whether it could, before it removes a node.
fn is_drained<'a>(scheduler: &Scheduler<'a>, workload: Workload<'a>) -> bool {
    workload.is_evicted() && scheduler.first_pool_of(workload).is_some()
}

fn no_eviction<'a>(scheduler: &Scheduler<'a>, pdb: Pdb<'a>, covered: &[Workload<'a>]) -> Option<Finding> {
    let limit = pdb.limit().get()?;
    let add = |all: Replicas, workload: &Workload| {
        if !pdb.selects(*workload) {
            return None;
        }
        let replicas = scheduler.cluster.replicas(*workload)?;
        Some(Replicas { least: all.least.saturating_add(replicas.least), most: all.most.saturating_add(replicas.most) })
    };
    let replicas = covered.iter().try_fold(Replicas { least: 0, most: 0 }, add);
    let at_minimum = replicas.filter(|replicas| replicas.least > 0 && pdb.allowed_evictions(replicas.least) == Some(0));
    let lacks_scale =
        pdb.needs_scale() && covered.iter().any(|workload| workload.is_daemon() && pdb.selects(*workload));
    let is_permanent = lacks_scale || pdb.allows_no_eviction(replicas);
    if !is_permanent && at_minimum.is_none() {
        return None;
    }
    let is_held =
        |workload: &&Workload<'a>| pdb.selects(**workload) && workload.runs_forever() && !workload.blocks_disruption();
    let workload = covered.iter().filter(is_held).find(|workload| is_drained(scheduler, **workload))?;
    let written = format!("`{}: {}`", pdb.limit().field_name(), limit.value);
    let cause = match at_minimum {
        Some(replicas) if !is_permanent => {
            format!(" while it is scaled down to {}", text::count(replicas.least as usize, "replica"))
        }
        Some(replicas) if pdb.max_unavailable().is_unset() => {
            format!(", which has {}", text::count(replicas.most as usize, "replica"))
        }
        _ if lacks_scale => ", which has no number of replicas to measure it against".to_owned(),
        _ => String::new(),
    };
    let message = format!(
        "{written} allows no pod to be evicted from {}{cause}, so Karpenter cannot consolidate or replace its nodes",
        workload.object
    );
    let finding = NO_EVICTION
        .at(limit.span, message)
        .related(workload.replicas().span().unwrap_or(workload.object.name_span()), "the pods that it selects");
    let help = if lacks_scale {
        "remove the budget, or keep the DaemonSet's pods out of its selector"
    } else {
        "write `maxUnavailable: 1`, or run more replicas than `minAvailable`"
    };
    let finding = finding.help(help).rests_on(Evidence::SameCluster);
    Some(if is_permanent { finding } else { finding.advice() })
}

fn overlapping(pdb: Pdb, other: Pdb, workload: Workload) -> Finding {
    let place = |pdb: Pdb| pdb.selector().key_span().unwrap_or(pdb.object.name_span());
    let message = format!(
        "{} and {} both select the pods of {}, and the API server evicts no pod that has two budgets, so their nodes never drain",
        pdb.object, other.object, workload.object
    );
    let finding = OVERLAPPING_BUDGETS.at(place(pdb), message).related(place(other), "the other budget");
    finding.help("keep one, or narrow a selector").rests_on(Evidence::SameCluster)
}
