//! A `terragrunt.hcl`: the module that it applies, and the variables that it gives that module.

use std::path::{Path, PathBuf};

use super::module::attribute;
use super::value::{self, Evaluated, Failed};
use super::{Caller, Context, Instance, Run};
use crate::base::paths::{normalize, parent, relative};
use crate::base::source::Span;
use crate::yaml::{Entry, Node, Value};

pub const FILE_NAME: &str = "terragrunt.hcl";

pub struct Config {
    pub source: Option<Node>,
    pub inputs: Node,
}

impl Config {
    /// With what it includes. `None` if the file does not parse.
    pub fn read(path: &Path, run: &Run) -> Option<Self> {
        let unit = instance(path, run)?;
        let mut config = Self::of(&unit)?;
        for include in unit.module.blocks("include").collect::<Vec<_>>().into_iter().rev() {
            let argument = |name| attribute(include.part, name).map(|it| unit.context(include.file).value(it));
            let strategy = argument("merge_strategy");
            let strategy = strategy.as_ref().and_then(Node::as_str);
            if strategy == Some("no_merge") {
                continue;
            }
            let included = argument("path").and_then(|path| instance(&normalize(run.root, path.as_str()?), run));
            let Some(mut included) = included.as_ref().and_then(Self::of) else {
                config.inputs.allow_omissions();
                continue;
            };
            lay_over(&mut included.inputs, &config.inputs, strategy == Some("deep"));
            config = Self { source: config.source.or(included.source), inputs: included.inputs };
        }
        Some(config)
    }

    fn of(instance: &Instance) -> Option<Self> {
        let (file, body) = instance.module.files.first()?;
        let context = instance.context(*file);
        let source = instance.module.blocks("terraform").find_map(|block| attribute(block.part, "source"));
        let mut inputs = Node::empty_map(instance.run.traces.sources.whole(*file));
        if let Some(given) = body.get_attribute("inputs") {
            lay_over(&mut inputs, &context.value(&given.value), false);
        }
        Some(Self { source: source.map(|source| context.value(source)), inputs })
    }

    /// The module's folder, if it is in the repo. With no `source`, that is the file's own folder.
    pub fn module(&self, folder: &Path) -> Option<PathBuf> {
        let Some(source) = &self.source else { return Some(folder.to_owned()) };
        let path = source.as_str().filter(|path| !path.contains(':'))?;
        Some(normalize(folder, path.replace("//", "/"))).filter(|module| module.is_dir())
    }
}

fn instance<'a>(path: &Path, run: &'a Run<'a>) -> Option<Instance<'a>> {
    run.reads.borrow_mut().push(path.to_owned());
    let whole = run.traces.sources.whole(run.files.open(path)?);
    Some(Instance::new(run, path, Node::empty_map(whole), Caller::Module))
}

/// A deep merge also joins lists, and goes into maps.
fn lay_over(base: &mut Node, over: &Node, is_deep: bool) {
    if over.is_open() {
        // It could replace any of them.
        *base = Node::empty_map(over.span);
        base.allow_omissions();
    }
    for entry in over.entries() {
        match base.get_mut(&entry.key) {
            Some(earlier) if is_deep && earlier.is_map() && entry.value.is_map() => {
                lay_over(earlier, &entry.value, true)
            }
            Some(Node { value: Value::List(earlier), .. }) if is_deep && entry.value.is_list() => {
                earlier.extend_from_slice(entry.value.items());
            }
            _ => base.insert(entry.clone()),
        }
    }
}

/// Terragrunt's functions that only look at the repo. `None` for any other.
pub fn call(name: &str, arguments: &[Node], span: Span, context: &Context) -> Option<Evaluated> {
    let run = context.instance.run;
    let path = match name {
        "get_terragrunt_dir" | "get_original_terragrunt_dir" => run.root.to_owned(),
        "get_parent_terragrunt_dir" if context.instance.module.folder != run.root => {
            context.instance.module.folder.clone()
        }
        "get_repo_root" => run.files.host().repository_root(run.root)?.to_owned(),
        "get_path_to_repo_root" => relative(run.root, run.files.host().repository_root(run.root)?),
        "find_in_parent_folders" => {
            let name = arguments.first().map_or(Some(FILE_NAME), Node::as_str)?;
            let mut candidates = parent(run.root).ancestors().map(|folder| folder.join(name));
            match candidates.find(|path| path.exists()) {
                Some(path) => path,
                None => return Some(arguments.get(1).cloned().ok_or(Failed)),
            }
        }
        "read_terragrunt_config" => return read_config(&normalize(run.root, arguments.first()?.as_str()?), span, run),
        _ => return None,
    };
    Some(Ok(value::string(&path.to_string_lossy(), span)))
}

fn read_config(path: &Path, span: Span, run: &Run) -> Option<Evaluated> {
    let other = instance(path, run)?;
    let mut names: Vec<_> = other.module.locals().into_keys().collect();
    names.sort_unstable();
    let locals = names.into_iter().map(|name| (name, other.resolve(&["local", name], span).0));
    let mut config = value::map([("locals", value::map(locals, span))], span);
    config.insert(Entry::new("inputs", span, Config::of(&other)?.inputs));
    config.allow_omissions();
    Some(Ok(config))
}
