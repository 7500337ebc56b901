//! Fills in HCL's string templates, heredocs and template files.

use hcl_edit::expr::Expression;
use hcl_edit::template::{Directive, Element, ForTemplateExpr, HeredocTemplate, Strip, Template};

use super::Context;
use super::value::{BYTES_A_VALUE, Evaluated, Failed, Value};
use crate::base::source::{FileId, Span};
use crate::base::text;
use crate::load::eval::Traced;
use crate::load::eval::draft::Draft;
use crate::yaml::UNKNOWN;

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

/// A string with no interpolation. One of many lines is traced line by line.
pub fn literal(text: &str, span: Span, context: &Context) -> Value {
    if !text.contains('\n') {
        return Value::string(text, span);
    }
    let mut traced = Traced::default();
    traced.push_written(text, &mut { span }, context.run.sources());
    Value::traced(traced, span)
}

pub fn quoted(template: &Template, span: Span, context: &Context) -> Evaluated {
    fill(&Tokens::of(template, true, context).all, span, context)
}

pub fn heredoc(heredoc: &HeredocTemplate, span: Span, context: &Context) -> Evaluated {
    let mut tokens = Tokens::of(&heredoc.template, false, context);
    if context.run.sources().text(span).starts_with("<<-") {
        tokens.dedent();
    }
    fill(&tokens.all, span, context)
}

/// `templatefile`: the file sees only the entries of `variables`. `None` if it does not parse.
pub fn fill_file(id: FileId, variables: &Value, context: &Context) -> Option<Value> {
    let sources = context.run.sources();
    let template = hcl_edit::parser::parse_template(&sources.file(id).text).ok()?;
    let mut inner = Context { file: id, bindings: None, is_template_file: true, ..context.clone() };
    for (name, entry) in variables.entries().into_iter().flat_map(|entries| &entries.known) {
        inner = inner.with(name, variables.index(&Value::string(name, entry.key_span), entry.key_span).ok()?);
    }
    fill(&Tokens::of(&template, false, &inner).all, sources.whole(id), &inner).ok()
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
        let written = context.run.sources().text(span);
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

fn fill(tokens: &[Token], span: Span, context: &Context) -> Evaluated {
    // A template that is one interpolation gives that value, whatever its type.
    if let [Token::Value(only)] = tokens {
        return context.evaluate(only);
    }
    let mut output = Output::default();
    output.write(tokens, context)?;
    Ok(Value::traced(output.draft.finish(), span))
}

#[derive(Default)]
struct Output {
    draft: Draft,
}

impl Output {
    fn write(&mut self, mut tokens: &[Token], context: &Context) -> Result<(), Failed> {
        let run = context.run;
        while let Some((token, rest)) = tokens.split_first() {
            let before = self.draft.traced.text.len();
            tokens = rest;
            match token {
                Token::Literal(line, span) => self.draft.traced.push_written(line, &mut { *span }, run.sources()),
                Token::Value(expression) => {
                    self.write_value(&context.value(expression), context.span(*expression), context)
                }
                Token::If(condition) => {
                    let (yes, no);
                    (yes, no, tokens) = split_body(rest);
                    let truth = context.condition(condition).ok().and_then(|condition| condition.to_bool());
                    context.note_branches(context.span(*condition), [yes, no].map(span_of), truth);
                    if truth != Some(false) {
                        self.write(yes, context)?;
                    }
                    if truth != Some(true) {
                        self.write(no, context)?;
                    }
                    if truth.is_none() {
                        self.draft.doubt(before, context.span(*condition));
                    }
                }
                Token::For(each) => {
                    let body;
                    (body, _, tokens) = split_body(rest);
                    self.write_loop(each, body, context)?;
                }
                Token::Else | Token::End => {}
            }
            run.spend(1 + (self.draft.traced.text.len().saturating_sub(before)) / BYTES_A_VALUE);
            if run.is_past_limit() {
                return Err(Failed);
            }
        }
        Ok(())
    }

    fn write_value(&mut self, value: &Value, place: Span, context: &Context) {
        match value.to_traced() {
            Some(_) if value.is_unknown() => self.draft.traced.push_unknown(value.written(), place),
            Some(text) => {
                context.run.sources().note_use(value.span, place);
                self.draft.traced.append(&text);
            }
            None => self.draft.traced.push_unknown(UNKNOWN, place),
        }
    }

    fn write_loop(&mut self, each: &ForTemplateExpr, body: &[Token], context: &Context) -> Result<(), Failed> {
        let collection = context.value(&each.collection_expr);
        let header = context.span(&each.value_var).to(context.span(&each.collection_expr));
        let turns = context.turns_of(&collection, header, span_of(body));
        for turn in turns.or_else(|Failed| Value::unknown_from("each", [&collection], collection.span).turns())? {
            let (before, is_doubtful) = (self.draft.traced.text.len(), turn.is_doubtful);
            self.write(body, &context.in_turn(each.key_var.as_ref().map(|name| name.as_str()), &each.value_var, turn))?;
            if is_doubtful {
                self.draft.doubt(before, context.span(&each.collection_expr));
            }
            context.run.spend(1);
        }
        Ok(())
    }
}

/// From the first text among the tokens to the last.
fn span_of(tokens: &[Token]) -> Option<Span> {
    tokens
        .iter()
        .filter_map(|token| if let Token::Literal(_, span) = token { Some(*span) } else { None })
        .reduce(Span::to)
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
