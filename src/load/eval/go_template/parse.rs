//! Parses Go's `text/template`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lex::{Lexed, Token, lex};
use super::value::{Data, Value};
use super::{Error, MAX_DEPTH};
use crate::base::source::{Sources, Span};
use crate::load::eval::Traced;

pub enum Part {
    Text(Traced),
    Action(Pipeline),
    /// `if`, or `with`, which also makes the condition the dot.
    Choice {
        condition: Pipeline,
        moves_dot: bool,
        body: Vec<Part>,
        otherwise: Vec<Part>,
    },
    Range {
        collection: Pipeline,
        body: Vec<Part>,
        otherwise: Vec<Part>,
    },
    Call {
        name: String,
        argument: Pipeline,
    },
    Break,
    Continue,
}

pub struct Pipeline {
    /// The whole action.
    pub span: Span,
    pub variables: Vec<String>,
    /// `=`, and not `:=`.
    pub reassigns: bool,
    pub commands: Vec<Vec<Operand>>,
}

pub struct Operand {
    pub base: Base,
    pub fields: Vec<String>,
}

pub enum Base {
    Dot,
    Constant(Value),
    Variable(String),
    Function(String),
    Nested(Pipeline),
}

pub type Definitions = FxHashMap<String, Rc<Vec<Part>>>;

/// `place` is where the text is written. What it defines goes to `definitions`.
pub fn parse(text: &str, place: Span, definitions: &mut Definitions, sources: &Sources) -> Result<Vec<Part>, Error> {
    let mut parser = Parser { lexed: lex(text, place, sources)?.into_iter(), definitions, depth: 0 };
    match parser.parts()? {
        (parts, None) => Ok(parts),
        (_, Some(_)) => Err(Error::invalid("an `end` or an `else` belongs to nothing")),
    }
}

struct Parser<'a> {
    lexed: std::vec::IntoIter<Lexed>,
    definitions: &'a mut Definitions,
    depth: usize,
}

/// The tokens of the `end` or the `else` that closes a list of parts.
type Closing = (Vec<Token>, Span);

impl Parser<'_> {
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth >= MAX_DEPTH {
            return Err(Error::Limit);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn parts(&mut self) -> Result<(Vec<Part>, Option<Closing>), Error> {
        let mut parts = Vec::new();
        while let Some(lexed) = self.lexed.next() {
            match lexed {
                Lexed::Text(text) => parts.push(Part::Text(text)),
                Lexed::Action(tokens, span) if matches!(keyword(&tokens), "end" | "else") => {
                    return Ok((parts, Some((tokens, span))));
                }
                Lexed::Action(tokens, span) => parts.extend(self.nested(|parser| parser.action(&tokens, span))?),
            }
        }
        Ok((parts, None))
    }

    fn action(&mut self, tokens: &[Token], span: Span) -> Result<Option<Part>, Error> {
        let word = keyword(tokens);
        Ok(Some(match (word, tokens.get(1)) {
            ("if" | "with", _) => {
                let condition = self.whole_pipeline(&tokens[1..], span)?;
                let (body, otherwise) = self.branches()?;
                Part::Choice { condition, moves_dot: word == "with", body, otherwise }
            }
            ("range", _) => {
                let collection = self.whole_pipeline(&tokens[1..], span)?;
                let (body, otherwise) = self.branches()?;
                Part::Range { collection, body, otherwise }
            }
            ("define" | "block" | "template", Some(Token::Text(name))) => {
                if word != "template" {
                    let (body, _) = self.branches()?;
                    self.definitions.insert(name.clone(), Rc::new(body));
                }
                if word == "define" {
                    return Ok(None);
                }
                let nil = [Token::Word("nil".into())];
                let argument = self.whole_pipeline(if tokens.len() > 2 { &tokens[2..] } else { &nil }, span)?;
                Part::Call { name: name.clone(), argument }
            }
            ("break", None) => Part::Break,
            ("continue", None) => Part::Continue,
            _ => Part::Action(self.whole_pipeline(tokens, span)?),
        }))
    }

    /// What stands up to the `end`, before and after any `else`.
    fn branches(&mut self) -> Result<(Vec<Part>, Vec<Part>), Error> {
        let unclosed = || Error::invalid("an `end` is missing");
        let (body, closing) = self.parts()?;
        let (tokens, span) = closing.ok_or_else(unclosed)?;
        if keyword(&tokens) == "end" {
            return Ok((body, Vec::new()));
        }
        if matches!(keyword(&tokens[1..]), "if" | "with") {
            return Ok((body, Vec::from_iter(self.nested(|parser| parser.action(&tokens[1..], span))?)));
        }
        match self.parts()? {
            (otherwise, Some((tokens, _))) if keyword(&tokens) == "end" => Ok((body, otherwise)),
            _ => Err(unclosed()),
        }
    }

    fn whole_pipeline(&mut self, mut tokens: &[Token], span: Span) -> Result<Pipeline, Error> {
        let pipeline = self.pipeline(&mut tokens, span)?;
        if tokens.is_empty() { Ok(pipeline) } else { Err(Error::invalid("a `)` closes nothing")) }
    }

    /// Takes tokens up to the end or to a `)`.
    fn pipeline(&mut self, tokens: &mut &[Token], span: Span) -> Result<Pipeline, Error> {
        use Token::{Assign, Comma, Declare, Variable};
        let (variables, sign) = match *tokens {
            [Variable(key), Comma, Variable(value), Declare | Assign, ..] => {
                (vec![key.clone(), value.clone()], Some(3))
            }
            [Variable(name), Declare | Assign, ..] => (vec![name.clone()], Some(1)),
            _ => (Vec::new(), None),
        };
        let reassigns = sign.is_some_and(|at| tokens[at] == Assign);
        *tokens = &tokens[sign.map_or(0, |at| at + 1)..];
        let (mut commands, mut command) = (Vec::new(), Vec::new());
        while let Some(token) = tokens.first().filter(|token| **token != Token::Close) {
            if *token == Token::Pipe {
                commands.push(std::mem::take(&mut command));
                *tokens = &tokens[1..];
            } else {
                command.push(self.operand(tokens, span)?);
            }
        }
        // Go lets a pipeline end in `|`.
        commands.extend((!command.is_empty() || commands.is_empty()).then_some(command));
        if commands.iter().any(Vec::is_empty) {
            return Err(Error::invalid("a value is missing"));
        }
        Ok(Pipeline { span, variables, reassigns, commands })
    }

    fn operand(&mut self, tokens: &mut &[Token], span: Span) -> Result<Operand, Error> {
        let constant = |data| Base::Constant(Value { data, span });
        let base = match tokens.split_off_first() {
            Some(Token::Dot) => Base::Dot,
            Some(Token::Variable(name)) => Base::Variable(name.clone()),
            Some(Token::Text(text)) => Base::Constant(Value::string(text, span)),
            Some(Token::Number(number)) => Base::Constant(number_in(number, span)),
            Some(Token::Word(word)) => match word.as_str() {
                "true" | "false" => constant(Data::Bool(word == "true")),
                "nil" => constant(Data::Nil),
                _ => Base::Function(word.clone()),
            },
            Some(Token::Open) => {
                let inner = self.nested(|parser| parser.pipeline(tokens, span))?;
                tokens.split_off_first().ok_or_else(|| Error::invalid("a `(` is not closed"))?;
                Base::Nested(inner)
            }
            _ => return Err(Error::invalid("a sign stands where a value is wanted")),
        };
        let mut fields = Vec::new();
        while let Some(Token::Field(name)) = tokens.first() {
            fields.push(name.clone());
            *tokens = &tokens[1..];
        }
        Ok(Operand { base, fields })
    }
}

fn keyword(tokens: &[Token]) -> &str {
    if let Some(Token::Word(word)) = tokens.first() { word } else { "" }
}

/// Only decimal numbers are read. A leading zero makes one octal.
fn number_in(text: &str, span: Span) -> Value {
    let digits = text.trim_start_matches(['+', '-']);
    let is_decimal = digits == "0" || !digits.starts_with('0') || digits.starts_with("0.");
    match (text.parse(), text.parse()) {
        (Ok(whole), _) if is_decimal => Value { data: Data::Int(whole), span },
        (_, Ok(fraction)) if is_decimal && text.contains(['.', 'e']) => Value { data: Data::Float(fraction), span },
        _ => Value::unknown_from("number", &[Value::string(text, span)], span),
    }
}
