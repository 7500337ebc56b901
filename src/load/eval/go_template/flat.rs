//! Argo CD's older syntax, in which an action is only the name of a parameter.

use crate::load::eval::{Traced, Traces};
use crate::yaml::Node;

pub fn fill(template: &Node, parameters: &Node, traces: &Traces) -> Traced {
    let mut filled = Traced::default();
    let mut within = template.span;
    let mut rest = template.written().unwrap_or_default();
    while let Some((before, opened)) = rest.split_once("{{")
        && let Some((name, after)) = opened.split_once("}}")
    {
        filled.push_written(before, &mut within, traces.sources);
        match flat(parameters, name.trim()).filter(|value| value.scalar_text().is_some() || value.is_unknown()) {
            Some(value) => filled.append(&traces.of(value)),
            None => filled.push_written(&format!("{{{{{name}}}}}"), &mut within, traces.sources),
        }
        rest = after;
    }
    filled.push_written(rest, &mut within, traces.sources);
    filled
}

/// A parameter by its flattened name. A key may have dots of its own, as a label's does.
pub fn flat<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    if let Some((key, index)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')) {
        return flat(node, &format!("{key}.segments.{index}"));
    }
    let child =
        |key: &str| node.entry(key).map(|entry| &entry.value).or_else(|| node.items().get(key.parse::<usize>().ok()?));
    if let Some(found) = child(name) {
        // The old syntax writes `{{path}}` for what the new one calls `.path.path`.
        if name == "path"
            && let Some(path) = found.entry("path")
        {
            return Some(&path.value);
        }
        return Some(found);
    }
    name.match_indices('.').find_map(|(at, _)| flat(child(&name[..at])?, &name[at + 1..]))
}
