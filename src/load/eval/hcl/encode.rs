//! `yamlencode` and `jsonencode`, whose text still knows where each value was set.

use crate::load::eval::Traced;
use crate::yaml::{Node, UNKNOWN, Value};

pub fn yaml(node: &Node) -> Traced {
    let mut out = Traced::default();
    block(node, 0, &mut out);
    out
}

pub fn json(node: &Node) -> Traced {
    let mut out = Traced::default();
    flow(node, &mut out);
    out
}

fn is_block(node: &Node) -> bool {
    node.children().next().is_some()
}

/// The first line is already indented.
fn block(node: &Node, indent: usize, out: &mut Traced) {
    if !is_block(node) {
        flow(node, out);
        return out.push_plain("\n");
    }
    let margin = |position: usize| " ".repeat(if position == 0 { 0 } else { indent });
    for (position, item) in node.items().iter().enumerate() {
        out.push_plain(&format!("{}- ", margin(position)));
        block(item, indent + 2, out);
    }
    let mut entries: Vec<_> = node.all_entries().iter().collect();
    entries.sort_by_key(|entry| (!entry.certain, &entry.key));
    for (position, entry) in entries.into_iter().enumerate() {
        out.push_plain(&margin(position));
        if !entry.certain {
            out.push_value(&format!("{UNKNOWN}: {UNKNOWN}"), entry.key_span);
            out.push_plain("\n");
            return;
        }
        out.push_value(&quote(&entry.key), entry.key_span);
        // Terraform does not indent a list under its key.
        let inner = if entry.value.is_map() { indent + 2 } else { indent };
        out.push_plain(&if is_block(&entry.value) { format!(":\n{}", " ".repeat(inner)) } else { ": ".into() });
        block(&entry.value, inner, out);
    }
}

fn flow(node: &Node, out: &mut Traced) {
    match &node.value {
        Value::List(_) | Value::Map(_) if !is_block(node) => out.push_value(&node.to_json().to_string(), node.span),
        Value::List(items) => {
            for (position, item) in items.iter().enumerate() {
                out.push_plain(if position == 0 { "[" } else { "," });
                flow(item, out);
            }
            out.push_plain("]");
        }
        Value::Map(entries) => {
            for (position, entry) in entries.iter().enumerate() {
                out.push_plain(if position == 0 { "{" } else { "," });
                out.push_value(&quote(if entry.certain { &entry.key } else { UNKNOWN }), entry.key_span);
                out.push_plain(":");
                flow(&entry.value, out);
            }
            out.push_plain("}");
        }
        Value::Unknown(text) if text.is_empty() => out.push_value(&quote(UNKNOWN), node.span),
        _ => out.push_value(&node.to_json().to_string(), node.span),
    }
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
