//! Karpenter's own controller: its chart's values, its environment, and where it runs.

mod chart;
mod compatibility;
mod features;
mod interruptions;
mod leftovers;
mod placement;
mod settings;
mod values;
mod variables;
mod webhook;

use super::surroundings::{Surroundings, add_for};
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::k8s::object::Kind;

pub static CATEGORY: &[&[&Rule]] = &[
    values::RULES,
    variables::RULES,
    settings::RULES,
    features::RULES,
    interruptions::RULES,
    placement::RULES,
    chart::RULES,
    compatibility::RULES,
    leftovers::RULES,
    webhook::RULES,
];

pub(super) fn check(around: &Surroundings) -> Findings {
    let mut out = Findings::default();
    for &controller in &around.controllers {
        let has_node_pools = around.cluster.pools.iter().any(|pool| pool.object.kind == Kind::NodePool);
        let mut findings = Vec::from_iter(chart::check(controller, has_node_pools));
        // That chart is older than any whose values are known here.
        if chart::is_abandoned(controller) && controller.release.is_none() {
            add_for(&mut out, controller.install, findings);
            continue;
        }
        let unread = values::unread(controller);
        findings.extend(settings::check(controller, &unread));
        findings.extend(values::check(controller, &unread));
        findings.extend(variables::check(controller));
        findings.extend(placement::check(around, controller));
        findings.extend(placement::too_few_nodes(around, controller));
        findings.extend(leftovers::old_affinity(controller));
        findings.extend(compatibility::check(around, controller));
        add_for(&mut out, controller.install, findings);
    }
    if let Some(controller) = around.sole_controller() {
        features::check(around, controller, &mut out);
        out.findings.extend(webhook::check(around, controller));
    }
    leftovers::check(around, &mut out);
    out
}
