//! Cuts a Go template into its text and the tokens of its actions.

use super::Error;
use crate::base::source::{Sources, Span};
use crate::load::eval::Traced;

pub enum Lexed {
    Text(Traced),
    Action(Vec<Token>, Span),
}

#[derive(PartialEq, Eq)]
pub enum Token {
    /// A keyword or a function.
    Word(String),
    Variable(String),
    Dot,
    /// A field of what stands directly before it.
    Field(String),
    Text(String),
    Number(String),
    Open,
    Close,
    Pipe,
    Comma,
    Declare,
    Assign,
}

const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

pub fn lex(mut rest: &str, mut within: Span, sources: &Sources) -> Result<Vec<Lexed>, Error> {
    let mut lexed = Vec::new();
    while !rest.is_empty() {
        let (before, action) = rest.split_at(rest.find("{{").unwrap_or(rest.len()));
        let trims_before = action.strip_prefix("{{-").is_some_and(|inner| inner.starts_with(SPACES));
        let mut text = Traced::default();
        text.push_written(if trims_before { before.trim_end_matches(SPACES) } else { before }, &mut within, sources);
        lexed.push(Lexed::Text(text));
        if action.is_empty() {
            break;
        }
        rest = &action[if trims_before { 3 } else { 2 }..];
        let is_comment = skip_comment(&mut rest)?;
        let tokens = tokens_of_action(&mut rest)?;
        let mut written = Traced::default();
        written.push_written(action[..action.len() - rest.len()].trim_end(), &mut within, sources);
        if !is_comment {
            lexed.push(Lexed::Action(tokens, written.source_of(0..written.text.len()).unwrap_or(within)));
        }
    }
    Ok(lexed)
}

fn skip_comment(rest: &mut &str) -> Result<bool, Error> {
    let Some(comment) = rest.trim_start_matches(SPACES).strip_prefix("/*") else { return Ok(false) };
    *rest = comment.split_once("*/").ok_or_else(|| Error::invalid("a comment is not closed"))?.1;
    Ok(true)
}

/// Takes the rest of an action, with its `}}` and the space that a `-` before that trims.
fn tokens_of_action(rest: &mut &str) -> Result<Vec<Token>, Error> {
    let mut tokens = Vec::new();
    loop {
        let next = rest.trim_start_matches(SPACES);
        let follows_space = next.len() < rest.len();
        if let Some(after) = next.strip_prefix("-}}").filter(|_| follows_space) {
            *rest = after.trim_start_matches(SPACES);
            return Ok(tokens);
        }
        if let Some(after) = next.strip_prefix("}}") {
            *rest = after;
            return Ok(tokens);
        }
        *rest = next;
        let token = token(rest)?;
        let has_receiver =
            matches!(tokens.last(), Some(Token::Field(_) | Token::Variable(_) | Token::Close | Token::Word(_)));
        if matches!(token, Token::Field(_)) && (follows_space || !has_receiver) {
            tokens.push(Token::Dot);
        }
        tokens.push(token);
    }
}

fn token(rest: &mut &str) -> Result<Token, Error> {
    let text = *rest;
    let first = text.chars().next().ok_or_else(|| Error::invalid("a `{{` is not closed"))?;
    let after_first = &text[first.len_utf8()..];
    let mut take = |is_part: fn(char) -> bool| {
        *rest = after_first.trim_start_matches(is_part);
        &text[..text.len() - rest.len()]
    };
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let is_number =
        first.is_ascii_digit() || "+-.".contains(first) && after_first.starts_with(|c: char| c.is_ascii_digit());
    let (token, length) = match first {
        _ if is_number => return Ok(Token::Number(take(|c| c.is_alphanumeric() || "._".contains(c)).into())),
        _ if is_name(first) => return Ok(Token::Word(take(is_name).into())),
        '$' => return Ok(Token::Variable(take(is_name).into())),
        '.' if after_first.starts_with(is_name) => return Ok(Token::Field(take(is_name)[1..].into())),
        '"' | '`' | '\'' => {
            let (content, after) = quoted(after_first, first)?;
            *rest = after;
            return Ok(if first == '\'' { Token::Number(format!("'{content}'")) } else { Token::Text(content) });
        }
        '.' => (Token::Dot, 1),
        '(' => (Token::Open, 1),
        ')' => (Token::Close, 1),
        '|' => (Token::Pipe, 1),
        ',' => (Token::Comma, 1),
        '=' => (Token::Assign, 1),
        ':' if after_first.starts_with('=') => (Token::Declare, 2),
        _ => return Err(Error::Invalid(format!("`{first}` cannot stand in an action"))),
    };
    *rest = &text[length..];
    Ok(token)
}

/// What a string reads as, and what follows its closing quote.
fn quoted(text: &str, quote: char) -> Result<(String, &str), Error> {
    let unclosed = || Error::invalid("a string is not closed");
    let (mut content, mut chars) = (String::new(), text.chars());
    loop {
        match chars.next().ok_or_else(unclosed)? {
            c if c == quote => return Ok((content, chars.as_str())),
            '\r' if quote == '`' => {}
            c if quote == '`' => content.push(c),
            '\n' => return Err(unclosed()),
            '\\' => content.push(escape(&mut chars, quote).ok_or_else(|| Error::invalid("a string has a bad escape"))?),
            c => content.push(c),
        }
    }
}

fn escape(chars: &mut std::str::Chars, quote: char) -> Option<char> {
    let (digits, radix) = match chars.clone().next()? {
        '0'..='7' => (3, 8),
        _ => match chars.next()? {
            'x' => (2, 16),
            'u' => (4, 16),
            'U' => (8, 16),
            c if c == quote || c == '\\' => return Some(c),
            c => return "abfnrtv".find(c).and_then(|position| "\x07\x08\x0c\n\r\t\x0b".chars().nth(position)),
        },
    };
    char::from_u32((0..digits).try_fold(0, |code, _| Some(code * radix + chars.next()?.to_digit(radix)?))?)
}
