//! The functions that read the repo's files.

use std::path::Path;

use crate::base::paths::{normalize, relative};
use crate::base::source::Span;
use crate::load::eval::Traced;
use crate::load::eval::hcl::value::{Evaluated, Failed, Value};
use crate::load::eval::hcl::{Context, Run, template};

pub fn call(name: &str, arguments: &[Value], span: Span, context: &Context) -> Option<Evaluated> {
    let run = context.run;
    let path = run.path_in(arguments.first()?)?;
    if name == "abspath" {
        return Some(Ok(run.absolute(&path, span)));
    }
    // Nothing is known of what lies outside the repo, not even that it is missing.
    if run.files.host().is_outside(&path) {
        return None;
    }
    Some(match (name, arguments) {
        ("file", _) => file_text(&path, run).ok_or(Failed),
        ("fileexists", _) => {
            run.note_read(path.clone());
            Ok(Value::boolean(run.files.host().is_file(&path), span))
        }
        ("fileset", [_, pattern]) if !run.files.host().is_outside(&normalize(&path, pattern.as_str()?)) => {
            let found = fileset(&path, pattern.as_str()?, run);
            Ok(Value::set(found.iter().map(|it| Value::string(&relative(&path, it).to_string_lossy(), span)), span))
        }
        ("templatefile", [_, variables]) => match run.open(&path) {
            Some(id) => Ok(template::fill_file(id, variables, context)?),
            None => Err(Failed),
        },
        _ => return None,
    })
}

pub fn file_text(path: &Path, run: &Run) -> Option<Value> {
    let id = run.open(path)?;
    let (text, whole) = (run.files.text(id), run.sources().whole(id));
    let mut traced = Traced::default();
    traced.push_written(text, &mut { whole }, run.sources());
    let value = Value::traced(traced, whole);
    run.spend(value.size());
    Some(value)
}

/// The files that match a pattern, in order.
pub fn fileset(folder: &Path, pattern: &str, run: &Run) -> Vec<std::path::PathBuf> {
    let plain = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
    run.note_read(normalize(folder, plain.rsplit_once('/').map_or("", |(folders, _)| folders)));
    let mut found = run.files.host().glob(folder, pattern);
    found.retain(|path| run.files.host().is_file(path));
    found
}
