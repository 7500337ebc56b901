//! Byte offsets and paths, to and from the protocol's UTF-16 positions and addresses.

use std::ops::Range;
use std::path::PathBuf;

use lsp_types::{Location, Position, Url};

use crate::base::source::{Sources, Span, line_starts};

/// A text, and where its lines start.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, starts: line_starts(text) }
    }

    fn line(&self, start: usize) -> &'a str {
        self.text[start..].split(['\r', '\n']).next().unwrap_or_default()
    }

    /// A position past the end of its line, or of the text, is that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let before = self.line(start).chars().take_while(|c| {
            units += c.len_utf16();
            units <= position.character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
    }

    /// The end of the line on which the range ends.
    pub fn line_end(&self, range: Range<usize>) -> Position {
        let written = self.text.get(..range.end).unwrap_or(self.text).trim_end();
        self.position(written.len() + self.line(written.len()).len())
    }

    pub fn range(&self, range: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(range.start), self.position(range.end))
    }
}

/// `None` for a buffer that is no file.
pub fn path_of(address: &Url) -> Option<PathBuf> {
    address.to_file_path().ok().filter(|_| address.scheme() == "file")
}

pub fn range_of(span: Span, sources: &Sources) -> lsp_types::Range {
    let file = sources.file(span.file);
    let position = |offset: u32| {
        let offset = file.text.floor_char_boundary(offset as usize);
        let line = file.position(offset).line;
        let before = &file.text[file.line_range(line).start..offset];
        Position::new(line as u32 - 1, before.encode_utf16().count() as u32)
    };
    lsp_types::Range::new(position(span.start), position(span.end))
}

/// `None` in what a renderer wrote.
pub fn location_of(span: Span, sources: &Sources) -> Option<Location> {
    let address = Url::from_file_path(sources.file(span.file).path.as_ref()?).ok()?;
    Some(Location::new(address, range_of(span, sources)))
}
