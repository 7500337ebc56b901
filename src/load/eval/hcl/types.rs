//! Converts a variable's value to its declared type, which also fills in `optional` attributes.

use hcl_edit::expr::{Expression, ObjectKey};

use super::Context;
use super::value;
use crate::yaml::{Entry, Node, Value};

pub fn convert(node: &mut Node, wanted: &Expression, context: &Context) {
    if node.is_unknown() || node.is_null() {
        return;
    }
    if let Some(name) = wanted.as_variable() {
        let converted = match name.as_str() {
            "string" => node.scalar_text().map(Value::Str),
            "number" => value::as_number(node).map(|number| value::number(number, node.span).value),
            "bool" => value::as_truth(node).map(Value::Bool),
            _ => None,
        };
        node.value = converted.unwrap_or(node.value.clone());
        return;
    }
    let Some((call, inner)) = wanted.as_func_call().and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)))
    else {
        return;
    };
    match call {
        "optional" => convert(node, inner, context),
        "object" if node.is_map() && !node.is_open() => convert_object(node, inner, context),
        "list" | "map" | "set" => {
            for child in node.children_mut() {
                convert(child, inner, context);
            }
            if call == "set" && node.is_list() {
                *node = value::set(node.items().to_vec(), node.span);
            }
        }
        _ => {}
    }
}

/// Attributes that the type does not name are dropped.
fn convert_object(node: &mut Node, attributes: &Expression, context: &Context) {
    let Some(attributes) = attributes.as_object() else { return };
    let mut converted = Node::empty_map(node.span);
    for (key, wanted) in attributes.iter() {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
        };
        let optional = wanted.expr().as_func_call().filter(|call| call.name.name.as_str() == "optional");
        let default = optional.and_then(|call| call.args.get(1)).map(|default| context.value(default));
        let mut entry = match node.entry(name).filter(|entry| !entry.value.is_null()) {
            Some(given) => given.clone(),
            None => Entry::new(name, node.span, default.unwrap_or(Node::new(Value::Null, node.span))),
        };
        convert(&mut entry.value, wanted.expr(), context);
        converted.insert(entry);
    }
    *node = converted;
}
