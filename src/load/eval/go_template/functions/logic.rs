//! Truth, comparison, kinds and arithmetic.

use std::cmp::Ordering;

use crate::base::source::Span;
use crate::load::eval::go_template::value::{Data, Value};

pub fn call(name: &str, arguments: &[Value], span: Span) -> Option<Value> {
    let truth = |truth: bool| Data::Bool(truth);
    let data = match (name, arguments) {
        // The operands that could have decided were looked at one by one.
        ("and" | "or", [.., last]) => return Some(last.clone()),
        ("default", [fallback]) => return Some(fallback.clone()),
        ("default", [fallback, given]) => return Some(if given.truth()? { given } else { fallback }.clone()),
        ("ternary", [yes, no, Value { data: Data::Bool(condition), .. }]) => {
            return Some(if *condition { yes } else { no }.clone());
        }
        ("coalesce", _) => match arguments.iter().find(|argument| argument.truth() != Some(false)) {
            Some(first) => return first.truth().map(|_| first.clone()),
            None => Data::Nil,
        },
        ("not" | "empty", [value]) => truth(!value.truth()?),
        ("all", _) => truth(arguments.iter().map(Value::truth).collect::<Option<Vec<_>>>()?.iter().all(|&it| it)),
        ("any", _) => truth(arguments.iter().map(Value::truth).collect::<Option<Vec<_>>>()?.iter().any(|&it| it)),
        ("eq", [first, others @ ..]) if !others.is_empty() => {
            truth(others.iter().map(|other| equals(first, other)).find(|it| *it != Some(false)).unwrap_or(Some(false))?)
        }
        ("ne", [first, second]) => truth(!equals(first, second)?),
        ("lt", [first, second]) => truth(compare(first, second)?.is_lt()),
        ("le", [first, second]) => truth(compare(first, second)?.is_le()),
        ("gt", [first, second]) => truth(compare(first, second)?.is_gt()),
        ("ge", [first, second]) => truth(compare(first, second)?.is_ge()),
        ("deepEqual", [first, second]) if first.is_exact() && second.is_exact() => truth(first.is_same(second)),
        ("kindIs", [kind, value]) => truth(kind_of(value)? == kind.as_str()?),
        ("kindOf", [value]) => return Some(Value::string(kind_of(value)?, span)),
        ("int" | "int64", [value]) => return Some(Value { data: Data::Int(to_int(value)?), span: value.span }),
        ("atoi", [text]) => {
            return Some(Value { data: Data::Int(text.as_str()?.parse().unwrap_or(0)), span: text.span });
        }
        _ => Data::Int(arithmetic(name, &arguments.iter().map(to_int).collect::<Option<Vec<_>>>()?)?),
    };
    Some(Value { data, span })
}

fn equals(first: &Value, second: &Value) -> Option<bool> {
    match (&first.data, &second.data) {
        (Data::Unknown(_), _) | (_, Data::Unknown(_)) => None,
        (Data::Nil, _) | (_, Data::Nil) => Some(first.is_nil() && second.is_nil()),
        (Data::Bool(first), Data::Bool(second)) => Some(first == second),
        _ => compare(first, second).map(Ordering::is_eq),
    }
}

/// Go compares only values of one kind, so not even an integer with a float.
fn compare(first: &Value, second: &Value) -> Option<Ordering> {
    match (&first.data, &second.data) {
        (Data::Int(first), Data::Int(second)) => Some(first.cmp(second)),
        (Data::Float(first), Data::Float(second)) => first.partial_cmp(second),
        _ => Some(first.as_str()?.cmp(second.as_str()?)),
    }
}

/// An integer is an `int`, an `int64` or a `uint64`, by what made it.
fn kind_of(value: &Value) -> Option<&'static str> {
    match value.data {
        Data::Nil => Some("invalid"),
        Data::Bool(_) => Some("bool"),
        Data::Float(_) => Some("float64"),
        Data::Text(_) => Some("string"),
        Data::List(_) => Some("slice"),
        Data::Map(_) => Some("map"),
        Data::Int(_) | Data::Unknown(_) => None,
    }
}

/// Sprig takes what is no number for zero, and reads a string that starts with `0` in another base.
fn to_int(value: &Value) -> Option<i64> {
    match &value.data {
        Data::Nil => Some(0),
        Data::Bool(truth) => Some(i64::from(*truth)),
        Data::Int(whole) => Some(*whole),
        Data::Float(fraction) => format!("{}", fraction.trunc()).parse().ok(),
        _ => match value.as_str()? {
            text if !text.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c)) => Some(0),
            text => text.parse().ok().filter(|whole: &i64| whole.to_string() == text),
        },
    }
}

fn arithmetic(name: &str, numbers: &[i64]) -> Option<i64> {
    match (name, numbers) {
        ("add", _) => numbers.iter().try_fold(0_i64, |sum, number| sum.checked_add(*number)),
        ("mul", [_, ..]) => numbers.iter().try_fold(1_i64, |product, number| product.checked_mul(*number)),
        ("add1", [number]) => number.checked_add(1),
        ("sub", [first, second]) => first.checked_sub(*second),
        ("div", [first, second]) => first.checked_div(*second),
        ("mod", [first, second]) => first.checked_rem(*second),
        ("max", _) => numbers.iter().max().copied(),
        ("min", _) => numbers.iter().min().copied(),
        _ => None,
    }
}
