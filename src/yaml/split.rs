//! Cuts a stream into documents by its `---` lines, as kubectl does before it parses any.

use std::ops::Range;

use super::{Problem, placeholder};
use crate::base::source::{FileId, Span};

pub(super) fn documents(text: &str) -> Vec<Range<usize>> {
    let mut documents = Vec::new();
    let mut start = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), "---") {
        let after = &text[at + 3..];
        let starts_line = at == 0 || text[..at].ends_with(['\n', '\r']);
        if starts_line && after.chars().next().is_none_or(|next| matches!(next, ' ' | '\t' | '\r' | '\n' | '#')) {
            documents.push(start..at);
            // Files that were joined keep their byte order marks, and kubectl skips each.
            let marked = ["\n\u{feff}", "\r\n\u{feff}"].into_iter().find(|mark| after.starts_with(mark));
            start = at + 3 + marked.map_or(0, str::len);
        }
    }
    documents.push(start..text.len());
    // Blanks may follow a `---` on its own line.
    documents.retain(|document| {
        !is_blank(text[document.clone()].trim_start_matches(if document.start > 0 { &[' ', '\t'][..] } else { &[] }))
    });
    documents
}

/// What YAML allows around a `---` and kubectl, which cuts first, does not.
pub(super) fn misplaced(file: FileId, text: &str, document: Range<usize>) -> Option<Problem> {
    let before = text.get(..document.start)?.strip_suffix("---");
    let start = before.map_or(document.start, str::len);
    let line_at = |at: usize| text[at..].split(['\n', '\r']).next().unwrap_or_default();
    let span = |at: usize| Span::new(file, at..at + line_at(at).trim_end().len());
    // kubectl keeps the `---` with a document only where nothing stands before it.
    let has_own_start =
        before.is_some_and(|before| before.is_empty() || before.trim_end_matches(['\r', '\n']).ends_with("---"));
    let body = text.get(document.clone())?;
    let mut lines = crate::base::text::lines(body).skip(usize::from(before.is_some()));
    match lines.find(|(_, line)| !is_blank(line)) {
        Some((at, line)) if line.starts_with('%') && holds_nothing(body) => {
            return Some(
                Problem::syntax("kubectl cannot read a `%` directive", span(document.start + at))
                    .help("delete the line"),
            );
        }
        Some((at, line)) if line.trim_end() == "..." && !has_own_start && is_blank(&body[..at]) => {
            let problem =
                Problem::syntax("kubectl cannot read a `...` that ends no document", span(document.start + at));
            return Some(problem.help("delete the line"));
        }
        _ => {}
    }
    if let Some(at) = memchr::memmem::find(body.as_bytes(), "\n\u{feff}".as_bytes()).map(|at| document.start + at + 1) {
        let problem = Problem::syntax("kubectl takes a byte order mark only at the start of a document", span(at));
        return Some(problem.help("delete the invisible character that starts this line"));
    }
    let dashes = memchr::memmem::find_iter(text.get(start..document.end)?.as_bytes(), "---").map(|at| start + at);
    let at = dashes.filter(|&at| at == 0 || text[..at].ends_with('\n')).find(|&at| {
        let rest = line_at(at)[3..].trim();
        !rest.is_empty() && !rest.starts_with('#') && !placeholder::contains(rest)
    })?;
    Some(Problem::syntax("kubectl takes only a comment after `---`", span(at)).help("move the rest to the next line"))
}

/// Only spaces and comments. kubectl refuses a tab at the start of a line, and a control character anywhere.
fn is_blank(text: &str) -> bool {
    let is_blank = |line: &str| {
        let content = line.trim_start_matches(' ');
        content.is_empty() || content.starts_with('#') && !content.contains(|c: char| c.is_ascii_control() && c != '\t')
    };
    text.split(['\n', '\r']).all(is_blank)
}

/// Blank lines, comments and directives hold no object.
pub(super) fn holds_nothing(text: &str) -> bool {
    let holds_nothing = |line: &str| {
        let content = line.trim_ascii();
        content.is_empty() || content == "..." || ["#", "%YAML", "%TAG"].iter().any(|start| content.starts_with(start))
    };
    text.split(['\n', '\r']).all(holds_nothing)
}
