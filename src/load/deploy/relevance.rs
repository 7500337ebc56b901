//! Which deployments are worth the time that rendering takes.

use rustc_hash::FxHashSet;

use super::deployment::{Deployment, Source};
use crate::k8s::object::Object;
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::yaml::Node;

/// Whether it could yield a pool, a class or Karpenter itself.
pub fn is_ours(deployment: &Deployment, repo: &Repo) -> bool {
    let renders_values = |text: &str| sniff::defines_object(text) && !text.contains("openAPIV3Schema");
    let is_chart = matches!(deployment.source, Source::Chart(_));
    deployment.overlays().iter().any(|overlay| overlay.holds_provisioning(repo))
        || deployment.uses(repo, &|text| {
            sniff::may_install_karpenter(text)
                || renders_values(text)
                || !is_chart && repo.files.sorter.wanted.is_mentioned_in(text)
        })
}

/// The text that a workload holds if it aims at one of the pools. Empty when there is no pool.
pub struct Pools(FxHashSet<String>);

impl Pools {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Object>) -> Self {
        let mut keys = FxHashSet::default();
        for pool in objects.filter(|object| object.kind.is_pool()) {
            let labels =
                ["spec.template.metadata.labels", "spec.labels"].into_iter().filter_map(|path| pool.root.at(path));
            keys.extend(
                labels
                    .flat_map(Node::entries)
                    .flat_map(|entry| [format!("{}:", entry.key), format!("\"{}\":", entry.key)]),
            );
            keys.extend(["karpenter.".into(), "eks.amazonaws.com/instance-".into()]);
        }
        Self(keys)
    }

    /// Whether a rule could have something to say of it, now that there are pools.
    pub fn care_for(&self, deployment: &Deployment, repo: &Repo) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let wanted = repo.files.sorter.wanted;
        let aims = |text: &str| self.0.iter().any(|key| text.contains(key));
        if wanted.all_workloads && deployment.uses(repo, &|text| wanted.matters(text)) {
            return true;
        }
        match deployment.source {
            // Nearly every chart has a template for a node selector and for a PodDisruptionBudget.
            Source::Chart(_) if deployment.deployer.is_none() => deployment.uses(repo, &aims),
            Source::Chart(_) => deployment.uses(repo, &|text| aims(text) || sniff::runs_on_every_node(text)),
            _ if deployment.deployer.is_some() => deployment.uses(repo, &|text| wanted.matters(text)),
            _ => {
                deployment.uses(repo, &|text| aims(text) || sniff::runs_on_every_node(text) || sniff::may_support(text))
            }
        }
    }
}
