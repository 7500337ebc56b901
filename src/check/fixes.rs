//! Takes away the fixes that cannot be made as the file is written.

use rustc_hash::FxHashMap;

use crate::base::source::{FileId, Sources, Span};
use crate::diagnostic::finding::Finding;
use crate::edit::Edit;
use crate::load::Role;
use crate::load::project::Project;
use crate::yaml::{self, Node, Placeholders, Style};

pub(super) fn keep_safe(findings: &mut [Finding], project: &Project) {
    let sources: &Sources = &project.sources;
    let mut quoted = FxHashMap::<FileId, Vec<Span>>::default();
    let mut is_safe = |edit: &Edit| {
        let (span, file) = (edit.span, sources.file(edit.span.file));
        if file.path.is_none() || project.roles.has(span.file, Role::Values) || sources.secrets.touches(span) {
            return false;
        }
        let Some(new) = edit.replacement(&file.text) else { return false };
        if !new.starts_with('"') || sources.text(span).starts_with('"') {
            return true;
        }
        // New quotes would end the string that a patch or a document is held in.
        let strings = quoted.entry(span.file).or_insert_with(|| quoted_strings(span.file, &file.text));
        let is_escaped = file.line(sources.position(span).line).contains("\\n");
        !is_escaped && !strings.iter().any(|string| string.contains(span))
    };
    for finding in findings {
        finding.fix.take_if(|fix| !fix.edits.iter().all(&mut is_safe));
    }
}

/// The quoted strings that are long enough to hold a document.
fn quoted_strings(file: FileId, text: &str) -> Vec<Span> {
    let documents = yaml::parse(file, text, Placeholders::Unknown);
    let mut pending: Vec<&Node> = documents.iter().filter_map(|document| document.root.as_ref()).collect();
    let mut strings = Vec::new();
    while let Some(node) = pending.pop() {
        if node.style == Style::Quoted && text.get(node.span.range()).is_some_and(|written| written.contains(':')) {
            strings.push(node.span);
        }
        pending.extend(node.children());
    }
    strings
}
