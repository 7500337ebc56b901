//! Go's own functions, Sprig's, and those that Argo CD and helmfile add. Any other gives an unknown value, and so does
//! one that would read the clock, a file or the environment, or is given arguments that it may refuse.

mod encode;
mod lists;
mod logic;
mod maps;
mod text;

pub use text::normalize;

use super::value::{Data, Value};
use super::{Error, MAX_BYTES, Syntax};
use crate::base::source::Span;
use crate::load::eval::{Traced, Traces};

/// These take the same time however large their arguments are.
const LOOKUPS: [&str; 12] =
    ["and", "or", "not", "index", "get", "getOrNil", "dig", "hasKey", "default", "empty", "required", "include"];

/// What a function needs of the template that calls it.
pub trait Caller {
    fn syntax(&self) -> Syntax;

    fn traces(&self) -> &Traces<'_>;

    /// `place` is where the template's text is written.
    fn fill(&mut self, text: &str, place: Span, dot: &Value) -> Result<Traced, Error>;

    /// What a template that `define` has named writes.
    fn include(&mut self, name: &str, dot: &Value) -> Result<Traced, Error>;

    /// Whether the call is under a condition that is not known.
    fn is_in_doubt(&self) -> bool;

    /// Counts a value against the limits.
    fn weigh(&mut self, value: &Value) -> Result<(), Error>;
}

pub fn call(name: &str, arguments: &[Value], span: Span, caller: &mut dyn Caller) -> Result<Value, Error> {
    // Sprig's `mustMerge` and its kin differ only in how they fail.
    let plain_name = name
        .strip_prefix("must")
        .and_then(|rest| rest.split_at_checked(1))
        .map(|(first, rest)| first.to_lowercase() + rest);
    let name = plain_name.as_deref().unwrap_or(name);
    let weigh_all = |caller: &mut dyn Caller| arguments.iter().try_for_each(|argument| caller.weigh(argument));
    if !LOOKUPS.contains(&name) {
        weigh_all(caller)?;
    }
    let is_helmfile = caller.syntax() == Syntax::Helmfile;
    let result = match (name, arguments) {
        ("fail", [message]) => return Err(Error::Invalid(message.printed().text)),
        ("required", [message, value]) if value.is_nil() || value.as_str() == Some("") => {
            return Err(Error::Invalid(message.printed().text));
        }
        ("required", [_, value]) => Some(value.clone()),
        ("env" | "requiredEnv", [variable]) => {
            variable.as_str().map(|variable| Value { data: Data::Unknown(format!("${{{variable}}}").into()), span })
        }
        ("include", [template, dot]) => match template.as_str() {
            Some(template) => Some(Value::traced(caller.include(template, dot)?, span)),
            None => None,
        },
        ("tpl", [template, dot]) => match template.as_str() {
            Some(text) => Some(Value::traced(caller.fill(text, template.span, dot)?, span)),
            None => None,
        },
        ("get" | "getOrNil", [path, default @ .., map]) if is_helmfile && path.as_str().is_some() => {
            let nil = (name == "getOrNil").then_some(Value { data: Data::Nil, span });
            let path = path.as_str().unwrap_or_default();
            let found =
                path.split('.').filter(|key| !key.is_empty()).try_fold(map.clone(), |value, key| value.get(key));
            Some(
                found
                    .or(default.first().cloned())
                    .or(nil)
                    .ok_or_else(|| Error::Invalid(format!("there is no value for `{path}`")))?,
            )
        }
        _ => logic::call(name, arguments, span)
            .or_else(|| maps::call(name, arguments, span, caller.is_in_doubt()))
            .or_else(|| lists::call(name, arguments, span))
            .or_else(|| text::call(name, arguments, span))
            .or_else(|| encode::call(name, arguments, span, caller)),
    };
    let Some(result) = result else {
        weigh_all(caller)?;
        return Ok(Value::unknown_from(name, arguments, span));
    };
    if !LOOKUPS.contains(&name) {
        caller.weigh(&result)?;
        pass_on_secret(&result, arguments, caller);
    }
    Ok(result)
}

/// Text or a number that is made from a secret is one too.
fn pass_on_secret(result: &Value, arguments: &[Value], caller: &dyn Caller) {
    let sources = caller.traces().sources;
    let is_scalar = |value: &Value| matches!(value.data, Data::Text(_) | Data::Int(_) | Data::Float(_));
    if arguments.iter().any(|argument| is_scalar(argument) && sources.secrets.touches(argument.span)) {
        for made in result.members().iter().chain([result]).filter(|value| is_scalar(value)) {
            sources.secrets.mark(made.span, &made.printed().text);
        }
    }
}

/// Whether a text of this many parts, each of this length, is within the limit.
fn fits(count: usize, length: usize) -> bool {
    count.saturating_mul(length) <= MAX_BYTES
}
