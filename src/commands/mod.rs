//! The commands. Each is a function from options to a result.

mod baseline;
pub mod catalog;
pub mod diff;
pub mod editor;
pub mod explain;
pub mod kwok;
pub mod lint;
pub mod migrate;
pub mod rules;
pub mod schema;
pub mod scopes;
mod wording;

use crate::base::text;
use crate::diagnostic::rule::Severity;
use crate::load::project::Project;

/// For a command whose output rests on what could be read, a warning when that is not everything.
pub fn faults_in(project: &Project) -> Option<String> {
    let all = || std::iter::once(&project.findings).chain(project.scopes.iter().map(|admitted| &admitted.findings));
    let errors = all().flat_map(|found| &found.findings).filter(|finding| finding.severity == Severity::Error).count();
    let skips: usize = all().map(|found| found.skips.len()).sum();
    (errors + skips > 0).then(|| {
        let (errors, skips) = (text::count(errors, "error"), text::count(skips, "skipped part"));
        format!("the inputs have {errors} and {skips}; `kubectl karp lint` shows them")
    })
}
