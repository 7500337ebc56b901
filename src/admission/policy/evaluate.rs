//! Evaluates a policy's expressions on one request.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::cel::{Context, ExecutionError, Value};
use rustc_hash::FxHashMap;

use super::expression::{Expression, Read, Unevaluated};
use crate::admission::cel::quietly;
use crate::admission::cel::size::MAX_COST;
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::yaml::{self, Node, Step};

/// The most items and bytes in a variable. Each can double the one before it.
const MAX_VARIABLE_SIZE: u64 = 100_000;
/// What only the server or the user's client fills in.
const SERVER_METADATA: [&str; 5] = ["uid", "creationTimestamp", "resourceVersion", "managedFields", "generation"];

#[derive(Clone)]
pub(super) enum Failure {
    /// It fails on the API server too.
    Error(String),
    /// What it gives there cannot be told here.
    Unknown(SkipKind, String),
}

/// What the globals stand for. `None` is null.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'i> {
    pub object: Option<&'i Node>,
    pub old_object: Option<&'i Node>,
    pub request: &'i Node,
    pub params: Option<&'i Node>,
    /// An error where the object has a namespace that is not in the inputs.
    pub namespace: Result<Option<&'i Node>, ()>,
}

pub(super) struct Evaluator<'e> {
    context: Context<'e>,
    inputs: Inputs<'e>,
    /// The variables that have no value. As on the server, that matters only to an expression that uses one.
    failed: FxHashMap<String, Failure>,
    /// The size of the largest variable.
    widest: u64,
}

impl<'e> Evaluator<'e> {
    pub fn new(library: &'e Context<'static>, inputs: Inputs<'e>, variables: &[(String, Expression)]) -> Self {
        let mut evaluator =
            Self { context: library.new_inner_scope(), inputs, failed: FxHashMap::default(), widest: 0 };
        for name in ["object", "oldObject", "request", "params", "namespaceObject"] {
            if let Ok(node) = evaluator.global(name) {
                evaluator.context.add_variable_from_value(name, node.map_or(Value::Null, to_value));
            }
        }
        for (name, expression) in variables {
            let name = format!("variables.{name}");
            match evaluator.evaluate(expression) {
                Ok(value) if measure(&value).1 <= MAX_VARIABLE_SIZE => {
                    evaluator.widest = evaluator.widest.max(measure(&value).0);
                    evaluator.context.add_variable_from_value(name, value);
                }
                Ok(_) => {
                    let reason = format!("`{name}` is larger than the limit of {MAX_VARIABLE_SIZE} items");
                    evaluator.failed.insert(name, Failure::Unknown(SkipKind::Limit, reason));
                }
                Err(failure) => _ = evaluator.failed.insert(name, failure),
            }
        }
        evaluator
    }

    fn global(&self, name: &str) -> Result<Option<&'e Node>, ()> {
        match name {
            "object" => Ok(self.inputs.object),
            "oldObject" => Ok(self.inputs.old_object),
            "request" => Ok(Some(self.inputs.request)),
            "params" => Ok(self.inputs.params),
            "namespaceObject" => self.inputs.namespace,
            _ => Err(()),
        }
    }

    pub fn holds(&self, expression: &Expression) -> Result<bool, Failure> {
        match self.evaluate(expression)? {
            Value::Bool(holds) => Ok(holds),
            other => {
                Err(Failure::Error(format!("its result has the type {}, and is not true or false", other.type_of())))
            }
        }
    }

    pub fn evaluate(&self, expression: &Expression) -> Result<Value, Failure> {
        let unknown = |kind, reason: &str| Failure::Unknown(kind, reason.to_owned());
        let tree = expression.tree.as_ref().map_err(|cause| match cause {
            Unevaluated::Placeholder => unknown(SkipKind::Unrendered, "the expression has a placeholder"),
            Unevaluated::PastLimit => unknown(SkipKind::Limit, "the expression is past the limit on size"),
            Unevaluated::Unsupported(reason) => unknown(SkipKind::Unsupported, reason),
        })?;
        let mut widest = self.widest;
        for read in &expression.reads {
            let node = self.global(&read.root).ok().flatten().and_then(|root| read.path.resolve(root));
            if node.is_some_and(|node| if read.is_test { node.is_unknown() } else { node.holds_unknown() }) {
                return Err(Failure::Unknown(
                    SkipKind::Placeholder,
                    format!("the value of `{}` is not known", read.path),
                ));
            }
            if matches!(&read.path.0[..], [Step::Key(top), Step::Key(key), ..] if top == "metadata" && SERVER_METADATA.contains(&key.as_str()))
            {
                return Err(Failure::Unknown(
                    SkipKind::Unsupported,
                    format!("only the API server knows `{}`", read.path),
                ));
            }
            widest = widest.max(node.map_or(0, |node| expression.size.widest(node)));
        }
        if expression.size.cost_at(widest) > MAX_COST {
            return Err(Failure::Unknown(
                SkipKind::Limit,
                format!("it could take more than the limit of {MAX_COST} steps"),
            ));
        }
        let result = quietly(|| self.context.resolve(tree))
            .ok_or_else(|| unknown(SkipKind::Unsupported, "the evaluator failed on it"))?;
        result.map_err(|error| self.explain(&error, &expression.reads))
    }

    /// Only an error that is known to be the server's too counts as one.
    fn explain(&self, error: &ExecutionError, reads: &[Read]) -> Failure {
        let is_user = |read: &Read| {
            read.root == "request" && read.path.0.first().is_none_or(|step| *step == Step::Key("userInfo".into()))
        };
        if let Some(read) = reads.iter().find(|read| is_user(read) || self.global(&read.root).is_err()) {
            let what = if read.root == "namespaceObject" {
                "a Namespace that is not in the inputs"
            } else {
                "who applies the object"
            };
            return Failure::Unknown(SkipKind::Unsupported, format!("it depends on {what}"));
        }
        const CONVERSIONS: [&str; 11] = [
            "quantity",
            "duration",
            "int",
            "double",
            "timestamp",
            "asInteger",
            "ip",
            "cidr",
            "containsIP",
            "containsCIDR",
            "semver",
        ];
        match error {
            ExecutionError::UndeclaredReference(name) if self.failed.contains_key(name.as_str()) => {
                self.failed[name.as_str()].clone()
            }
            ExecutionError::UndeclaredReference(name) => {
                Failure::Unknown(SkipKind::Unsupported, format!("`{name}` is not supported"))
            }
            ExecutionError::NoSuchKey(key) => {
                Failure::Error(format!("it reads `{}`, which is not set", text::excerpt(key)))
            }
            ExecutionError::IndexOutOfBounds(_) => Failure::Error("it reads past the end of a list".into()),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                Failure::Error("it divides by zero".into())
            }
            ExecutionError::FunctionError { function, message }
                if CONVERSIONS.contains(&function.as_str())
                    || message.contains("out of range")
                    || message.contains("empty list") =>
            {
                Failure::Error(format!("`{function}` cannot take the value that it is given"))
            }
            // An expression that also names the object alone, as in `oldObject == null`, has guarded against that.
            ExecutionError::NoSuchOverload
                if reads.iter().any(|read| self.selects_from_null(read))
                    && reads.iter().all(|read| !read.path.0.is_empty()) =>
            {
                Failure::Error("it reads a field of an object that this request does not have".into())
            }
            // Its text can quote a whole value.
            _ => Failure::Unknown(
                SkipKind::Unsupported,
                "it applies a function or an operator to a type that it may not take".into(),
            ),
        }
    }

    fn selects_from_null(&self, read: &Read) -> bool {
        !read.path.0.is_empty() && matches!(self.global(&read.root), Ok(None))
    }
}

fn to_value(node: &Node) -> Value {
    match &node.value {
        yaml::Value::Null | yaml::Value::Unknown(_) => Value::Null,
        yaml::Value::Bool(truth) => Value::Bool(*truth),
        yaml::Value::Int(number) => Value::Int(*number),
        yaml::Value::Float(number) => Value::Float(*number),
        yaml::Value::Str(text) => Value::from(text.as_str()),
        yaml::Value::List(items) => Value::List(Arc::new(items.iter().map(to_value).collect())),
        yaml::Value::Map(_) => Value::from(
            node.entries().map(|entry| (entry.key.to_string(), to_value(&entry.value))).collect::<HashMap<_, _>>(),
        ),
    }
}

/// The size of its largest collection, and of all of it.
fn measure(value: &Value) -> (u64, u64) {
    let children: Vec<_> = match value {
        Value::String(text) => return (0, text.len() as u64),
        Value::Bytes(bytes) => return (0, bytes.len() as u64),
        Value::List(items) => items.iter().collect(),
        Value::Map(map) => map.map.values().collect(),
        _ => return (0, 1),
    };
    let count = children.len() as u64;
    children
        .into_iter()
        .map(measure)
        .fold((count, count), |all, child| (all.0.max(child.0), all.1.saturating_add(child.1)))
}
