//! Annotations that are meant to protect a pod or a node, and that Karpenter does not read.

use crate::base::source::Span;
use crate::base::{suggest, text};
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::addon::Addon;
use crate::k8s::duration::Duration;
use crate::k8s::provider::Release;
use crate::model::workload::DO_NOT_DISRUPT;
use crate::model::{Metadata, Pool, Strings, Workload};
use crate::rules::examples::{deployment, pool};
use crate::rules::surroundings::Surroundings;
use crate::simulate::workload::{Scheduler, Targeting};

rules! {
    /// An annotation that Karpenter no longer reads, or that belongs to the cluster autoscaler, is all that protects a pod or a node.
    ///
    /// Release 1.0 dropped `karpenter.sh/do-not-evict` and `karpenter.sh/do-not-consolidate`. Karpenter never read
    /// `safe-to-evict` or `scale-down-disabled`.
    UNREAD_ANNOTATION = "disruption/unread-annotation", Warning, Runtime,
    bad: concat!(pool!("expireAfter: Never"), deployment!(["annotations: {karpenter.sh/do-not-evict: \"true\"}"], [])),
    good: concat!(pool!("expireAfter: Never"), deployment!(["annotations: {karpenter.sh/do-not-disrupt: \"true\"}"], []));

    /// `karpenter.sh/do-not-disrupt` is in a place, or has a value, that Karpenter does not read.
    ///
    /// It must be an annotation of the pod template, or of a pool's template, with the value `"true"`. From 1.12 a
    /// pod's may also be a duration.
    MISPLACED_PROTECTION = "disruption/misplaced-protection", Warning, Runtime,
    bad: concat!(pool!("expireAfter: Never"), deployment!(["annotations: {karpenter.sh/do-not-disrupt: \"yes\"}"], [])),
    good: concat!(pool!("expireAfter: Never"), deployment!(["annotations: {karpenter.sh/do-not-disrupt: \"true\"}"], []));
}

const RETIRED: [&str; 2] = ["karpenter.sh/do-not-evict", "karpenter.sh/do-not-consolidate"];
const RETIRED_SINCE: Release = Release::new(1, 0);
/// The cluster autoscaler's annotations, each with the value that protects.
const FOREIGN: [(&str, &str); 2] = [
    ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
    ("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"),
];
const DURATIONS_SINCE: Release = Release::new(1, 12);

/// What a protection was written for.
struct Protected<'a> {
    /// The annotations that Karpenter reads, and the labels beside them.
    annotations: Strings<'a>,
    labels: Strings<'a>,
    /// Metadata further out, which pods and nodes do not inherit.
    outer: Vec<Metadata<'a>>,
    is_pod: bool,
}

enum Fault {
    Retired(&'static str),
    Foreign(&'static str),
    Misspelt,
    Label,
    OuterMetadata,
    Duration,
    Value,
}

impl Protected<'_> {
    /// The first thing that looks like a protection and is none, whatever the release.
    fn fault(&self) -> Option<(Span, Fault)> {
        let annotation = self.annotations.get(DO_NOT_DISRUPT);
        if !annotation.is_unset() {
            let value = annotation.get().filter(|value| !matches!(value.value, "true" | "false" | ""))?;
            let is_duration = Duration::parse(value.value).is_ok_and(|length| length > Duration::ZERO);
            return Some((value.span, if is_duration { Fault::Duration } else { Fault::Value }));
        }
        let key_if = |map: Strings, key, value| map.get(key).span_if(value).and(map.get(key).key_span());
        let misspelt =
            self.annotations.iter().find(|(key, _)| suggest::within(key.value, [DO_NOT_DISRUPT], 2).is_some());
        let outer = self.outer.iter().find_map(|outer| key_if(outer.annotations(), DO_NOT_DISRUPT, "true"));
        (outer.map(|span| (span, Fault::OuterMetadata)))
            .or(key_if(self.labels, DO_NOT_DISRUPT, "true").map(|span| (span, Fault::Label)))
            .or(misspelt.map(|(key, _)| (key.span, Fault::Misspelt)))
            .or(RETIRED.into_iter().find_map(|key| Some((key_if(self.annotations, key, "true")?, Fault::Retired(key)))))
            .or(FOREIGN
                .into_iter()
                .find_map(|(key, value)| Some((key_if(self.annotations, key, value)?, Fault::Foreign(key)))))
    }

    fn report(&self, (span, fault): (Span, Fault), release: Release, outcome: &str) -> Option<Finding> {
        let (rule, cause) = match fault {
            // The old annotations were all that an older release had.
            Fault::Retired(_) if release < RETIRED_SINCE => return None,
            Fault::Foreign(_) if RETIRED.iter().any(|key| self.annotations.get(key).is_set()) => return None,
            Fault::Duration if self.is_pod && release >= DURATIONS_SINCE => return None,
            Fault::Retired(key) => {
                (&UNREAD_ANNOTATION, format!("Karpenter stopped reading `{key}` in {RETIRED_SINCE}"))
            }
            Fault::Foreign(key) => (&UNREAD_ANNOTATION, format!("only the cluster autoscaler reads `{key}`")),
            Fault::Misspelt => (&MISPLACED_PROTECTION, "Karpenter reads no annotation of this name".to_owned()),
            Fault::Label => (
                &MISPLACED_PROTECTION,
                format!("Karpenter reads `{DO_NOT_DISRUPT}` as an annotation, and not as a label"),
            ),
            Fault::OuterMetadata => (
                &MISPLACED_PROTECTION,
                format!("`{DO_NOT_DISRUPT}` is outside the template, where Karpenter does not read it"),
            ),
            Fault::Duration | Fault::Value => {
                let value = self.annotations.get(DO_NOT_DISRUPT).value().unwrap_or_default();
                (
                    &MISPLACED_PROTECTION,
                    format!(
                        "Karpenter {release} does not accept `{}` as the value of `{DO_NOT_DISRUPT}`",
                        text::excerpt(value)
                    ),
                )
            }
        };
        let holder = if self.is_pod { "the pod template" } else { "the pool's `spec.template`" };
        let help = format!("put `{DO_NOT_DISRUPT}: \"true\"` in `metadata.annotations` of {holder}");
        Some(rule.at(span, format!("{cause}, so {outcome}")).help(help))
    }
}

pub(super) fn check_pool(pool: &Pool) -> Option<Finding> {
    let nodes = Protected {
        annotations: pool.annotations(),
        labels: pool.labels(),
        outer: vec![Metadata::of(pool.object)],
        is_pod: false,
    };
    nodes.report(
        nodes.fault()?,
        pool.object.target.release,
        &format!("the nodes of {} are disrupted as usual", pool.object),
    )
}

pub(super) fn check_workload<'a>(
    around: &Surroundings,
    scheduler: &Scheduler<'a>,
    workload: Workload<'a>,
) -> Option<Finding> {
    let metadata = workload.pod_metadata();
    let pods = Protected {
        annotations: metadata.annotations(),
        labels: metadata.labels(),
        outer: workload.outer_metadata(),
        is_pod: true,
    };
    let (span, fault) = pods.fault()?;
    let pod = scheduler.pod(workload.object)?;
    let release = scheduler.hosts_of(&pod).iter().map(|template| template.pool.object.target.release).min()?;
    let may_be_for_autoscaler =
        around.has(Addon::ClusterAutoscaler) && scheduler.targeting(&pod) < Targeting::Karpenter;
    if matches!(fault, Fault::Foreign(_)) && may_be_for_autoscaler {
        return None;
    }
    let outcome = format!("the pods of {} are evicted as usual", workload.object);
    Some(pods.report((span, fault), release, &outcome)?.rests_on(Evidence::SameCluster))
}
