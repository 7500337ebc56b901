//! Lines up rendered text with the template that it came from. Helm keeps no such map.

use std::ops::Range;

use crate::base::source::{FileId, SourceFile, Sources, Span};
use crate::base::text;

pub struct Alignment<'a> {
    template_id: FileId,
    template: &'a SourceFile,
    last_template_line: usize,
    rendered: &'a SourceFile,
    /// For each rendered line, its template line, and whether that line spells it out or only yields it.
    lines: Vec<(usize, bool)>,
    /// Stands for the whole template, where that is in an archive.
    packed: Option<Span>,
}

/// The text of a template line around its actions.
fn literals(line: &str) -> Vec<&str> {
    let mut parts = line.trim_end().split("{{");
    parts.next().into_iter().chain(parts.map(|part| part.split_once("}}").map_or("", |(_, after)| after))).collect()
}

fn could_yield(literals: &[&str], rendered: &str) -> bool {
    let rendered = rendered.trim_end();
    match literals {
        [only] => *only == rendered,
        [first, rest @ ..] if literals.iter().any(|part| !part.trim().is_empty()) => {
            let found = rest.iter().try_fold(rendered.strip_prefix(first.trim_end()), |left, part| {
                Some(left?.split_once(part.trim()).map(|(_, after)| after))
            });
            found.flatten().is_some() && text::indent(first) == text::indent(rendered)
        }
        _ => false,
    }
}

fn yields_lines(line: &str) -> bool {
    ["toYaml", "include", "tpl ", "template ", "indent"].iter().any(|function| line.contains(function))
        && line.contains("{{")
}

/// Whether a line only closes a branch, after which another object starts or the template ends.
fn ends_object(line: &str, next: Option<&str>) -> bool {
    let action = line.trim().strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    action.is_some_and(|action| ["else", "end"].contains(&action.trim_matches(['-', ' '])))
        && next.is_none_or(|next| next.starts_with("---") || next.starts_with("apiVersion:"))
}

/// How far a line indents what it yields, if it is one action that ends in `nindent N`.
fn indent_of_output(line: &str) -> Option<usize> {
    let (action, after) = line.split_once("}}")?;
    if !after.trim().is_empty() {
        return None;
    }
    let last_stage = action.rsplit('|').next()?.trim_end_matches('-').trim();
    last_stage.strip_prefix("nindent ")?.trim().parse().ok()
}

impl<'a> Alignment<'a> {
    pub fn new(sources: &'a Sources, template_id: FileId, rendered: FileId) -> Self {
        let (template, rendered) = (sources.file(template_id), sources.file(rendered));
        let written: Vec<&str> = template.text.lines().collect();
        let patterns: Vec<_> = written.iter().map(|line| literals(line)).collect();
        let mut cursor = 0;
        let align = |line: &str| {
            let fits = |index: &usize| !line.trim().is_empty() && could_yield(&patterns[*index], line);
            // Going back is a loop's next turn.
            match (cursor..written.len()).find(fits).or_else(|| (0..cursor).rfind(fits)) {
                Some(index) => {
                    cursor = index + 1;
                    (index + 1, true)
                }
                None => {
                    let near = cursor.saturating_sub(1);
                    (
                        (near..written.len()).take(6).find(|&index| yields_lines(written[index])).unwrap_or(near) + 1,
                        false,
                    )
                }
            }
        };
        Self {
            template_id,
            template,
            last_template_line: written.len(),
            rendered,
            lines: rendered.text.lines().map(align).collect(),
            packed: None,
        }
    }

    pub fn without_template(sources: &'a Sources, place: Span, rendered: FileId) -> Self {
        let (template, rendered) = (sources.file(place.file), sources.file(rendered));
        Self {
            template_id: place.file,
            template,
            last_template_line: template.text.lines().count(),
            rendered,
            lines: Vec::new(),
            packed: Some(place),
        }
    }

    fn line_of(&self, offset: u32) -> (usize, bool) {
        self.lines.get(self.rendered.position(offset as usize).line - 1).copied().unwrap_or((1, false))
    }

    /// The template line behind a rendered span.
    pub fn source_line(&self, span: Span) -> &'a str {
        if self.packed.is_some() { "" } else { self.template.line(self.line_of(span.start).0) }
    }

    /// Whether the template spells out the span's first line, with no action on it.
    pub fn is_literal(&self, span: Span) -> bool {
        self.line_of(span.start).1 && !self.source_line(span).contains("{{")
    }

    /// The last character of the span that is not white space.
    pub fn end_of(&self, span: Span) -> Span {
        let text = self.rendered.text.get(span.range()).unwrap_or_default().trim_end();
        let last = text.char_indices().next_back().map_or(0, |(at, _)| at);
        Span::new(span.file, span.range().start + last..span.range().start + text.len())
    }

    /// The lines that start with an action among the entries at `span`, or just around them.
    fn actions_around(&self, span: Span) -> impl Iterator<Item = &'a str> {
        let (first, last) = (self.line_of(span.start).0, self.line_of(span.end).0);
        let is_passed_over = |number: &usize| {
            let line = self.template.line(*number).trim();
            line.is_empty() || line.starts_with('#')
        };
        let before = (1..first).rev().find(|number| !is_passed_over(number)).unwrap_or(1);
        let mut following = (last.max(first) + 1..=self.last_template_line).filter(|it| !is_passed_over(it));
        let (after, next) = (following.next(), following.next().map(|number| self.template.line(number)));
        let after = after.filter(|number| !ends_object(self.template.line(*number), next));
        let lines = (before..=after.unwrap_or(last)).map(|number| self.template.line(number));
        lines.filter(|line| line.trim_start().starts_with("{{"))
    }

    /// Whether other values could put something under the key at `span`.
    pub fn may_gain_value(&self, span: Span) -> bool {
        self.actions_around(span).next().is_some()
    }

    /// Whether other values could add entries to the map at `span`. What is indented further belongs to an entry.
    pub fn may_gain_entries(&self, span: Span) -> bool {
        let indent = self.rendered.position(span.start as usize).column - 1;
        self.actions_around(span).any(|line| indent_of_output(line).is_none_or(|output| output <= indent))
    }

    pub fn span(&self, rendered: Span) -> Span {
        if let Some(place) = self.packed {
            return place;
        }
        let text = self.rendered.text.get(rendered.range()).unwrap_or_default();
        let column = self.rendered.position(rendered.start as usize).column - 1;
        let start = self.place(self.line_of(rendered.start).0, text.lines().next().unwrap_or_default(), column);
        let end = if text.contains('\n') { self.template.line_range(self.line_of(rendered.end).0).end } else { 0 };
        Span::new(self.template_id, start.start..end.max(start.end))
    }

    /// Where `text` stands on a template line, or else the line's actions.
    fn place(&self, number: usize, text: &str, column: usize) -> Range<usize> {
        let (line, at) = (self.template.line(number), self.template.line_range(number).start);
        let literal = line.match_indices(text).map(|(found, _)| found).min_by_key(|found| found.abs_diff(column));
        let range = match (literal, line.find("{{").zip(line.rfind("}}"))) {
            (Some(found), _) if !text.is_empty() => found..found + text.len(),
            (_, Some((open, close))) => open..close + 2,
            (_, None) => text::indent(line)..line.len(),
        };
        at + range.start..at + range.end
    }
}
