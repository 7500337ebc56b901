//! Named files, as pre-commit gives them: which scopes they are part of, and which findings are theirs.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::discover::{Files, Plan};
use super::scope::Scope;
use crate::base::paths::parent;
use crate::base::source::{self, FileId};
use crate::diagnostic::finding::{Finding, Skip};
use crate::diagnostic::{Dependence, Evidence};
use crate::k8s::object::Kind;
use crate::load::guess::Form;

/// The files whose findings are wanted.
#[derive(Debug)]
pub struct Focus {
    names: FxHashSet<PathBuf>,
    files: FxHashSet<FileId>,
}

impl Focus {
    /// Drops the scopes that no named file is part of, and marks the objects that are only context.
    pub(super) fn narrow(plan: &Plan, files: &Files, scopes: &mut Vec<Scope>) -> Option<Self> {
        if !plan.has_context {
            return None;
        }
        let names = plan.files.iter().chain(&plan.folders).map(|path| files.name(path).into());
        let mut focus =
            Self { names: names.collect(), files: plan.files.iter().filter_map(|path| files.id_of(path)).collect() };
        // A named file that holds nothing now may have held what its neighbours need.
        let emptied: FxHashSet<_> =
            plan.files.iter().filter(|path| is_emptied(path, files)).map(|path| parent(path)).collect();
        for scope in scopes.iter_mut() {
            focus.take_named(scope, plan, files);
            if emptied.contains(scope.folder.as_path()) {
                scope.named_kinds.extend([Kind::Ec2NodeClass, Kind::NodePool, Kind::ConfigMap]);
            }
        }
        scopes.retain(|scope| !scope.named_kinds.is_empty());
        Some(focus)
    }

    fn take_named(&mut self, scope: &mut Scope, plan: &Plan, files: &Files) {
        let mut rendered = FxHashSet::default();
        for rendering in &scope.renderings {
            // Each manifest of a folder stands for itself, but any part of a rendering can change all of it.
            let is_own_manifest = |path: &&PathBuf| {
                rendering.kind == super::SourceKind::Directory
                    && rendering.reads.folders.iter().any(|folder| path.starts_with(folder))
            };
            let mut parts = rendering.reads.files.iter().filter(|path| !is_own_manifest(path));
            let is_in_chart = rendering.kind == super::SourceKind::Helm
                && plan.files.iter().any(|path| rendering.reads.includes(path));
            if is_in_chart || parts.any(|path| plan.is_named(path)) {
                self.files.extend(rendering.reads.files.iter().filter_map(|path| files.id_of(path)));
                rendered.extend(&rendering.objects);
                scope.named_kinds.insert(Kind::Other);
            }
        }
        for object in &mut scope.objects {
            let is_ours =
                files.path_of(object.root.span).is_none_or(|path| plan.is_named(path)) || rendered.contains(&object.id);
            if is_ours {
                self.files.insert(object.root.span.file);
                scope.named_kinds.insert(object.kind);
            }
            object.context |= !is_ours;
        }
    }

    /// Whether the finding is in a named file, or could have been caused by one.
    pub fn wants(&self, finding: &Finding, scope: Option<&Scope>, sources: &source::Sources) -> bool {
        let could_break = |kind: &Kind| match finding.depends_on {
            Dependence::Nothing => false,
            Dependence::Classes => kind.is_class() && finding.related.is_empty(),
            Dependence::PoolsAndClasses => kind.is_pool() || kind.is_class(),
            Dependence::Defaults => matches!(kind, Kind::ConfigMap | Kind::Namespace),
        };
        let is_their_catalog = |scope: &Scope| {
            scope.instance_types == Some(finding.span.file) && scope.named_kinds.iter().any(|kind| kind.is_pool())
        };
        finding.spans().any(|span| self.files.contains(&span.file) || self.covers(&sources.file(span.file).name))
            || scope.is_some_and(is_their_catalog)
            || finding.evidence > Evidence::Object
                && scope.is_some_and(|scope| scope.named_kinds.iter().any(could_break))
    }

    pub fn wants_skip(&self, skip: &Skip) -> bool {
        self.covers(&skip.file) || skip.concerns.iter().any(|name| self.covers(name))
    }

    pub fn covers(&self, name: &str) -> bool {
        name == "<stdin>"
            || self.names.contains(Path::new("."))
            || Path::new(name).ancestors().any(|part| self.names.contains(part))
    }
}

fn is_emptied(path: &Path, files: &Files) -> bool {
    let is_blank = |text: String| text.lines().all(|line| line.trim().is_empty() || line.starts_with(['#', '-']));
    Form::of(path).is_some() && files.id_of(path).is_none() && files.host().text(path).is_ok_and(is_blank)
}
