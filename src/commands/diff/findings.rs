//! Faults that show only in a change: what the server refuses, and what the change takes away.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, Stage, rules};
use crate::k8s::object::{Object, ObjectId};
use crate::load::project::Project;
use crate::model::workload::PodSpec;
use crate::model::{ChartRelease, Place, Workload};
use crate::rules::group_examples::{conditional, group, image_config};
use crate::simulate::workload::{Scheduler, Targeting};

/// An arm64 group, and a ConfigMap whose one conditional has this selector.
macro_rules! selecting {
    ($selector:literal) => {
        concat!(
            image_config!("conditionals": [conditional!($selector, "image: ami-0a4a64")]),
            group!("instancemgr.keikoproj.io/arch: arm64", "instanceType: m6g.large")
        )
    };
}

/// A pool that allows these capacity types, and a pod that needs spot.
macro_rules! allowing {
    ($types:literal) => {
        concat!(
            "# NodePool spec.template.spec\nrequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [",
            $types,
            "]}]\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: batch}\n",
            "spec: {nodeSelector: {karpenter.sh/capacity-type: spot}, containers: [{name: job, image: job}]}\n"
        )
    };
}

macro_rules! referring {
    ($reference:literal) => {
        concat!("# NodePool spec.template.spec\nnodeClassRef: {", $reference, "}\n")
    };
}

macro_rules! change {
    ($before:expr, $after:expr) => {
        concat!("# diff: before\n", $before, "# diff: after\n", $after)
    };
}

rules! {
    /// The API server refuses to change this field. Only `diff` reports it.
    ///
    /// A pool keeps the group and kind of its class, and cannot become or stop being static. Create a new pool.
    IMMUTABLE = "schema/immutable", Error, Apply,
    bad: change!(
        referring!("group: karpenter.k8s.aws, kind: EC2NodeClass, name: default"),
        referring!("group: karpenter.k8s.aws, kind: OtherNodeClass, name: default")
    ),
    good: change!(
        referring!("group: karpenter.k8s.aws, kind: EC2NodeClass, name: old"),
        referring!("group: karpenter.k8s.aws, kind: EC2NodeClass, name: default")
    );

    /// The cluster does not serve this kind or version. Only `diff` reports it.
    ///
    /// A CRD for the kind among the inputs counts as served.
    NOT_SERVED = "api/not-in-cluster", Error, Apply,
    bad: "# diff: against a cluster with AWS's CRDs\napiVersion: karpenter.kwok.sh/v1alpha1\nkind: KWOKNodeClass\nmetadata: {name: default}\n",
    good: "# diff: against a cluster with AWS's CRDs\n# EC2NodeClass spec\nrole: node\n";

    /// A group loses its conditional and takes the global image. Only `diff` reports it.
    ///
    /// instance-manager falls back without a word, and replaces the group's nodes.
    FALLS_BACK = "conditionals/falls-back", Warning, Runtime,
    bad: change!(selecting!("instancemgr.keikoproj.io/arch = arm64"), selecting!("instancemgr.keikoproj.io/arch = aarch64")),
    good: change!(selecting!("instancemgr.keikoproj.io/arch = arm64"), selecting!("instancemgr.keikoproj.io/arch in (arm64)"));

    /// A workload in the inputs had a pool that could host it, and now has none. Only `diff` reports it.
    ///
    /// Its pods stay pending once their nodes go, unless they also fit nodes that Karpenter does not launch. It is
    /// also reported for a DaemonSet that leaves every pool, and for a `nodeSelector` in the values of a registry chart.
    LOSES_POOL = "workloads/loses-last-pool", Warning, Runtime, nature: Loss,
    bad: change!(allowing!("spot, on-demand"), allowing!("on-demand")),
    good: change!(allowing!("spot, on-demand"), allowing!("spot"));
}

/// The `settled` findings, and those of `all` that were folded into one of them. Any of these can lead after a change.
pub(super) fn unfolded(mut settled: Vec<Finding>, all: &[Finding]) -> Vec<Finding> {
    let leads: FxHashMap<_, _> = settled.iter().map(|finding| ((finding.rule, finding.span), finding)).collect();
    let mut seen: FxHashSet<_> = settled.iter().map(|it| (it.rule, it.span, &it.object)).collect();
    let mut folded = Vec::new();
    for finding in all {
        if let Some(lead) = leads.get(&(finding.rule, finding.span))
            && seen.insert((finding.rule, finding.span, &finding.object))
        {
            folded.push(Finding { severity: lead.severity, scopes: lead.scopes.clone(), ..finding.clone() });
        }
    }
    settled.append(&mut folded);
    settled
}

/// The objects that the API server refused, that are still there, and that it no longer refuses.
pub(super) fn mended(before: &[Finding], now: &[Finding], project: &Project) -> BTreeSet<String> {
    fn refused(findings: &[Finding]) -> BTreeSet<&ObjectId> {
        let refusals = findings.iter().filter(|it| it.severity == Severity::Error && it.stage == Stage::Apply);
        refusals.filter_map(|finding| finding.object.as_ref()).collect()
    }
    let objects = || project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    let (before, now) = (refused(before), refused(now));
    let mended = before.difference(&now).filter(|id| objects().any(|object| object.id == ***id));
    mended.map(|id| format!("{}/{}", id.kind, id.name)).collect()
}

/// For a workload of today that `pool` could host before the change, and that no pool can host after it.
pub(super) fn stranded<'a>(
    object: &'a Object,
    pool: &Object,
    before: &Scheduler<'a>,
    after: Option<&Scheduler<'a>>,
) -> Option<Finding> {
    let pod = before.pod(object)?;
    let successor = after.and_then(|after| {
        Some((after, after.templates.iter().find(|template| template.pool.object.id.name == pool.id.name)?))
    });
    let fate = match successor.map(|(after, template)| after.refusal(template, &pod)) {
        None => "is deleted".to_owned(),
        Some(None) => "now can launch no instance type".to_owned(),
        Some(Some(refusal)) => format!("now {refusal}"),
    };
    let help = match before.targeting(&pod) {
        Targeting::Unclear => "that is fine only if it also runs on nodes that Karpenter does not launch",
        _ => "move the workload first, or keep a pool that can host it",
    };
    let span = pod.steering().unwrap_or(object.name_span());
    Some(LOSES_POOL.at(span, format!("{object} loses its last pool: {pool} {fate}")).help(help))
}

/// For a DaemonSet that ran on a pool's nodes, and runs on none of the pools that are left.
pub(super) fn left_behind<'a>(
    daemon: Workload<'a>,
    before: &Scheduler<'a>,
    after: Option<&Scheduler<'a>>,
) -> Option<Finding> {
    let (pool, after) = (before.first_pool_of(daemon)?.object, after?);
    let pod = after.pod(daemon.object)?;
    if after.first_pool_of(daemon).is_some() || after.templates.iter().all(|template| template.launches_nothing()) {
        return None;
    }
    let message =
        format!("{} ran on the nodes of {pool}, and now runs on no node that Karpenter launches", daemon.object);
    let finding = LOSES_POOL.at(pod.steering().unwrap_or(daemon.object.name_span()), message);
    Some(finding.help("let it select and tolerate the new nodes, or keep a pool that it runs on"))
}

/// For each `nodeSelector` in a chart's values that a pool met, and that none meets now.
pub(super) fn stranded_release<'a>(
    release: &'a ChartRelease,
    before: &Scheduler<'a>,
    after: Option<&Scheduler<'a>>,
) -> Vec<Finding> {
    let (mut pending, mut findings) = (vec![&release.values], Vec::new());
    while let Some(node) = pending.pop() {
        pending.extend(node.children());
        let Some(selector) = node.entry("nodeSelector").filter(|it| it.value.entries().next().is_some()) else {
            continue;
        };
        let hosts = |scheduler: &Scheduler<'a>| -> Vec<&Object> {
            let pod = scheduler.pod_from(PodSpec::of(Place::of(node)));
            let meeting = scheduler.templates.iter().filter(|it| it.has_labels_for(&pod) && !it.launches_nothing());
            meeting.map(|template| template.pool.object).collect()
        };
        if let Some(pool) = hosts(before).first().filter(|_| !selector.value.holds_unknown())
            && after.is_none_or(|after| hosts(after).is_empty())
        {
            let message = format!(
                "the release \"{}\" selects the nodes of {pool}, and no pool has these labels any longer",
                release.name
            );
            let finding = LOSES_POOL.at(selector.key_span, message);
            findings.push(finding.help("change the selector too, or keep a pool with these labels"));
        }
    }
    findings
}
