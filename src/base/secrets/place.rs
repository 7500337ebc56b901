//! Whether a stretch of a source file can be shown.

use super::detect::{is_name_character, is_suspect, is_user_data, named_secrets};
use crate::base::source::{Sources, Span};
use crate::base::text;

/// How far from a line its context is looked for. EC2 takes 16 KiB of userData.
const REACH: usize = 32 << 10;

/// Whether the text at `span`, which is within one line, must stay out of the output.
pub fn is_sensitive(sources: &Sources, span: Span) -> bool {
    let whole = &sources.file(span.file).text;
    let end = whole.floor_char_boundary(span.end as usize);
    let from = whole.floor_char_boundary(end.saturating_sub(REACH));
    let above = whole[from..end].rsplit("\n---").next().unwrap_or_default();
    let below = whole[end..whole.floor_char_boundary(end + REACH)].split("\n---").next().unwrap_or_default();
    sources.secrets.touches(span)
        || !named_secrets(sources.text(span)).is_empty()
        || user_data_at_end_of(above).is_some_and(is_suspect)
        || has_slipped(above) && is_suspect(above.rsplit('\n').next().unwrap_or_default())
        || [above, below].iter().any(|part| declares_secret(part))
}

/// Whether the last line of `text` may have slipped out of userData: it is no entry of a map, and the lines above it, up
/// to one that is in userData, are none either.
fn has_slipped(mut text: &str) -> bool {
    const MOST_LINES: usize = 20;
    for _ in 0..MOST_LINES {
        let Some((above, line)) = text.rsplit_once('\n') else { return false };
        let after_name = line.trim_start().trim_start_matches(is_name_character);
        if after_name.starts_with(": ") || after_name == ":" {
            return false;
        }
        if user_data_at_end_of(above).is_some() {
            return true;
        }
        text = above;
    }
    false
}

/// The userData that the last line of `text` is in, as far as that line. It goes by indentation, since the file
/// may not parse.
fn user_data_at_end_of(text: &str) -> Option<&str> {
    let (mut start, mut depth) = (text.len() + 1, usize::MAX);
    for line in text.rsplit('\n') {
        start -= line.len() + 1;
        // A list may stand at its key's own indentation.
        let indent = 2 * text::indent(line) + usize::from(line.trim_start().starts_with("- "));
        if indent >= depth || line.trim().is_empty() {
            continue;
        }
        depth = indent;
        for (at, _) in line.match_indices([':', '=']) {
            let before = line[..at].trim_end_matches([' ', '"', '\'', '\\']);
            if is_user_data(&before[before.trim_end_matches(is_name_character).len()..]) {
                return Some(&text[start + at..]);
            }
        }
        if depth == 0 {
            break;
        }
    }
    None
}

fn declares_secret(document: &str) -> bool {
    // Most documents are passed over without a look at their lines.
    let mut lines = document.contains("Secret").then(|| document.lines()).into_iter().flatten();
    lines.any(|line| line.strip_prefix("kind:").is_some_and(|kind| kind.trim_matches([' ', '"', '\'']) == "Secret"))
}
