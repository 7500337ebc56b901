//! A release's values, put together as Helm does, with the span of the line that set each.

use std::path::{Path, PathBuf};

use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::load::faults::lookalike;
use crate::load::faults::syntax::SYNTAX;
use crate::load::render::Repo;
use crate::yaml::{self, Document, Entry, MAX_DEPTH, Node, Placeholders, ProblemKind, Step, Style, Value};

/// Helm's own bound on an index in `--set`.
const MAX_INDEX: usize = 65_536;
/// How many list items the indices of one release may pass over. Helm fills each with null.
pub const MAX_GAPS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Values {
    pub tree: Node,
    /// Some come from outside the repo, so a blank or an absence proves nothing.
    pub is_partial: bool,
    /// The files that gave some, or would have if they were there.
    pub files: Vec<PathBuf>,
    /// Why Helm or the deployer would stop before it renders anything.
    pub faults: Vec<Finding>,
    /// The first value that was not set, for being past [`MAX_GAPS`].
    pub(super) past_limit: Option<Span>,
    pub(super) gaps: usize,
    /// `--set` gives an integer where a file gives a float, and a large float prints as `1e+06`.
    pub(super) integers: Vec<(String, i64)>,
}

/// How `--set` and its kin read the text after `=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    Guessed,
    String,
    /// Not even `{a,b}` is a list.
    Verbatim,
}

impl Values {
    pub fn new(span: Span) -> Self {
        Self {
            tree: Node::empty_map(span),
            is_partial: false,
            files: Vec::new(),
            faults: Vec::new(),
            past_limit: None,
            gaps: 0,
            integers: Vec::new(),
        }
    }

    pub fn add(&mut self, layer: &Node) {
        self.is_partial |= layer.is_open() || has_unknown_key(layer);
        if layer.is_map() {
            merge(&mut self.tree, layer);
        }
    }

    /// False if the file cannot be read.
    pub fn add_file(&mut self, path: &Path, repo: &Repo) -> bool {
        self.files.push(path.to_owned());
        let Some(id) = repo.files.open(path) else { return false };
        self.add_text(|placeholders| yaml::parse(id, repo.files.text(id), placeholders));
        true
    }

    /// Helm reads `{{ x }}` in a string as text. Only what does not parse so is taken for a template.
    pub fn add_text(&mut self, parse: impl Fn(Placeholders) -> Vec<Document>) {
        let mut documents = parse(Placeholders::Literal);
        if documents.iter().any(|document| document.root.is_none()) {
            documents = parse(Placeholders::Unknown);
            self.is_partial = true;
        }
        for document in documents {
            if let Some(root) = &document.root {
                self.add(root);
            }
            for problem in &document.problems {
                if matches!(problem.kind, ProblemKind::Syntax(_)) {
                    let finding = SYNTAX.at(problem.span, format!("Helm cannot read these values: {problem}"));
                    self.faults.push(finding.help(problem.help.unwrap_or("correct the YAML here")));
                } else if problem.garbles() {
                    self.faults.push(lookalike::report(problem));
                }
            }
        }
    }

    /// As `--set name=value` does.
    pub fn set(&mut self, name: &str, value: &Node, typing: Typing) {
        let Some(steps) = steps_of(name) else {
            self.is_partial = true;
            return;
        };
        self.gaps += gaps_on_the_way(&self.tree, &steps);
        if self.gaps > MAX_GAPS {
            self.is_partial = true;
            self.past_limit.get_or_insert(value.span);
            return;
        }
        let value = match value.as_str() {
            Some(text) if typing != Typing::Verbatim => {
                Node { value: typed_list(text, typing, value.span), style: Style::Plain, span: value.span }
            }
            _ => value.clone(),
        };
        self.integers.retain(|(other, _)| !other.starts_with(name));
        if let Some(number) = value.as_int().filter(|number| number.unsigned_abs() >= 1_000_000) {
            self.integers.push((name.into(), number));
        }
        put(&mut self.tree, &steps, value);
    }
}

fn has_unknown_key(node: &Node) -> bool {
    node.all_entries().iter().any(|entry| !entry.certain) || node.children().any(has_unknown_key)
}

/// Maps merge key by key, and anything else replaces what was there.
pub fn merge(base: &mut Node, over: &Node) {
    for entry in over.all_entries() {
        match base.get_mut(&entry.key) {
            Some(existing) if existing.is_map() && entry.value.is_map() => merge(existing, &entry.value),
            _ => base.insert(entry.clone()),
        }
    }
}

/// `a.b[0].c\.d` as its steps. `None` if Helm would refuse it, or it is not known yet.
fn steps_of(name: &str) -> Option<Vec<Step>> {
    let (mut steps, mut key, mut chars) = (Vec::new(), String::new(), name.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => key.extend(chars.next()),
            '.' | '[' => {
                if !key.is_empty() {
                    steps.push(Step::Key(std::mem::take(&mut key).into()));
                }
                if c == '[' {
                    let digits: String = chars.by_ref().take_while(|&c| c != ']').collect();
                    steps.push(Step::Index(digits.parse().ok().filter(|&index| index <= MAX_INDEX)?));
                }
            }
            c => key.push(c),
        }
    }
    if !key.is_empty() {
        steps.push(Step::Key(key.into()));
    }
    let is_sound = matches!(steps.first(), Some(Step::Key(_))) && steps.len() < MAX_DEPTH;
    (is_sound && !yaml::placeholder::contains(name)).then_some(steps)
}

/// How many items would have to be filled in to reach the end of the steps.
fn gaps_on_the_way(root: &Node, steps: &[Step]) -> usize {
    let mut node = Some(root);
    let mut gaps = 0;
    for step in steps {
        node = match step {
            Step::Key(key) => node.and_then(|map| map.entry(key)).map(|entry| &entry.value),
            Step::Index(index) => {
                let items = node.map_or(&[][..], Node::items);
                gaps += index.saturating_sub(items.len());
                items.get(*index)
            }
        };
    }
    gaps
}

fn put(node: &mut Node, steps: &[Step], value: Node) {
    let null = Node::new(Value::Null, value.span);
    let Some((step, rest)) = steps.split_first() else {
        *node = value;
        return;
    };
    let child = match step {
        Step::Key(key) => {
            if node.entry(key).is_none() {
                node.insert(Entry::new(key.clone(), value.span, null));
            }
            node.get_mut(key)
        }
        Step::Index(index) => {
            let mut items = match std::mem::replace(&mut node.value, Value::Null) {
                Value::List(items) => items,
                _ => Vec::new(),
            };
            items.resize(items.len().max(index + 1), null);
            node.value = Value::List(items);
            node.children_mut().nth(*index)
        }
    };
    if let Some(child) = child {
        put(child, rest, value);
    }
}

fn typed_list(text: &str, typing: Typing, span: Span) -> Value {
    match text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')) {
        Some(inner) => Value::List(inner.split(',').map(|item| Node::new(typed(item, typing), span)).collect()),
        None => typed(&text.replace("\\,", ","), typing),
    }
}

/// `--set` knows booleans, null and integers. A float, and a number with a leading zero, stay strings.
fn typed(text: &str, typing: Typing) -> Value {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    match text.parse() {
        _ if typing == Typing::String => Value::Str(text.into()),
        _ if is("true") || is("false") => Value::Bool(is("true")),
        _ if is("null") => Value::Null,
        Ok(number) if text == "0" || !text.starts_with('0') => Value::Int(number),
        _ => Value::Str(text.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn set_types_and_places_values_as_helm_does() {
        let base = yaml::tree("a: {kept: 1}\nlist: [{x: 1}]");
        let mut values = Values::new(base.span);
        values.add(&base);
        for (name, text) in [("a.b\\.c", "007"), ("list[0].y", "TRUE"), ("list[2]", "1.5"), ("d", "{5,x}")] {
            values.set(name, &Node::text(text, base.span), Typing::Guessed);
        }
        values.set("e", &Node::text("5", base.span), Typing::String);
        let list = json!([{"x": 1, "y": true}, null, "1.5"]);
        assert_eq!(
            values.tree.to_json(),
            json!({"a": {"kept": 1, "b.c": "007"}, "list": list, "d": [5, "x"], "e": "5"})
        );
        assert!(!values.is_partial);
        values.set("list[99999999]", &base, Typing::Guessed);
        assert!(values.is_partial);
    }
}
