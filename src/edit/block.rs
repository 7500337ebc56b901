//! A YAML map that can be edited, and that keeps the text of whatever is not: comments, order, quotes, placeholders.
//!
//! A field is kept as its lines until something inside it has to change. Only then is it opened into a map.

use std::ops::Range;

use serde_json::Value as Json;

use super::lines::{Line, comment_in, flow, list_item};
use crate::base::source::Span;
use crate::yaml::{Entry, Node};

/// Why text cannot be rewritten without a person.
pub struct Obstacle {
    pub span: Option<Span>,
    pub reason: String,
}

impl Obstacle {
    pub fn new(span: Span, reason: impl Into<String>) -> Self {
        Self { span: Some(span), reason: reason.into() }
    }
}

#[derive(Clone, Default)]
pub struct Block<'a> {
    pub fields: Vec<Field<'a>>,
    /// The comment after its key, and those after its last field.
    pub remark: String,
    pub tail: Vec<Line>,
    /// It is written in braces, and stays so if it can.
    pub is_flow: bool,
    /// How far its fields are indented under its key, where that was written.
    pub step: Option<usize>,
}

#[derive(Clone)]
pub struct Field<'a> {
    pub name: String,
    pub written_key: String,
    /// The comments and blank lines above it.
    pub above: Vec<Line>,
    pub content: Content<'a>,
    /// What it was read from.
    origin: Option<Written<'a>>,
}

#[derive(Clone)]
struct Written<'a> {
    entry: &'a Entry,
    text: &'a str,
    /// Where its lines end.
    end: usize,
}

#[derive(Clone)]
pub enum Content<'a> {
    /// What follows the colon, and the lines below that.
    Text {
        value: Json,
        inline: String,
        below: Vec<Line>,
        fits_flow: bool,
    },
    Map(Block<'a>),
    List(Vec<Block<'a>>),
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

impl<'a> Block<'a> {
    /// The map that `node` is, whose text lies within `range`.
    pub fn read(node: &'a Node, text: &'a str, range: Range<usize>) -> Result<Self, Obstacle> {
        let entries = node.all_entries();
        if !node.is_map() || node.is_open() {
            return Err(Obstacle::new(node.span, "a template or a placeholder decides what is here"));
        }
        let is_in_place = |entry: &Entry| range.contains(&entry.key_span.range().start);
        if !entries.iter().all(is_in_place) || !entries.is_sorted_by_key(|entry| entry.key_span.start) {
            return Err(Obstacle::new(node.span, "it takes its fields from an anchor"));
        }
        match text[node.span.range()].starts_with('{') && text[node.span.range()].ends_with('}') {
            true => Ok(Self::read_flow(node, text, range.end)),
            false => Self::read_lines(entries, text, range),
        }
    }

    fn read_lines(entries: &'a [Entry], text: &'a str, range: Range<usize>) -> Result<Self, Obstacle> {
        let starts: Vec<_> = entries.iter().map(|entry| line_start(text, entry.key_span.range().start)).collect();
        let mut block = Self::default();
        let mut from = range.start;
        for (position, entry) in entries.iter().enumerate() {
            let (start, key) = (starts[position], entry.key_span.range());
            let column = key.start - start;
            let after_key = text[key.end..].trim_start_matches(' ').strip_prefix(':');
            let (Some(after_key), true) = (after_key, start >= from && text[start..key.start].trim().is_empty()) else {
                return Err(Obstacle::new(entry.key_span, "its layout cannot be rewritten safely"));
            };
            // The comments at the end belong to the next field, unless they are indented under this one.
            let mut end = starts.get(position + 1).copied().unwrap_or(range.end);
            while let Some(previous) = text[start..end].strip_suffix('\n').and_then(|above| above.rfind('\n'))
                && Line::read(&text[start + previous + 1..end - 1], column).is_aside()
            {
                end = start + previous + 1;
            }
            let value_start = (text.len() - after_key.len()).min(end);
            let (inline, below) = text[value_start..end].split_once('\n').unwrap_or((&text[value_start..end], ""));
            block.fields.push(Field {
                name: entry.key.to_string(),
                written_key: text[key].to_owned(),
                above: Line::read_all(&text[from..start], column),
                content: Content::Text {
                    value: entry.value.to_json(),
                    inline: inline.into(),
                    below: Line::read_all(below, column),
                    fits_flow: false,
                },
                origin: Some(Written { entry, text, end }),
            });
            from = end;
            if position + 1 == entries.len() {
                block.tail = Line::read_all(&text[end..range.end], column);
            }
        }
        Ok(block)
    }

    fn read_flow(node: &'a Node, text: &'a str, end: usize) -> Self {
        let comments = |gap: Range<usize>| {
            text.get(gap)
                .unwrap_or_default()
                .lines()
                .filter_map(comment_in)
                .map(|comment| Line::new(0, comment))
                .collect()
        };
        let mut block = Self { is_flow: true, ..Self::default() };
        let mut from = node.span.range().start;
        for entry in node.all_entries() {
            let value = entry.value.span.range();
            let mut lines = text[value.clone()].lines();
            let inline = format!(" {}", lines.next().unwrap_or_default());
            let below = lines.map(|line| Line::new(2, line.trim_start())).collect();
            block.fields.push(Field {
                name: entry.key.to_string(),
                written_key: text[entry.key_span.range()].to_owned(),
                above: comments(from..entry.key_span.range().start),
                content: Content::Text { value: entry.value.to_json(), inline, below, fits_flow: true },
                origin: Some(Written { entry, text, end: value.end }),
            });
            from = value.end;
        }
        let closed = node.span.range().end;
        let rest_of_line = text[closed..end.max(closed)].lines().next().unwrap_or_default();
        block.remark = comment_in(rest_of_line).map(|comment| format!("  {comment}")).unwrap_or_default();
        block.tail = [comments(from..closed), comments(closed + rest_of_line.len()..end)].concat();
        block
    }

    pub fn get(&mut self, name: &str) -> Option<&mut Field<'a>> {
        self.fields.iter_mut().find(|field| field.name == name)
    }

    pub fn take(&mut self, name: &str) -> Option<Field<'a>> {
        Some(self.fields.remove(self.fields.iter().position(|field| field.name == name)?))
    }

    /// Removes a field, and leaves its comments where it was.
    pub fn remove(&mut self, name: &str) {
        let Some(position) = self.fields.iter().position(|field| field.name == name) else { return };
        let comments = self.fields.remove(position).comments();
        self.fields.get_mut(position).map_or(&mut self.tail, |next| &mut next.above).splice(0..0, comments);
    }

    /// Gives a field a value in its place, or adds it at the end.
    pub fn set(&mut self, name: &str, value: impl Into<Json>) {
        match self.get(name) {
            Some(field) => field.set(value),
            None => self.fields.push(Field::new(name, value)),
        }
    }

    /// Adds a field behind another, or else at the end.
    pub fn insert_after(&mut self, name: &str, field: Field<'a>) {
        let position = self.fields.iter().position(|field| field.name == name);
        self.fields.insert(position.map_or(self.fields.len(), |position| position + 1), field);
    }

    /// The map at a dotted path, opened, and added where it is missing.
    pub fn map(&mut self, path: &str) -> Result<&mut Self, Obstacle> {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        let position = self.fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
            self.fields.push(Field::holding(name, Content::Map(Self::default())));
            self.fields.len() - 1
        });
        let map = self.fields[position].open()?;
        if rest.is_empty() { Ok(map) } else { map.map(rest) }
    }

    /// New YAML for a JSON object, which kubectl reads back as that object.
    pub fn from_json(object: &Json) -> Self {
        let is_filled_map = |value: &Json| value.as_object().is_some_and(|map| !map.is_empty());
        let field = |(name, value): (&String, &Json)| {
            let content = match value {
                _ if is_filled_map(value) => Content::Map(Self::from_json(value)),
                Json::Array(items) if !items.is_empty() && items.iter().all(is_filled_map) => {
                    Content::List(items.iter().map(Self::from_json).collect())
                }
                _ => Content::on_one_line(value.clone()),
            };
            Field::holding(name, content)
        };
        Self { fields: object.as_object().into_iter().flatten().map(field).collect(), ..Self::default() }
    }

    pub fn to_json(&self) -> Json {
        self.fields.iter().map(|field| (field.name.as_str(), field.to_json())).collect()
    }
}

impl<'a> Field<'a> {
    pub fn new(name: &str, value: impl Into<Json>) -> Self {
        Self::holding(name, Content::of(value.into()))
    }

    pub fn holding(name: &str, content: Content<'a>) -> Self {
        Self { name: name.into(), written_key: flow(&name.into()), above: Vec::new(), content, origin: None }
    }

    /// The value as it was read.
    pub fn node(&self) -> Option<&'a Node> {
        Some(&self.origin.as_ref()?.entry.value)
    }

    pub fn span(&self) -> Option<Span> {
        Some(self.origin.as_ref()?.entry.key_span)
    }

    pub fn rename(&mut self, name: &str) {
        self.name = name.into();
        self.written_key = name.into();
    }

    pub fn renamed(mut self, name: &str) -> Self {
        self.rename(name);
        self
    }

    /// The comment after a single value stays there, and any others go above the field.
    pub fn set(&mut self, value: impl Into<Json>) {
        let mut content = Content::of(value.into());
        match (&self.content, &mut content) {
            (Content::Text { inline: old, below, .. }, Content::Text { inline, fits_flow, .. }) if below.is_empty() => {
                if let Some(comment) = comment_in(old) {
                    *inline += &old[old[..old.len() - comment.len()].trim_end().len()..];
                    *fits_flow = false;
                }
            }
            _ => self.above = self.comments(),
        }
        self.content = content;
    }

    /// Adds items to a list, after those that are written.
    pub fn append(&mut self, items: Vec<Json>) {
        let Content::Text { value, below, .. } = &mut self.content else { return };
        let mut all = value.as_array().cloned().unwrap_or_default();
        let indent = below.iter().find(|line| line.text.starts_with('-')).map(|line| line.indent);
        let Some(indent) = indent else {
            self.set([all, items].concat());
            return;
        };
        below.extend(items.iter().map(|item| Line::new(indent, &list_item(item))));
        all.extend(items);
        *value = all.into();
    }

    pub fn open(&mut self) -> Result<&mut Block<'a>, Obstacle> {
        if let (Content::Text { inline, .. }, Some(Written { entry, text, end })) = (&self.content, &self.origin) {
            let key = entry.key_span.range();
            let next_line = text[key.end..*end].find('\n').map_or(*end, |at| key.end + at + 1);
            let is_inline = entry.value.span.range().start < next_line;
            let block = if entry.value.is_null() {
                Block { tail: self.comments().split_off(self.above.len()), ..Block::default() }
            } else if inline.trim_start().starts_with(['&', '*', '!']) {
                return Err(Obstacle::new(entry.key_span, format!("`{}` has an anchor, an alias or a tag", self.name)));
            } else if is_inline {
                Block::read(&entry.value, text, key.end..*end)?
            } else {
                let column = |offset: usize| offset - line_start(text, offset);
                let first = entry.value.entries().next().map(|first| column(first.key_span.range().start));
                let step = first.and_then(|first| first.checked_sub(column(key.start))).filter(|step| *step > 0);
                Block { remark: inline.clone(), step, ..Block::read(&entry.value, text, next_line..*end)? }
            };
            self.content = Content::Map(block);
        }
        let span = self.span();
        match &mut self.content {
            Content::Map(block) => Ok(block),
            _ => Err(Obstacle { span, reason: format!("`{}` is not a map", self.name) }),
        }
    }

    /// All the comments above it and inside it, each on a line of its own.
    pub fn comments(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        Self { above: Vec::new(), ..self.clone() }.write(0, &mut lines);
        let inside = lines.iter().filter_map(|line| comment_in(&line.text)).map(|comment| Line::new(0, comment));
        self.above.iter().cloned().chain(inside).collect()
    }

    pub fn to_json(&self) -> Json {
        match &self.content {
            Content::Text { value, .. } => value.clone(),
            Content::Map(block) => block.to_json(),
            Content::List(items) => items.iter().map(Block::to_json).collect(),
        }
    }
}

impl Content<'_> {
    fn of(value: Json) -> Self {
        match &value {
            Json::Array(items) if !items.is_empty() => {
                let below = items.iter().map(|item| Line::new(2, &list_item(item))).collect();
                Self::Text { value, inline: String::new(), below, fits_flow: false }
            }
            _ => Self::on_one_line(value),
        }
    }

    fn on_one_line(value: Json) -> Self {
        Self::Text { inline: format!(" {}", flow(&value)), value, below: Vec::new(), fits_flow: true }
    }
}

impl Block<'_> {
    /// The map as a document.
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        self.write(0, &mut lines);
        lines.iter().map(Line::to_string).collect()
    }

    fn write(&self, indent: isize, out: &mut Vec<Line>) {
        for field in &self.fields {
            field.write(indent, out);
        }
        out.extend(self.tail.iter().map(|line| line.shifted(indent)));
    }

    fn in_braces(&self) -> Option<String> {
        let one = |field: &Field| match &field.content {
            _ if !field.above.is_empty() => None,
            Content::Text { inline, below, fits_flow: true, .. } if below.is_empty() => {
                Some(format!("{}:{inline}", field.written_key))
            }
            Content::Map(map) if map.remark.is_empty() => Some(format!("{}: {}", field.written_key, map.in_braces()?)),
            _ => None,
        };
        let fields = self.fields.iter().map(one).collect::<Option<Vec<_>>>()?;
        ((self.is_flow || fields.is_empty()) && self.tail.is_empty()).then(|| format!("{{{}}}", fields.join(", ")))
    }
}

impl Field<'_> {
    fn write(&self, indent: isize, out: &mut Vec<Line>) {
        out.extend(self.above.iter().map(|line| line.shifted(indent)));
        let head = |rest: &str| Line::new(indent, &format!("{}:{rest}", self.written_key));
        match &self.content {
            Content::Text { inline, below, .. } => {
                out.push(head(inline));
                out.extend(below.iter().map(|line| line.shifted(indent)));
            }
            Content::Map(map) => match map.in_braces() {
                Some(braced) => out.push(head(&format!(" {braced}{}", map.remark))),
                None => {
                    out.push(head(&format!("{}{}", if map.fields.is_empty() { " {}" } else { "" }, map.remark)));
                    map.write(indent + map.step.unwrap_or(2) as isize, out);
                }
            },
            Content::List(items) => {
                out.push(head(""));
                for item in items {
                    let first = out.len();
                    item.write(indent + 4, out);
                    if let Some(line) =
                        out[first..].iter_mut().find(|line| !line.text.is_empty() && !line.text.starts_with('#'))
                    {
                        *line = Line::new(indent + 2, &format!("- {}", line.text));
                    }
                }
            }
        }
    }
}
