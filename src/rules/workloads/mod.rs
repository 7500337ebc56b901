//! Workloads that are meant for Karpenter's nodes and cannot get one.

mod ignored;
pub mod limit;
mod selector;
mod spread;
mod storage;
mod uncounted;
mod unschedulable;

use super::surroundings::Surroundings;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::Rule;
use crate::k8s::object::{Kind, Object};
use crate::simulate::workload::{POOL_KEYS, Pod, Scheduler, Targeting};

pub static CATEGORY: &[&[&Rule]] = &[
    selector::RULES,
    ignored::RULES,
    unschedulable::RULES,
    uncounted::RULES,
    limit::RULES,
    spread::RULES,
    storage::RULES,
];

pub(super) fn check(around: &Surroundings) -> Findings {
    let Some(scheduler) = &around.scheduler else { return Findings::default() };

    let workloads: Vec<_> = around.cluster.workloads().filter(|workload| !workload.is_daemon()).collect();
    let mut found = Findings::of_each(&workloads, |&workload, out| {
        let Some(pod) = scheduler.pod(workload.object) else { return };
        // `controller/waits-for-own-nodes` says more about that.
        if around.controllers.iter().any(|controller| controller.install.is_rendered_as(workload.object)) {
            return;
        }
        let targeting = scheduler.targeting(&pod);
        let faults = check_selection(scheduler, workload.object, &pod, targeting);
        if faults.is_empty() && targeting >= Targeting::Karpenter {
            out.add_all(workload.object, spread::check(scheduler, workload, &pod));
        }
        if faults.is_empty()
            && let Some(finding) = storage::check(&around.storage, scheduler, workload, &pod)
        {
            let is_confined = targeting >= Targeting::Karpenter || pod.requires_auto_mode();
            out.add(workload.object, if is_confined { finding } else { finding.advice() });
        }
        out.add_all(workload.object, faults);
    });
    for daemon in around.cluster.of_kind(Kind::DaemonSet) {
        let misspellings = selector::check_daemon(scheduler, daemon);
        // The rules on add-ons say what the nodes then lack.
        if misspellings.is_empty() && !around.installs.iter().any(|install| install.is_rendered_as(daemon)) {
            found.add_all(daemon, unschedulable::check_daemon(scheduler, daemon));
        }
        found.add_all(daemon, misspellings);
        found.add_all(daemon, uncounted::check(scheduler, daemon));
    }
    limit::check(scheduler, &mut found);
    found
}

/// Whatever keeps even one of the pods from getting a node.
fn check_selection<'a>(
    scheduler: &Scheduler<'a>,
    object: &Object,
    pod: &Pod<'a>,
    targeting: Targeting,
) -> Vec<Finding> {
    if let Some(finding) = selector::label_of_pool_itself(scheduler, object, pod) {
        return vec![finding];
    }
    let misspellings = scheduler.misspellings(pod, targeting);
    // A misspelt key of Karpenter's is restricted too, and the misspelling is then the better finding.
    let names_old_key = pod.requirements().any(|asked| POOL_KEYS.contains(&asked.key) && !scheduler.defines(asked.key));
    if (misspellings.is_empty() || names_old_key)
        && let Some(finding) = ignored::check(scheduler, object, pod, targeting)
    {
        return vec![finding];
    }
    if misspellings.is_empty() && targeting > Targeting::Unclear {
        return Vec::from_iter(unschedulable::check(scheduler, object, pod, targeting));
    }
    misspellings.into_iter().map(|misspelling| selector::report(scheduler, object, misspelling)).collect()
}

/// A rule's example: a pool with these lines in its template's spec, and a Pod with these in its own.
macro_rules! example {
    (pool: [$($pool:literal),*], pod: [$($pod:literal),+]) => {
        concat!(
            "# NodePool spec.template.spec\n", $($pool, "\n",)*
            "---\napiVersion: v1\nkind: Pod\nmetadata: {name: api}\nspec:\n", $("  ", $pod, "\n",)+
            "  containers: [{name: api, image: example.com/api}]\n"
        )
    };
}
use example;
