//! Points each rendered value at the chart value that set it, or else at its template line.

use rustc_hash::FxHashMap;

use super::actions;
use super::template::Alignment;
use crate::base::source::{Sources, Span};
use crate::load::render::origin::adopt;
use crate::yaml::{Node, Style, Text, Value};

/// A value, and the keys on the way to it.
struct Candidate<'a> {
    node: &'a Node,
    key_span: Option<Span>,
    /// Also the `name` of each list item on the way.
    keys: Vec<&'a str>,
}

/// How likely a value is the one that a template line took. The weightiest sign comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    /// The line names it as `.Values.a.b`.
    is_named: bool,
    has_same_key: bool,
    /// It is in the item of a loop that made this object.
    is_under_objects_name: bool,
    keys_on_line: usize,
}

impl Likelihood {
    fn is_convincing(&self) -> bool {
        self.is_named || self.has_same_key
    }
}

/// The values of a release, by the first scalar in each. Helm keeps no map, so a value is known by what it holds.
pub struct ValueIndex<'a> {
    by_signature: FxHashMap<Text, Vec<Candidate<'a>>>,
    /// Zeros among blanks, which stand for "to be set" as those do.
    stubs: Vec<Span>,
}

impl<'a> ValueIndex<'a> {
    pub fn new(values: &'a Node) -> Self {
        let mut index = Self { by_signature: FxHashMap::default(), stubs: Vec::new() };
        index.add_children(values, &mut Vec::new());
        index
    }

    fn add_children(&mut self, node: &'a Node, keys: &mut Vec<&'a str>) {
        let scalars = || node.entries().map(|entry| &entry.value).filter(|value| value.children().next().is_none());
        let is_zero = |value: &&Node| value.as_int() == Some(0);
        if scalars().all(|value| is_blank(value) || is_zero(&value)) && scalars().any(is_blank) {
            self.stubs.extend(scalars().filter(is_zero).map(|zero| zero.span));
        }
        for entry in node.entries() {
            keys.push(&entry.key);
            self.add(&entry.value, Some(entry.key_span), keys);
            keys.pop();
        }
        for item in node.items() {
            let name = item.get("name").and_then(Node::as_str);
            keys.extend(name);
            self.add(item, None, keys);
            keys.truncate(keys.len() - usize::from(name.is_some()));
        }
    }

    fn add(&mut self, node: &'a Node, key_span: Option<Span>, keys: &mut Vec<&'a str>) {
        self.by_signature.entry(signature(node)).or_default().push(Candidate { node, key_span, keys: keys.clone() });
        self.add_children(node, keys);
    }
}

/// Equal for values that are the same, whatever the order of their keys.
fn signature(node: &Node) -> Text {
    match &node.value {
        Value::Map(entries) => entries.iter().min_by_key(|entry| &entry.key).map(|entry| signature(&entry.value)),
        Value::List(items) => items.first().map(signature),
        Value::Unknown(text) => Some(text.clone()),
        _ => node.scalar_text(),
    }
    .unwrap_or_default()
}

pub struct Attribution<'a> {
    pub sources: &'a Sources,
    pub alignment: &'a Alignment<'a>,
    /// What the template knows as `.Values`.
    pub values: Option<&'a Node>,
    pub index: &'a ValueIndex<'a>,
    /// The object's name, which tells the turns of a loop apart.
    pub name: Text,
    /// Whoever installs the chart gives more values, so a blank or an absence proves nothing.
    pub is_partial: bool,
    /// The maps among the values to which another layer may add keys.
    pub growing: &'a [Span],
}

impl<'a> Attribution<'a> {
    pub fn attribute(&self, node: &mut Node) {
        self.visit(node, None);
    }

    /// Returns the span of the key that the value was copied from, if there is one.
    fn visit(&self, node: &mut Node, key: Option<&str>) -> Option<Span> {
        let rendered = node.span;
        // A template may spell out the `|` of a block and take its lines from a value.
        let has_written_header = node.style == Style::Block && self.alignment.is_literal(rendered);
        let content = if has_written_header { self.alignment.end_of(rendered) } else { rendered };
        if !self.alignment.is_literal(content) {
            let line = self.alignment.source_line(content);
            if self.is_partial && self.waits_for_value(node, line) {
                node.value = Value::Unknown(line.find("{{").map_or("", |at| line[at..].trim()).into());
            } else if let Some((source, key_span)) = self.source_of(node, key, line) {
                let before = node.clone();
                adopt(node, &[source], source.span);
                self.note_uses(node, &before);
                if self.is_partial {
                    forget_blanks(node);
                }
                if self.is_partial && self.index.stubs.contains(&node.span) {
                    node.forget();
                }
                allow_growth(node, self.growing);
                return key_span;
            }
        }
        node.span = self.alignment.span(rendered);
        if let Value::Map(entries) = &mut node.value {
            for entry in entries.iter_mut() {
                let written = self.alignment.source_line(entry.key_span);
                let is_written =
                    written.contains(&format!("{}:", entry.key)) || written.contains(&format!("\"{}\"", entry.key));
                let is_cut_off =
                    self.is_partial && entry.value.is_null() && self.alignment.may_gain_value(entry.key_span);
                let copied = self.visit(&mut entry.value, Some(&entry.key));
                entry.key_span = match copied {
                    Some(source) if !is_written => source,
                    _ => self.alignment.span(entry.key_span),
                };
                if is_cut_off {
                    entry.value.forget();
                }
            }
            if self.is_partial && key.is_some() && self.alignment.may_gain_entries(rendered) {
                node.allow_omissions();
            }
            return None;
        }
        for item in node.children_mut() {
            self.visit(item, None);
        }
        None
    }

    fn note_uses(&self, moved: &Node, rendered: &Node) {
        self.sources.note_use(moved.span, self.alignment.span(rendered.span));
        for (moved, rendered) in moved.all_entries().iter().zip(rendered.all_entries()) {
            self.sources.note_use(moved.key_span, self.alignment.span(rendered.key_span));
        }
        for (moved, rendered) in moved.children().zip(rendered.children()) {
            self.note_uses(moved, rendered);
        }
    }

    /// The values that a template line names as `.Values.a.b`. `None` stands for one that is not set.
    fn named_on(&self, line: &'a str) -> impl Iterator<Item = Option<&'a Node>> {
        let paths = line.split(".Values.").skip(1).map(actions::leading_path);
        paths.map(|path| self.values?.at(path))
    }

    fn waits_for_value(&self, node: &Node, line: &'a str) -> bool {
        let is_scalar = !node.is_map() && !node.is_list() && node.style != Style::Block;
        is_blank(node)
            || is_scalar && !line.contains("default") && self.named_on(line).any(|value| value.is_none_or(is_blank))
    }

    fn source_of(&self, node: &Node, key: Option<&str>, line: &'a str) -> Option<(&'a Node, Option<Span>)> {
        let named = || self.named_on(line).flatten().flat_map(|value| std::iter::once(value).chain(value.items()));
        let is_named = |candidate: &Candidate| named().any(|value| std::ptr::eq(value, candidate.node));
        let is_on_line = |key: &str| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == key);
        let is_objects = |key: &&str| {
            self.name == **key
                || self.name.split('-').any(|part| part == *key)
                || key.contains('-') && self.name.contains(key)
        };
        let likelihood = |candidate: &Candidate| Likelihood {
            is_named: is_named(candidate),
            has_same_key: candidate.keys.last().is_some_and(|last| Some(*last) == key || is_on_line(last)),
            is_under_objects_name: candidate.keys.iter().any(is_objects),
            keys_on_line: candidate.keys.iter().filter(|key| is_on_line(key)).count(),
        };
        let candidates = self.index.by_signature.get(&signature(node)).into_iter().flatten();
        let equal: Vec<_> = candidates.filter(|candidate| is_same(candidate.node, node)).collect();
        // A word that the template spells out, or as common as `true`, is no sign of where it came from.
        let is_telling =
            signature(node).len() > 1 && node.as_bool().is_none() && !line.contains(signature(node).as_str());
        let best = equal.iter().rev().max_by_key(|candidate| likelihood(candidate));
        if let Some(candidate) = best.filter(|candidate| likelihood(candidate).is_convincing() || is_telling) {
            return Some((candidate.node, candidate.key_span));
        }
        // The template may put a little text around the value, as in `al2023@{{ .Values.ami }}`.
        let text = node.as_str().filter(|text| !text.contains('\n'))?;
        let is_most = |value: &&Node| {
            value.scalar_text().is_some_and(|part| 2 * part.len() >= text.len() && text.contains(part.as_str()))
        };
        named().find(is_most).map(|value| (value, None))
    }
}

fn is_blank(value: &Node) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || (value.is_map() || value.is_list()) && value.children().next().is_none()
}

/// Equal, or the same scalar in or out of quotes.
fn is_same(value: &Node, rendered: &Node) -> bool {
    if value.is_map() || value.is_list() {
        return value.same_value(rendered);
    }
    !rendered.is_map()
        && !rendered.is_list()
        && value.is_null() == rendered.is_null()
        && signature(value) == signature(rendered)
}

fn forget_blanks(node: &mut Node) {
    if node.as_str() == Some("") {
        node.forget();
    }
    for child in node.children_mut() {
        forget_blanks(child);
    }
}

fn allow_growth(node: &mut Node, growing: &[Span]) {
    for child in node.children_mut() {
        allow_growth(child, growing);
    }
    if growing.contains(&node.span) {
        node.allow_omissions();
    }
}
