//! What an edit does to a file, shown before it is made.

use crate::base::secrets::{CONCEALED, is_sensitive};
use crate::base::source::{Sources, Span};
use crate::base::text;

/// A unified diff, in which a line that may hold a secret is concealed.
pub fn preview(name: &str, before: &str, after: &str, context: usize) -> String {
    let sources = Sources::default();
    let [old, new] = [before, after].map(|text| sources.add(name, None, text.to_owned()));
    let name = text::printable(name);
    let mut shown = format!("--- a/{name}\n+++ b/{name}\n");
    let diff = similar::TextDiff::configure().algorithm(similar::Algorithm::Patience).diff_lines(before, after);
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        shown += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let (file, index) = change.new_index().map_or((old, change.old_index()), |index| (new, Some(index)));
            let span = Span::new(file, sources.file(file).line_range(index.unwrap_or_default() + 1));
            let line = change.value();
            shown += &match is_sensitive(&sources, span) {
                true => format!("{}{}{CONCEALED}\n", change.tag(), &line[..text::indent(line)]),
                false if change.missing_newline() => format!("{}{line}\n\\ No newline at end of file\n", change.tag()),
                false => format!("{}{line}", change.tag()),
            };
        }
    }
    shown.replace(|c| text::is_unprintable(c) && !"\t\r\n".contains(c), "\u{fffd}")
}
