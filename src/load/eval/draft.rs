//! A template's output while it is written. Parts of it may rest on conditions that are not known.

use std::ops::Range;

use super::Traced;
use crate::base::source::Span;

/// Whether a Go template has written something in the text that it did not know.
pub fn has_unknown_part(text: &str) -> bool {
    text.contains("${unknown") || text.contains(DOUBT_START)
}

const DOUBT_START: &str = "%{ if unknown }\n";

#[derive(Default)]
pub struct Draft {
    pub traced: Traced,
    /// The lines that may or may not be there.
    doubtful: Vec<Range<usize>>,
}

impl Draft {
    /// What was written since `start` may or may not be there. Whole lines are kept, and a part of one is unknown.
    pub fn doubt(&mut self, start: usize, condition: Span) {
        let (before, written) = self.traced.text.split_at(start);
        let indentation = &written[..written.len() - written.trim_start().len()];
        let starts_line = indentation.contains('\n')
            || before.trim_end_matches([' ', '\t']).bytes().next_back().is_none_or(|last| last == b'\n');
        if starts_line && written.contains('\n') {
            let end = start + written.trim_end().len().max(indentation.len());
            self.doubtful.push(start + indentation.len()..end);
            return;
        }
        let digest = crate::base::text::stable_hash(written) >> 48;
        self.truncate(start);
        self.traced.push_unknown(&format!("${{unknown.maybe-{digest:04x}}}"), condition);
    }

    pub fn truncate(&mut self, length: usize) {
        while self.doubtful.pop_if(|range| range.start >= length).is_some() {}
        self.traced.truncate(length);
    }

    /// Puts `if` and `endif` lines around the doubtful ones, which the YAML reader then takes as unknown.
    pub fn finish(self) -> Traced {
        if self.doubtful.is_empty() {
            return self.traced;
        }
        let text = &self.traced.text;
        let mut marks = Vec::new();
        for range in &self.doubtful {
            marks.push((text[..range.start].rfind('\n').map_or(0, |at| at + 1), DOUBT_START));
            match text[range.end..].find('\n') {
                Some(at) => marks.push((range.end + at + 1, "%{ endif }\n")),
                None => marks.push((text.len(), "\n%{ endif }\n")),
            }
        }
        marks.sort();
        let (mut marked, mut from) = (Traced::default(), 0);
        for (at, mark) in marks {
            marked.push_slice(&self.traced, from..at);
            marked.push_plain(mark);
            from = at;
        }
        marked.push_slice(&self.traced, from..text.len());
        marked.mark_partial();
        marked
    }
}
