//! A `terragrunt.hcl`: the module that it applies, and the variables that it gives that module.

use std::path::{Path, PathBuf};

use super::module::{Block, Module};
use super::value::{Entries, Evaluated, Failed, Rest, Value};
use super::{Context, Run, encode};
use crate::base::paths::{normalize, parent, relative};
use crate::base::source::Span;

pub const FILE_NAME: &str = "terragrunt.hcl";

pub struct Config {
    pub source: Option<Value>,
    /// An object.
    pub inputs: Value,
}

impl Config {
    /// With what it includes. `None` if the file does not parse.
    pub fn read(path: &Path, run: &Run) -> Option<Self> {
        let unit = open(path, run)?;
        let mut config = Self::of(&unit)?;
        for include in unit.module().blocks("include").collect::<Vec<_>>().into_iter().rev() {
            let strategy = include.literal("merge_strategy");
            if strategy == Some("no_merge") {
                continue;
            }
            let span = config.inputs.span;
            let included = open_included(include, &unit).as_ref().and_then(Self::of);
            let Self { source, inputs } =
                included.unwrap_or(Self { source: None, inputs: Value::unknown("inputs", span) });
            config.source = config.source.or(source);
            config.inputs = lay_over(&inputs, &config.inputs, strategy == Some("deep"));
        }
        Some(config)
    }

    fn of(file: &Context) -> Option<Self> {
        let module = file.module();
        let span = file.run.sources().whole(*module.files.first()?);
        let mut inputs = Entries::default();
        if let Some(given) = module.attributes.iter().find(|attribute| attribute.name == "inputs") {
            inputs.merge(&file.attribute(given));
        }
        let source = module.blocks("terraform").find_map(|block| file.argument(block, "source"));
        Some(Self { source, inputs: inputs.into_object(span) })
    }

    /// The module's folder, if it is in the repo. With no `source`, that is the file's own folder.
    pub fn module(&self, run: &Run) -> Option<PathBuf> {
        let Some(source) = &self.source else { return Some(run.root.to_owned()) };
        run.path_in(source).filter(|path| !source.written().contains(':') && run.files.host().is_dir(path))
    }

    /// The inputs as the module receives them. They pass through the environment, where a variable that declares no
    /// type takes the text as it is.
    pub fn variables_of(&self, module: &Module) -> Value {
        let mut entries = self.inputs.entries().cloned().unwrap_or_default();
        entries.known.retain(|_, entry| !entry.value.is_null());
        for (name, entry) in &mut entries.known {
            let declared = module.block(&["variable", name]).and_then(|variable| variable.attribute("type"));
            let is_text =
                declared.is_none_or(|it| it.expression.as_variable().is_some_and(|it| it.as_str() == "string"));
            if is_text && entry.value.written().is_empty() && entry.value.as_str().is_none() {
                entry.value = Value::traced(encode::json(&entry.value), entry.value.span);
            }
        }
        entries.into_object(self.inputs.span)
    }
}

fn open<'a>(path: &Path, run: &'a Run<'a>) -> Option<Context<'a>> {
    run.note_read(path.to_owned());
    let whole = run.sources().whole(run.files.open(path)?);
    Some(Context::root(run, path, Entries::default().into_object(whole)))
}

fn open_included<'a>(include: &Block, unit: &Context<'a>) -> Option<Context<'a>> {
    open(&unit.run.path_in(&unit.argument(include, "path")?)?, unit.run)
}

/// A deep merge also joins lists, and goes into maps.
fn lay_over(base: &Value, over: &Value, is_deep: bool) -> Value {
    let mut merged = Entries::default();
    merged.merge(base);
    merged.merge(over);
    for (key, entry) in merged.known.iter_mut().filter(|_| is_deep) {
        let Some((below, above)) = base.get(key).zip(over.get(key)) else { continue };
        if below.entries().is_some() && above.entries().is_some() {
            entry.value = lay_over(below, above, true);
        } else if below.items().is_some() && above.items().is_some() {
            entry.value = Value::tuple(below.members().chain(above.members()).cloned(), above.span);
        } else if below.is_unknown() && above.to_traced().is_none() {
            entry.value = Value::unknown_from("merge", [below, above], above.span);
        }
    }
    merged.into_object(over.span)
}

/// `include.NAME`, or `include.locals` where the block has no label.
pub(super) fn included(name: &str, unit: &Context) -> Option<Value> {
    if let Some(include) = unit.module().block(&["include", name]) {
        return exposed(&open_included(include, unit)?, include.span);
    }
    let include = unit.module().block(&["include"])?;
    exposed(&open_included(include, unit)?, include.span)?.get(name).cloned()
}

/// Terragrunt's functions that only look at the repo. `None` for any other.
pub(super) fn call(name: &str, arguments: &[Value], span: Span, context: &Context) -> Option<Evaluated> {
    let run = context.run;
    let as_text = |path: PathBuf| Some(Ok(Value::string(&path.to_string_lossy(), span)));
    let path = match name {
        "get_terragrunt_dir" | "get_original_terragrunt_dir" => run.root.to_owned(),
        "get_parent_terragrunt_dir" => including_folder(context)?,
        "get_repo_root" => run.checkout().to_owned(),
        "get_path_to_repo_root" => return as_text(relative(run.root, run.checkout())),
        "get_path_from_repo_root" => return as_text(relative(run.checkout(), run.root)),
        "path_relative_to_include" => return as_text(relative(&including_folder(context)?, run.root)),
        "path_relative_from_include" => return as_text(relative(run.root, &including_folder(context)?)),
        "find_in_parent_folders" => {
            let name = arguments.first().map_or(Some(FILE_NAME), Value::as_str)?;
            let host = run.files.host();
            let mut candidates = parent(run.root).ancestors().map(|folder| normalize(folder, name));
            match candidates.find(|path| host.is_file(path) || host.is_dir(path)) {
                Some(path) => path,
                None => return Some(arguments.get(1).cloned().ok_or(Failed)),
            }
        }
        "read_terragrunt_config" => {
            let Some(other) = open(&run.path_in(arguments.first()?)?, run) else {
                return arguments.get(1).cloned().map(Ok);
            };
            return exposed(&other, span).map(Ok);
        }
        _ => return None,
    };
    Some(Ok(run.absolute(&path, span)))
}

/// The folder of the included file: the one that is being read, or the unit's only one.
fn including_folder(context: &Context) -> Option<PathBuf> {
    let module = context.module();
    if module.folder != context.run.root {
        return Some(module.folder.clone());
    }
    let [include] = module.blocks("include").collect::<Vec<_>>()[..] else { return None };
    Some(parent(&context.run.path_in(&context.argument(include, "path")?)?).to_owned())
}

/// What one file shows to another: its locals and its inputs, and more that is not known.
fn exposed(file: &Context, span: Span) -> Option<Value> {
    let mut names: Vec<_> = file.module().locals.keys().collect();
    names.sort_unstable();
    let locals = Value::object(names.into_iter().map(|name| (name.as_str(), file.named("local", name, span))), span);
    let mut config = Entries { rest: Rest::NewKeys, ..Entries::default() };
    config.merge(&Value::object([("locals", locals), ("inputs", Config::of(file)?.inputs)], span));
    Some(config.into_object(span))
}
