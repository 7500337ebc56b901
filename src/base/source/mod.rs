//! The text of every file that a run has read, and places in it.

mod decode;
mod secrets;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use decode::{Encoding, MAX_FILE_BYTES, ReadError, decode, read_up_to};
use rustc_hash::FxHashMap;
pub use secrets::{Secrets, SpanSet};

/// A file in [`Sources`]. Ids depend on thread timing, so output is never ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

/// A byte range of a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        let clamp = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { file, start: clamp(range.start), end: clamp(range.end.max(range.start)) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The span that covers both, or this one when they are in different files.
    pub fn to(self, other: Self) -> Self {
        if self.file != other.file {
            return self;
        }
        Self { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A value and the place that set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    /// The file as the user would type it.
    pub name: String,
    /// Where it is on disk. Standard input, rendered output and cluster objects have no path.
    pub path: Option<PathBuf>,
    pub text: String,
    /// A renderer wrote it, so nobody can edit it.
    pub is_generated: bool,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters precede each block, so that a column on a very long line is quick to find.
    chars_before_block: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 4_096;

/// Where each line starts. A line ends with LF, CRLF or CR.
pub fn line_starts(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
}

fn count_chars(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

impl SourceFile {
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| line_starts(&self.text))
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let start = self.line_starts()[line - 1];
        let before = match offset - start {
            ..BLOCK_BYTES => count_chars(&self.text.as_bytes()[start..offset]),
            _ => self.chars_before(offset) - self.chars_before(start),
        };
        Position { line, column: before + 1 }
    }

    fn chars_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let totals = self.chars_before_block.get_or_init(|| {
            let counts = std::iter::once(0).chain(bytes.chunks(BLOCK_BYTES).map(count_chars));
            counts
                .scan(0, |total, count| {
                    *total += count;
                    Some(*total)
                })
                .collect()
        });
        totals[offset / BLOCK_BYTES] + count_chars(&bytes[offset - offset % BLOCK_BYTES..offset])
    }

    /// The bytes of a line, without its line break. Past the last line the range is empty.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let next = starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.line_range(line)]
    }
}

/// An append-only store that threads share.
#[derive(Debug, Default)]
pub struct Sources {
    files: boxcar::Vec<SourceFile>,
    pub secrets: Secrets,
    /// Values that a template takes, each with the place in the template.
    uses: boxcar::Vec<(Span, Span)>,
}

impl Sources {
    pub fn add(&self, name: impl Into<String>, path: Option<&Path>, text: String) -> FileId {
        self.push(name.into(), path.map(Path::to_owned), text, false)
    }

    pub fn add_generated(&self, name: String, text: String) -> FileId {
        self.push(name, None, text, true)
    }

    fn push(&self, name: String, path: Option<PathBuf>, text: String, is_generated: bool) -> FileId {
        let (line_starts, chars_before_block) = Default::default();
        let file = SourceFile { name, path, text, is_generated, line_starts, chars_before_block };
        FileId(self.files.push(file) as u32)
    }

    /// Notes that the value written at `value` reaches an object through the template text at `place`.
    pub fn note_use(&self, value: Span, place: Span) {
        if value != place {
            self.uses.push((value, place));
        }
    }

    /// For each value that templates take, the places where they do.
    pub fn uses(&self) -> FxHashMap<Span, Vec<Span>> {
        let mut uses = FxHashMap::<_, Vec<_>>::default();
        for (_, &(value, place)) in self.uses.iter() {
            let places = uses.entry(value).or_default();
            if !places.contains(&place) {
                places.push(place);
            }
        }
        uses
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// In no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter().map(|(index, file)| (FileId(index as u32), file))
    }

    pub fn whole(&self, id: FileId) -> Span {
        Span::new(id, 0..self.file(id).text.len())
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    pub fn position(&self, span: Span) -> Position {
        self.file(span.file).position(span.start as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_under_any_line_break() {
        let sources = Sources::default();
        let file = sources.file(sources.add("a", None, "a\r\né: b\rc\n".into()));
        assert_eq!(file.position(7), Position { line: 2, column: 4 });
        assert_eq!(file.position(9), Position { line: 3, column: 1 });
        assert_eq!((file.line(2), file.line(9)), ("é: b", ""));
        let long = sources.file(sources.add("b", None, format!("é\n{}", "é".repeat(9_000))));
        assert_eq!(long.position(3 + 2 * 8_000), Position { line: 2, column: 8_001 });
    }
}
