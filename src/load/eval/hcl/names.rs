//! What the names in a module stand for: variables, locals, data sources, outputs, and `each` and `count`.

use hcl_edit::Span as _;
use hcl_edit::structure::Block;

use super::module::{In, attribute, label, span_in};
use super::value::{self, unknown};
use super::{Caller, Context, Instance, MAX_INSTANCES, data_sources, types};
use crate::base::paths::relative;
use crate::base::source::Span;
use crate::yaml::{Node, Value};

impl<'a> Instance<'a> {
    /// What an address such as `local.pools` stands for. It takes as many of `names` as it needs, and says how many.
    pub fn resolve(&self, names: &[&str], span: Span) -> (Node, usize) {
        let length = if names.first() == Some(&"data") || names.first() == Some(&"module") { 3 } else { 2 };
        let names = &names[..length.min(names.len())];
        match *names {
            ["path", "module"] => {
                return (value::string(&relative(self.run.root, &self.module.folder).to_string_lossy(), span), 2);
            }
            ["path", "root" | "cwd"] => return (value::string(".", span), 2),
            _ => {}
        }
        let address = names.join(".");
        if let Some(known) = self.known.borrow().get(&address) {
            return (known.clone().unwrap_or_else(|| unknown(&address, span)), names.len());
        }
        self.known.borrow_mut().insert(address.clone(), None);
        let found = match *names {
            ["var", name] => self.variable(name),
            ["local", name] => self.module.locals().get(name).map(|local| self.context(local.file).value(local.part)),
            ["data", kind, name] => {
                self.module.block("data", &[kind, name]).and_then(|block| data_sources::read(self, &block))
            }
            ["module", name, output] => self.output(name, output),
            _ => None,
        };
        self.known.borrow_mut().insert(address.clone(), found.clone());
        (found.unwrap_or_else(|| unknown(&address, span)), names.len())
    }

    fn variable(&self, name: &str) -> Option<Node> {
        let In { file, part: block } = self.module.block("variable", &[name])?;
        let context = self.context(file);
        let is_nullable = attribute(block, "nullable").and_then(|it| it.as_bool()) != Some(false);
        let mut value = match self.given.get(name).filter(|given| is_nullable || !given.is_null()) {
            Some(given) => given.clone(),
            None => {
                Some(context.value(attribute(block, "default")?)).filter(|default| !self.waits_for_value(default))?
            }
        };
        if let Some(wanted) = attribute(block, "type") {
            types::convert(&mut value, wanted, &context);
        }
        if attribute(block, "sensitive").and_then(|it| it.as_bool()) == Some(true) {
            self.mark_secret(&value);
        }
        Some(value)
    }

    /// A blank default of a root module is there to be replaced.
    fn waits_for_value(&self, default: &Node) -> bool {
        let Caller::Outside { doubts_switches } = self.caller else { return false };
        match &default.value {
            Value::Bool(false) | Value::Int(0) => doubts_switches,
            Value::Str(text) => text.is_empty(),
            Value::Null | Value::List(_) | Value::Map(_) => default.children().next().is_none(),
            _ => false,
        }
    }

    pub fn mark_secret(&self, value: &Node) {
        if let Some(text) = value.as_str() {
            self.run.traces.sources.mark_secret(value.span, text);
        }
        for child in value.children() {
            self.mark_secret(child);
        }
    }

    fn output(&self, call: &str, name: &str) -> Option<Node> {
        let block = self.module.block("module", &[call])?;
        if attribute(block.part, "for_each").or(attribute(block.part, "count")).is_some() {
            return None;
        }
        let called = self.call(block.part, &self.context(block.file))?;
        let output = called.module.block("output", &[name])?;
        Some(called.context(output.file).value(attribute(output.part, "value")?))
    }

    /// The instance that a `module` block makes, if the module is in the repo.
    pub fn call(&self, block: &Block, context: &Context) -> Option<Instance<'a>> {
        let folder = self.module.called_by(block)?;
        let is_argument =
            |name: &str| !["source", "version", "count", "for_each", "providers", "depends_on"].contains(&name);
        let arguments = block.body.attributes().filter(|attribute| is_argument(&attribute.key));
        let given = arguments.map(|attribute| (attribute.key.as_str(), context.value(&attribute.value)));
        Some(Instance::new(self.run, &folder, value::map(given, span_in(context.file, block.span())), Caller::Module))
    }

    /// What `each` or `count` is in each instance of a block. With an unknown number, one stands for all.
    pub fn repeats(&self, block: &In<Block>) -> Vec<Option<(&'static str, Node)>> {
        let (context, span) = (self.context(block.file), span_in(block.file, block.part.span()));
        let each = |(key, value): (Node, Node)| Some(("each", value::map([("key", key), ("value", value)], span)));
        let count = |index: Node| Some(("count", value::map([("index", index)], span)));
        let repeats: Vec<_> = if let Some(collection) = attribute(block.part, "for_each") {
            let collection = context.value(collection);
            let collection =
                if collection.is_list() { value::set(collection.items().to_vec(), span) } else { collection };
            value::turns(&collection).unwrap_or_default().into_iter().map(each).collect()
        } else if let Some(number) = attribute(block.part, "count") {
            match value::as_number(&context.value(number)) {
                Some(number) => (0..(number as usize).min(MAX_INSTANCES + 1))
                    .map(|index| count(value::number(index as f64, span)))
                    .collect(),
                None => vec![count(value::number(0.0, span))],
            }
        } else {
            vec![None]
        };
        if repeats.len() > MAX_INSTANCES {
            self.run.spend(usize::MAX);
            return Vec::new();
        }
        if repeats.is_empty() {
            tracing::info!("left {:?} {:?}: it has no instance", label(block.part, 0), label(block.part, 1));
        }
        repeats
    }
}
