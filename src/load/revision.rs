//! The inputs as they were at a git revision, and what has changed since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::git::{Export, Repository};
use super::project::{AdmittedScope, Project};
use super::request::{Audience, Change, Request};
use super::{Rendering, Role, SourceKind};
use crate::base::paths::{normalize, relative};
use crate::base::source::Span;
use crate::config::{self, Config, Settings};
use crate::diagnostic::SkipKind;
use crate::k8s::object::{Kind, ObjectId};
use crate::load::guess::sniff::{self, Wanted};
use crate::load::guess::{Form, names, versions};
use crate::model::ChartRelease;

pub struct Revision {
    pub reference: String,
    pub repository: Repository,
}

/// Which config reads the files of the revision.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadWith {
    /// So that a change to the config does not show as a change to the manifests.
    TodaysConfig,
    ItsOwnConfig,
}

/// A request for the copy of a revision. The copy lasts as long as this does.
pub struct Earlier {
    pub request: Request,
    reference: String,
    missing: Vec<String>,
    export: Export,
}

/// The inputs at a revision and as they are now, each narrowed to the clusters that the change reaches on either side.
pub struct BothSides {
    pub base: Side,
    pub now: Side,
    /// For the inputs as they are now.
    pub request: Request,
    /// The files that differ, as paths in the work tree, in order.
    pub changed: Vec<PathBuf>,
    earlier: Earlier,
}

pub struct Side {
    pub project: Project,
    pub pins: Vec<Pinned>,
}

/// The repo at a tag or a commit that deployers name, with their own files as their side has them.
pub struct Pinned {
    pub revision: String,
    pub project: Project,
}

impl Pinned {
    /// The scope in which the rendering's deployer has its say at this revision.
    pub fn scope_with(&self, rendering: &Rendering) -> Option<&AdmittedScope> {
        let has_it = |admitted: &&AdmittedScope| admitted.scope.renderings.iter().any(|it| it.name == rendering.name);
        self.project.scopes.iter().find(has_it)
    }

    /// The release of a registry chart that the rendering is at this revision. All of it points at `place`.
    fn release(&self, rendering: &Rendering, place: Span) -> Option<ChartRelease> {
        let scope = &self.scope_with(rendering)?.scope;
        let then = scope.renderings.iter().find(|it| it.name == rendering.name)?;
        let mut release = scope.releases.iter().find(|release| is_release_of(then, release))?.clone();
        release.values.map_spans(&|_| place);
        release.values_beside = None;
        for span in [&mut release.span, &mut release.chart.span] {
            *span = place;
        }
        if let Some(version) = &mut release.version {
            version.span = place;
        }
        Some(release)
    }
}

fn is_release_of(rendering: &Rendering, release: &ChartRelease) -> bool {
    rendering.kind == SourceKind::RemoteChart && rendering.deployer.as_ref().is_some_and(|by| by.span == release.span)
}

impl Side {
    /// A release whose deployer is read at a pinned revision has the version and the values of that revision.
    fn new(mut project: Project, pins: Vec<Pinned>) -> Self {
        for scope in project.scopes.iter_mut().map(|admitted| &mut admitted.scope) {
            for rendering in &scope.renderings {
                let Some(pin) = rendering.deployer.as_ref().and_then(|by| by.pin.as_ref()) else { continue };
                let pinned = pins.iter().find(|pinned| pinned.revision == pin.revision);
                if let Some(at_hand) = scope.releases.iter_mut().find(|release| is_release_of(rendering, release))
                    && let Some(then) = pinned.and_then(|pinned| pinned.release(rendering, pin.by))
                {
                    *at_hand = then;
                }
            }
        }
        Self { project, pins }
    }
}

impl BothSides {
    /// A path as the plan names it.
    pub fn name_of(&self, path: &Path) -> String {
        relative(&self.request.cwd, path).display().to_string()
    }

    /// The base, and then the side that has the change. With each, the changed files as its own paths.
    pub fn with_changed_paths(&self) -> [(&Project, Vec<PathBuf>); 2] {
        let then = |path: &PathBuf| normalize(&self.earlier.request.cwd, relative(&self.request.cwd, path));
        [(&self.base.project, self.changed.iter().map(then).collect()), (&self.now.project, self.changed.clone())]
    }

    /// Whether a rendering or an object of either side comes from the changed file at this position.
    pub fn is_read(&self, position: usize) -> bool {
        let name = self.name_of(&self.changed[position]);
        self.with_changed_paths().iter().any(|(project, changed)| {
            let mut scopes = project.scopes.iter().map(|admitted| &admitted.scope);
            let mut ids = project.sources.iter().filter(|(_, file)| file.name == name).map(|(id, _)| id);
            ids.any(|id| project.roles.has(id, Role::Values) || project.roles.has(id, Role::Template))
                || scopes.any(|scope| {
                    scope.renderings.iter().any(|rendering| rendering.reads.files.contains(&changed[position]))
                        || scope.objects.iter().any(|object| project.sources.file(object.root.span.file).name == name)
                })
        })
    }

    /// A file's text before and after the change. It is empty where the file is not there.
    pub fn texts(&self, path: &Path) -> [String; 2] {
        self.earlier.texts(path, &self.request)
    }

    /// Whether the file comes or goes, and another one of its name goes or comes with the very same text.
    pub fn is_moved(&self, path: &Path) -> bool {
        let [before, after] = self.texts(path);
        let mut namesakes = self.changed.iter().filter(|other| *other != path && other.file_name() == path.file_name());
        let reverse = [after, before];
        reverse.iter().any(String::is_empty) && namesakes.any(|other| self.texts(other) == reverse)
    }
}

impl Revision {
    pub fn of(request: &Request, reference: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(
            !request.paths.iter().any(|path| path == Path::new("-")),
            "standard input has no history in git"
        );
        let first = request.paths.first().map_or(request.cwd.clone(), |path| normalize(&request.cwd, path));
        Ok(Self { reference: reference.into(), repository: Repository::around(&first, &request.host)? })
    }

    /// True before a repo's first commit, when `HEAD` names nothing yet.
    pub fn is_unborn(&self) -> bool {
        self.reference == "HEAD" && self.repository.tree_of("HEAD").is_err()
    }

    /// What differs from the revision. With `tracked_only`, the request also loses the files that git does not track.
    pub fn change(&self, request: &mut Request, tracked_only: bool) -> anyhow::Result<Change> {
        let difference = self.repository.difference_from(&self.reference)?;
        let mut change = Change { paths: difference.tracked, ..Change::default() };
        let readable: Vec<_> = change.paths.iter().filter(|path| is_read(path)).collect();
        // Which cluster a Secret of Argo CD's registers, or did, cannot be told from the jobs that are left.
        let mut has_registration = false;
        for (path, text) in readable.iter().zip(self.repository.texts_at(&self.reference, &readable)?) {
            has_registration |= text.contains("argocd.argoproj.io/secret-type");
            if Wanted::default().matters(&text)
                || Form::of(path) != Some(Form::Manifest) && !text.is_empty() && sniff::may_lead_on(path, &text)
            {
                change.mattered.insert((*path).clone());
            }
        }
        let settings = || request.config.all_settings().chain([&request.flags]);
        let mut inputs = settings().flat_map(|it| it.crds.iter().chain(&it.policies).chain(&it.instance_types));
        let all_paths = || change.paths.iter().chain(&difference.untracked);
        if has_registration
            || inputs.any(|input| all_paths().any(|path| path.starts_with(normalize(&request.cwd, input))))
        {
            change.also.insert(Audience::Shared);
        }
        if tracked_only {
            request.untracked = Arc::new(difference.untracked);
        } else {
            change.paths.extend(difference.untracked);
        }
        if !change.paths.is_empty() {
            change.paths.extend(self.repository.linked_to(&change.paths)?);
        }
        Ok(change)
    }

    /// Loads each tag or commit that a deployer of pools in `project` names. `side` is the request that gave the project.
    fn pins(
        &self,
        project: &Project,
        side: &Request,
        today: &Request,
        rule_names: &[&str],
    ) -> anyhow::Result<Vec<Pinned>> {
        let mut deployers = BTreeMap::<&str, BTreeMap<PathBuf, &str>>::new();
        let renderings = project.scopes.iter().flat_map(|admitted| &admitted.scope.renderings);
        let provisions = |id: &ObjectId| Kind::of(id.group(), &id.kind).provisions_nodes();
        let is_ours = |rendering: &&Rendering| {
            rendering.objects.iter().any(provisions)
                || rendering.kind == SourceKind::RemoteChart && names::is_for_karpenter(&rendering.name)
        };
        for pin in renderings.filter(is_ours).filter_map(|it| it.deployer.as_ref()?.pin.as_ref()) {
            let file = project.sources.file(pin.by.file);
            if let Some(path) = file.path.as_deref() {
                deployers.entry(&pin.revision).or_default().insert(relative(&side.cwd, path), &file.text);
            }
        }
        let mut pins = Vec::new();
        for (name, files) in deployers {
            let Some(commit) = self.repository.pinned_commit(name) else { continue };
            let pinned = Self { reference: commit, repository: self.repository.clone() };
            let mut then = pinned.earlier(today, ReadWith::TodaysConfig, rule_names)?;
            let cwd = &then.request.cwd;
            let texts: BTreeMap<_, _> =
                files.iter().map(|(path, text)| (normalize(cwd, path), text.to_string())).collect();
            let change = Some(Change { paths: texts.keys().cloned().collect(), ..Change::default() });
            let paths = vec![relative(cwd, &then.export.root)];
            then.request = Request { change, paths, scopes: Vec::new(), ..then.request.with_texts(texts) };
            pins.push(Pinned { revision: name.to_owned(), project: then.load()? });
        }
        Ok(pins)
    }

    /// The same request for the files of the revision. A path that did not exist then is left out.
    pub fn earlier(&self, request: &Request, read_with: ReadWith, rule_names: &[&str]) -> anyhow::Result<Earlier> {
        let root = &self.repository.root;
        let export = Export::of(&self.repository, &self.reference, is_read)?;
        let then = |path: &Path| path.strip_prefix(root).ok().map(|inside| export.root.join(inside));
        let cwd = normalize(&export.root, relative(root, &request.cwd));
        let mut old = Request {
            host: export.host.clone(),
            cwd,
            paths: Vec::new(),
            copy_of: Some(root.clone()),
            untracked: Arc::default(),
            ..request.clone()
        };
        let host = &export.host;
        for path in request.paths.iter().map(|path| normalize(&request.cwd, path)) {
            let path = then(&path)
                .with_context(|| format!("{} is outside the repository {}", path.display(), root.display()))?;
            old.paths.extend(host.exists(&path).then(|| relative(&old.cwd, &path)));
        }
        if let Some(change) = &mut old.change {
            change.paths = change.paths.iter().filter_map(|path| then(path)).collect();
            change.mattered = change.mattered.iter().filter_map(|path| then(path)).collect();
        }
        if let Some(folder) = &request.config.folder
            && let Some(old_folder) = then(folder).filter(|old_folder| host.is_dir(old_folder))
            && host.resolve(&old_folder)?.starts_with(&export.root)
        {
            let path = old_folder.join(config::FILE_NAME);
            let written_then = config::load(&path, config::FILE_NAME, rule_names, host).ok();
            if read_with == ReadWith::TodaysConfig
                && let Ok(todays) = host.bytes(&folder.join(config::FILE_NAME))
            {
                export.scratch.replace(&path, todays)?;
            }
            let fallback = if read_with == ReadWith::TodaysConfig { old.config } else { Config::default() };
            old.config = config::load(&path, config::FILE_NAME, rule_names, host).unwrap_or(fallback);
            if let Some(own) = written_then {
                keep_releases(&mut old.config, &own);
            }
        }
        let missing = export.missing.iter().map(|path| relative(&request.cwd, path).display().to_string()).collect();
        Ok(Earlier { request: old, reference: self.reference.clone(), missing, export })
    }
}

impl Earlier {
    fn texts(&self, path: &Path, now: &Request) -> [String; 2] {
        let then = normalize(&self.request.cwd, relative(&now.cwd, path));
        [self.request.host.text(&then), now.host.text(path)].map(Result::unwrap_or_default)
    }

    pub fn load(&self) -> anyhow::Result<Project> {
        let mut project = Project::load(&self.request).with_context(|| format!("at `{}`", self.reference))?;
        for name in &self.missing {
            project
                .findings
                .skip(SkipKind::Unreadable.file(name, "git does not have it at that revision; fetch it first"));
        }
        Ok(project)
    }
}

/// A new release in the config is an upgrade, and so a change like any other.
fn keep_releases(config: &mut Config, then: &Config) {
    let keep = |settings: &mut Settings, then: &Settings| {
        settings.karpenter_version = then.karpenter_version.or(settings.karpenter_version);
        settings.kubernetes_version = then.kubernetes_version.or(settings.kubernetes_version);
    };
    keep(&mut config.settings, &then.settings);
    for scope in &mut config.scopes {
        if let Some(namesake) = then.scopes.iter().find(|other| other.name == scope.name) {
            keep(&mut scope.settings, &namesake.settings);
        }
    }
}

/// Whether a file goes into the copy of a revision even if no other file names it.
fn is_read(path: &Path) -> bool {
    let is_setting = [config::FILE_NAME, ".gitmodules", ".sourceignore"].iter().any(|name| path.ends_with(name));
    is_setting || Form::of(path).is_some_and(|form| form != Form::Program)
}

pub fn both_sides(request: &Request, reference: &str, rule_names: &[&str]) -> anyhow::Result<BothSides> {
    let (revision, mut request) = (Revision::of(request, reference)?, request.clone());
    let change = revision.change(&mut request, false)?;
    let mut changed: Vec<_> = change.paths.iter().cloned().collect();
    changed.sort();
    let is_config = |path: &PathBuf| path.ends_with(config::FILE_NAME);
    request.change = Some(change).filter(|change| !change.paths.is_empty() && !change.paths.iter().any(is_config));
    let mut earlier = revision.earlier(&request, ReadWith::TodaysConfig, rule_names)?;
    // Which cluster a version is for may not show, so all of them are read.
    let sets_version = |path: &PathBuf| {
        versions::may_count_in(&relative(&request.cwd, path))
            && versions::of_kubernetes(&earlier.texts(path, &request)).is_some()
    };
    if changed.iter().any(sets_version) {
        for change in [&mut request.change, &mut earlier.request.change].into_iter().flatten() {
            change.also.insert(Audience::Shared);
        }
    }
    // A file that the change deletes can be named too.
    let (cwd, old_cwd) = (request.cwd.clone(), &earlier.request.cwd);
    let host = request.host.clone();
    let is_deleted = |path: &Path| !host.exists(path) && host.exists(&old_cwd.join(relative(&cwd, path)));
    request.paths.retain(|path| !is_deleted(&normalize(&cwd, path)));
    let mut now = Project::load(&request)?;
    // A scope that is new has no name at the revision.
    earlier.request.may_lack_scopes = true;
    if let Some(change) = &mut earlier.request.change {
        change.also.extend(now.reach.0.iter().cloned());
    }
    let base = earlier.load()?;
    let reaches_further = base.reach != now.reach && !now.reach.is_everything();
    if reaches_further && let Some(change) = &mut request.change {
        change.also.clone_from(&base.reach.0);
        now = Project::load(&request)?;
    }
    let base_pins = revision.pins(&base, &earlier.request, &request, rule_names)?;
    let pins = revision.pins(&now, &request, &request, rule_names)?;
    let (base, now) = (Side::new(base, base_pins), Side::new(now, pins));
    Ok(BothSides { base, now, request, changed, earlier })
}
