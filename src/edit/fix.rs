//! Fixes: titled edits, each of which rewrites one key or scalar and leaves every other byte as it is.

use crate::base::source::Span;
use crate::yaml::needs_quotes;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    pub confidence: Confidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Confidence {
    /// It replaces no node and changes no meaning, so `--fix` makes it.
    Certain,
    /// It is a guess at what was meant, for a person to accept.
    Offered,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// A scalar or a key.
    pub span: Span,
    /// What it must read as now, which it does not under a template. `None` takes any one word.
    pub from: Option<String>,
    /// The string that it becomes. Quotes are kept, and added where needed.
    pub to: String,
}

impl Fix {
    pub fn rewrite(span: Span, from: Option<&str>, to: &str, confidence: Confidence) -> Self {
        let title = if from == Some(to) { format!("Quote `{to}`") } else { format!("Write `{to}`") };
        Self { title, edits: vec![Edit { span, from: from.map(str::to_owned), to: to.into() }], confidence }
    }
}

fn is_word(text: &str) -> bool {
    text.contains(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || "-_./+~".contains(c))
}

impl Edit {
    /// What to write in place of the span, unless the file's `text` does not say what the edit expects.
    pub fn replacement(&self, text: &str) -> Option<String> {
        // An empty span marks a place, such as an empty block scalar's, and not a value.
        let written = text.get(self.span.range()).filter(|written| !written.is_empty())?;
        let in_quotes = |quote| Some((quote, written.strip_prefix(quote)?.strip_suffix(quote)?));
        let (quote, value) = ["\"", "'"].into_iter().find_map(in_quotes).unwrap_or(("", written));
        let is_expected = self.from.as_deref().map_or_else(|| is_word(value), |from| from == value);
        let quote = if quote.is_empty() && needs_quotes(&self.to) { "\"" } else { quote };
        let new = format!("{quote}{}{quote}", self.to);
        (is_expected && is_word(&self.to) && new != written).then_some(new)
    }
}

/// `text` with the edits made, and how many were. Of two that overlap, the first is made.
pub fn apply(text: &str, mut edits: Vec<&Edit>) -> (String, usize) {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut edited = String::new();
    let (mut copied_to, mut made) = (0, 0);
    for edit in edits {
        let range = edit.span.range();
        if range.start >= copied_to
            && let Some(new) = edit.replacement(text)
        {
            edited.extend([&text[copied_to..range.start], &new]);
            copied_to = range.end;
            made += 1;
        }
    }
    (edited + &text[copied_to..], made)
}
