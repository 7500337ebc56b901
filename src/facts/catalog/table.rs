//! The catalog file: a few `# name: value` lines, a header, and one tab-separated line per instance type.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

/// The first line of every catalog file.
pub const MAGIC: &str = "# kubectl-karp catalog 1";
const ABSENT: &str = "-";
const UNKNOWN: &str = "?";

/// What a catalog says about one label or fact of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell<'a> {
    /// The type does not have it.
    Absent,
    /// The catalog cannot tell, so it satisfies every requirement.
    Unknown,
    /// One value, or several joined by commas.
    Known(&'a str),
}

impl<'a> Cell<'a> {
    fn read(text: &'a str) -> Self {
        match text {
            ABSENT => Self::Absent,
            UNKNOWN => Self::Unknown,
            known => Self::Known(known),
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Absent | Self::Unknown => None,
        }
    }

    pub fn values(self) -> impl Iterator<Item = &'a str> {
        self.text().into_iter().flat_map(|text| text.split(','))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FormatError {
    pub line: usize,
    pub cause: String,
}

/// The text, and where each cell ends. Opening one is a single scan that interprets no cell.
#[derive(Debug)]
pub(super) struct Table {
    text: Cow<'static, str>,
    header_start: usize,
    ends: Vec<u32>,
    width: usize,
}

impl Table {
    pub fn open(mut text: Cow<'static, str>) -> Result<Self, FormatError> {
        if memchr::memchr(b'\r', text.as_bytes()).is_some() || !text.ends_with('\n') || text.ends_with("\n\n") {
            text = Cow::Owned(text.replace('\r', "").trim_end_matches('\n').to_owned() + "\n");
        }
        if text.lines().find(|line| !line.is_empty()) != Some(MAGIC) || u32::try_from(text.len()).is_err() {
            return Err(FormatError { line: 1, cause: format!("a catalog starts with \"{MAGIC}\"") });
        }
        let comments = || text.split_inclusive('\n').take_while(|line| line.starts_with(['#', '\n']));
        let header_start: usize = comments().map(str::len).sum();
        let first_line = comments().count() + 1;
        let ends = cell_ends(text.as_bytes(), header_start);
        let line_ends =
            || memchr::memchr_iter(b'\n', &text.as_bytes()[header_start..]).map(|at| (header_start + at) as u32);
        let cells_through = |line_end| ends.partition_point(|&end| end <= line_end);
        let Some(width) = line_ends().next().map(cells_through) else {
            return Err(FormatError { line: first_line, cause: "the header is missing".to_owned() });
        };
        let is_ragged = |&(row, line_end): &(usize, u32)| ends.get((row + 1) * width - 1) != Some(&line_end);
        if let Some((row, line_end)) = line_ends().enumerate().find(is_ragged) {
            let cells = cells_through(line_end) - row * width;
            return Err(FormatError {
                line: first_line + row,
                cause: format!("{cells} cells where the header has {width}"),
            });
        }
        Ok(Self { text, header_start, ends, width })
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        let mut lines = self.text[..self.header_start].lines();
        lines.find_map(|line| line.strip_prefix("# ")?.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn headers(&self) -> impl Iterator<Item = &str> {
        (0..self.width).map(|column| self.nth(column))
    }

    pub fn rows(&self) -> usize {
        self.ends.len() / self.width - 1
    }

    /// The line of the file that a row stands on, from 1.
    pub fn line_of(&self, row: usize) -> usize {
        self.text[..self.header_start].lines().count() + row + 2
    }

    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        Cell::read(self.nth((row + 1) * self.width + column))
    }

    fn nth(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(self.header_start, |before| self.ends[before] as usize + 1);
        &self.text[start..self.ends[index] as usize]
    }
}

/// Where each tab and line end is. Cells are a few bytes long, so a branch for each would mostly be mispredicted.
fn cell_ends(text: &[u8], from: usize) -> Vec<u32> {
    let count = |byte| memchr::memchr_iter(byte, &text[from..]).count();
    let (mut ends, mut found) = (vec![0; count(b'\t') + count(b'\n') + 1], 0);
    for (offset, byte) in (from as u32..).zip(&text[from..]) {
        ends[found] = offset;
        found += usize::from(matches!(byte, b'\t' | b'\n'));
    }
    ends.truncate(found);
    ends
}

/// One line of a catalog that is being written.
#[derive(Clone, Debug, Default)]
pub struct Row {
    cells: BTreeMap<String, String>,
}

impl Row {
    pub fn get(&self, header: &str) -> Option<&str> {
        self.cells.get(header).map(String::as_str)
    }

    pub fn set(&mut self, header: &str, value: impl ToString) {
        let printable = |text: &str| text.replace(char::is_control, " ");
        self.cells.insert(printable(header), printable(&value.to_string()));
    }

    pub fn set_cell(&mut self, header: &str, cell: Cell<'_>) {
        self.set(
            header,
            match cell {
                Cell::Absent => ABSENT,
                Cell::Unknown => UNKNOWN,
                Cell::Known(text) => text,
            },
        );
    }

    /// Sets the value, or marks it absent.
    pub fn set_or_absent(&mut self, header: &str, value: Option<impl ToString>) {
        self.set(header, value.map_or(ABSENT.to_owned(), |value| value.to_string()));
    }

    /// Sets the value, or marks it unknown.
    pub fn set_or_unknown(&mut self, header: &str, value: Option<impl ToString>) {
        self.set(header, value.map_or(UNKNOWN.to_owned(), |value| value.to_string()));
    }

    /// Sets several values; none means absent.
    pub fn set_all<S: AsRef<str>>(&mut self, header: &str, values: impl IntoIterator<Item = S>) {
        let values: Vec<_> = values.into_iter().map(|value| value.as_ref().replace(',', " ")).collect();
        self.set_or_absent(header, (!values.is_empty()).then(|| values.join(",")));
    }
}

/// The text of a catalog, with `first` as its first column. A cell that a row never set is unknown.
pub fn write(properties: &[(&str, &str)], first: &str, rows: &[Row]) -> String {
    let others: std::collections::BTreeSet<&str> =
        rows.iter().flat_map(|row| row.cells.keys()).map(String::as_str).filter(|header| *header != first).collect();
    let headers: Vec<&str> = std::iter::once(first).chain(others).collect();
    let mut text = format!("{MAGIC}\n");
    for (name, value) in properties {
        let _ = writeln!(text, "# {name}: {value}");
    }
    let _ = writeln!(text, "{}", headers.join("\t"));
    for row in rows {
        let cells: Vec<_> =
            headers.iter().map(|&header| row.cells.get(header).map_or(UNKNOWN, String::as_str)).collect();
        let _ = writeln!(text, "{}", cells.join("\t"));
    }
    text
}
