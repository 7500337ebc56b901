//! The parts that cannot be read on either side, and that the change leaves alone. They are no news in its plan.

use rustc_hash::FxHashSet;

use super::uncompared::Uncompared;
use crate::diagnostic::finding::Skip;
use crate::diagnostic::rule::Severity;
use crate::load::project::Project;
use crate::load::revision::BothSides;

#[derive(Default)]
pub(super) struct Standing {
    /// The skips, each by its file and its line.
    skips: FxHashSet<(String, Option<usize>)>,
    /// There is no other part that cannot be read, so what comes or goes in the rest really does.
    pub is_all: bool,
}

impl Standing {
    pub fn of(sides: &BothSides, uncompared: &[Uncompared]) -> Self {
        let [before, now] = [&sides.base.project, &sides.now.project].map(Project::read_faults);
        let is_listed = |file: &String| uncompared.iter().any(|entry| entry.file == *file);
        let stands = |skip: &Skip, other: &[Skip]| {
            let is_on_both = other.iter().any(|it| it.kind == skip.kind && it.file == skip.file);
            skip.is_switched_off || is_on_both && !skip.is_blind && !skip.unchecked_files().any(is_listed)
        };
        let skips = now.skips.iter().filter(|skip| stands(skip, &before.skips));
        let skips = skips.map(|skip| (skip.file.clone(), skip.line)).collect();

        let all_stand = [(&now, &before), (&before, &now)]
            .iter()
            .all(|(side, other)| side.skips.iter().all(|skip| skip.is_placeholder() || stands(skip, &other.skips)));
        let is_broken = [&before, &now].iter().any(|it| it.findings.iter().any(|it| it.severity == Severity::Error));
        Self { skips, is_all: all_stand && uncompared.is_empty() && !is_broken }
    }

    pub fn has(&self, skip: &Skip) -> bool {
        self.skips.contains(&(skip.file.clone(), skip.line))
    }
}
