//! Gives a rendered value the span of the source that set it.

use crate::base::source::Span;
use crate::yaml::{Node, Value};

/// Moves every span of `node` into `candidates`: the sources' values at the same path, the last applied first.
pub fn adopt(node: &mut Node, candidates: &[&Node], fallback: Span) {
    let equal = candidates.iter().find(|candidate| candidate.same_value(node));
    // A merged map is the base's. A patch that only passes through it did not set it.
    let chosen = equal.or(if node.is_map() { candidates.last() } else { candidates.first() });
    node.span = chosen.map_or(fallback, |chosen| chosen.span);
    node.style = equal.map_or(node.style, |equal| equal.style);
    let here = node.span;
    match &mut node.value {
        Value::Map(entries) => {
            for entry in entries {
                let written: Vec<_> = candidates.iter().filter_map(|candidate| candidate.entry(&entry.key)).collect();
                let inner: Vec<_> = written.iter().map(|written| &written.value).collect();
                adopt(&mut entry.value, &inner, here);
                let setter = written.iter().find(|written| written.value.span == entry.value.span);
                entry.key_span = setter.map_or(here, |setter| setter.key_span);
            }
        }
        Value::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let closest: Vec<_> = candidates.iter().filter_map(|list| closest(item, index, list.items())).collect();
                let is_exact = |candidate: &&Node| candidate.same_value(item);
                let inner: Vec<_> =
                    if closest.iter().any(is_exact) { closest.into_iter().filter(is_exact).collect() } else { closest };
                adopt(item, &inner, here);
            }
        }
        _ => {}
    }
}

fn closest<'a>(item: &Node, index: usize, written: &'a [Node]) -> Option<&'a Node> {
    if let Some(same) = written.get(index).filter(|same| same.same_value(item)) {
        return Some(same);
    }
    let scored =
        written.iter().rev().map(|candidate| ((candidate.same_value(item), agreement(item, candidate)), candidate));
    scored.filter(|((_, agreement), _)| *agreement > 0).max_by_key(|(score, _)| *score).map(|(_, candidate)| candidate)
}

/// How many scalars the two have in common.
fn agreement(a: &Node, b: &Node) -> usize {
    match &a.value {
        Value::Map(entries) => {
            entries.iter().filter_map(|entry| Some(agreement(&entry.value, &b.entry(&entry.key)?.value))).sum()
        }
        Value::List(items) => {
            items.iter().filter(|item| b.items().iter().any(|other| agreement(item, other) > 0)).count()
        }
        _ => usize::from(a.same_value(b)),
    }
}
