//! The edits that mend a finding, or hide it.

use std::path::Path;

use super::View;
use crate::base::source::{Sources, Span};
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::edit::{Confidence, Edit};
use crate::yaml::outline::Outline;

pub struct Action {
    pub title: String,
    /// Each place with its new text.
    pub edits: Vec<(Span, String)>,
    pub is_certain: bool,
}

pub fn actions(finding: &Finding, sources: &Sources) -> Vec<Action> {
    let fix = finding.fix.as_ref().and_then(|fix| {
        let edits = fix.edits.iter().map(|edit| made(edit, sources)).collect::<Option<_>>()?;
        Some(Action { title: fix.title.clone(), edits, is_certain: fix.confidence == Confidence::Certain })
    });
    fix.into_iter().chain(ignore(finding, sources)).collect()
}

/// What `--fix` would do to the file in one pass.
pub fn fix_all(view: &View, path: &Path) -> Option<Action> {
    let edits = view.findings.iter().filter_map(Finding::certain_fix).flat_map(|fix| &fix.edits);
    let here = edits.filter(|edit| view.path_of(edit.span) == Some(path));
    let mut edits: Vec<_> = here.filter_map(|edit| made(edit, &view.project.sources)).collect();
    edits.sort_by_key(|(span, _)| span.start);
    edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    (!edits.is_empty()).then(|| Action { title: "Make every certain fix".into(), edits, is_certain: true })
}

fn made(edit: &Edit, sources: &Sources) -> Option<(Span, String)> {
    Some((edit.span, edit.replacement(&sources.file(edit.span.file).text)?))
}

fn ignore(finding: &Finding, sources: &Sources) -> Option<Action> {
    let file = sources.file(finding.span.file);
    if file.name.ends_with(".json") {
        return None;
    }
    // Inside a block scalar, such as userData, a comment would be a change to the value.
    let outline = Outline::of(&file.text);
    let around = outline.at(finding.span.start as usize).into_iter().flat_map(|branch| branch.ancestors());
    let block = around.filter(|branch| branch.scalar().is_some_and(|header| header.starts_with(['|', '>']))).last();
    let offset = block.map_or(finding.span.start as usize, |block| block.extent().start);

    let line = file.line_range(file.position(offset).line);
    let indent = " ".repeat(text::indent(&file.text[line.clone()]));
    let line_break = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
    let comment = format!("{indent}# karp: ignore[{}]{line_break}", finding.rule.id);
    let edits = vec![(Span::new(finding.span.file, line.start..line.start), comment)];
    Some(Action { title: format!("Ignore {} here", finding.rule.id), edits, is_certain: false })
}
