//! Folds what a group suffers into the fault that causes it, which another category reports on the line to edit.

use rustc_hash::FxHashMap;

use crate::diagnostic::finding::{Finding, Related};
use crate::diagnostic::rule::Nature;

/// A default can hit thousands of groups, so beyond this only one is cited in each file.
const MOST_RELATED: usize = 8;

pub fn fold(findings: &mut Vec<Finding>) {
    let effects: Vec<_> =
        findings.extract_if(.., |finding| matches!(finding.rule.nature, Nature::Suffers(_))).collect();
    if effects.is_empty() {
        return;
    }
    let places: FxHashMap<_, _> =
        findings.iter().enumerate().map(|(index, finding)| ((finding.rule.nature, finding.span), index)).collect();
    for effect in effects {
        let Nature::Suffers(harm) = effect.rule.nature else { continue };
        match effect.related.iter().find_map(|related| places.get(&(Nature::Causes(harm), related.span)).copied()) {
            Some(index) => absorb(&mut findings[index], effect),
            None => findings.push(effect),
        }
    }
}

/// The cause is as grave as its worst effect, and then rests on the same evidence.
fn absorb(cause: &mut Finding, effect: Finding) {
    let is_graver = effect.severity > cause.severity;
    if is_graver {
        cause.severity = effect.severity;
        cause.evidence = cause.evidence.max(effect.evidence);
    }
    let evidence = if is_graver { effect.related } else { Vec::new() };
    let consequence = Related { span: effect.span, message: effect.message };
    // A finding is shown for a named or changed file only if it has a place there.
    let is_new_file = cause.related.iter().all(|related| related.span.file != consequence.span.file);
    if cause.related.len() < MOST_RELATED || is_new_file {
        for related in std::iter::once(consequence).chain(evidence) {
            if related.span != cause.span && cause.related.iter().all(|known| known.span != related.span) {
                cause.related.push(related);
            }
        }
    }
}
