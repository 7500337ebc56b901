//! Fills in HCL's string templates, heredocs and template files.

use std::ops::Range;

use hcl_edit::expr::Expression;
use hcl_edit::template::{Directive, Element, ForTemplateExpr, HeredocTemplate, Strip, Template};

use super::Context;
use super::value::{self, Evaluated, Failed, as_truth};
use crate::base::source::{FileId, Span};
use crate::base::text;
use crate::load::eval::Traced;
use crate::yaml::{Node, UNKNOWN};

/// HCL strips and dedents a flat run of these, with one literal for each line, before it reads the directives.
enum Token<'a> {
    Literal(String, Span),
    Value(&'a Expression),
    If(&'a Expression),
    Else,
    For(&'a ForTemplateExpr),
    End,
}

struct Tokens<'a> {
    all: Vec<Token<'a>>,
    /// The last token ended in `~}`.
    strips_next: bool,
    /// Escapes such as `\n` count only in a quoted string.
    is_quoted: bool,
}

pub fn quoted(template: &Template, span: Span, context: &Context) -> Evaluated {
    fill(&Tokens::of(template, true, context).all, span, context)
}

pub fn heredoc(heredoc: &HeredocTemplate, span: Span, context: &Context) -> Evaluated {
    let mut tokens = Tokens::of(&heredoc.template, false, context);
    if context.instance.run.traces.sources.text(span).starts_with("<<-") {
        tokens.dedent();
    }
    fill(&tokens.all, span, context)
}

/// `templatefile`: the file sees only the entries of `variables`.
pub fn file(id: FileId, variables: &Node, context: &Context) -> Evaluated {
    let sources = context.instance.run.traces.sources;
    let template = hcl_edit::parser::parse_template(&sources.file(id).text).map_err(|_| Failed)?;
    let mut inner = Context { file: id, bindings: None, is_template_file: true, ..context.clone() };
    for entry in variables.entries() {
        inner = inner.with(&entry.key, entry.value.clone());
    }
    fill(&Tokens::of(&template, false, &inner).all, sources.whole(id), &inner)
}

impl<'a> Tokens<'a> {
    fn of(template: &'a Template, is_quoted: bool, context: &Context) -> Self {
        let mut tokens = Self { all: Vec::new(), strips_next: false, is_quoted };
        tokens.add(template, context);
        tokens
    }

    fn add(&mut self, template: &'a Template, context: &Context) {
        for element in template.iter() {
            let directive = match element {
                Element::Literal(literal) => {
                    self.add_literal(literal, context.span(literal), context);
                    continue;
                }
                Element::Interpolation(value) => {
                    self.push(Token::Value(&value.expr), value.strip);
                    continue;
                }
                Element::Directive(directive) => &**directive,
            };
            match directive {
                Directive::If(choice) => {
                    self.push(Token::If(&choice.if_expr.cond_expr), choice.if_expr.strip);
                    self.add(&choice.if_expr.template, context);
                    if let Some(other) = &choice.else_expr {
                        self.push(Token::Else, other.strip);
                        self.add(&other.template, context);
                    }
                    self.push(Token::End, choice.endif_expr.strip);
                }
                Directive::For(each) => {
                    self.push(Token::For(&each.for_expr), each.for_expr.strip);
                    self.add(&each.for_expr.template, context);
                    self.push(Token::End, each.endfor_expr.strip);
                }
            }
        }
    }

    fn add_literal(&mut self, parsed: &str, span: Span, context: &Context) {
        // The parser has dedented its copy already, and in another order than HCL's own.
        let written = context.instance.run.traces.sources.text(span);
        let lines: Vec<_> = if self.is_quoted { vec![(0, parsed)] } else { text::lines(written).collect() };
        for (at, line) in lines {
            let start = span.range().start + at;
            let (line, span) = match self.is_quoted {
                true => (line.to_owned(), span),
                false => {
                    (line.replace("$${", "${").replace("%%{", "%{"), Span::new(span.file, start..start + line.len()))
                }
            };
            let line = if std::mem::take(&mut self.strips_next) { line.trim_start().to_owned() } else { line };
            self.all.push(Token::Literal(line, span));
        }
    }

    fn push(&mut self, token: Token<'a>, strip: Strip) {
        if let (true, Some(Token::Literal(last, _))) = (strip.strip_start(), self.all.last_mut()) {
            last.truncate(last.trim_end().len());
        }
        self.strips_next = strip.strip_end();
        self.all.push(token);
    }

    /// Takes the least indentation off each line. A line that starts with an action has none.
    fn dedent(&mut self) {
        let (mut starts, mut least, mut is_line_start) = (Vec::new(), usize::MAX, true);
        for token in &mut self.all {
            let Token::Literal(line, _) = token else {
                least = if std::mem::take(&mut is_line_start) { 0 } else { least };
                continue;
            };
            let was_line_start = std::mem::replace(&mut is_line_start, line.ends_with('\n'));
            if was_line_start && !(is_line_start && line.trim().is_empty()) {
                least = least.min(line.len() - line.trim_start_matches([' ', '\t']).len());
                starts.push(line);
            }
        }
        for line in starts {
            line.drain(..least);
        }
    }
}

#[derive(Default)]
struct Output {
    traced: Traced,
    /// What a condition or a loop that is not known has written once.
    doubtful: Vec<Range<usize>>,
}

fn fill(tokens: &[Token], span: Span, context: &Context) -> Evaluated {
    // A template that is one interpolation gives that value, whatever its type.
    if let [Token::Value(only)] = tokens {
        return context.evaluate(only);
    }
    let mut output = Output::default();
    output.write(tokens, context)?;
    Ok(context.instance.run.traces.node(output.with_doubts_marked(), span))
}

impl Output {
    fn write(&mut self, mut tokens: &[Token], context: &Context) -> Result<(), Failed> {
        let run = context.instance.run;
        while let Some((token, rest)) = tokens.split_first() {
            let before = self.traced.text.len();
            tokens = rest;
            match token {
                Token::Literal(line, span) => self.traced.push_written(line, &mut { *span }, run.traces.sources),
                Token::Value(expression) => {
                    self.write_value(&context.value(expression), context.span(*expression), context)
                }
                Token::If(condition) => {
                    let (yes, no);
                    (yes, no, tokens) = split_body(rest);
                    let truth = as_truth(&context.value(condition));
                    self.write(if truth == Some(false) { no } else { yes }, context)?;
                    if truth.is_none() {
                        self.doubt(before, context.span(*condition));
                    }
                }
                Token::For(each) => {
                    let body;
                    (body, _, tokens) = split_body(rest);
                    self.write_loop(each, body, context)?;
                }
                Token::Else | Token::End => {}
            }
            run.spend(1 + (self.traced.text.len().saturating_sub(before)) / 64);
            if run.is_past_limit() {
                return Err(Failed);
            }
        }
        Ok(())
    }

    fn write_value(&mut self, value: &Node, place: Span, context: &Context) {
        match value.written() {
            Some(text) if value.is_unknown() && !text.is_empty() => self.traced.push_literal(text, place),
            _ if value.scalar_text().is_some() => {
                let traces = &context.instance.run.traces;
                traces.sources.note_use(value.span, place);
                self.traced.append(&traces.of(value));
            }
            _ => self.traced.push_literal(UNKNOWN, place),
        }
    }

    fn write_loop(&mut self, each: &ForTemplateExpr, body: &[Token], context: &Context) -> Result<(), Failed> {
        let mut collection = context.value(&each.collection_expr);
        if !collection.is_list() && !collection.is_map() {
            collection = value::unknown_from("each", [&collection], collection.span);
        }
        for turn in value::turns(&collection)? {
            let (before, is_known) = (self.traced.text.len(), !turn.1.is_unknown());
            self.write(body, &context.in_turn(each.key_var.as_ref().map(|name| name.as_str()), &each.value_var, turn))?;
            if !is_known {
                self.doubt(before, context.span(&each.collection_expr));
            }
        }
        Ok(())
    }

    /// What was written since `start` may or may not be there.
    fn doubt(&mut self, start: usize, place: Span) {
        let (before, written) = self.traced.text.split_at(start);
        let indentation = &written[..written.len() - written.trim_start().len()];
        let starts_line =
            indentation.contains('\n') || before.rsplit('\n').next().is_some_and(|line| line.trim().is_empty());
        if starts_line && written.contains('\n') {
            return self
                .doubtful
                .push(start + indentation.len()..start + written.trim_end().len().max(indentation.len()));
        }
        self.doubtful.retain(|range| range.start < start);
        self.traced = self.traced.slice(0..start);
        self.traced.push_literal(UNKNOWN, place);
    }

    /// Puts `if` and `endif` lines around the doubtful ones, which the YAML reader then takes as unknown.
    fn with_doubts_marked(self) -> Traced {
        let text = &self.traced.text;
        let mut marks = Vec::new();
        for range in &self.doubtful {
            marks.push((text[..range.start].rfind('\n').map_or(0, |at| at + 1), "%{ if unknown }\n"));
            match text[range.end..].find('\n') {
                Some(at) => marks.push((range.end + at + 1, "%{ endif }\n")),
                None => marks.push((text.len(), "\n%{ endif }\n")),
            }
        }
        marks.sort();
        let (mut marked, mut from) = (Traced::default(), 0);
        for (at, mark) in marks {
            marked.push_slice(&self.traced, from..at);
            marked.push_plain(mark);
            from = at;
        }
        marked.push_slice(&self.traced, from..text.len());
        marked
    }
}

/// The tokens after a directive's start: those before its `else`, those after, and those after its end.
fn split_body<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>], &'t [Token<'a>]) {
    let (mut depth, mut middle) = (0, None);
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Token::If(_) | Token::For(_) => depth += 1,
            Token::Else if depth == 0 => middle = Some(index),
            Token::End if depth == 0 => {
                let middle = middle.unwrap_or(index);
                return (&tokens[..middle], &tokens[middle..index], &tokens[index + 1..]);
            }
            Token::End => depth -= 1,
            _ => {}
        }
    }
    (tokens, &[], &[])
}
