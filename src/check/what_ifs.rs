//! The parts of templates that nothing in the repo switches on. A fault there waits for whoever does.

use rustc_hash::FxHashSet;

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::Severity;
use crate::load::Premise;
use crate::load::project::{AdmittedScope, Project};
use crate::model::{Certainty, Cluster};
use crate::rules;

/// Leaves out the faults that are among `known`, those of what is on.
pub(super) fn find(admitted: &AdmittedScope, known: &[Finding], project: &Project) -> Vec<Finding> {
    let scope = &admitted.scope;
    let mut all = Vec::new();
    for (what_if, refusals) in scope.what_ifs.iter().zip(&admitted.what_if_findings) {
        let alone = std::slice::from_ref(&what_if.object);
        let cluster = Cluster::new(&project.sources, &scope.settings, Certainty::Guessed, scope.instance_types, alone);
        let is_its_own = |finding: &Finding| {
            let is_in_part = what_if.within.is_empty() || what_if.within.iter().any(|part| part.contains(finding.span));
            is_in_part && finding.evidence == Evidence::Object && finding.severity > Severity::Note
        };
        let found = refusals.clone().merge(rules::check(&cluster)).findings;
        for finding in found.into_iter().filter(is_its_own) {
            all.push(on_premise(finding.severity(Severity::Warning), what_if.premise));
        }
    }
    if all.is_empty() {
        return all;
    }
    // Several switches may lead to one line.
    let fault = |finding: &Finding| (finding.rule.id, finding.span, finding.field_pattern());
    let mut seen: FxHashSet<_> = known.iter().map(fault).collect();
    all.retain(|finding| seen.insert(fault(finding)));
    all
}

fn on_premise(mut finding: Finding, premise: Premise) -> Finding {
    match premise {
        Premise::Switch(condition) => finding.related(condition, "the fault waits until this is on"),
        Premise::Deployed => finding,
        Premise::PassedOn => {
            finding.message += " (if the setting is passed on as it stands)";
            // What takes the setting may want it this way.
            finding.fix = None;
            finding
        }
    }
}
