//! What Flux deploys: Kustomizations and HelmReleases.

mod kustomization;
mod release;

use std::path::PathBuf;

pub use kustomization::expand as kustomization;
pub use release::expand as helm_release;

use super::context::DeployerContext;
use super::deployment::{Destination, Step};
use super::locate::{is_root, locate};
use crate::k8s::object::Object;
use crate::yaml::Node;

/// The objects of its cluster that it takes something from.
pub fn references(object: &Object) -> impl Iterator<Item = &Node> {
    let lists = ["spec.postBuild.substituteFrom", "spec.valuesFrom"].map(|path| object.root.items_at(path));
    lists.into_iter().flatten().chain(object.root.at("spec.chartRef"))
}

/// Whether it is one of the objects that say where a source or a chart comes from.
pub fn is_source(object: &Object) -> bool {
    object.id.group().starts_with("source.")
}

fn common_metadata(spec: &Node) -> Option<Step> {
    Step::metadata(spec.entry_at("commonMetadata.labels"), spec.entry_at("commonMetadata.annotations"))
}

fn destination(context: &DeployerContext) -> Destination {
    let remote = ["spec.kubeConfig.secretRef.name", "spec.kubeConfig.configMapRef.name"]
        .map(|path| context.object.root.str_at(path));
    match remote.into_iter().flatten().next() {
        Some(name) => Destination::Named(name.value.trim_end_matches("-kubeconfig").into()),
        None => context.home.clone(),
    }
}

/// Where a path in a source leads, if the source is this repo.
fn resolve(path: &str, source: Option<&Node>, context: &DeployerContext) -> Option<PathBuf> {
    let git = source.and_then(|source| context.find(source)).filter(|source| source.id.kind == "GitRepository");
    let url = git.and_then(|git| git.root.at("spec.url")?.written());
    let is_own = source.and_then(|source| source.str_at("name")).is_some_and(|name| name.value == "flux-system");
    let is_sure = is_own || url.is_some_and(|url| context.urls.is_surely_ours(url));
    // Every repo has a root, so that path is no sign that the source is this one.
    let may_be = !is_root(path) && url.is_none_or(|url| context.urls.may_be_ours(url));
    if is_sure || may_be { locate(path, context.object.root.span, context.repo.files) } else { None }
}
