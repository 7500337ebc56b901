//! Lines of YAML whose indentation is relative, so that they can be moved.

use serde_json::Value as Json;

use crate::base::text;
use crate::yaml::needs_quotes;

#[derive(Clone)]
pub struct Line {
    /// From the column of the key that it belongs to.
    pub indent: isize,
    pub text: String,
}

/// The indentation of a blank line, and of a comment at the start of its line. They stay there wherever they move.
const MARGIN: isize = isize::MIN / 2;

impl Line {
    pub fn new(indent: isize, text: &str) -> Self {
        Self { indent, text: text.into() }
    }

    pub fn read(line: &str, column: usize) -> Self {
        match text::indent(line) {
            0 if line.is_empty() || column > 0 => Self::new(MARGIN, line),
            indent => Self::new(indent as isize - column as isize, &line[indent..]),
        }
    }

    pub fn read_all(text: &str, column: usize) -> Vec<Self> {
        text.lines().map(|line| Self::read(line, column)).collect()
    }

    /// Whether it is blank, or a comment or a template's directive that is not nested under the key.
    pub fn is_aside(&self) -> bool {
        self.indent <= 0 && (self.text.is_empty() || self.text.starts_with('#') || self.is_closing_directive())
    }

    fn is_closing_directive(&self) -> bool {
        let directive = ["{{", "{%", "%{"].iter().find_map(|opening| self.text.strip_prefix(opening));
        directive.is_some_and(|directive| directive.trim_start_matches(['-', '~', ' ']).starts_with("end"))
    }

    pub fn shifted(&self, by: isize) -> Self {
        Self::new(self.indent + by, &self.text)
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}{}", " ".repeat(self.indent.max(0).unsigned_abs()), self.text)
    }
}

/// The comment that a line ends with.
pub(super) fn comment_in(line: &str) -> Option<&str> {
    let (mut quote, mut previous) = (None, ' ');
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') if previous.is_whitespace() => return Some(&line[at..]),
            (None, '"' | '\'') if !previous.is_alphanumeric() => quote = Some(c),
            (Some(open), _) if c == open && previous != '\\' => quote = None,
            _ => {}
        }
        previous = c;
    }
    None
}

/// A value on one line, with no more quotes than it needs.
pub(super) fn flow(value: &Json) -> String {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || "-_./@*".contains(c))
            || text.starts_with("/dev/") && !text.contains([' ', ','])
    };
    match value {
        Json::String(text) if is_plain(text) && !needs_quotes(text) => text.clone(),
        Json::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => format!(
            "{{{}}}",
            map.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect::<Vec<_>>().join(", ")
        ),
        other => other.to_string(),
    }
}

/// A map of one field needs no braces in a list.
pub(super) fn list_item(item: &Json) -> String {
    match item.as_object().filter(|map| map.len() == 1).and_then(|map| map.iter().next()) {
        Some((key, value)) => format!("- {key}: {}", flow(value)),
        None => format!("- {}", flow(item)),
    }
}
