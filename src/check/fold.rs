//! Leaves one finding for each fault.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::finding::{Finding, Findings};
use crate::load::project::Project;
use crate::rules;

pub(super) fn fold(findings: Vec<Finding>, project: &Project) -> Vec<Finding> {
    let mut by_scope = BTreeMap::<Option<usize>, Findings>::new();
    for finding in findings {
        by_scope.entry(finding.occurrence.scope).or_default().push(finding);
    }
    let mut all = Vec::new();
    for (position, mut found) in by_scope {
        rules::causes::fold(&mut found.findings);
        if let Some(position) = position {
            project.keep_in_focus(&mut found, Some(&project.scopes[position].scope));
        }
        all.append(&mut found.findings);
    }
    let mut all = merge_occurrences(all);
    crate::load::faults::lookalike::fold(&mut all);
    all
}

/// A base's fault arises in each overlay, and a template's in each object that it yields. They are one fault when
/// rule, place, field and value agree. Where one object has several such findings, they pair up in order.
fn merge_occurrences(findings: Vec<Finding>) -> Vec<Finding> {
    let mut distinct = FxHashSet::default();
    let is_first: Vec<bool> = findings.iter().map(|finding| distinct.insert(finding)).collect();

    let mut merged: Vec<Finding> = Vec::with_capacity(findings.len());
    let mut counts = FxHashMap::<_, usize>::default();
    let mut positions = FxHashMap::default();
    for (finding, _) in findings.into_iter().zip(is_first).filter(|(_, is_first)| *is_first) {
        let fault = (finding.rule, finding.span, finding.field_pattern(), finding.occurrence.value.clone());
        let count = counts.entry((fault.clone(), finding.occurrence.scope, finding.object.clone())).or_default();
        *count += 1;
        match positions.entry((fault, *count)) {
            Entry::Vacant(slot) => {
                slot.insert(merged.len());
                merged.push(finding);
            }
            Entry::Occupied(slot) => {
                // A finding names the clusters in which it is as grave as it says.
                let kept = &mut merged[*slot.get()];
                match finding.severity.cmp(&kept.severity) {
                    Ordering::Greater => *kept = finding,
                    Ordering::Equal => kept.scopes.extend(finding.scopes),
                    Ordering::Less => {}
                }
            }
        }
    }
    for finding in &mut merged {
        finding.scopes.sort();
        finding.scopes.dedup();
    }
    merged
}
