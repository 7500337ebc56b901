//! What `lint --cluster` and `explain --cluster` take from the cluster, and what it leaves unsaid about it.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{Session, Stored, stored};
use crate::admission::{Expectation, Registry};
use crate::base::source::{Sources, Span};
use crate::config::Settings;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Findings, Skip};
use crate::k8s::object::{Kind, Object};
use crate::load::project::{Coverage, LiveContext, Project, providers};
use crate::yaml::Text;

impl Session {
    /// The CRDs, the release, and the objects that manifests refer to.
    pub fn context(&self, sources: &Sources) -> anyhow::Result<LiveContext> {
        let mut context = self.schemas(sources)?;
        let (stored, gaps) =
            self.objects(|kind| kind.is_pool() || kind.is_class() || kind == Kind::ConfigMap, &[], sources)?;
        context.objects = stored.into_iter().map(|stored| stored.object).collect();
        context.coverage = if gaps.is_empty() && !self.served.is_empty() { Coverage::All } else { Coverage::Some };
        context.skips.extend(gaps.into_iter().map(|gap| gap.skip));
        if context.objects.iter().any(|object| object.kind == Kind::ConfigMap) {
            match self.opt_outs(sources)? {
                Ok(namespaces) => context.objects.extend(namespaces.into_iter().map(|stored| stored.object)),
                Err(skip) => context.skips.push(skip),
            }
        }
        context.policies = self.policies(sources, &mut context.skips)?;
        if self.served.is_empty() {
            context
                .skips
                .push(SkipKind::Cluster.file(self.server(), "it has none of Karpenter's or instance-manager's CRDs"));
        }
        Ok(context)
    }
}

/// Drops the faults of the cluster's own objects in which the inputs have no part, since no edit here mends them.
pub fn keep_to_inputs(found: &mut Findings, project: &Project) {
    let is_input = |span: Span| !project.sources.file(span.file).name.starts_with(stored::FILE_PREFIX);
    found.findings.retain(|finding| finding.spans().any(is_input));
    found.skips.retain(|skip| !skip.file.starts_with(stored::FILE_PREFIX));
}

/// A cluster's own pools, classes and waiting pods, for a command that has no other input.
pub struct Snapshot {
    pub objects: Vec<Object>,
    /// For each pool, what its nodes add up to.
    pub usage: BTreeMap<Text, Json>,
    pub skips: Vec<Skip>,
}

impl Session {
    pub fn snapshot(&self, settings: &Settings, sources: &Sources) -> anyhow::Result<Snapshot> {
        let LiveContext { crds, release, mut skips, .. } = self.schemas(sources)?;
        let is_wanted = |kind: Kind| !matches!(kind, Kind::NodeClaim | Kind::Machine);
        let (stored, gaps) = self.objects(is_wanted, &[], sources)?;
        if let Some(gap) = gaps.iter().find(|gap| gap.kind.is_pool()) {
            anyhow::bail!("{}", gap.skip.reason);
        }
        skips.extend(gaps.into_iter().map(|gap| gap.skip));
        let (mut objects, mut usage, registry) = (Vec::new(), BTreeMap::new(), Registry::default());
        for Stored { mut object, status, .. } in stored {
            if object.kind.provisions_nodes() {
                let provider = providers::of_object(&object, settings.provider, None);
                let expected = Expectation { provider, release: settings.karpenter_version.or(release), crds: &crds };
                registry.admit(&mut object, expected, sources);
            }
            if object.kind.is_pool() {
                usage.insert(object.id.name.clone(), status["resources"].clone());
            }
            objects.push(object);
        }
        objects.extend(self.waiting_pods(sources, &mut skips)?);
        Ok(Snapshot { objects, usage, skips })
    }
}
