//! The functions that an expression can call: Kubernetes' own, and those that the rewrites stand on.

use std::sync::Arc;

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{Expr, IdedExpr};
use kube_cel::cel::extractors::This;
use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::{Context, ExecutionError, FunctionContext, ResolveResult, Value};

pub(super) const TYPES: [&str; 10] =
    ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// The `[key, value]` pairs of a map, or the `[index, item]` pairs of a list.
pub(super) const PAIRS: &str = "karp_pairs";
/// An optional as a list of one item or none, and such a list as an optional.
pub(super) const AS_LIST: &str = "karp_list";
pub(super) const AS_OPTIONAL: &str = "karp_optional";
/// `==` where a side may be an optional.
pub(super) const EQUALS: &str = "karp_equals";
/// The argument of `quantity`, which takes only a string.
pub(super) const QUANTITY_TEXT: &str = "karp_quantity_text";
/// `exists` and `all`. Its arguments are the result with no items, the range, the item's name, and the predicate.
pub(super) const QUANTIFY: &str = "karp_quantify";

pub(super) fn library() -> Context<'static> {
    let mut context = Context::default().with_all();
    context.add_function(PAIRS, pairs);
    context.add_function(AS_LIST, |optional: Value| -> ResolveResult {
        Ok(Value::from(Vec::from_iter(<&OptionalValue>::try_from(&optional)?.value().cloned())))
    });
    context.add_function(AS_OPTIONAL, |items: Arc<Vec<Value>>| -> ResolveResult {
        Ok(Value::Opaque(Arc::new(items.first().cloned().map_or(OptionalValue::none(), OptionalValue::of))))
    });
    context.add_function(EQUALS, |a: Value, b: Value| -> ResolveResult { Ok(Value::Bool(are_equal(&a, &b))) });
    context.add_function(QUANTITY_TEXT, |value: Value| -> ResolveResult {
        match value {
            Value::String(_) => Ok(value),
            _ => Err(ExecutionError::function_error("quantity", "it takes a string")),
        }
    });
    context.add_function(QUANTIFY, quantify);
    context.add_function("size", size);
    context.add_function("type", type_name);
    for name in TYPES {
        context.add_variable_from_value(name, name);
    }
    context
}

/// The evaluator takes no two optionals for equal.
fn are_equal(a: &Value, b: &Value) -> bool {
    match [a, b].map(<&OptionalValue>::try_from) {
        [Ok(a), Ok(b)] => a.value() == b.value(),
        _ => a == b,
    }
}

fn pairs(collection: Value) -> ResolveResult {
    let pair = |key: Value, value: &Value| Value::from(vec![key, value.clone()]);
    let pairs: Vec<_> = match &collection {
        Value::Map(map) => map.map.iter().map(|(key, value)| pair(key.into(), value)).collect(),
        Value::List(items) => (0..).zip(items.iter()).map(|(index, item)| pair(Value::Int(index), item)).collect(),
        _ => return Err(ExecutionError::NoSuchOverload),
    };
    Ok(pairs.into())
}

/// One item that settles the answer outweighs another on which the predicate fails. The evaluator stops at the failure.
fn quantify(call: &FunctionContext) -> ResolveResult {
    let [unsettled, range, IdedExpr { expr: Expr::Ident(name), .. }, predicate] = call.args else {
        return Err(ExecutionError::NoSuchOverload);
    };
    let items: Vec<Value> = match call.ptx.resolve(range)? {
        Value::List(items) => items.to_vec(),
        Value::Map(map) => map.map.keys().map(Value::from).collect(),
        _ => return Err(ExecutionError::NoSuchOverload),
    };
    let (unsettled, mut failures) = (call.ptx.resolve(unsettled)?, Vec::new());
    for item in items {
        let mut scope = call.ptx.new_inner_scope();
        scope.add_variable_from_value(name, item);
        match scope.resolve(predicate) {
            Ok(answer) if answer == unsettled => {}
            Ok(answer @ Value::Bool(_)) => return Ok(answer),
            Ok(_) => failures.push(ExecutionError::NoSuchOverload),
            Err(failure) => failures.push(failure),
        }
    }
    // Any other failure may be this evaluator's alone, and hide the item that settles it.
    let telling = failures.into_iter().min_by_key(|failure| matches!(failure, ExecutionError::NoSuchKey(_)));
    telling.map_or(Ok(unsettled), Err)
}

/// The evaluator counts the bytes of a string, and CEL its characters.
fn size(This(value): This<Value>) -> ResolveResult {
    let size = match &value {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.len(),
        Value::Map(map) => map.map.len(),
        _ => return Err(ExecutionError::NoSuchOverload),
    };
    Ok(Value::Int(size as i64))
}

/// The evaluator has no types as values, so their names stand in.
fn type_name(value: Value) -> ResolveResult {
    match value {
        Value::Null => Ok("null_type".into()),
        Value::Float(_) => Ok("double".into()),
        Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::String(_) | Value::List(_) | Value::Map(_) => {
            Ok(value.type_of().to_string().into())
        }
        _ => Err(ExecutionError::NoSuchOverload),
    }
}
