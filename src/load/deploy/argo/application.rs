//! An Argo CD Application: one or more sources, and a destination.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::destination::{deployment, destination};
use super::helm;
use crate::base::paths::{parent, relative};
use crate::diagnostic::SkipKind;
use crate::host::fixed_part;
use crate::load::deploy::context::{DeployerContext, kustomize_fields};
use crate::load::deploy::deployment::{Deployment, Expansion, Source, Step};
use crate::load::deploy::locate::{argo_sources, as_pattern, base_of, inside, is_root};
use crate::load::deploy::relevance;
use crate::load::eval::Traces;
use crate::load::render::helm::{Chart, merge};
use crate::load::render::kustomize::{Kustomization, Overlay};
use crate::yaml::{Node, Value};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub fn expand(context: &DeployerContext, traces: &Traces) -> Expansion {
    let mut all = Expansion::default();
    for source in argo_sources(context.object) {
        let mut expansion = expand_source(source, context, traces);
        let of_this_repo = expansion.deployments.iter_mut().filter(|it| !matches!(it.source, Source::RemoteChart(..)));
        for deployer in of_this_repo.filter_map(|deployment| deployment.deployer.as_mut()) {
            deployer.pin(source.get("targetRevision"));
        }
        all.append(expansion);
    }
    let namespace = context.object.root.str_at("spec.destination.namespace").filter(|name| !name.value.is_empty());
    for deployment in &mut all.deployments {
        if matches!(deployment.source, Source::Unknown(_)) {
            deployment.destination = Some(destination(context));
        }
        deployment.steps.extend(namespace.map(|name| Step::DefaultNamespace(name.value.into())));
    }
    all
}

fn expand_source(source: &Node, context: &DeployerContext, traces: &Traces) -> Expansion {
    let give_up = |why| context.give_up(SkipKind::Unrendered, source, source.span, why);
    let url = source.get("repoURL").and_then(Node::written).unwrap_or_default();
    if source.get("chart").and_then(Node::written).is_some_and(|chart| !chart.is_empty()) || url.starts_with("oci://") {
        return Expansion { deployments: helm::remote(source, context, traces), ..Expansion::default() };
    }
    let Some(path) = source.get("path").and_then(Node::written) else { return Expansion::default() };
    let is_here = if is_root(path) { context.urls.is_surely_ours(url) } else { context.urls.may_be_ours(url) };
    let pattern = as_pattern(path);
    let base = if is_here { base_of(fixed_part(&pattern), context.object.root.span, context.repo.files) } else { None };
    let Some(base) = base else {
        let mut unknown = match source.str_at("path") {
            _ if !is_here => give_up("its source is another repo"),
            Some(path) => context.give_up_on_path(source, path),
            None => give_up("its path is not in this repo"),
        };
        if source.has("helm") && !is_here {
            unknown.deployments.extend(helm::remote(source, context, traces));
        }
        return unknown;
    };
    if source.has("plugin") {
        return give_up("it runs a plugin");
    }
    // What a path that is not known could stand for is checked on its own.
    if pattern != path && (!source.has("helm") || fixed_part(&pattern).is_empty()) {
        return give_up("its path is not known");
    }
    let folders = if pattern == path {
        inside(base, path).into_iter().collect()
    } else {
        context.repo.files.host().glob(base, &pattern)
    };
    let mut all = Expansion::default();
    for folder in folders.iter().filter(|folder| context.repo.files.host().is_dir(folder)) {
        let overrides = [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", context.object.id.name)];
        let overrides = overrides.map(|name: String| folder.join(name));
        let source = &with_overrides(source, &overrides, context);
        let mut expansion = expand_folder(folder, base, source, context, traces);
        // Nothing says that one cluster gets all of these folders, so an add-on in one is no fact about the pools.
        if pattern != path {
            let is_for_pools = |deployment: &Deployment| relevance::is_ours(deployment, context.repo);
            expansion.deployments.retain(|it| matches!(it.source, Source::Chart(_)) && is_for_pools(it));
        }
        for deployment in &mut expansion.deployments {
            deployment.also_reads.extend_from_slice(&overrides);
        }
        all.append(expansion);
    }
    all
}

/// Files in the source's folder may replace its options, as Argo CD's image updater has them do.
fn with_overrides(source: &Node, files: &[PathBuf], context: &DeployerContext) -> Node {
    let mut source = source.clone();
    for id in files.iter().filter_map(|path| context.repo.files.open(path)) {
        for tree in context.repo.trees(id).iter() {
            merge(&mut source, tree);
        }
    }
    source
}

/// A source that has options for one tool is not searched for the files of another.
fn expand_folder(folder: &Path, base: &Path, source: &Node, context: &DeployerContext, traces: &Traces) -> Expansion {
    // A block that other values might add to a rendered Application is not there.
    let has_options = |tool| source.entry(tool).is_some_and(|options| sets_anything(&options.value));
    let may_be_chart = !has_options("directory") && !has_options("kustomize");
    let chart = if may_be_chart { Chart::at(folder, context.repo) } else { None };
    let may_be_overlay = !has_options("directory") && (chart.is_none() || !has_options("helm"));
    let kustomization = if may_be_overlay { Kustomization::at(folder, context.repo) } else { None };
    let only = match (kustomization, chart) {
        (None, Some(chart)) => return helm::local(chart, base, source, context, traces),
        (Some(kustomization), _) => {
            let common = |key| source.get("kustomize")?.entry(key);
            let steps = Vec::from_iter(Step::metadata(common("commonLabels"), common("commonAnnotations")));
            Deployment { steps, ..deployment(overlay(kustomization, source, context), context) }
        }
        (None, None) => directory(folder, source.get("directory"), context),
    };
    Expansion { deployments: vec![only], ..Expansion::default() }
}

/// Argo CD drops a block of options that holds only defaults.
fn sets_anything(options: &Node) -> bool {
    match &options.value {
        Value::Null | Value::Bool(false) => false,
        Value::Str(text) => !text.is_empty(),
        Value::Map(_) => options.children().any(sets_anything),
        Value::List(items) => !items.is_empty(),
        _ => true,
    }
}

fn overlay(kustomization: Arc<Kustomization>, source: &Node, context: &DeployerContext) -> Source {
    let keys = ["patches", "components", "namePrefix", "nameSuffix", "namespace", "replicas"];
    let additions = source.get("kustomize").and_then(|options| kustomize_fields(options, &keys));
    let overlay = Overlay::new(
        additions.map_or(kustomization.clone(), |additions| Arc::new(kustomization.with(&additions, context.repo))),
        context.repo,
    );
    Source::Overlay(Overlay { is_meant_for_pools: context.is_meant_for_pools, ..overlay })
}

fn directory(folder: &Path, options: Option<&Node>, context: &DeployerContext) -> Deployment {
    let files = context.repo.files;
    let recurses = options.and_then(|options| options.get("recurse")?.as_bool()) == Some(true);
    // Here `*` also matches a slash.
    let glob = |key| {
        Some(globset::Glob::new(options?.get(key)?.written().filter(|it| !it.is_empty())?).ok()?.compile_matcher())
    };
    let (include, exclude) = (glob("include"), glob("exclude"));
    let is_taken = |path: &PathBuf| {
        let inside = relative(folder, path);
        path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
            && (recurses || parent(path) == folder)
            && include.as_ref().is_none_or(|include| include.is_match(&inside))
            && !exclude.as_ref().is_some_and(|exclude| exclude.is_match(&inside))
    };
    let is_marked = |path: &PathBuf| files.text_that_matters(path).is_some_and(|text| text.contains(SKIP_MARKER));
    let (marked, manifests) = files.under(folder).into_iter().filter(is_taken).partition(is_marked);
    Deployment {
        also_reads: marked,
        ..deployment(Source::Folder { folder: folder.to_owned(), manifests, overlays: Vec::new() }, context)
    }
}
