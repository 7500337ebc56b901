//! What YAML makes of text once a template has been filled in.

use crate::base::source::Span;
use crate::base::text;
use crate::yaml::{self, Entry, Node, Placeholders, Style, Value};

/// Text that stands without quotes.
pub fn reread(text: &str, span: Span) -> Node {
    if text.trim().is_empty() {
        return Node::new(Value::Null, span);
    }
    let document = yaml::parse(span.file, &format!("value: {text}"), Placeholders::Unknown).pop();
    let value = document.and_then(|document| document.root?.remove("value")).map(|entry| entry.value);
    let mut node = value.unwrap_or(Node::new(Value::Unknown(text::excerpt(text).as_ref().into()), span));
    node.map_spans(&|_| span);
    node
}

/// Gives an entry the key that its template came to. The reader has made the value unknown along with the key, and has
/// kept the text of a scalar.
pub fn settle_key(entry: &mut Entry, key: &str) {
    entry.key = key.into();
    entry.certain = !yaml::placeholder::contains(key);
    let Value::Unknown(text) = &entry.value.value else { return };
    if entry.certain && !text.is_empty() && !yaml::placeholder::contains(text) {
        let span = entry.value.span;
        entry.value = if entry.value.style == Style::Plain { reread(text, span) } else { Node::text(text, span) };
    }
}
