//! The Helm options of an Argo CD source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::destination::deployment;
use crate::base::paths::normalize;
use crate::base::source::{Span, Spanned};
use crate::base::text::excerpt;
use crate::host::fixed_part;
use crate::load::deploy::context::DeployerContext;
use crate::load::deploy::deployment::{Deployment, Destination, Expansion, Source};
use crate::load::deploy::locate::{argo_sources, as_pattern, base_of, is_root};
use crate::load::eval::Traces;
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart, Typing, Values};
use crate::yaml::Node;

/// How many files a name with an unknown parameter may stand for.
const MAX_GUESSES: usize = 100;

/// `base` is the root of the chart's repo.
pub fn local(chart: Arc<Chart>, base: &Path, source: &Node, context: &DeployerContext, traces: &Traces) -> Expansion {
    let folders = Some((chart.folder.as_path(), base));
    let deployments = releases(&ChartSource::Local(chart.clone()), source.get("helm"), folders, context, traces);
    Expansion { deployments, ..Expansion::default() }
}

pub fn remote(source: &Node, context: &DeployerContext, traces: &Traces) -> Vec<Deployment> {
    let name_at = |key| {
        let node = source.get(key)?;
        Some(Spanned { value: node.written().filter(|text| !is_root(text))?, span: node.span })
    };
    let Some(name) = ["chart", "path", "repoURL"].into_iter().find_map(name_at) else { return Vec::new() };
    let repository = source.str_at("repoURL").map(|url| url.value);
    let chart = RemoteChart::new(name, repository, source.get("targetRevision"), context.repo);
    releases(&ChartSource::Remote(chart), source.get("helm"), None, context, traces)
}

fn install(options: Option<&Node>, values: Values, context: &DeployerContext) -> Install {
    let application = context.object;
    let given = |key| options?.get(key)?.written().filter(|text| !text.is_empty());
    let name = given("releaseName").unwrap_or(&application.id.name);
    let namespace = given("namespace").or(application.root.at("spec.destination.namespace").and_then(Node::written));
    let flags = options.map(flags).unwrap_or_default();
    Install { flags, ..Install::new(Some(name), namespace, values, application.name_span()) }
}

fn flags(options: &Node) -> Vec<String> {
    let versions = options.items_at("apiVersions").iter().filter_map(Node::as_str);
    let mut flags: Vec<_> = versions.map(|version| format!("--api-versions={version}")).collect();
    flags.extend(options.str_at("kubeVersion").map(|version| format!("--kube-version={}", version.value)));
    if options.get("skipSchemaValidation").and_then(Node::as_bool) == Some(true) {
        flags.push("--skip-schema-validation".into());
    }
    flags
}

/// What one item of `valueFiles` stands for.
enum ValueFile {
    /// In the order in which they are applied.
    Known(Vec<PathBuf>),
    /// Its name has a parameter that is not known. Each cluster takes one of these.
    OneOf(Vec<PathBuf>),
    Elsewhere,
}

/// One deployment, or else one for each file that a name with an unknown parameter could stand for.
fn releases(
    found: &ChartSource,
    options: Option<&Node>,
    chart: Option<(&Path, &Path)>,
    context: &DeployerContext,
    traces: &Traces,
) -> Vec<Deployment> {
    let names = options.map_or(&[][..], |options| options.items_at("valueFiles"));
    let files: Vec<_> =
        names.iter().map(|name| (value_file(name.written().unwrap_or_default(), chart, context), name.span)).collect();
    let guesses = files.iter().flat_map(|(file, _)| if let ValueFile::OneOf(paths) = file { &paths[..] } else { &[] });
    let guesses: Vec<_> = guesses.take(MAX_GUESSES).map(Some).collect();
    let deploy = |guess: Option<&PathBuf>| {
        let mut values = values(options, &files, guess, context, traces);
        for parameter in options.map_or(&[][..], |options| options.items_at("fileParameters")) {
            set_from_file(&mut values, parameter, chart, context);
        }
        let mut deployment = deployment(Source::release(found.clone(), install(options, values, context)), context);
        if let Some(file) = guess {
            deployment.destination = Some(Destination::Local(file.clone()));
        }
        deployment
    };
    if guesses.is_empty() { vec![deploy(None)] } else { guesses.into_iter().map(deploy).collect() }
}

/// `chart` is the chart's folder and the root of its repo, if it is in this one.
fn value_file(name: &str, chart: Option<(&Path, &Path)>, context: &DeployerContext) -> ValueFile {
    let sources = argo_sources(context.object);
    let referred = name.strip_prefix('$').and_then(|name| name.split_once('/')).and_then(|(reference, path)| {
        Some((sources.iter().find(|source| source.str_at("ref").is_some_and(|name| name.value == reference))?, path))
    });
    let pattern = as_pattern(referred.map_or(name, |(_, path)| path));
    let is_guess = pattern != referred.map_or(name, |(_, path)| path);
    let folder = match (referred, chart) {
        (Some((source, _)), _)
            if context.urls.may_be_ours(source.get("repoURL").and_then(Node::written).unwrap_or_default()) =>
        {
            let start = context.object.root.span;
            base_of(fixed_part(&pattern), start, context.repo.files).or(chart.map(|(_, base)| base))
        }
        (None, Some((_, base))) if name.starts_with('/') => Some(base),
        (None, Some((folder, _))) if !name.contains("://") => Some(folder),
        _ => None,
    };
    let Some(folder) = folder else { return ValueFile::Elsewhere };
    if !pattern.contains(['*', '?', '[']) {
        return ValueFile::Known(vec![normalize(folder, pattern.trim_start_matches('/'))]);
    }
    let found = context
        .repo
        .files
        .host()
        .glob(folder, &pattern)
        .into_iter()
        .filter(|path| context.repo.files.host().is_file(path))
        .collect();
    if is_guess { ValueFile::OneOf(found) } else { ValueFile::Known(found) }
}

/// Files come first, then `valuesObject` or else `values`, and then the parameters.
fn values(
    options: Option<&Node>,
    files: &[(ValueFile, Span)],
    guess: Option<&PathBuf>,
    context: &DeployerContext,
    traces: &Traces,
) -> Values {
    let mut values = Values::new(context.object.name_span());
    let Some(options) = options else { return values };
    let may_be_missing = options.get("ignoreMissingValueFiles").and_then(Node::as_bool) == Some(true);
    for (file, span) in files {
        let paths = match file {
            ValueFile::Known(paths) => paths.iter().collect(),
            ValueFile::OneOf(paths) => guess.filter(|guess| paths.contains(guess)).into_iter().collect(),
            ValueFile::Elsewhere => Vec::new(),
        };
        values.is_partial |= !matches!(file, ValueFile::Known(_));
        for path in paths {
            if !values.add_file(path, context.repo) && !may_be_missing {
                values.is_partial = true;
                values.faults.extend(missing_file(path, *span, context));
            }
        }
    }
    match (options.get("valuesObject").filter(|it| !it.is_null()), options.get("values")) {
        (Some(tree), _) => values.add(tree),
        (None, Some(text)) if text.is_map() => values.add(text),
        (None, Some(text)) => values.add_text(|placeholders| traces.documents(text, placeholders)),
        (None, None) => {}
    }
    for parameter in options.items_at("parameters") {
        let (Some(name), Some(value)) = (parameter.get("name").and_then(Node::written), parameter.get("value")) else {
            continue;
        };
        let is_string = parameter.get("forceString").and_then(Node::as_bool) == Some(true);
        values.set(name, value, if is_string { Typing::String } else { Typing::Guessed });
    }
    values.is_partial |= options.is_open();
    values
}

/// As `--set-file` does.
fn set_from_file(values: &mut Values, parameter: &Node, chart: Option<(&Path, &Path)>, context: &DeployerContext) {
    let written = |key| parameter.get(key).and_then(Node::written).unwrap_or_default();
    let files = context.repo.files;
    let paths = match value_file(written("path"), chart, context) {
        ValueFile::Known(paths) => paths,
        ValueFile::OneOf(_) | ValueFile::Elsewhere => Vec::new(),
    };
    let content = match paths.first().and_then(|path| files.open(path)) {
        Some(id) => Node::text(files.text(id), files.sources().whole(id)),
        None => Node::unknown(parameter.span),
    };
    values.set(written("name"), &content, Typing::Verbatim);
    values.files.extend(paths);
}

/// It is proven only where the Application is sure to read this repo, as it stands on this branch.
fn missing_file(path: &Path, span: Span, context: &DeployerContext) -> Option<crate::diagnostic::finding::Finding> {
    let is_this_branch = |source: &Node| {
        let revision = source.get("targetRevision").map_or(Some("HEAD"), Node::as_str);
        source.str_at("repoURL").is_some_and(|url| context.urls.is_surely_ours(url.value))
            && revision.is_some_and(|revision| ["HEAD", "main", "master", ""].contains(&revision))
    };
    if context.repo.files.host().is_outside(path) || !argo_sources(context.object).iter().all(is_this_branch) {
        return None;
    }
    let name = context.repo.files.name(path);
    let message =
        format!("Argo CD deploys nothing of {}: its values file `{}` does not exist", context.object, excerpt(&name));
    Some(
        RENDER_FAILURE.at(span, message).help("correct the path, add the file, or set `ignoreMissingValueFiles: true`"),
    )
}
