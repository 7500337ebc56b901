//! `lint --base`: checks what changed since a git revision, and what that breaks elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::paths::{normalize, relative};
use crate::check::{self, Levels};
use crate::diagnostic::finding::{Finding, Findings, Skip};
use crate::diagnostic::rule::{Nature, Severity, Stage};
use crate::k8s::object::ObjectId;
use crate::load::project::Project;
use crate::load::revision::{ReadWith, Revision};
use crate::load::{Change, Request, Scope, context_of};

pub struct Changes {
    revision: Revision,
    /// The files that were named, and what changed under the folders that were. All their findings are reported.
    named_change: Change,
    /// What a change elsewhere breaks is reported if it has to do with one of these.
    folders: Vec<PathBuf>,
}

impl Changes {
    /// Widens the request to the whole repo, of which only the clusters that the change reaches are rendered.
    /// `None` before the first commit, when everything is new.
    pub fn since(reference: &str, tracked_only: bool, request: &mut Request) -> anyhow::Result<Option<Self>> {
        let revision = Revision::of(request, reference)?;
        let mut change = revision.change(request, tracked_only)?;
        if revision.is_unborn() {
            return Ok(None);
        }
        let named = request.paths.iter().map(|path| normalize(&request.cwd, path));
        let (mut folders, files): (Vec<_>, Vec<_>) = named.partition(|path| request.host.is_dir(path));
        // What a link shows is found where it really is.
        for (link, target) in revision.repository.links()? {
            if folders.iter().any(|folder| link.starts_with(folder)) {
                if change.paths.contains(&link) {
                    change.paths.insert(target.clone());
                }
                folders.push(target);
            }
        }
        let is_named =
            |path: &&PathBuf| folders.iter().any(|folder| path.starts_with(folder) || folder.starts_with(path));
        let named_change = Change {
            paths: change.paths.iter().filter(is_named).chain(&files).cloned().collect(),
            ..Change::default()
        };
        // A hook names the staged files, and can name neither a deleted one nor one that it does not know for a manifest.
        if !files.is_empty() {
            folders.push(revision.repository.root.clone());
        }

        let (top, _) = context_of(files.first().or(folders.first()).unwrap_or(&request.cwd), request);
        let is_outside = |path: &&PathBuf| !path.starts_with(&top) && !top.starts_with(path);
        let paths = match request.context {
            true => std::iter::once(&top).chain(files.iter().chain(&folders).filter(is_outside)).collect(),
            false => named_change.paths.iter().filter(|path| request.host.is_file(path)).collect::<Vec<_>>(),
        };
        request.paths = paths.into_iter().map(|path| relative(&request.cwd, path)).collect();
        request.context = false;
        change.paths.extend(files);
        request.change = Some(change);
        Ok(Some(Self { revision, named_change, folders }))
    }

    /// Keeps the findings that are in changed files or are new, and fails a pool whose class was deleted.
    pub fn narrow(&self, found: &mut Findings, project: &Project, request: &Request) -> anyhow::Result<()> {
        let is_own = |finding: &Finding| {
            finding
                .spans()
                .filter_map(|span| project.sources.file(span.file).path.as_deref())
                .any(|path| self.named_change.touches(path))
        };
        let is_own_skip = |skip: &Skip| {
            std::iter::once(&skip.file)
                .chain(&skip.concerns)
                .any(|name| self.named_change.touches(&normalize(&request.cwd, name)))
        };
        if project.reach.0.is_empty() {
            found.findings.retain(is_own);
            found.skips.retain(is_own_skip);
        }
        found.findings.retain(|finding| is_own(finding) || self.concerns_folders(finding, project));
        let needs_base = |finding: &Finding| !is_own(finding) || finding.rule.nature == Nature::MissingClass;
        if !found.findings.iter().any(needs_base) && found.skips.iter().all(is_own_skip) {
            return Ok(());
        }

        let mut earlier = self.revision.earlier(request, ReadWith::ItsOwnConfig, &check::rule_names())?;
        earlier.request.may_lack_scopes = true;
        if let Some(change) = &mut earlier.request.change {
            change.also.clone_from(&project.reach.0);
        }
        let base = earlier.load()?;
        self.fail_deleted_classes(found, project, &base, request);
        let before = check::find(&base);
        let old: FxHashMap<_, _> =
            before.findings.iter().map(|finding| graded(finding, &base, &earlier.request)).collect();
        found.findings.retain(|finding| {
            let (key, level) = graded(finding, project, request);
            is_own(finding) || old.get(&key).is_none_or(|&before| before < level)
        });
        let old_skips: BTreeSet<_> = before.skips.iter().map(|skip| (&skip.file, skip.kind)).collect();
        found.skips.retain(|skip| is_own_skip(skip) || !old_skips.contains(&(&skip.file, skip.kind)));
        Ok(())
    }

    fn concerns_folders(&self, finding: &Finding, project: &Project) -> bool {
        let is_inside = |path: &Path| self.folders.iter().any(|folder| path.starts_with(folder));
        let reads_inside = |scope: &Scope| {
            scope.renderings.iter().flat_map(|rendering| &rendering.reads.files).any(|path| is_inside(path))
        };
        let has_own = |scope: &Scope| {
            let mut paths =
                scope.objects.iter().filter_map(|object| project.sources.file(object.root.span.file).path.as_deref());
            paths.any(|path| self.named_change.touches(path))
        };
        project.sources.file(finding.span.file).path.as_deref().is_none_or(is_inside)
            || finding
                .occurrence
                .scope
                .map(|position| &project.scopes[position].scope)
                .is_some_and(|scope| reads_inside(scope) || has_own(scope))
    }

    /// A class that is nowhere in a repo may be made elsewhere. One that was there, and is gone, is proven missing.
    fn fail_deleted_classes(&self, found: &mut Findings, project: &Project, base: &Project, request: &Request) {
        let linked = linked_pools(base, request);
        for finding in found.findings.iter_mut().filter(|finding| finding.rule.nature == Nature::MissingClass) {
            let Some(scope) = finding.occurrence.scope.map(|position| &project.scopes[position].scope) else {
                continue;
            };
            if scope.incomplete {
                continue;
            }
            let Some(pool) = finding.object.clone() else { continue };
            let name = project.sources.text(finding.span).trim_matches(['"', '\'']);
            let file = &project.sources.file(finding.span.file).name;
            if [Some(&scope.name), Some(file), None]
                .into_iter()
                .any(|place| linked.contains(&(place.cloned(), pool.clone(), name.into())))
            {
                finding.message = format!(
                    "{pool} launches no more nodes: its class was here at `{}`, and is gone",
                    self.revision.reference
                );
                finding.help = Some("keep the class, or point the pool at another".into());
                finding.severity = Severity::Error;
                finding.stage = Stage::Runtime;
            }
        }
    }
}

/// What tells a finding from the others on both sides, and its level under that side's config.
fn graded(finding: &Finding, project: &Project, request: &Request) -> ((u64, Vec<String>), Option<Severity>) {
    let key = finding.fingerprint(&project.sources, &project.sources.file(finding.span.file).name);
    let clusters =
        finding.occurrence.scope.map(|position| &project.scopes[position].scope).filter(|scope| scope.is_cluster);
    let mut finding = finding.clone();
    let is_on = Levels::of(&request.config).set_level(&mut finding, project);
    ((key, clusters.map(|scope| scope.name.clone()).into_iter().collect()), is_on.then_some(finding.severity))
}

/// Each pool whose class is among the inputs, with that class's name. It is listed by its scope and by its file,
/// and by no place if its file has moved since.
fn linked_pools(project: &Project, today: &Request) -> FxHashSet<(Option<String>, ObjectId, String)> {
    let mut linked = FxHashSet::default();
    for admitted in &project.scopes {
        let cluster = project.cluster(admitted);
        for pool in cluster.pools.iter().filter(|pool| cluster.class_of(pool).is_some()) {
            let Some(name) = pool.class_ref.and_then(|reference| reference.name) else { continue };
            let file = &project.sources.file(name.span.file).name;
            let has_moved = !today.host.exists(&normalize(&today.cwd, file));
            let places = [Some(&admitted.scope.name), Some(file)].into_iter().chain(has_moved.then_some(None));
            linked.extend(places.map(|place| (place.cloned(), pool.object.id.clone(), name.value.to_owned())));
        }
    }
    linked
}
