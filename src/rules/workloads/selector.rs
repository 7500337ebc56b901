//! Misspelt keys, values and pool names in a node selector or a required affinity.

use super::example;
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::object::Object;
use crate::k8s::requirement::Operator;
use crate::simulate::workload::{Misspelling, Pod, Scheduler, Targeting};

rules! {
    /// A workload selects a pool by a name that no pool in the inputs has.
    ///
    /// The pods stay Pending unless that pool is defined elsewhere. EKS Auto Mode's own pools are known.
    UNKNOWN_POOL = "workloads/unknown-pool", Warning, Runtime,
    bad: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/nodepool: defualt}"]),
    good: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/nodepool: default}"]);

    /// A workload selects on a key that is nearly one of Karpenter's, or nearly one that a pool defines.
    ///
    /// A label in a pool's own `metadata` is reported too: nodes get only those of its `template`.
    UNKNOWN_KEY = "workloads/unknown-key", Warning, Runtime,
    bad: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/capacitytype: spot}"]),
    good: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/capacity-type: spot}"]);

    /// A workload selects a value that cannot be right, or that is nearly one that a pool defines.
    UNKNOWN_VALUE = "workloads/unknown-value", Warning, Runtime,
    bad: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/capacity-type: ON_DEMAND}"]),
    good: example!(pool: [], pod: ["nodeSelector: {karpenter.sh/capacity-type: on-demand}"]);
}

/// A DaemonSet that selects a pool which is gone does no harm. One with a wrong key or value is missed on every node.
pub(super) fn check_daemon<'a>(scheduler: &Scheduler<'a>, daemon: &'a Object) -> Vec<Finding> {
    let Some(pod) = scheduler.pod(daemon) else { return Vec::new() };
    let targeting = scheduler.targeting(&pod);
    if targeting < Targeting::Karpenter || scheduler.may_select_a_pool(&pod) {
        return Vec::new();
    }
    let mut misspellings = scheduler.misspellings(&pod, targeting);
    misspellings.retain(|misspelling| !matches!(misspelling, Misspelling::Pool { .. }));
    misspellings.into_iter().map(|misspelling| report(scheduler, daemon, misspelling)).collect()
}

pub(super) fn label_of_pool_itself<'a>(scheduler: &Scheduler<'a>, object: &Object, pod: &Pod<'a>) -> Option<Finding> {
    let is_undefined = |key: &str| {
        !scheduler.defines(key) && !scheduler.cluster.settings.known_labels.iter().any(|known| known == key)
    };
    let mut undefined =
        pod.requirements().filter(|asked| asked.operator == Some(Operator::In) && is_undefined(asked.key));
    let (asked, (pool, label)) = undefined.find_map(|asked| Some((asked, scheduler.pool_labelled(asked)?)))?;
    if scheduler.may_select_a_pool(pod) {
        return None;
    }
    let message = format!(
        "{object} selects on `{}`, which labels {pool} itself and not its nodes, so this matches none of them",
        asked.key
    );
    let finding = UNKNOWN_KEY.at(asked.written_key.span, message).related(label, "the pool's own label");
    Some(finding.help("move the label to the pool's `spec.template.metadata.labels`").rests_on(Evidence::WholeCluster))
}

pub(super) fn report(scheduler: &Scheduler, object: &Object, misspelling: Misspelling) -> Finding {
    let finding = match misspelling {
        Misspelling::Pool { written, meant } => {
            let message = format!("{object} selects the pool \"{}\", and no pool here has that name", written.value);
            let finding = UNKNOWN_POOL.at(written.span, message);
            if meant.is_some() {
                finding.suggest(meant)
            } else {
                let names = text::code_list(
                    scheduler.templates.iter().take(10).map(|template| &template.pool.object.id.name),
                    "or",
                );
                finding.help(format!("select {names}, unless that pool is defined elsewhere"))
            }
        }
        Misspelling::Key { written, meant } => {
            let message = format!(
                "{object} selects on `{}`, a label that no pool's nodes have, so this matches none of them",
                written.value
            );
            UNKNOWN_KEY.at(written.span, message).suggest(Some(meant))
        }
        Misspelling::Value { key, written, hint } => {
            let message = format!(
                "{object} selects `{key}: {}`, a value that no pool's nodes have, so this matches none of them",
                text::excerpt(written.value)
            );
            UNKNOWN_VALUE
                .at(written.span, message)
                .help(hint.map_or("correct the value".to_owned(), |hint| hint.help()))
        }
    };
    finding.rests_on(Evidence::WholeCluster)
}
