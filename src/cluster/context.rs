//! What `lint --cluster` takes from the cluster, and what it leaves unsaid about it.

use super::{Session, stored};

use crate::base::source::{Sources, Span};

use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Kind;
use crate::load::project::{Coverage, LiveContext, Project};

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
