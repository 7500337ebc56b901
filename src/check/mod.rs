//! From a project to its findings, one for each fault, as the team wants to hear of them.

mod brought;
mod comments;
mod fixes;
mod fold;
mod levels;
mod scopes;
mod what_ifs;

pub use brought::keep_new;
use comments::Comments;

pub use levels::Levels;
pub use scopes::find;

use crate::base::source::Sources;
use crate::diagnostic::finding::{Finding, Findings, Related};
use crate::diagnostic::rule::Rule;
use crate::load::project::Project;
use crate::yaml::placeholder;
use crate::{admission, rules};

/// Every rule that `lint` can report, by id.
pub fn all_rules() -> Vec<&'static Rule> {
    let mut all: Vec<_> = comments::RULES.iter().copied().chain(admission::rules()).chain(rules::all()).collect();
    all.sort_by_key(|rule| rule.id);
    all
}

/// The categories and ids of `lint`'s rules.
pub fn rule_names() -> Vec<&'static str> {
    names_of(&all_rules())
}

/// The categories and ids of some rules.
pub fn names_of(rules: &[&'static Rule]) -> Vec<&'static str> {
    let mut names: Vec<_> = rules.iter().flat_map(|rule| [rule.category(), rule.id]).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub struct Checked {
    pub found: Findings,
    /// How many findings comments hid.
    pub ignored: usize,
}

/// Applies ignores and levels to what [`find`] gave, or to a part of it, and leaves one finding for each fault.
pub fn settle(mut found: Findings, project: &Project, levels: &Levels) -> Checked {
    // Ignores and levels come first, so that hiding a cause never hides the effect that would be folded into it.
    let mut comments = Comments::read(&project.sources);
    let ignored = found.findings.extract_if(.., |finding| comments.hide(finding)).collect();
    found.findings.extend(comments.unused(&found.skips, project, &rule_names()));
    found.findings.retain_mut(|finding| levels.set_level(finding, project));
    found.findings = fold::fold(found.findings, project);
    fixes::keep_safe(&mut found.findings, project);
    show_uses(&mut found.findings, &project.sources);
    for finding in &mut found.findings {
        finding.message = placeholder::in_words(&finding.message);
    }
    for skip in &mut found.skips {
        skip.reason = placeholder::in_words(&skip.reason);
    }
    Checked { found, ignored: fold::fold(ignored, project).len() }
}

/// A finding on a value also shows the template line that puts it into the object.
fn show_uses(findings: &mut [Finding], sources: &Sources) {
    let uses = sources.uses();
    for finding in findings {
        if let Some(&[place]) = uses.get(&finding.span).map(Vec::as_slice) {
            finding.related.push(Related { span: place, message: "the value is used here".into() });
        }
    }
}
