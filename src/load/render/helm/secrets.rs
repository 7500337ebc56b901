//! What a chart makes of the secrets among its values.

use rustc_hash::FxHashSet;

use super::Install;
use crate::base::source::Span;
use crate::load::render::Repo;
use crate::yaml::{Node, Value};

/// Marks each word of the output that a secret went into, as through `b64enc` or `upper`. Helm does not say which those
/// are, so the chart is rendered again with other secrets, and the words that change are the ones.
/// If the chart refuses those, `render_with` gives whatever text is known to be free of secrets.
pub fn mark_derived(install: &Install, output: &str, repo: &Repo, render_with: impl FnOnce(Install) -> String) {
    let secrets = &repo.files.sources().secrets;
    if secrets.is_empty() {
        return;
    }
    let (mut altered, mut found) = (install.clone(), Vec::new());
    alter(&mut altered.values.tree, &|span| secrets.touches(span), &mut found);
    let Some(&(place, _)) = found.first() else { return };
    let innocent = render_with(altered);
    let innocent: FxHashSet<_> = words(&innocent).collect();
    let verbatim: FxHashSet<_> = found.iter().flat_map(|(_, text)| words(text)).collect();
    for word in words(output).filter(|word| !innocent.contains(word) && !verbatim.contains(word)) {
        secrets.mark(place, word);
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"',[]{}".contains(c)).filter(|word| !word.is_empty())
}

/// Gives each secret another value of the same shape, and notes the one that it had.
fn alter(node: &mut Node, is_secret: &impl Fn(Span) -> bool, found: &mut Vec<(Span, String)>) {
    for child in node.children_mut() {
        alter(child, is_secret, found);
    }
    let Some(text) = node.scalar_text().filter(|_| node.as_bool().is_none() && is_secret(node.span)) else { return };
    node.value = match node.value {
        Value::Int(number) => Value::Int(number ^ 1),
        Value::Float(number) => Value::Float(number + 1.0),
        _ => Value::Str(text.chars().map(next_of_its_kind).collect()),
    };
    found.push((node.span, text.into()));
}

fn next_of_its_kind(c: char) -> char {
    match c {
        'z' => 'a',
        'Z' => 'A',
        '9' => '1',
        _ if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
        _ => c,
    }
}
