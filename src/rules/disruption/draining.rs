//! Pods that a drain treats differently from what their author expects.

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::provider::Release;
use crate::model::Workload;
use crate::model::workload::{DISRUPTED_TAINT, DO_NOT_DISRUPT};
use crate::rules::examples::{deployment, pool};
use crate::simulate::workload::Scheduler;

macro_rules! daemon {
    ($annotations:literal) => {
        concat!(
            pool!(),
            "---\napiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: logs}\nspec:\n  selector: {matchLabels: {app: logs}}\n",
            "  template:\n    metadata: {labels: {app: logs}, annotations: {", $annotations, "}}\n",
            "    spec: {containers: [{name: logs, image: example.com/logs}]}\n"
        )
    };
}

rules! {
    /// A DaemonSet's pods have `do-not-disrupt`, which protects every node that they run on.
    ///
    /// Karpenter then consolidates none of those nodes, not even an empty one.
    PROTECTED_DAEMON = "disruption/protected-daemon", Warning, Runtime,
    bad: daemon!("karpenter.sh/do-not-disrupt: \"true\""),
    good: daemon!("");

    /// A pod tolerates the taint that Karpenter put on a draining node before 1.0, and not the one that it uses now.
    ///
    /// Karpenter leaves a pod that tolerates the taint until the node is gone. This one is evicted like any other.
    RETIRED_TAINT = "disruption/retired-taint", Warning, Runtime,
    bad: concat!(pool!(), deployment!([], ["tolerations: [{key: karpenter.sh/disruption, operator: Exists}]"])),
    good: concat!(pool!(), deployment!([], ["tolerations: [{key: karpenter.sh/disrupted, operator: Exists}]"]));
}

const OLD_TAINT: &str = "karpenter.sh/disruption";

pub(super) fn check<'a>(scheduler: &Scheduler<'a>, workload: Workload<'a>) -> impl Iterator<Item = Finding> {
    let findings = protected_daemon(scheduler, workload).into_iter().chain(retired_taint(scheduler, workload));
    findings.map(|finding| finding.rests_on(Evidence::SameCluster))
}

fn protected_daemon<'a>(scheduler: &Scheduler<'a>, workload: Workload<'a>) -> Option<Finding> {
    if !workload.is_daemon() || !workload.blocks_disruption() {
        return None;
    }
    let pool = scheduler.first_pool_of(workload)?.object;
    let message = format!(
        "{} puts a pod with `{DO_NOT_DISRUPT}` on the nodes of {pool}, so Karpenter consolidates none of them",
        workload.object
    );
    let finding = PROTECTED_DAEMON.at(workload.do_not_disrupt().span()?, message).related(pool.name_span(), "the pool");
    Some(finding.help(format!("remove it; to keep the pods through a drain, let them tolerate `{DISRUPTED_TAINT}`")))
}

fn retired_taint<'a>(scheduler: &Scheduler<'a>, workload: Workload<'a>) -> Option<Finding> {
    let tolerations = workload.pod().tolerations();
    let span = tolerations.iter().find_map(|toleration| toleration.key().span_if(OLD_TAINT))?;
    if !workload.is_evicted() || tolerations.holds_unknown() {
        return None;
    }
    // Without a pin, a pool of an old version is judged by the last release that served it, which few run.
    let pool = scheduler.first_pool_of(workload)?.object;
    if pool.target.release < Release::new(1, 0) || !pool.target.pinned && pool.id.version() != "v1" {
        return None;
    }
    let message = format!(
        "Karpenter stopped using the taint `{OLD_TAINT}` in 1.0, so this toleration no longer keeps the pods of {} running while their node drains",
        workload.object
    );
    Some(RETIRED_TAINT.at(span, message).help(format!("write `{{key: {DISRUPTED_TAINT}, operator: Exists}}`")))
}
