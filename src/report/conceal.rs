//! Takes secrets out of findings and skips, before any format sees them.

use crate::base::secrets::{Concealer, is_sensitive};
use crate::base::source::{Sources, Span};
use crate::diagnostic::finding::Finding;

/// How much of a long line counts as being around a place.
const SURROUNDINGS: u32 = 400;

/// Whether the line at a place may hold a secret.
pub(super) fn is_line_sensitive(sources: &Sources, span: Span) -> bool {
    let file = sources.file(span.file);
    let line = Span::new(span.file, file.line_range(sources.position(span).line));
    let near = |offset: u32| file.text.floor_char_boundary(offset.clamp(line.start, line.end) as usize);
    let around = near(span.start.saturating_sub(SURROUNDINGS))..near(span.start.saturating_add(SURROUNDINGS));
    is_sensitive(sources, Span::new(span.file, around))
}

pub(super) fn conceal(finding: &mut Finding, sources: &Sources, concealer: &Concealer) {
    // The rules on userData quote none of its values.
    let may_quote = !finding.concealed && finding.spans().any(|span| is_line_sensitive(sources, span));
    let related = finding.related.iter_mut().map(|related| &mut related.message);
    for text in related.chain([&mut finding.message]).chain(&mut finding.label).chain(&mut finding.help) {
        *text = if may_quote { concealer.text_about_secret(text) } else { concealer.text(text) };
    }
    if let Some(field) = &mut finding.field {
        // A line that has slipped out of its block is read as a key.
        *field = if may_quote { concealer.quotation_of_secret(field) } else { concealer.text(field) };
    }
    if let Some(object) = &mut finding.object {
        object.name = concealer.text(&object.name).into();
    }
}
