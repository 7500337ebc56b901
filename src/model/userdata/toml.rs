//! TOML inside a string value, as the same tree that YAML gives.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::text::{has_template_lines, is_template_line, lines};
use crate::base::source::Span;
use crate::yaml::{Embedded, Entry, Node, Value, placeholder};

#[derive(Debug)]
pub enum Parsed {
    Tree(Node),
    /// Why it does not parse, in words that quote nothing from it.
    Broken(Span, String),
    /// Nothing can be said until its template is rendered.
    Unrendered,
}

pub fn parse(source: &Embedded) -> Parsed {
    let text = source.text;
    // This parser passes over a byte order mark, and Karpenter's does not.
    if text.starts_with('\u{feff}') {
        return Parsed::Broken(source.line_at(0), "it starts with a byte order mark".into());
    }
    let holes: Vec<_> = placeholder::find(text).map(|found| found.range).collect();
    // Digits are a valid value, key and string content, and keep every offset.
    let mut masked = text.to_owned();
    for hole in &holes {
        masked.replace_range(hole.clone(), &"1".repeat(hole.len()));
    }
    for line in lines(text).filter(|line| is_template_line(line.text)) {
        if masked.get(line.range()).is_some() {
            masked.replace_range(line.range(), &" ".repeat(line.text.len()));
        }
    }
    match DeTable::parse(&masked) {
        Ok(table) => {
            let builder = Builder { source, holes: &holes };
            Parsed::Tree(Node::new(builder.table(table.get_ref()), source.line_at(0)))
        }
        Err(error) => {
            let at = error.span().map_or(0, |span| span.start).min(text.trim_end().len());
            let line = lines(text).find(|line| at < line.end).map_or("", |line| line.text);
            if has_template_lines(text) || placeholder::contains(line) {
                return Parsed::Unrendered;
            }
            Parsed::Broken(source.line_at(at), error.message().lines().next().unwrap_or_default().to_owned())
        }
    }
}

struct Builder<'a> {
    source: &'a Embedded<'a>,
    holes: &'a [Range<usize>],
}

impl Builder<'_> {
    fn is_templated(&self, range: &Range<usize>) -> bool {
        crate::base::text::overlaps(self.holes, range.clone())
    }

    fn table(&self, table: &DeTable) -> Value {
        let entries = table.iter().map(|(key, value)| Entry {
            certain: !self.is_templated(&key.span()),
            ..Entry::new(key.get_ref().as_ref(), self.source.span_of(key.span()), self.node(value))
        });
        let mut entries: Vec<_> = entries.collect();
        for entry in entries.iter_mut().filter(|entry| !entry.certain) {
            entry.value.forget();
        }
        entries.sort_by_key(|entry| entry.key_span.start);
        Value::Map(entries)
    }

    fn node(&self, value: &toml::Spanned<DeValue>) -> Node {
        let converted = match value.get_ref() {
            DeValue::Table(table) => self.table(table),
            DeValue::Array(items) => Value::List(items.iter().map(|item| self.node(item)).collect()),
            _ if self.is_templated(&value.span()) => Value::Unknown("".into()),
            DeValue::String(text) => Value::Str(text.as_ref().into()),
            DeValue::Integer(number) => {
                Value::Int(i64::from_str_radix(number.as_str(), number.radix()).unwrap_or(i64::MAX))
            }
            DeValue::Boolean(truth) => Value::Bool(*truth),
            DeValue::Float(number) => Value::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            // No setting takes a date, and one that is meant as a string lacks its quotes just as a number does.
            DeValue::Datetime(_) => Value::Float(f64::NAN),
        };
        Node::new(converted, self.source.span_of(value.span()))
    }
}
