//! What the evaluation of one root module shares: its files, its limits and its secrets.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::module::{self, Block, Module, Modules};
use super::value::Value;
use super::{Context, Instance};
use crate::base::paths::{normalize, relative};
use crate::base::source::{FileId, Sources, Span};
use crate::load::discover::Files;
use crate::load::eval::{Traced, Traces};

/// How many values the evaluation of one root module may make.
pub const MAX_VALUES: usize = 5_000_000;
/// How many instances one block may have.
pub const MAX_INSTANCES: usize = 1_000;
/// How deep expressions, references and module calls may nest, all told.
pub const MAX_DEPTH: usize = 200;

/// Starts an absolute path. Where the repo is checked out differs from one machine to the next.
const CHECKOUT: &str = "${checkout}";

/// Gives an attribute of a resource, a data source or a module from elsewhere, which its provider or its code decides.
/// The context is that of one instance of the block.
pub type Externals = fn(&Block, &str, &Context) -> Option<Value>;

/// The evaluation of one root module with one set of variables.
pub struct Run<'a> {
    pub files: &'a Files<'a>,
    pub root: &'a Path,
    pub traces: Traces<'a>,
    pub(super) externals: Externals,
    modules: &'a Modules,
    /// The calls of modules, by the caller and the call's address. The caller is kept, so its address stays its own.
    pub(super) calls: RefCell<FxHashMap<(*const Instance, String), Rc<Instance>>>,
    /// The files that were read, and the folders that were listed.
    reads: RefCell<Vec<PathBuf>>,
    spent: Cell<usize>,
    depth: Cell<usize>,
}

impl<'a> Run<'a> {
    pub fn new(root: &'a Path, modules: &'a Modules, externals: Externals, files: &'a Files<'a>) -> Self {
        Self {
            files,
            root,
            traces: Traces::new(files.sources()),
            externals,
            modules,
            calls: RefCell::default(),
            reads: RefCell::default(),
            spent: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    pub fn sources(&self) -> &'a Sources {
        self.traces.sources
    }

    pub fn module(&self, path: &Path) -> Arc<Module> {
        module::read_once(path, self.modules, self.files)
    }

    pub fn note_read(&self, path: PathBuf) {
        self.reads.borrow_mut().push(path);
    }

    pub fn take_reads(&self) -> Vec<PathBuf> {
        let mut reads = self.reads.take();
        reads.sort_unstable();
        reads.dedup();
        reads
    }

    pub fn open(&self, path: &Path) -> Option<FileId> {
        self.note_read(path.to_owned());
        self.files.open(path)
    }

    pub(super) fn checkout(&self) -> &Path {
        self.files.host().repository_root(self.root).unwrap_or(&self.files.request.cwd)
    }

    /// The path that a string names. Terraform runs in the root module's folder, so relative ones are from there.
    pub fn path_in(&self, name: &Value) -> Option<PathBuf> {
        if let Some(name) = name.as_str() {
            return Some(normalize(self.root, name));
        }
        let inside = name.written().strip_prefix(CHECKOUT).filter(|inside| !inside.contains("${"))?;
        Some(normalize(self.checkout(), inside.trim_start_matches('/')))
    }

    /// An absolute path as a string, of which only the part inside the repo is known.
    pub(super) fn absolute(&self, path: &Path, span: Span) -> Value {
        let mut traced = Traced::default();
        traced.push_unknown(CHECKOUT, span);
        if path != self.checkout() {
            traced.push_literal(&format!("/{}", relative(self.checkout(), path).display()), span);
        }
        Value::traced(traced, span)
    }

    pub(super) fn spend(&self, values: usize) {
        self.spent.set(self.spent.get().saturating_add(values));
    }

    pub(super) fn refuse(&self) {
        self.spend(usize::MAX);
    }

    pub fn is_past_limit(&self) -> bool {
        self.spent.get() > MAX_VALUES
    }

    /// Runs `work` one level down, unless a limit has been reached.
    pub fn nested<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        self.spend(1);
        if self.depth.get() >= MAX_DEPTH {
            self.refuse();
        }
        if self.is_past_limit() {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        Some(result)
    }

    /// Keeps each string and number in the value out of all output.
    pub fn mark_secret(&self, value: &Value) {
        if value.to_bool().is_none()
            && let Some(traced) = value.to_traced().filter(|_| !value.is_unknown())
        {
            self.traces.mark_secret(&traced, value.span);
        }
        for member in value.members() {
            self.mark_secret(member);
        }
    }

    pub(super) fn holds_secret(&self, value: &Value) -> bool {
        self.traces.knows_secrets()
            && (value.to_traced().is_some_and(|traced| self.traces.holds_secret(&traced))
                || value.members().any(|member| self.holds_secret(member)))
    }

    /// For a result that is made anew from its inputs, as by `upper`: it is a secret if one of them is.
    pub(super) fn derived<'v>(&self, result: Value, inputs: impl IntoIterator<Item = &'v Value>) -> Value {
        if inputs.into_iter().any(|input| self.holds_secret(input)) {
            self.mark_secret(&result);
        }
        result
    }

    /// For a result that keeps the trace of its inputs, as by `split`: the parts that were cut from a secret are secrets.
    pub(super) fn mark_parts_of_secrets(&self, result: &Value) {
        if !self.traces.knows_secrets() {
            return;
        }
        if let Some(traced) = result.to_traced() {
            self.traces.mark_parts_of_secrets(&traced);
        }
        for member in result.members() {
            self.mark_parts_of_secrets(member);
        }
    }
}
