//! The instances of a block, and its arguments.

use std::rc::Rc;
use std::sync::Arc;

use super::module::Block;
use super::value::{Entries, Turn, Value};
use super::{Caller, Context, Instance, MAX_INSTANCES};
use crate::base::source::Span;

/// These tell Terraform how to treat a block, and are no arguments of it.
const META_ARGUMENTS: [&str; 7] =
    ["count", "for_each", "provider", "providers", "depends_on", "lifecycle", "provisioner"];

impl Context<'_> {
    /// An argument that is set. Null is the same as not set.
    pub fn argument(&self, block: &Block, name: &str) -> Option<Value> {
        Some(self.attribute(block.attribute(name)?)).filter(|value| !value.is_null())
    }

    /// The arguments as an object, in which the nested blocks of one kind are a list.
    pub fn arguments(&self, block: &Block) -> Value {
        let is_argument = |name: &str| !META_ARGUMENTS.contains(&name);
        let mut entries = Entries::default();
        for attribute in block.attributes.iter().filter(|attribute| is_argument(&attribute.name)) {
            entries.insert(&Value::string(&attribute.name, attribute.name_span), self.attribute(attribute));
        }
        for nested in &block.blocks {
            let kind = nested.generated_kind();
            if is_argument(kind) && !entries.known.contains_key(kind) {
                let all = Value::list(self.nested_blocks(block, kind), nested.span);
                entries.insert(&Value::string(kind, nested.name_span), all);
            }
        }
        entries.into_object(block.span)
    }

    /// The arguments of each nested block of a kind, those that `dynamic` makes included.
    pub fn nested_blocks(&self, block: &Block, kind: &str) -> Vec<Value> {
        let mut all = Vec::new();
        for nested in block.blocks.iter().filter(|nested| nested.generated_kind() == kind) {
            if nested.kind != "dynamic" {
                all.push(self.arguments(nested));
                continue;
            }
            let (Some(collection), Some(content)) = (self.argument(nested, "for_each"), nested.blocks.first()) else {
                continue;
            };
            let iterator = nested.attribute("iterator").and_then(|name| name.expression.as_variable());
            for turn in collection.turns().unwrap_or_default() {
                let is_doubtful = turn.is_doubtful;
                let inner = self.with(iterator.map_or(kind, |name| name.as_str()), pair(turn, collection.span));
                all.extend(self.run.nested(|| inner.arguments(content).doubted(is_doubtful)));
            }
        }
        all
    }

    /// A context for each instance of a block. With an unknown number, one stands for all.
    pub fn instances(&self, block: &Block) -> Vec<Self> {
        let top = self.top();
        let Some(repetition) = block.repetition() else { return vec![top] };
        let repeats = top.repeats(block);
        let name = if repetition.name == "count" { "count" } else { "each" };
        repeats.members().map(|repeat| top.with(name, repeat.clone())).collect()
    }

    /// What `each` or `count` is in each instance, as a list.
    fn repeats(&self, block: &Block) -> Value {
        let address = format!("{}.{}[]", block.kind, block.labels.join("."));
        self.remembered(&address, block.span, || {
            let repetition = block.repetition()?;
            let repeats_of = |given: Value| if repetition.name == "count" { counts(&given) } else { pairs(&given) };
            let mut repeats = repeats_of(self.attribute(repetition));
            if repeats.is_empty()
                && self.run.files.request.takes_as_on(self.run.sources().text(block.span))
                && let Some(switch) = repetition.expression.as_conditional()
            {
                // The side that is taken is empty, so this is the other one.
                let sides = [&switch.true_expr, &switch.false_expr];
                let here = self.in_file(repetition.name_span.file);
                repeats = sides.into_iter().filter_map(|side| here.evaluate(side).ok()).flat_map(repeats_of).collect();
            }
            if repeats.len() > MAX_INSTANCES {
                self.run.refuse();
                return None;
            }
            Some(Value::list(repeats, block.span))
        })
    }

    /// The key or the index of the block's instance that this context is.
    pub(super) fn instance_key(&self) -> Option<Value> {
        let repeat = self.bound("each").or(self.bound("count"))?;
        Some(repeat.get("key").or(repeat.get("index")).unwrap_or(repeat).clone())
    }

    /// Whether the block's instance that this context is may not exist.
    pub fn is_doubtful(&self) -> bool {
        self.bound("each").or(self.bound("count")).is_some_and(|repeat| repeat.is_doubtful)
    }

    /// The full address of the block's instance that this context is, such as `module.nodes.aws_iam_role.main.0`.
    pub fn address(&self, block: &Block) -> String {
        let kind = if block.kind == "resource" { String::new() } else { format!("{}.", block.kind) };
        let key = self.instance_key().map(|key| format!(".{}", key.to_text().unwrap_or(key.written().into())));
        format!("{}{kind}{}{}", self.instance.prefix, block.labels.join("."), key.unwrap_or_default())
    }

    /// The top of the module that this instance of a `module` block calls, if that is in the repo.
    pub fn call(&self, block: &Arc<Block>) -> Option<Self> {
        let key = (Rc::as_ptr(&self.instance), self.address(block));
        if let Some(known) = self.run.calls.borrow().get(&key) {
            return Some(self.top_of(known.clone()));
        }
        let module = self.run.module(&self.module().called_by(block, self.run.files)?);
        let caller =
            Caller::Block { block: block.clone(), parent: self.instance.clone(), bindings: self.bindings.clone() };
        let called = Rc::new(Instance::new(module, caller, format!("{}.", key.1)));
        self.run.calls.borrow_mut().insert(key, called.clone());
        Some(self.top_of(called))
    }
}

fn pair(turn: Turn, span: Span) -> Value {
    Value::object([("key", turn.key), ("value", turn.value)], span).doubted(turn.is_doubtful)
}

fn pairs(collection: &Value) -> Vec<Value> {
    let mut turns = Vec::new();
    for candidate in collection.candidates() {
        // Terraform wants a set, and a list that is given for one is read as one.
        let items = candidate.items().map(|items| Value::set(items.iter().cloned(), candidate.span));
        turns.extend(items.as_ref().unwrap_or(candidate).turns().unwrap_or_default());
    }
    let is_choice = collection.is_unknown();
    let turns = turns.into_iter().map(|turn| Turn { is_doubtful: turn.is_doubtful || is_choice, ..turn });
    turns.map(|turn| pair(turn, collection.span)).collect()
}

fn counts(count: &Value) -> Vec<Value> {
    let known = count.candidates().into_iter().map(|it| it.to_int().unwrap_or(1)).max().unwrap_or(1);
    let indices = (0..known).take(MAX_INSTANCES + 1);
    let repeat = |index| Value::object([("index", Value::number(index, count.span))], count.span);
    indices.map(|index: i64| repeat(index).doubted(!count.is_exact())).collect()
}
