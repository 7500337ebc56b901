//! A pool's `taints` and `startupTaints`.

use rustc_hash::FxHashMap;

use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::names;
use crate::k8s::provider::Provider;
use crate::model::class::AmiFamily;
use crate::model::{Cluster, Pool, Taint};

rules! {
    /// A taint is not valid, or its key and effect stand twice across `taints` and `startupTaints`.
    ///
    /// The CRD admits these, and the pool never becomes ready or its nodes cannot register. On EKS the kubelet adds
    /// `node.cloudprovider.kubernetes.io/uninitialized` itself, so listing that one is a warning.
    INVALID_TAINT = "nodepool/invalid-taint", Error, Runtime,
    bad: "# NodePool spec.template.spec\ntaints:\n  - {key: team, value: a, effect: NoSchedule}\n  - {key: team, value: b, effect: NoSchedule}\n",
    good: "# NodePool spec.template.spec\ntaints:\n  - {key: team, value: a, effect: NoSchedule}\n";

    /// A taint that something removes from a running node is listed under `taints`.
    ///
    /// Karpenter takes `taints` to be permanent, and launches nodes only for pods that tolerate them. A taint that
    /// an agent lifts belongs under `startupTaints`, and Karpenter's own belong in neither.
    TRANSIENT_TAINT = "nodepool/transient-taint", Warning, Runtime,
    bad: "# NodePool spec.template.spec\ntaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]\n",
    good: "# NodePool spec.template.spec\nstartupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]\n";
}

const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";

pub(super) fn check(cluster: &Cluster, pool: &Pool) -> Vec<Finding> {
    // With userData of one's own, Karpenter hands the kubelet no taints, and merges them into the Node later.
    let family = cluster.class_of(pool).and_then(|class| class.ami_family());
    let gives_taints_to_kubelet = family.is_none_or(|family| family.value != AmiFamily::Custom);
    let (mut findings, mut seen) = (Vec::new(), FxHashMap::default());
    let invalid =
        |span, fault: String| INVALID_TAINT.at(span, format!("{} launches no working node: {fault}", pool.object));
    let permanent = pool.taints().iter().map(|taint| (taint, true));
    for (taint, is_permanent) in permanent.chain(pool.startup_taints().iter().map(|taint| (taint, false))) {
        for (field, syntax) in
            [(taint.key(), names::qualified_name as fn(&str) -> _), (taint.value(), names::label_value)]
        {
            let Some(written) = field.get() else { continue };
            let Err(why) = syntax(written.value) else { continue };
            let part = field.field_name();
            let fault = format!("the taint {part} `{}` is not valid, because {why}", text::excerpt(written.value));
            findings.push(
                invalid(written.span, fault)
                    .help("use up to 63 letters, digits, `-`, `_` and `.`; a key may start with `domain/`"),
            );
        }
        let (Some(key), Some(effect)) = (taint.key().get(), taint.effect().get()) else { continue };
        if !Taint::EFFECTS.contains(&effect.value) {
            let finding = invalid(effect.span, format!("`{}` is not a taint effect", text::excerpt(effect.value)));
            findings.push(finding.offer(effect.value, &Taint::EFFECTS));
        } else if let Some(first) = seen.insert((key.value, effect.value), key.span) {
            let finding = invalid(key.span, format!("the taint `{}:{}` is listed twice", key.value, effect.value));
            let help = "keep one: Karpenter compares only key and effect, across `taints` and `startupTaints`";
            findings.push(finding.related(first, "first listed here").help(help));
        } else if (key.value, effect.value) == (UNINITIALIZED, "NoSchedule")
            && pool.object.target.provider == Provider::Aws
            && gives_taints_to_kubelet
        {
            let fault = format!("the kubelet adds `{UNINITIALIZED}` itself, and a Node that has it twice is refused");
            let help = "remove it: Karpenter expects this taint on a new node anyway";
            findings.push(invalid(key.span, fault).severity(Severity::Warning).help(help));
        } else if is_permanent && let Some(help) = help_if_transient(key.value) {
            let message = format!(
                "`{}` is a temporary taint, but under `taints` Karpenter launches nodes only for pods that tolerate it",
                key.value
            );
            findings.push(TRANSIENT_TAINT.at(key.span, message).help(help));
        }
    }
    findings
}

fn help_if_transient(key: &str) -> Option<&'static str> {
    match key {
        "karpenter.sh/unregistered" | "karpenter.sh/disrupted" | "karpenter.sh/disruption" => {
            Some("remove it: Karpenter manages this taint")
        }
        UNINITIALIZED => Some("remove it: Karpenter expects this taint on a new node anyway"),
        _ => key.ends_with("not-ready").then_some("move it to `startupTaints`"),
    }
}
