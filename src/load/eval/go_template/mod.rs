//! Fills in the Go templates of ApplicationSets and helmfiles, and keeps the way back to each value.

mod functions;

use gtmpl_ng::{Context, Limits, Template};

use crate::base::text;
use crate::load::eval::{Traced, Traces};
use crate::yaml::{Node, Value};

/// How many turns the loops of one template may take in all, and how many bytes it may write.
const MAX_TURNS: usize = 100_000;
const MAX_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `{{path.basename}}`. A name that is not known stays as it is.
    Flat,
    Go,
}

#[derive(Clone, Copy)]
pub struct Filler<'a> {
    pub parameters: &'a Node,
    pub syntax: Syntax,
    pub traces: &'a Traces<'a>,
}

impl Filler<'_> {
    /// Fills in every string of a tree, or says why one cannot be.
    pub fn fill_tree(&self, node: &mut Node) -> Result<(), String> {
        if node.written().is_some_and(|text| text.contains("{{")) {
            *node = self.traces.node(self.fill(node)?, node.span);
        }
        node.children_mut().try_for_each(|child| self.fill_tree(child))
    }

    pub fn fill(&self, template: &Node) -> Result<Traced, String> {
        let text = template.written().unwrap_or_default();
        let (traced, is_whole) = self.fill_names(template, text);
        // Where some parameters are not known, what is left stays a placeholder.
        if is_whole || self.syntax == Syntax::Flat || self.parameters.is_open() {
            return Ok(traced);
        }
        let mut engine =
            Template::with_limits(Limits::default().with_total_iterations(MAX_TURNS).with_output_bytes(MAX_BYTES));
        engine.add_funcs(functions::ALL);
        engine.parse(text).map_err(|error| error.to_string())?;
        let output = engine
            .render(&Context::from(functions::to_go(&self.parameters.to_json())))
            .map_err(|error| error.to_string())?;
        Ok(self.trace(&output, template))
    }

    /// Fills in the actions that only name a parameter. Also tells whether that was all of them.
    fn fill_names(&self, template: &Node, text: &str) -> (Traced, bool) {
        let (mut traced, mut within, mut rest, mut is_whole) = (Traced::default(), template.span, text, true);
        while let Some((before, (action, after))) =
            rest.split_once("{{").and_then(|(before, rest)| Some((before, rest.split_once("}}")?)))
        {
            traced.push_written(before, &mut within, self.traces.sources);
            match self
                .named_by(action.trim())
                .filter(|value| value.scalar_text().is_some() || value.written().is_some())
            {
                Some(value) => traced.append(&self.traces.of(value)),
                None => {
                    traced.push_written(&format!("{{{{{action}}}}}"), &mut within, self.traces.sources);
                    is_whole = false;
                }
            }
            rest = after;
        }
        traced.push_written(rest, &mut within, self.traces.sources);
        (traced, is_whole)
    }

    fn named_by(&self, action: &str) -> Option<&Node> {
        if self.syntax == Syntax::Flat {
            return flat(self.parameters, action);
        }
        let (path, key) = match action.strip_prefix("index ") {
            Some(arguments) => {
                arguments.trim().split_once(' ').map(|(path, key)| (path, Some(key.trim().trim_matches('"'))))?
            }
            None => (action, None),
        };
        let mut steps = path.trim_start_matches('$').strip_prefix('.')?.split('.').chain(key);
        steps.try_fold(self.parameters, |node, step| match step.parse::<usize>() {
            Ok(index) if node.is_list() => node.items().get(index),
            _ => node.entry(step).map(|entry| &entry.value),
        })
    }

    /// The engine keeps no map. So a line is the template's if it stands there, and a word that equals a parameter is that.
    fn trace(&self, output: &str, template: &Node) -> Traced {
        let (sources, mut scalars) = (self.traces.sources, Vec::new());
        gather_scalars(self.parameters, "", &mut scalars);
        let written = sources.text(template.span);
        let (mut traced, mut cursor) = (Traced::default(), 0);
        for (_, line) in text::lines(output) {
            let key = line.trim().split_inclusive(':').next().unwrap_or_default();
            // Going back is a loop's next turn.
            let find = |part: &str| {
                written[cursor..].find(part).map(|at| cursor + at).or_else(|| written[..cursor].rfind(part))
            };
            let whole = find(line.trim());
            cursor = whole.or_else(|| find(key)).unwrap_or(cursor);
            let end = written[cursor..].find('\n').map_or(written.len(), |at| cursor + at);
            let start = template.span.range().start;
            let mut within = crate::base::source::Span::new(template.span.file, start + cursor..start + end);
            if whole.is_some() {
                traced.push_written(line, &mut within, sources);
                continue;
            }
            let action = &written[cursor..end];
            for word in line.split_inclusive([' ', ',', '[', ']', '{', '}', '"', '\'', '\n', '@']) {
                let bare = word.trim_end_matches([' ', ',', '[', ']', '{', '}', '"', '\'', '\n', '@']);
                let equal = scalars
                    .iter()
                    .filter(|(_, value)| !bare.is_empty() && value.scalar_text().is_some_and(|text| text == bare));
                match equal.max_by_key(|(name, _)| action.contains(name) || key.contains(name)) {
                    Some((_, value)) => traced.push_value(bare, value.span),
                    None => traced.push_written(bare, &mut within, sources),
                }
                traced.push_plain(&word[bare.len()..]);
            }
        }
        traced
    }
}

fn gather_scalars<'a>(node: &'a Node, key: &'a str, found: &mut Vec<(&'a str, &'a Node)>) {
    match &node.value {
        Value::Map(entries) => {
            for entry in entries {
                gather_scalars(&entry.value, &entry.key, found);
            }
        }
        Value::List(items) => {
            for item in items {
                gather_scalars(item, key, found);
            }
        }
        _ => found.push((key, node)),
    }
}

/// A parameter by its flattened name. A key may have dots of its own, as a label's does.
pub fn flat<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    if let Some((key, index)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')) {
        return flat(node, &format!("{key}.segments.{index}"));
    }
    let child =
        |key: &str| node.entry(key).map(|entry| &entry.value).or_else(|| node.items().get(key.parse::<usize>().ok()?));
    if let Some(own) = child(name) {
        // The old syntax writes `{{path}}` for what the new one calls `.path.path`.
        if name == "path"
            && let Some(path) = own.entry("path")
        {
            return Some(&path.value);
        }
        return Some(own);
    }
    name.match_indices('.').find_map(|(at, _)| flat(child(&name[..at])?, &name[at + 1..]))
}

/// A name as Argo CD makes it fit for an object.
pub fn normalize(name: &str) -> String {
    let fit = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "-");
    fit.trim_matches(['-', '.']).to_owned()
}
