//! What Flux deploys: Kustomizations and HelmReleases.

mod ignore;
mod kustomization;
mod release;

use std::path::PathBuf;

pub use kustomization::expand as kustomization;
pub use release::expand as helm_release;

use super::context::DeployerContext;
use super::deployment::{Deployer, Tool};
use super::deployment::{Destination, Step};
use super::locate::{is_root, locate};
use crate::k8s::object::Object;
use crate::yaml::{Node, Value};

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

/// The deployer for an object, with the revision that its GitRepository names.
fn deployer(source: Option<&Node>, context: &DeployerContext) -> Deployer {
    let git = source.and_then(|source| context.find(source)).filter(|source| source.id.kind == "GitRepository");
    let reference = git.and_then(|git| git.root.at("spec.ref"));
    let mut deployer = Deployer::of(context.object, Tool::Flux);
    deployer.pin(["commit", "name", "semver", "tag", "branch"].into_iter().find_map(|key| reference?.get(key)));
    deployer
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
    may_be_this_repo(path, source, context).then(|| locate(path, context.object.root.span, context.repo.files))?
}

fn may_be_this_repo(path: &str, source: Option<&Node>, context: &DeployerContext) -> bool {
    let url = source.and_then(|source| git_url(source, context)).and_then(Node::written);
    let is_bootstrapped =
        source.and_then(|source| source.str_at("name")).is_some_and(|name| name.value == "flux-system");
    let is_sure = is_bootstrapped || url.is_some_and(|url| context.urls.is_surely_ours(url));
    // Every repo has a root, so that path is no sign that the source is this one.
    is_sure || !is_root(path) && url.is_none_or(|url| context.urls.may_be_ours(url))
}

fn git_url<'a>(source: &Node, context: &DeployerContext<'a>) -> Option<&'a Node> {
    context.find(source).filter(|source| source.id.kind == "GitRepository")?.root.at("spec.url")
}

/// All that is known of a source in another repo: its name, its address and the path in it.
fn foreign_source(source: &Node, path: &str, context: &DeployerContext) -> Node {
    let known = [source.get("name").cloned(), git_url(source, context).cloned(), Some(Node::text(path, source.span))];
    Node::new(Value::List(known.into_iter().flatten().collect()), source.span)
}
