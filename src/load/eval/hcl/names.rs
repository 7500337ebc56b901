//! What the names in a module stand for: variables, locals, outputs, and the attributes of resources.

use std::sync::Arc;

use hcl_edit::expr::Expression;

use super::module::Block;
use super::types::Type;
use super::value::{Data, Entries, Evaluated, Failed, Rest, Value};
use super::{Caller, Context, terragrunt};
use crate::base::paths::relative;
use crate::base::source::Span;

impl Context<'_> {
    /// Works a value out once for each instance of the module. What `make` cannot give is unknown.
    pub(super) fn remembered(&self, address: &str, span: Span, make: impl FnOnce() -> Option<Value>) -> Value {
        let known = self.instance.known.borrow().get(address).cloned();
        let value = known.unwrap_or_else(|| {
            self.instance.known.borrow_mut().insert(address.into(), None);
            let made = make();
            self.instance.known.borrow_mut().insert(address.into(), made.clone());
            made
        });
        value.unwrap_or_else(|| Value::unknown(&format!("{}{address}", self.instance.prefix), span))
    }

    /// What two names such as `local.pools` stand for, where they are no block's address.
    pub(super) fn named(&self, root: &str, name: &str, span: Span) -> Value {
        let (top, run) = (self.top(), self.run);
        match (root, name) {
            ("path", "module") => Value::string(&relative(run.root, &self.module().folder).to_string_lossy(), span),
            ("path", "root") => Value::string(".", span),
            ("path", "cwd") => run.absolute(run.root, span),
            ("terraform", _) => Value::unknown(&format!("{root}.{name}"), span),
            _ => self.remembered(&format!("{root}.{name}"), span, || match root {
                "var" => top.variable(name),
                "local" => Some(top.attribute(top.module().locals.get(name)?)),
                "include" => terragrunt::included(name, &top),
                _ => None,
            }),
        }
    }

    /// The module's locals and variables, and the defaults in the types of those.
    pub fn all_named(&self) -> Vec<Value> {
        let locals = self.module().locals.iter().map(|(name, local)| self.named("local", name, local.name_span));
        let mut values: Vec<_> = locals.collect();
        for block in self.module().blocks("variable") {
            values.push(self.named("var", block.label(0), block.name_span));
            if let Some(wanted) = block.attribute("type") {
                let declared = Type::declared(&wanted.expression, &self.in_file(wanted.name_span.file));
                values.push(declared.defaults_alone(block.name_span));
            }
        }
        values
    }

    fn variable(&self, name: &str) -> Option<Value> {
        let block = self.module().block(&["variable", name])?;
        let is_nullable = block.flag("nullable") != Some(false);
        let given = self.given(name, block.span).filter(|given| is_nullable || !given.is_null());
        let mut value = given.or_else(|| self.default_of(block));
        if let Some(wanted) = block.attribute("type") {
            value = self.in_file(wanted.name_span.file).typed(value, &wanted.expression, block);
        }
        let value = value?;
        if block.flag("sensitive") == Some(true) {
            self.run.mark_secret(&value);
        }
        Some(value)
    }

    /// A variable's value as its type makes it. The defaults in the type are a branch, which no value may reach.
    fn typed(&self, value: Option<Value>, declared: &Expression, variable: &Block) -> Option<Value> {
        let wanted = Type::declared(declared, self);
        if wanted.has_defaults() {
            if self.is_assumed(variable.name_span) {
                return Some(wanted.defaults_alone(variable.name_span));
            }
            let is_given = value.as_ref().is_some_and(|value| value.is_exact() && !value.is_blank());
            self.note_branches(variable.name_span, [Some(self.span(declared)), None], Some(is_given));
        }
        let value = value?;
        self.run.spend(value.size());
        Some(wanted.convert(&value))
    }

    fn given(&self, name: &str, span: Span) -> Option<Value> {
        match &self.instance.caller {
            Caller::Outside(variables) => variables.index(&Value::string(name, span), span).ok(),
            Caller::Block { block, parent, bindings } => {
                let caller = Self { bindings: bindings.clone(), ..self.top_of(parent.clone()) };
                Some(caller.attribute(block.attribute(name)?))
            }
        }
    }

    /// A blank default of a root module is there to be replaced.
    fn default_of(&self, variable: &Block) -> Option<Value> {
        let default = self.attribute(variable.attribute("default")?);
        if !default.is_blank() || !matches!(self.instance.caller, Caller::Outside(_)) {
            return Some(default);
        }
        let is_object = variable
            .attribute("type")
            .and_then(|it| it.expression.as_func_call())
            .is_some_and(|it| it.name.name.as_str() == "object");
        match default.data() {
            // It only brings in the defaults of its attributes.
            Data::Object(_) if is_object => Some(default),
            Data::Object(_) => Some(Entries { rest: Rest::NewKeys, ..Entries::default() }.into_object(default.span)),
            _ => None,
        }
    }

    /// The instance of a block that has this key or index.
    pub(super) fn instance_of(&self, block: &Block, key: &Value) -> Result<Option<Self>, Failed> {
        let instances = self.instances(block);
        let is_settled = key.is_exact() && !instances.iter().any(Self::is_doubtful);
        let has_key = |instance: &Self| instance.instance_key().is_some_and(|it| it.to_text() == key.to_text());
        match instances.into_iter().find(has_key).filter(|_| key.is_exact()) {
            None if is_settled => Err(Failed),
            found => Ok(found),
        }
    }

    /// An attribute of the resource, the data source or the module that this context is an instance of.
    pub fn output(&self, block: &Arc<Block>, name: &str) -> Value {
        let address = self.address(block);
        let local_address = &address[self.instance.prefix.len()..];
        self.remembered(&format!("{local_address}.{name}"), block.name_span, || {
            if block.kind == "module"
                && let Some(called) = self.call(block)
            {
                let output = called.module().block(&["output", name])?;
                let value = called.attribute(output.attribute("value")?);
                if output.flag("sensitive") == Some(true) {
                    self.run.mark_secret(&value);
                }
                return Some(value);
            }
            let argument = || self.argument(block, name).filter(|_| block.kind != "module");
            (self.run.externals)(block, name, self).or_else(argument)
        })
    }

    /// `resource[*].name`.
    pub(super) fn outputs(&self, block: &Arc<Block>, name: &str, span: Span) -> Evaluated {
        let instances = self.instances(block).into_iter();
        Ok(Value::tuple(instances.map(|it| it.output(block, name).doubted(it.is_doubtful())), span))
    }
}
