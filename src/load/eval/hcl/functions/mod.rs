//! Terraform's functions, as far as manifests are built with them. Any other gives an unknown value.

mod collections;
mod files;
mod scalars;
mod text;

pub use collections::equals;
pub use files::{file_text, fileset};
use hcl_edit::expr::{Expression, FuncCall};

use super::value::{Evaluated, Failed, Value};
use super::{Context, terragrunt};
use crate::base::source::Span;

/// These take the same time however large their first argument is.
const LOOKUPS: [&str; 3] = ["lookup", "element", "length"];

pub(super) fn call(call: &FuncCall, span: Span, context: &Context) -> Evaluated {
    let Some((last, before)) = fallback_of(call, span, context) else { return result_of(call, span, context) };
    if context.is_assumed(before) {
        return context.evaluate(last);
    }
    let (result, body) = (result_of(call, span, context), context.span(last));
    let is_taken = result.as_ref().is_ok_and(|result| body.contains(result.span));
    context.note_branches(before, [Some(body), None], Some(is_taken));
    result
}

/// The argument that a call gives when the others give nothing, and the part of the call before it.
fn fallback_of<'a>(call: &'a FuncCall, span: Span, context: &Context) -> Option<(&'a Expression, Span)> {
    let first_fallback = match call.name.name.as_str() {
        "try" | "coalesce" | "coalescelist" => 1,
        "lookup" => 2,
        _ => return None,
    };
    let last = call.args.len().checked_sub(1).filter(|last| *last >= first_fallback && !call.args.expand_final())?;
    let before = Span { end: context.span(call.args.get(last - 1)?).end, ..span };
    Some((call.args.get(last)?, before))
}

fn result_of(call: &FuncCall, span: Span, context: &Context) -> Evaluated {
    let (name, run) = (call.name.name.as_str(), context.run);
    match name {
        "try" => return call.args.iter().find_map(|argument| context.evaluate(argument).ok()).ok_or(Failed),
        "can" => {
            return Ok(match context.evaluate(call.args.get(0).ok_or(Failed)?) {
                Ok(result) if !result.is_exact() => Value::unknown_from(name, [&result], span),
                result => Value::boolean(result.is_ok(), span),
            });
        }
        _ => {}
    }
    let mut arguments = call.args.iter().map(|argument| context.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
    if let Some(last) = arguments.pop_if(|_| call.args.expand_final()) {
        let is_settled = !last.is_open();
        match last.items() {
            Some(items) if is_settled => arguments.extend_from_slice(items),
            _ => return Ok(Value::unknown_from(name, arguments.iter().chain([&last]), span)),
        }
    }
    if !LOOKUPS.contains(&name) {
        run.spend(arguments.iter().map(Value::size).fold(0, usize::saturating_add));
    }
    if run.is_past_limit() {
        return Err(Failed);
    }
    let result = match (name, &arguments[..]) {
        ("sensitive", [value]) => {
            run.mark_secret(value);
            Some(Ok(value.clone()))
        }
        ("nonsensitive", [value]) => Some(Ok(value.clone())),
        _ => known_result(name, &arguments, span, context),
    };
    result.unwrap_or_else(|| Ok(Value::unknown_from(name, &arguments, span)))
}

/// `None` where the function is not one of ours, or its result is not known.
fn known_result(name: &str, arguments: &[Value], span: Span, context: &Context) -> Option<Evaluated> {
    let run = context.run;
    if let Some(result) = text::call(name, arguments, span, run) {
        run.spend(result.size());
        run.mark_parts_of_secrets(&result);
        return Some(Ok(result));
    }
    if let Some(result) = scalars::call(name, arguments, span) {
        return Some(result.map(|result| run.derived(result, arguments)));
    }
    collections::call(name, arguments, span)
        .or_else(|| files::call(name, arguments, span, context))
        .or_else(|| terragrunt::call(name, arguments, span, context))
}
