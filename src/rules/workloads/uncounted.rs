//! DaemonSets for which Karpenter keeps no room on a new node.

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::object::Object;
use crate::simulate::workload::{LATE_LABELS_SINCE, Scheduler};

macro_rules! daemon {
    ($selector:literal) => {
        concat!(
            "# args: --karpenter-version 1.8\n# NodePool spec\nweight: 1\n---\n",
            "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: logs}\nspec:\n  template:\n    spec:\n",
            "      nodeSelector: {",
            $selector,
            "}\n",
            "      containers: [{name: logs, image: example.com/logs, resources: {requests: {cpu: 500m}}}]\n"
        )
    };
}

rules! {
    /// A DaemonSet selects on a label that a node gets only once it runs, so Karpenter launches nodes too small for it.
    ///
    /// Before 1.14, Karpenter does not count a DaemonSet that needs `karpenter.sh/initialized` or
    /// `karpenter.sh/registered`. Its pod then stays Pending, or evicts the pod that the node was launched for.
    UNCOUNTED_DAEMON = "workloads/uncounted-daemon", Warning, Runtime,
    bad: daemon!("karpenter.sh/initialized: \"true\""),
    good: daemon!("karpenter.sh/nodepool: default");
}

pub(super) fn check<'a>(scheduler: &Scheduler<'a>, daemon: &'a Object) -> Option<Finding> {
    let pod = scheduler.pod(daemon).filter(|pod| !pod.requests.is_empty())?;
    let asked = pod.late_label()?;
    let mut pools = scheduler.templates.iter().filter(|template| template.is_selected_by(&pod));
    let release = pools.next()?.pool.object.target.release;
    if release >= LATE_LABELS_SINCE {
        return None;
    }
    let message =
        format!("Karpenter {release} keeps no room for {daemon} on a new node, because it selects on `{}`", asked.key);
    let help = format!("require `karpenter.sh/nodepool` to exist instead, or upgrade to {LATE_LABELS_SINCE}");
    Some(UNCOUNTED_DAEMON.at(asked.written_key.span, message).help(help).rests_on(Evidence::SameCluster))
}
