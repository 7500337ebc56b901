//! Terraform's values as nodes. What only an apply can know is an unknown node.

use crate::base::source::Span;
use crate::base::text;
use crate::yaml::{Entry, Node, Style, Text, Value};

/// The expression is an error in Terraform, such as a missing attribute. `try` and `can` catch it.
#[derive(Debug)]
pub struct Failed;

pub type Evaluated = Result<Node, Failed>;

/// An unknown value. Its text is a placeholder, so it stays unknown when it is written into YAML.
pub fn unknown(name: &str, span: Span) -> Node {
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || "_.-".contains(*c)).take(120).collect();
    Node::new(Value::Unknown(format!("${{{name}}}").into()), span)
}

/// An unknown result whose text changes with its inputs, so that `diff` sees an edit to one of them.
pub fn unknown_from<'a>(name: &str, inputs: impl IntoIterator<Item = &'a Node>, span: Span) -> Node {
    let inputs: Vec<_> = inputs.into_iter().map(|input| input.to_json().to_string()).collect();
    unknown(&format!("{name}-{:04x}", text::stable_hash(&inputs.concat()) as u16), span)
}

pub fn string(text: &str, span: Span) -> Node {
    Node::text(text, span)
}

pub fn boolean(truth: bool, span: Span) -> Node {
    Node::new(Value::Bool(truth), span)
}

pub fn number(number: f64, span: Span) -> Node {
    Node::from_json(&number.into(), span, Style::Plain)
}

pub fn list(items: impl IntoIterator<Item = Node>, span: Span) -> Node {
    Node::new(Value::List(items.into_iter().collect()), span)
}

/// A set is a list in order, without repeats. A list has no use for a style, so that is its mark.
pub fn set(mut items: Vec<Node>, span: Span) -> Node {
    items.sort_by_key(Node::scalar_text);
    items.dedup_by(|a, b| a.same_value(b));
    Node { style: Style::Block, ..list(items, span) }
}

pub fn map<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Node)>, span: Span) -> Node {
    Node::new(Value::Map(entries.into_iter().map(|(key, value)| Entry::new(key, value.span, value)).collect()), span)
}

pub fn as_number(node: &Node) -> Option<f64> {
    match &node.value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        Value::Str(text) => text.parse().ok(),
        _ => None,
    }
}

pub fn as_truth(node: &Node) -> Option<bool> {
    node.as_bool().or_else(|| node.as_str()?.parse().ok())
}

/// The keys and values that a loop goes through. One unknown turn stands for all that are not known.
pub fn turns(collection: &Node) -> Result<Vec<(Node, Node)>, Failed> {
    let unknown_turn = |node: &Node| (unknown_from("key", [node], node.span), node.clone());
    match &collection.value {
        Value::Unknown(_) => Ok(vec![unknown_turn(collection)]),
        Value::List(items) if collection.style == Style::Block => {
            Ok(items.iter().map(|item| (item.clone(), item.clone())).collect())
        }
        Value::List(items) => Ok(items
            .iter()
            .zip(0..)
            .map(|(item, index)| (Node::new(Value::Int(index), item.span), item.clone()))
            .collect()),
        Value::Map(entries) => {
            let mut sorted: Vec<_> = entries.iter().collect();
            sorted.sort_by_key(|entry| &entry.key);
            let turn = |entry: &Entry| match entry.certain {
                true => (string(&entry.key, entry.key_span), entry.value.clone()),
                false => unknown_turn(&unknown("value", entry.key_span)),
            };
            Ok(sorted.into_iter().map(turn).collect())
        }
        _ => Err(Failed),
    }
}

/// `collection[key]`, and `collection.key`.
pub fn index(collection: &Node, key: &Node, span: Span) -> Evaluated {
    if let (Value::Unknown(name), Some(key)) = (&collection.value, key.scalar_text()) {
        return Ok(unknown(&format!("{name}.{key}"), span));
    }
    if collection.is_unknown() || key.is_unknown() || collection.is_list() && collection.is_open() {
        return Ok(unknown_from("element", [collection, key], span));
    }
    let found = match &collection.value {
        Value::List(items) => as_number(key).and_then(|position| items.get(position as usize)),
        _ => collection.get(&key.scalar_text().ok_or(Failed)?),
    };
    match found.ok_or(Failed)? {
        Node { value: Value::Unknown(text), .. } if text.is_empty() => Ok(unknown_from("element", [key], span)),
        found => Ok(found.clone()),
    }
}

/// How many values a tree holds, counting long strings as several.
pub fn weight(node: &Node) -> usize {
    1 + node.written().map_or(0, str::len) / 64 + node.children().map(weight).sum::<usize>()
}

pub fn height(node: &Node) -> usize {
    node.children().map(|child| 1 + height(child)).max().unwrap_or(0)
}
