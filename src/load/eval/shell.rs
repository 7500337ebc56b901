//! The text that a shell makes of a heredoc.

use super::Traced;
use crate::base::heredoc::Heredoc;
use crate::base::source::{FileId, Span};
use crate::base::text;

/// Variables stay as they are written, which makes them placeholders. A command's output becomes one.
pub fn expand(heredoc: &Heredoc, script: &str, file: FileId) -> Traced {
    let mut expanded = Traced::default();
    let (mut at, end) = (heredoc.body.start, heredoc.body.end);
    let mut starts_line = true;
    while at < end {
        if starts_line && heredoc.opening.is_indented {
            at = end - script[at..end].trim_start_matches('\t').len();
        }
        let rest = &script[at..end];
        let special = if heredoc.opening.is_quoted { None } else { special_at_start(rest) };
        let length = match special {
            Some((length, Special::Writes(text))) => {
                expanded.push_literal(text, Span::new(file, at..at + length));
                length
            }
            Some((length, Special::Unknown)) => {
                let placeholder = format!("${{shell-{:04x}}}", text::stable_hash(&rest[..length]) >> 48);
                expanded.push_unknown(&placeholder, Span::new(file, at..at + length));
                length
            }
            None => {
                let length = plain_length(rest);
                expanded.push_literal(&rest[..length], Span::new(file, at..at + length));
                length
            }
        };
        starts_line = special.is_none() && rest[..length].ends_with('\n');
        at += length;
    }
    expanded
}

#[derive(Clone, Copy)]
enum Special<'a> {
    Writes(&'a str),
    Unknown,
}

/// Up to the end of the line, or to the next character that may be special.
fn plain_length(text: &str) -> usize {
    let ends = text.match_indices(['\n', '\\', '`', '$']);
    ends.map(|(at, found)| at + usize::from(found == "\n")).find(|&end| end > 0).unwrap_or(text.len())
}

fn special_at_start(text: &str) -> Option<(usize, Special<'_>)> {
    Some(match text.as_bytes() {
        [b'\\', b'\n', ..] => (2, Special::Writes("")),
        [b'\\', b'$' | b'`' | b'\\', ..] => (2, Special::Writes(&text[1..2])),
        [b'`', ..] => (text[1..].find('`').map_or(text.len(), |at| at + 2), Special::Unknown),
        [b'$', b'(', ..] => (command_length(text), Special::Unknown),
        [b'$', b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-', ..] => (2, Special::Unknown),
        _ => return None,
    })
}

/// The length of the `$(…)` that the text starts with.
fn command_length(text: &str) -> usize {
    let (mut depth, mut quote) = (0, None);
    let closing = text.bytes().position(|byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') => depth -= 1,
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        byte == b')' && depth == 0
    });
    closing.map_or(text.len(), |at| at + 1)
}
