//! What an older release of the controller read, and this one does not.

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::k8s::provider::{Provider, Releases};
use crate::k8s::requirement::{Operator, Requirement};
use crate::model::controller::Controller;
use crate::model::{Metadata, Pool};
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::Surroundings;
use crate::simulate::workload::POOL_KEYS;

rules! {
    /// Settings are kept where only an older release of Karpenter read them.
    ///
    /// Release 0.33 dropped the ConfigMap `karpenter-global-settings`. Release 1.1 dropped the annotation in which 1.0
    /// kept a converted pool's kubelet settings, and some releases exit when a pool has it. An affinity against
    /// `karpenter.sh/provisioner-name` no longer keeps the controller off its own nodes.
    LEFTOVER = "controller/leftover-settings", Warning, Runtime,
    bad: concat!(
        pool!(),
        release!("karpenter", "1.8.2", "settings: {clusterName: demo}"),
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: karpenter-global-settings}\ndata: {batchMaxDuration: 30s}\n"
    ),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, batchMaxDuration: 30s}"));
}

const SETTINGS_MAP: &str = "karpenter-global-settings";
const KUBELET_ANNOTATION: &str = "compatibility.karpenter.sh/v1beta1-kubelet-conversion";

pub(super) fn check(around: &Surroundings, out: &mut Findings) {
    for pool in &around.cluster.pools {
        out.add_all(pool.object, kubelet_annotation(pool));
    }
    // A team may pass a ConfigMap of that name through `envFrom`, and the controller is then not complete.
    if let Some(controller) = around.sole_controller()
        && controller.is_in(Releases::since(0, 33))
        && controller.install.is_complete()
        && let Some(map) = around.cluster.config_map(SETTINGS_MAP)
    {
        let message = format!("Karpenter stopped reading the ConfigMap `{SETTINGS_MAP}` in 0.33, so it has no effect");
        let finding = LEFTOVER.at(map.name_span(), message).related(controller.install.span(), "the controller");
        out.add(map, finding.help("move its settings to the chart's `settings`").rests_on(Evidence::SameCluster));
    }
}

fn kubelet_annotation(pool: &Pool) -> Option<Finding> {
    let span = Metadata::of(pool.object).annotations().get(KUBELET_ANNOTATION).key_span()?;
    let target = pool.object.target;
    if target.provider != Provider::Aws || !Releases::since(1, 1).contains(target.release) {
        return None;
    }
    let outcome = if Releases::through(1, 5).contains(target.release) {
        "exits as it starts while a pool has this annotation"
    } else {
        "does not read this annotation, so the kubelet settings in it are lost"
    };
    let finding = LEFTOVER.at(span, format!("Karpenter {} {outcome}", target.release));
    Some(finding.help("move its settings to the EC2NodeClass's `spec.kubelet`, and remove it"))
}

/// The affinity that charts up to 0.31 had by default, which replaces the current one where it is copied.
pub(super) fn old_affinity(controller: Controller) -> Option<Finding> {
    let ([current, old], pod) = (POOL_KEYS, controller.install.pod());
    let is_steered_otherwise = !pod.node_selector().is_unset() || pod.affinity().holds_unknown();
    if is_steered_otherwise || !controller.is_in(Releases::since(0, 33)) {
        return None;
    }
    let terms = pod.affinity().required_terms().iter();
    let asked: Vec<Requirement> = terms.flat_map(|term| term.expressions().read(controller.provider)).collect();
    let stale = asked.iter().find(|term| term.key == old && term.operator == Some(Operator::DoesNotExist))?;
    if asked.iter().any(|term| term.key != old && !term.key.starts_with("kubernetes.io/")) {
        return None;
    }
    let message = format!(
        "no node has had the label `{old}` since Karpenter 0.33, so the controller may run on a node that it then removes"
    );
    Some(LEFTOVER.at(stale.written_key.span, message).help(format!("use the key `{current}`")))
}
