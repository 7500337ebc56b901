//! A Flux Kustomization: a folder, with patches and variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ignore::SourceIgnores;
use crate::base::paths::{file_name, parent, relative};
use crate::diagnostic::SkipKind;
use crate::load::deploy::context::{DeployerContext, kustomize_fields};
use crate::load::deploy::deployment::{Deployment, Expansion, Source, Step};
use crate::load::deploy::store::entries_of;
use crate::load::deploy::substitute::Variables;
use crate::load::guess::KUSTOMIZATION_NAMES;
use crate::load::render::Repo;
use crate::load::render::kustomize::{Kustomization, Overlay};
use crate::yaml::{Entry, Node, Value};

pub fn expand(context: &DeployerContext) -> Expansion {
    let Some(spec) = context.object.spec() else { return Expansion::default() };
    let path = spec.get("path").and_then(Node::written).unwrap_or(".");
    let Some(folder) =
        super::resolve(path, spec.get("sourceRef"), context).filter(|folder| context.repo.files.host().is_dir(folder))
    else {
        let is_here = super::may_be_this_repo(path, spec.get("sourceRef"), context);
        return match spec.str_at("path").filter(|_| is_here) {
            Some(path) => context.give_up_on_path(spec, path),
            None => {
                let span = spec.get("path").map_or(context.object.name_span(), |path| path.span);
                let source = spec.get("sourceRef").unwrap_or(spec);
                let described = if is_here { spec } else { &super::foreign_source(source, path, context) };
                context.give_up(SkipKind::Unrendered, described, span, "its path is not in this repo")
            }
        };
    };
    let source = source_of(&folder, additions(spec, &folder, context.repo), context.repo);
    let mut deployment =
        Deployment::by(super::deployer(spec.get("sourceRef"), context), source, super::destination(context));
    deployment.steps.extend(spec.str_at("targetNamespace").map(|name| Step::Namespace(name.value.into())));
    if let Some(post_build) = spec.entry("postBuild") {
        let variables = variables(post_build, context, &mut deployment.consults);
        deployment.steps.push(Step::Substitute(variables));
    }
    deployment.steps.extend(super::common_metadata(spec));
    Expansion { deployments: vec![deployment], ..Expansion::default() }
}

fn additions(spec: &Node, folder: &Path, repo: &Repo) -> Option<Node> {
    let keys = ["patches", "components", "namePrefix", "nameSuffix", "patchesStrategicMerge", "patchesJson6902"];
    let mut additions = kustomize_fields(spec, &keys)?;
    if let Some(Node { value: Value::List(components), .. }) = additions.get_mut("components")
        && spec.get("ignoreMissingComponents").and_then(Node::as_bool) == Some(true)
    {
        components.retain(|component| repo.files.host().exists(&folder.join(component.written().unwrap_or_default())));
    }
    Some(additions)
}

fn source_of(folder: &Path, additions: Option<Node>, repo: &Repo) -> Source {
    let with = |kustomization: &Kustomization, additions| {
        Source::Overlay(Overlay::new(Arc::new(kustomization.with(additions, repo)), repo))
    };
    if let Some(written) = Kustomization::at(folder, repo) {
        return match &additions {
            Some(additions) => with(&written, additions),
            None => Source::Overlay(Overlay::new(written, repo)),
        };
    }
    let (manifests, overlays) = scan(folder, repo);
    let Some(additions) = additions else {
        let overlays =
            overlays.iter().filter_map(|folder| Overlay::at(folder, repo)).filter(|it| !it.top.is_component());
        return Source::Folder { folder: folder.to_owned(), manifests, overlays: overlays.collect() };
    };
    let is_object =
        |path: &&PathBuf| repo.files.open(path).is_some_and(|id| repo.files.text(id).contains("apiVersion"));
    let paths = manifests.iter().filter(is_object).chain(&overlays);
    let items = paths.map(|path| Node::text(&relative(folder, path).to_string_lossy(), additions.span));
    let mut root = Node::empty_map(additions.span);
    root.insert(Entry::new("resources", root.span, Node::new(Value::List(items.collect()), root.span)));
    with(&Kustomization::made_up(folder, root, repo), &additions)
}

/// What Flux lists in the kustomization that it writes: each YAML file, and each folder that has one of its own.
fn scan(folder: &Path, repo: &Repo) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut ignores = SourceIgnores::new(folder, repo.files.host());
    let mut paths = repo.files.under(folder);
    paths.retain(|path| !ignores.hide(path));
    let kustomizations = paths.iter().filter(|path| KUSTOMIZATION_NAMES.contains(&file_name(path)));
    let all: Vec<_> = kustomizations.map(|path| parent(path).to_owned()).collect();
    let is_below = |path: &Path| all.iter().any(|overlay| overlay != path && path.starts_with(overlay));
    let overlays = all.iter().filter(|overlay| !is_below(overlay)).cloned().collect();
    paths.retain(|path| {
        !is_below(path) && path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
    });
    (paths, overlays)
}

/// Later sources win over earlier ones, and `substitute` over all.
fn variables(post_build: &Entry, context: &DeployerContext, consults: &mut Vec<PathBuf>) -> Variables {
    let is_forced = post_build.value.str_at("substituteStrategy").is_some_and(|it| it.value == "Always");
    let mut variables = Variables {
        values: BTreeMap::new(),
        is_whole: !post_build.value.is_open(),
        is_forced,
        span: post_build.key_span,
    };
    for reference in post_build.value.items_at("substituteFrom") {
        // Even an optional one is often made outside the repo, and could replace any value so far.
        let Some(data) = context.find(reference) else {
            variables.is_whole = false;
            continue;
        };
        for entry in entries_of(data, context.repo) {
            consults.extend(context.repo.files.path_of(entry.value.span).map(Path::to_owned));
            variables.values.insert(entry.key.into(), entry.value);
        }
    }
    if let Some(given) = post_build.value.get("substitute") {
        variables.is_whole &= !given.is_open();
        variables.values.extend(given.entries().map(|entry| (entry.key.to_string(), entry.value.clone())));
    }
    consults.dedup();
    variables
}
