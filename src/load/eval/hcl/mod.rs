//! Evaluates HCL as Terraform does. Each answer is Terraform's own, or unknown.
//!
//! A run has an instance for each call of a module, and an expression stands in a context of one. Nothing is worked out
//! until something refers to it.

mod assume;
mod blocks;
mod encode;
mod expression;
mod functions;
pub mod module;
mod names;
mod number;
mod run;
mod template;
pub mod terragrunt;
mod tree;
mod types;
mod value;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

pub use assume::Branch;
use assume::Conditions;
pub use functions::{file_text, fileset};
pub use module::Modules;
pub use run::{MAX_DEPTH, MAX_INSTANCES, MAX_VALUES, Run};
use rustc_hash::FxHashMap;
pub use template::fill_file;
pub use types::Type;
pub use value::{Entries, Rest, Turn, Value};

use self::module::{Attribute, Block, Module, span_in};
use crate::base::source::{FileId, Span};

/// Where a module's variables come from.
#[derive(Clone)]
enum Caller {
    /// A person or a pipeline, who gives these values and may give more than the repo shows.
    Outside(Value),
    /// A `module` block, with the `each` or `count` of one of its instances.
    Block { block: Arc<Block>, parent: Rc<Instance>, bindings: Option<Rc<Binding>> },
}

/// One call of a module.
struct Instance {
    module: Arc<Module>,
    caller: Caller,
    /// What its addresses start with, such as `module.nodes.`.
    prefix: String,
    conditions: RefCell<Conditions>,
    /// By address. `None` marks one that is being worked out, which ends a cycle.
    known: RefCell<FxHashMap<String, Option<Value>>>,
}

impl Instance {
    fn new(module: Arc<Module>, caller: Caller, prefix: String) -> Self {
        Self { module, caller, prefix, conditions: RefCell::default(), known: RefCell::default() }
    }
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Context<'a> {
    pub run: &'a Run<'a>,
    instance: Rc<Instance>,
    file: FileId,
    bindings: Option<Rc<Binding>>,
    /// A template file sees only the variables that it is given.
    is_template_file: bool,
}

/// A name that a loop or a template gives, and those from further out.
struct Binding {
    name: String,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl<'a> Context<'a> {
    /// The top of a root module, or of one of Terragrunt's files. `variables` is an object.
    pub fn root(run: &'a Run<'a>, path: &Path, variables: Value) -> Self {
        let file = variables.span.file;
        let instance = Instance::new(run.module(path), Caller::Outside(variables), String::new());
        Self { run, instance: Rc::new(instance), file, bindings: None, is_template_file: false }
    }

    pub fn module(&self) -> &Module {
        &self.instance.module
    }

    /// The top of a module, outside any block.
    fn top_of(&self, instance: Rc<Instance>) -> Self {
        Self { run: self.run, instance, file: self.file, bindings: None, is_template_file: false }
    }

    pub fn top(&self) -> Self {
        self.top_of(self.instance.clone())
    }

    fn in_file(&self, file: FileId) -> Self {
        Self { file, ..self.clone() }
    }

    fn with(&self, name: &str, value: Value) -> Self {
        let binding = Binding { name: name.into(), value, outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(binding)), ..self.clone() }
    }

    /// With the variables of one turn of a loop.
    fn in_turn(&self, key_name: Option<&str>, value_name: &str, turn: value::Turn) -> Self {
        key_name.map_or(self.clone(), |name| self.with(name, turn.key)).with(value_name, turn.value)
    }

    fn bound(&self, name: &str) -> Option<&Value> {
        let mut bindings = std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| binding.name == name).map(|binding| &binding.value)
    }

    fn span(&self, part: &impl hcl_edit::Span) -> Span {
        span_in(self.file, part.span())
    }

    pub fn attribute(&self, attribute: &Attribute) -> Value {
        self.in_file(attribute.name_span.file).value(&attribute.expression)
    }
}
