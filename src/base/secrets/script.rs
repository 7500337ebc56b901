//! Which part of each line of userData can be shown.

use super::detect::{is_name_character, is_suspect, looks_random};
use crate::base::heredoc::Dialect;
use crate::base::text;

/// A suspect line whose value goes on below it.
enum Continuation<'a> {
    None,
    NextLine,
    /// The lines that are indented further than this.
    Nested(usize),
    /// Up to the line that holds this text.
    Until(&'a str),
}

/// Each line as the part that can be shown, and the rest.
pub(super) fn split_lines(script: &str) -> Vec<(&str, &str)> {
    let mut continuation = Continuation::None;
    let mut lines = Vec::new();
    for line in script.split('\n') {
        let is_continued = match continuation {
            Continuation::None => false,
            Continuation::Nested(indent) => line.trim().is_empty() || text::indent(line) > indent,
            Continuation::NextLine | Continuation::Until(_) => true,
        };
        if is_continued {
            lines.push(line.split_at(text::indent(line)));
            continuation = match continuation {
                Continuation::NextLine => opened_by(line),
                Continuation::Until(end) if line.contains(end) => Continuation::None,
                unchanged => unchanged,
            };
        } else if is_suspect(line) {
            lines.push(line.split_at(shown_length(line)));
            continuation = opened_by(line);
        } else {
            lines.push((line, ""));
            continuation = Continuation::None;
        }
    }
    lines
}

fn opened_by(line: &str) -> Continuation<'_> {
    let line = line.trim_end();
    if line.contains("-----BEGIN") && !line.contains("-----END") {
        return Continuation::Until("-----END");
    }
    if let Some(opening) = Dialect::Shell.opening(line) {
        return Continuation::Until(opening.tag);
    }
    if let Some(quote) = ["\"\"\"", "'''", "\""].into_iter().find(|quote| line.matches(quote).count() % 2 == 1) {
        return Continuation::Until(quote);
    }
    match line.trim_end_matches(['-', '+']).chars().last() {
        Some('\\') => Continuation::NextLine,
        Some(':' | '|' | '>' | '[' | '{') => Continuation::Nested(text::indent(line)),
        _ => Continuation::None,
    }
}

/// Only the command or the name that is set is shown, since a secret can come before the word that gives it away.
fn shown_length(line: &str) -> usize {
    let code = line.trim_start_matches([' ', '\t', '-', '#']);
    let code = code.strip_prefix("export ").unwrap_or(code);
    let after_name = code.trim_start_matches(is_name_character);
    let name = &code[..code.len() - after_name.len()];
    let value = after_name.trim_start_matches([' ', '=', ':']);
    let is_followed = value.len() < after_name.len() && (!value.is_empty() || after_name == ":");
    if is_followed && !looks_random(name) { line.len() - value.len() } else { line.len() - code.len() }
}
