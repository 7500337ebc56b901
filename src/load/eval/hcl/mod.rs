//! Evaluates HCL. A run has an instance for each call of a module, and an expression stands in a context of one.

mod collections;
mod data_sources;
mod encode;
mod expression;
mod functions;
pub mod module;
mod names;
mod template;
pub mod terragrunt;
mod types;
pub mod value;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::module::{Module, span_in};
use self::value::{Evaluated, Failed};
use crate::base::paths::normalize;
use crate::base::source::{FileId, Span};
use crate::load::discover::Files;
use crate::load::eval::Traces;
use crate::load::memo::Memo;
use crate::yaml::Node;

/// How many values the evaluation of one root module may make.
pub const MAX_VALUES: usize = 5_000_000;
/// How many instances one block may have.
pub const MAX_INSTANCES: usize = 1_000;
/// How deep expressions, references and module calls may nest, all told.
const MAX_DEPTH: usize = 100;

pub type Modules = Memo<PathBuf, Arc<Module>>;

/// The evaluation of one root module with one set of variables.
pub struct Run<'a> {
    pub files: &'a Files<'a>,
    pub modules: &'a Modules,
    pub root: &'a Path,
    pub traces: Traces<'a>,
    /// The files that were read, and the folders that were listed.
    pub reads: RefCell<Vec<PathBuf>>,
    pub spent: Cell<usize>,
    pub depth: Cell<usize>,
}

impl<'a> Run<'a> {
    pub fn new(root: &'a Path, modules: &'a Modules, files: &'a Files<'a>) -> Self {
        let traces = Traces::new(files.sources());
        Self { files, modules, root, traces, reads: RefCell::default(), spent: Cell::new(0), depth: Cell::new(0) }
    }

    pub fn module(&self, folder: &Path) -> Arc<Module> {
        self.modules.get_or_make(folder.to_owned(), || Arc::new(Module::read(folder, self.files)))
    }

    /// Terraform runs in the root module's folder, so paths are from there.
    pub fn open(&self, name: &str) -> Option<FileId> {
        let path = normalize(self.root, name);
        let id = self.files.open(&path);
        self.reads.borrow_mut().push(path);
        id
    }

    pub fn spend(&self, values: usize) {
        self.spent.set(self.spent.get().saturating_add(values));
    }

    pub fn is_past_limit(&self) -> bool {
        self.spent.get() > MAX_VALUES
    }

    /// Runs `work` one level down, unless a limit has been reached.
    pub fn nested<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= MAX_DEPTH {
            self.spend(usize::MAX);
        }
        if self.is_past_limit() {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }
}

/// Where a module's variables come from.
pub enum Caller {
    /// A person or a pipeline, who may give more than the repo shows.
    Outside {
        /// Take `false` and `0` for defaults that are meant to be changed, as `""` is.
        doubts_switches: bool,
    },
    Module,
}

pub struct Instance<'a> {
    pub run: &'a Run<'a>,
    pub module: Arc<Module>,
    pub given: Node,
    pub caller: Caller,
    /// By address. `None` marks one that is being worked out, which ends a cycle.
    known: RefCell<FxHashMap<String, Option<Node>>>,
}

impl<'a> Instance<'a> {
    pub fn new(run: &'a Run<'a>, folder: &Path, given: Node, caller: Caller) -> Self {
        Self { run, module: run.module(folder), given, caller, known: RefCell::default() }
    }

    pub fn context(&self, file: FileId) -> Context<'_> {
        Context { instance: self, file, bindings: None, is_template_file: false }
    }
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Context<'a> {
    pub instance: &'a Instance<'a>,
    pub file: FileId,
    pub bindings: Option<Rc<Binding>>,
    /// A template file sees only the variables that it is given.
    pub is_template_file: bool,
}

/// A name that a loop or a template gives, and those from further out.
pub struct Binding {
    name: String,
    value: Node,
    outer: Option<Rc<Binding>>,
}

impl Context<'_> {
    pub fn with(&self, name: &str, value: Node) -> Self {
        let binding = Binding { name: name.into(), value, outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(binding)), ..self.clone() }
    }

    /// With the variables of one turn of a loop.
    pub fn in_turn(&self, key_name: Option<&str>, value_name: &str, (key, value): (Node, Node)) -> Self {
        key_name.map_or(self.clone(), |name| self.with(name, key)).with(value_name, value)
    }

    fn bound(&self, name: &str) -> Option<&Node> {
        let mut bindings = std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| binding.name == name).map(|binding| &binding.value)
    }

    pub fn span(&self, part: &impl hcl_edit::Span) -> Span {
        span_in(self.file, part.span())
    }
}

/// The text of a file, as `file` gives it.
pub fn file_text(run: &Run, name: &Node) -> Evaluated {
    let Some(path) = name.as_str() else { return Ok(value::unknown_from("file", [name], name.span)) };
    let id = run.open(path).ok_or(Failed)?;
    Ok(value::string(run.files.text(id), run.traces.sources.whole(id)))
}
