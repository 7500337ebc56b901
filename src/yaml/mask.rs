//! Hides placeholders from the parser without moving any other byte.

use std::borrow::Cow;
use std::ops::Range;

use super::placeholder::{self, Placeholder, Role};
use crate::base::source::Span;
use crate::base::text::{self, overlaps};

/// Where a document is templated. Each list is in order, and its ranges do not overlap.
#[derive(Debug, Default)]
pub(super) struct Mask {
    /// Placeholders inside a key or a value.
    pub inline: Vec<Range<usize>>,
    /// Lines that hold nothing but placeholders.
    pub lines: Vec<Range<usize>>,
    /// The starts of those lines that may yield entries or items.
    pub insertions: Vec<usize>,
    /// From an `if` or a loop to its end, unless the whole document is inside.
    pub branches: Vec<Range<usize>>,
}

impl Mask {
    pub fn of(text: &str) -> Self {
        let mut mask = Self::default();
        if !placeholder::contains(text) && !text.contains("#@") {
            return mask;
        }
        let mut scan = Scan::default();
        let mut start = 0;
        while start < text.len() {
            start = scan.line(text, start, &mut mask);
        }
        mask.branches.extend(scan.branch_start.map(|start| start..text.len()));
        mask
    }

    /// With each branch as one line that may yield anything.
    pub fn without_branches(mut self) -> Self {
        let branches = std::mem::take(&mut self.branches);
        self.inline.retain(|range| !overlaps(&branches, range.clone()));
        self.lines.retain(|range| !overlaps(&branches, range.clone()));
        self.insertions.retain(|&at| !overlaps(&branches, at..at + 1));
        self.insertions.extend(branches.iter().map(|branch| branch.start));
        self.insertions.sort_unstable();
        self.lines.extend(branches);
        self.lines.sort_by_key(|range| range.start);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.inline.is_empty() && self.lines.is_empty() && self.branches.is_empty()
    }

    pub fn shapes_structure(&self) -> bool {
        !self.lines.is_empty() || !self.branches.is_empty()
    }

    pub fn touches_line(&self, text: &str, offset: usize) -> bool {
        let offset = text.floor_char_boundary(offset);
        let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        overlaps(&self.inline, start..line_end(text, offset))
    }

    /// Whether a template decides what stands at `span`, or whether it stands there at all.
    pub fn decides(&self, span: Span) -> bool {
        overlaps(&self.inline, span.range()) || self.in_branch(span)
    }

    pub fn in_branch(&self, span: Span) -> bool {
        overlaps(&self.branches, span.start as usize..span.start as usize + 1)
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_empty() {
            return text.into();
        }
        let mut bytes = text.as_bytes().to_vec();
        for range in &self.inline {
            // Filling by content keeps two templated keys apart, and no letter here spells a boolean.
            let hash = text::stable_hash(&text[range.clone()]);
            for (index, byte) in bytes[range.clone()].iter_mut().enumerate() {
                *byte = b"bcdghijkmpqvwxzQ"[(hash >> (index % 16 * 4) & 15) as usize];
            }
        }
        for range in &self.lines {
            bytes[range.clone()].fill(b'\n');
        }
        String::from_utf8_lossy(&bytes).into_owned().into()
    }
}

fn line_end(text: &str, from: usize) -> usize {
    text[from..].find('\n').map_or(text.len(), |at| from + at + 1)
}

#[derive(Default)]
struct Scan {
    /// The column of the key whose block scalar is being passed over.
    block_scalar: Option<usize>,
    seen_content: bool,
    depth: usize,
    branch_start: Option<usize>,
}

impl Scan {
    /// Reads the line at `start`, and returns where the next begins.
    fn line(&mut self, text: &str, start: usize, mask: &mut Mask) -> usize {
        let mut end = line_end(text, start);
        let line = &text[start..end];
        let content = line.trim_ascii();
        // A block scalar keeps its placeholders: only its reader knows a shell variable from one.
        if content.is_empty() || self.block_scalar.is_some_and(|column| text::indent(line) > column) {
            return end;
        }
        if let Some(directive) = content.strip_prefix("#@ ") {
            let opens = directive.starts_with("if ") || directive.starts_with("for ");
            let role = if opens {
                Role::Open
            } else if directive == "end" {
                Role::Close
            } else {
                Role::Silent
            };
            self.follow(role, start..end, mask);
            mask.lines.push(start..end);
            return end;
        }
        let is_token = content.starts_with("#{") && !content.starts_with("#{{");
        if !is_token && let Some(comment) = content.strip_prefix('#') {
            // A template engine knows nothing of YAML comments, and some authors hide their `if` lines in them.
            if comment.trim_start().starts_with(['{', '%']) {
                for found in placeholder::find(comment) {
                    self.follow(found.role, start..end, mask);
                }
            }
            return end;
        }

        let mut found: Vec<Placeholder> = Vec::new();
        let (mut from, mut has_text, has_quotes) = (start, false, line.contains(['"', '\'']));
        while let Some(next) = placeholder::next_in(text, from..end) {
            let before = &text[from..next.range.start];
            if before.contains(" #") && !has_quotes {
                break;
            }
            has_text |= !before.trim_ascii().is_empty();
            from = next.range.end;
            if from >= end {
                end = line_end(text, from);
            }
            found.push(next);
        }
        let rest = text[from..end].trim_ascii();
        if has_text || !(rest.is_empty() || rest.starts_with('#')) {
            self.seen_content = true;
            self.block_scalar = block_scalar_column(line);
            mask.inline.extend(found.into_iter().map(|placeholder| placeholder.range));
            // ytt writes its values as comments.
            if let Some(at) = text[from..end].find(" #@ ") {
                mask.inline.push(from + at + 1..from + text[from..end].trim_ascii_end().len().max(at + 1));
            }
        } else {
            if found.iter().any(|placeholder| placeholder.role == Role::Value) {
                mask.insertions.push(start);
            }
            for placeholder in &found {
                self.follow(placeholder.role, start..end, mask);
            }
            mask.lines.push(start..end);
        }
        end
    }

    fn follow(&mut self, role: Role, line: Range<usize>, mask: &mut Mask) {
        match role {
            Role::Open if self.seen_content => {
                self.depth += 1;
                self.branch_start.get_or_insert(line.start);
            }
            Role::Close if self.depth > 0 => {
                self.depth -= 1;
                if self.depth == 0 {
                    mask.branches.extend(self.branch_start.take().map(|start| start..line.end));
                }
            }
            _ => {}
        }
    }
}

/// If the line opens a block scalar, the column that its lines must exceed.
fn block_scalar_column(line: &str) -> Option<usize> {
    let code = line.split(" #").next()?.trim_ascii_end();
    let header = code.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '+');
    let before = header.strip_suffix(['|', '>'])?.strip_suffix(' ')?;
    let key = before.trim_start_matches([' ', '-']);
    Some(if key.is_empty() { text::indent(line) } else { before.len() - key.len() })
}
