//! The `git` generator of an ApplicationSet: one row for each folder or file that a pattern matches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::row::{Row, map};
use crate::base::paths::{file_name, parent, relative};
use crate::base::source::Span;
use crate::host::{Host, fixed_part};
use crate::load::deploy::context::DeployerContext;
use crate::load::deploy::locate::{as_pattern, base_of};
use crate::load::eval::go_template::normalize;
use crate::load::render::helm::merge;
use crate::yaml::{self, Node, Placeholders, Value};

pub fn rows(settings: &Node, context: &DeployerContext) -> Vec<Row> {
    let url = settings.get("repoURL").and_then(Node::written).unwrap_or_default();
    if !context.urls.may_be_ours(url) {
        return vec![Row::unknown(settings.span, "this generator reads another repo")];
    }
    let files = context.repo.files;
    let wants_files = settings.items_at("directories").is_empty();
    let (mut taken, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for item in settings.items_at(if wants_files { "files" } else { "directories" }) {
        let Some(written) = item.get("path").and_then(Node::written) else { continue };
        // A parameter that is not known could be any folder's name. For Argo CD, `**` is no more than `*`.
        let pattern = as_pattern(written);
        let Some(base) = base_of(fixed_part(&pattern), context.object.root.span, files) else { continue };
        let find = if wants_files { files_matching } else { folders_matching };
        let is_excluded = item.get("exclude").and_then(Node::as_bool) == Some(true);
        let side = if is_excluded { &mut excluded } else { &mut taken };
        side.extend(find(base, &pattern, files.host()).into_iter().map(|path| (path, base)));
    }
    taken
        .difference(&excluded)
        .flat_map(|(path, base)| rows_of_path(context, path, base, settings, wants_files))
        .collect()
}

/// As `git ls-files` matches them: `*` crosses folders, and a folder stands for all that it holds.
fn files_matching(base: &Path, pattern: &str, host: &dyn Host) -> Vec<PathBuf> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let start = fixed_part(pattern);
    if start == pattern && host.is_file(&base.join(start)) {
        return host.glob(base, start);
    }
    let Ok(glob) = GlobBuilder::new(&literal_braces(pattern)).build() else { return Vec::new() };
    let matcher = glob.compile_matcher();
    let is_match = |path: &PathBuf| (start == pattern || matcher.is_match(relative(base, path))) && host.is_file(path);
    host.glob(base, &format!("{start}/**")).into_iter().filter(is_match).collect()
}

/// Argo CD does not list hidden folders.
fn folders_matching(base: &Path, pattern: &str, host: &dyn Host) -> Vec<PathBuf> {
    // The pattern is held against the bare path, which neither starts with `./` nor ends in a slash.
    if pattern.starts_with(['.', '/']) || pattern.ends_with('/') {
        return Vec::new();
    }
    let is_shown = |path: &PathBuf| relative(base, path).iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
    host.glob(base, &literal_braces(pattern)).into_iter().filter(|path| is_shown(path) && host.is_dir(path)).collect()
}

/// Neither git nor Go takes `{a,b}` for a choice.
fn literal_braces(pattern: &str) -> String {
    pattern.replace('{', "[{]").replace('}', "[}]")
}

fn rows_of_path(context: &DeployerContext, path: &Path, base: &Path, settings: &Node, is_file: bool) -> Vec<Row> {
    let (repo, span) = (context.repo, settings.span);
    let mut of_path = map([("path", path_parameters(&relative(base, path), is_file, span))], span);
    if let Some(prefix) = settings.str_at("pathParamPrefix").filter(|prefix| !prefix.value.is_empty()) {
        of_path = map([(prefix.value, of_path)], span);
    }
    if !is_file {
        return vec![Row::new(of_path)];
    }
    let Some(id) = repo.files.open(path) else { return vec![Row::new(of_path)] };
    let trees = repo.trees(id);
    if trees.is_empty()
        && let Some(broken) = yaml::parse(id, repo.files.text(id), Placeholders::Unknown).first()
    {
        let at = broken.problems.first().map_or(broken.span, |problem| problem.span);
        let mut row = Row::unknown(at, "this file of a generator does not parse");
        merge(&mut row.parameters, &of_path);
        return vec![Row { reads: vec![path.to_owned()], ..row }];
    }
    let contents =
        trees.first().map_or(&[][..], |tree| if tree.is_list() { tree.items() } else { std::slice::from_ref(tree) });
    let empty = [Node::empty_map(span)];
    let row = |content: &Node| {
        let mut parameters = content.clone();
        for entry in of_path.entries() {
            parameters.insert(entry.clone());
        }
        Row { reads: vec![path.to_owned()], ..Row::new(parameters) }
    };
    if trees.is_empty() { &empty[..] } else { contents }.iter().map(row).collect()
}

fn path_parameters(path: &Path, is_file: bool, span: Span) -> Node {
    let folder = if is_file { parent(path) } else { path };
    let (text, name) = (|text: &str| Node::text(text, span), folder.to_string_lossy());
    let basename = if name.is_empty() { "." } else { file_name(folder) };
    let entries = [
        ("path", text(if name.is_empty() { "." } else { &name })),
        ("basename", text(basename)),
        ("basenameNormalized", text(&normalize(basename))),
        ("segments", Node::new(Value::List(name.split('/').map(text).collect()), span)),
        ("filename", text(file_name(path))),
        ("filenameNormalized", text(&normalize(file_name(path)))),
    ];
    map(entries.into_iter().filter(|(key, _)| is_file || !key.starts_with("filename")), span)
}
