//! A saving as a patch to the line that it comes from.

use std::ops::Range;

use crate::base::secrets::CONCEALED;
use crate::base::source::{Sources, Span};
use crate::edit::preview;
use crate::k8s::object::Object;
use crate::simulate::savings::Edit;
use crate::yaml::Node;

/// `None` unless the line is plain YAML that says just what the object has.
pub(super) fn of(edit: &Edit, object: &Object, sources: &Sources) -> Option<String> {
    let file = sources.file(edit.span().file);
    let is_plain = file.path.is_some() && (file.name.ends_with(".yaml") || file.name.ends_with(".yml"));
    if !is_plain || file.text.contains("{{") || file.name.starts_with("..") {
        return None;
    }
    let (range, replacement) = rewriting(edit, object, &file.text)?;
    let mut after = file.text.clone();
    after.replace_range(range, &replacement);
    Some(preview(&file.name, &file.text, &after, 3)).filter(|patch| !patch.contains(CONCEALED))
}

fn rewriting(edit: &Edit, object: &Object, text: &str) -> Option<(Range<usize>, String)> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    match edit {
        Edit::Allow { list, values, .. } => {
            let last = as_written(items_at(&object.root, *list)?.last()?, *list, text)?;
            let quote = text[last.clone()].chars().next().filter(|c| ['"', '\''].contains(c));
            let spelt = values.iter().map(|value| match quote.or(value.parse::<f64>().is_ok().then_some('"')) {
                Some(quote) => format!("{quote}{value}{quote}"),
                None => value.clone(),
            });
            Some(match dash_before(last.start, text) {
                Some(dash) => {
                    let end = text[last.end..].find(['\r', '\n']).map_or(text.len(), |rest| last.end + rest);
                    (end..end, spelt.map(|value| format!("{newline}{dash}{value}")).collect())
                }
                None => (last.end..last.end, spelt.map(|value| format!(", {value}")).collect()),
            })
        }
        Edit::MoveBound { list, to, .. } => {
            Some((as_written(items_at(&object.root, *list)?.first()?, *list, text)?, format!("\"{to}\"")))
        }
        Edit::Require { key, first, operator, values } => {
            let (at, values) = (first.range().start, serde_json::to_string(values).ok()?);
            let dash = dash_before(at, text)?;
            Some((at..at, format!("{{key: {key}, operator: {operator}, values: {values}}}{newline}{dash}")))
        }
        Edit::Unreserve { amount, .. } => {
            let Range { start, end } = amount.range();
            let line = line_start(start, text)..text[end..].find('\n').map_or(text.len(), |rest| end + rest + 1);
            let is_alone = text[line.start..start].trim() == "memory:" && text[end..line.end].trim().is_empty();
            is_alone.then(|| (line, String::new()))
        }
        Edit::Readmit { .. } => None,
    }
}

fn items_at(node: &Node, list: Span) -> Option<&[Node]> {
    if node.span == list && node.is_list() {
        Some(node.items())
    } else {
        node.children().find_map(|child| items_at(child, list))
    }
}

/// Where an item stands in its list, unless a variable or an alias stands for it.
fn as_written(item: &Node, list: Span, text: &str) -> Option<Range<usize>> {
    let is_literal =
        list.contains(item.span) && text.get(item.span.range())?.trim_matches(['"', '\'']) == item.as_str()?;
    is_literal.then(|| item.span.range())
}

fn line_start(at: usize, text: &str) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The indentation and the dash before an item of a block list.
fn dash_before(at: usize, text: &str) -> Option<&str> {
    Some(&text[line_start(at, text)..at]).filter(|start| start.trim() == "-")
}
