//! A Flux or Argo CD object in the cluster that it is applied to.

use super::deployment::{Deployer, Deployment, Destination, Expansion, Source, Tool};
use super::registered::RegisteredCluster;
use super::store::Store;
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::k8s::object::Object;
use crate::load::guess::{RepoUrls, names};
use crate::load::render::Repo;
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy)]
pub struct DeployerContext<'a> {
    pub object: &'a Object,
    pub home: &'a Destination,
    pub repo: &'a Repo<'a>,
    pub store: &'a Store,
    pub urls: &'a RepoUrls,
    /// Argo CD's cluster Secrets, from the whole repo.
    pub clusters: &'a [RegisteredCluster],
    /// Other Applications of the same ApplicationSet deploy pools.
    pub is_meant_for_pools: bool,
}

impl<'a> DeployerContext<'a> {
    pub fn find(&self, reference: &Node) -> Option<&'a Object> {
        self.store.find(self.home, reference, self.object, self.repo)
    }

    /// Says that its source cannot be followed, if the object seems to have to do with nodes.
    pub fn give_up(&self, kind: SkipKind, span: Span, why: &str) -> Expansion {
        let mut expansion = Expansion::default();
        let is_ours = self.is_meant_for_pools || names::about_nodes(&self.object.root.to_json().to_string()).is_some();
        if kind == SkipKind::Limit || is_ours && !names::is_for_crds(&self.object.id.name) {
            let reason = format!("what {} deploys is not checked: {why}; pipe its rendering to `lint -`", self.object);
            let source = Source::Unknown(kind.at(self.repo.files.sources(), span, reason));
            let tool = if self.object.id.group().contains("fluxcd") { Tool::Flux } else { Tool::Argo };
            expansion.deployments.push(Deployment::by(Deployer::of(self.object, tool), source, self.home.clone()));
        } else {
            tracing::info!("left {:?}: {why:?}", self.object.to_string());
        }
        expansion
    }
}

/// Those of a deployer's fields that a kustomization takes under the same name. `None` if it has none.
pub fn kustomize_fields(fields: &Node, keys: &[&str]) -> Option<Node> {
    let mut additions = Node::empty_map(fields.span);
    let is_set = |entry: &&Entry| {
        entry.value.as_str().is_some_and(|text| !text.is_empty()) || entry.value.children().next().is_some()
    };
    for entry in keys.iter().filter_map(|key| fields.entry(key)).filter(is_set) {
        additions.insert(entry.clone());
    }
    additions.children().next().is_some().then_some(additions.clone())
}
