//! Terraform's functions on lists, sets and maps.

use super::MAX_INSTANCES;
use super::value::{self, Evaluated, Failed, as_number, boolean, list, turns};
use crate::base::source::Span;
use crate::yaml::Node;

/// `None` where the function is not one of these, or its result is not known.
pub fn call(name: &str, arguments: &[Node], span: Span) -> Option<Evaluated> {
    match (name, arguments) {
        ("lookup", [map, key, default @ ..]) => {
            Some(value::index(map, key, span).or_else(|Failed| default.first().cloned().ok_or(Failed)))
        }
        ("coalesce", _) => {
            Some(arguments.iter().find(|it| !it.is_null() && it.as_str() != Some("")).cloned().ok_or(Failed))
        }
        ("coalescelist", _) => {
            Some(arguments.iter().find(|it| it.is_unknown() || !it.items().is_empty()).cloned().ok_or(Failed))
        }
        _ => with_unknown_parts(name, arguments, span).or_else(|| of_known(name, arguments, span)).map(Ok),
    }
}

/// These carry an unknown part along, and keep the rest.
fn with_unknown_parts(name: &str, arguments: &[Node], span: Span) -> Option<Node> {
    let first = arguments.first()?;
    let items = || first.is_list().then(|| first.items().iter().cloned());
    Some(match name {
        "merge" => {
            let mut merged = Node::empty_map(span);
            for entry in arguments.iter().flat_map(Node::entries) {
                merged.insert(entry.clone());
            }
            if arguments.iter().any(Node::is_open) {
                merged.allow_omissions();
            }
            merged
        }
        "concat" => {
            let parts = arguments
                .iter()
                .flat_map(|part| if part.is_list() { part.items() } else { std::slice::from_ref(part) });
            list(parts.cloned(), span)
        }
        "flatten" if first.is_list() => list(flattened(first), span),
        "compact" => list(items()?.filter(|item| !item.is_null() && item.as_str() != Some("")), span),
        "distinct" if first.items().len() <= MAX_INSTANCES => {
            let is_new = |(position, item): &(usize, Node)| {
                !first.items()[..*position].iter().any(|earlier| earlier.same_value(item))
            };
            list(items()?.enumerate().filter(is_new).map(|(_, item)| item), span)
        }
        "tolist" => list(items()?, first.span),
        "sort" => list(value::set(items()?.collect(), span).items().to_vec(), first.span),
        "toset" => value::set(items()?.collect(), first.span),
        "tomap" => first.clone(),
        "keys" if first.is_map() => list(turns(first).ok()?.into_iter().map(|(key, _)| key), span),
        "values" if first.is_map() => list(turns(first).ok()?.into_iter().map(|(_, value)| value), span),
        _ => return None,
    })
}

fn flattened(node: &Node) -> Vec<Node> {
    if node.is_list() { node.items().iter().flat_map(flattened).collect() } else { vec![node.clone()] }
}

fn of_known(name: &str, arguments: &[Node], span: Span) -> Option<Node> {
    if arguments.iter().any(Node::is_open) {
        return None;
    }
    let position = |node: &Node| as_number(node).map(|number| number as usize);
    Some(match (name, arguments) {
        ("length", [of]) => {
            value::number(of.as_str().map_or(of.children().count(), |text| text.chars().count()) as f64, span)
        }
        ("contains", [items, item]) => boolean(items.items().iter().any(|member| member.same_value(item)), span),
        ("element", [items, index]) => items.items().get(position(index)?.checked_rem(items.items().len())?)?.clone(),
        ("slice", [items, start, end]) => list(items.items().get(position(start)?..position(end)?)?.to_vec(), span),
        ("one", [items]) if items.items().len() == 1 => items.items().first()?.clone(),
        ("range", [end]) if position(end)? <= MAX_INSTANCES => {
            list((0..position(end)?).map(|it| value::number(it as f64, span)), span)
        }
        ("zipmap", [keys, values]) => {
            let keys: Option<Vec<_>> = keys.items().iter().map(Node::scalar_text).collect();
            value::map(keys?.into_iter().zip(values.items().iter().cloned()), span)
        }
        _ => return None,
    })
}
