//! The inputs as they were at a git revision, and what has changed since.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::git::{Export, Repository};
use super::project::Project;
use super::request::{Change, Request};
use crate::base::paths::{normalize, relative};
use crate::config;
use crate::diagnostic::SkipKind;
use crate::load::guess::Form;
use crate::load::guess::sniff::{self, Wanted};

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
    _export: Export,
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
        for (path, text) in readable.iter().zip(self.repository.texts_at(&self.reference, &readable)?) {
            if Wanted::default().matters(&text)
                || Form::of(path) != Some(Form::Manifest) && !text.is_empty() && sniff::may_lead_on(path, &text)
            {
                change.mattered.insert((*path).clone());
            }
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

    /// The same request for the files of the revision. A path that did not exist then is left out.
    pub fn earlier(&self, request: &Request, read_with: ReadWith, rule_names: &[&str]) -> anyhow::Result<Earlier> {
        let root = &self.repository.root;
        let export = Export::of(&self.repository, &self.reference, is_read)?;
        let then = |path: &Path| path.strip_prefix(root).ok().map(|inside| export.root.join(inside));
        let cwd = normalize(&export.root, relative(root, &request.cwd));
        let mut old = Request {
            cwd,
            paths: Vec::new(),
            copy_of: Some(root.clone()),
            untracked: Arc::default(),
            ..request.clone()
        };
        let host = &request.host;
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
            if read_with == ReadWith::TodaysConfig
                && let Ok(todays) = host.bytes(&folder.join(config::FILE_NAME))
            {
                export.scratch.replace(&path, todays)?;
            }
            let fallback = if read_with == ReadWith::TodaysConfig { old.config } else { config::Config::default() };
            old.config = config::load(&path, config::FILE_NAME, rule_names, host).unwrap_or(fallback);
            old.config.settings.crds.clone_from(&request.config.settings.crds);
            old.config.settings.instance_types.clone_from(&request.config.settings.instance_types);
        }
        let missing = export.missing.iter().map(|path| relative(&request.cwd, path).display().to_string()).collect();
        Ok(Earlier { request: old, reference: self.reference.clone(), missing, _export: export })
    }
}

impl Earlier {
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

/// Whether a file goes into the copy of a revision even if no other file names it.
fn is_read(path: &Path) -> bool {
    let is_setting = [config::FILE_NAME, ".gitmodules", ".sourceignore"].iter().any(|name| path.ends_with(name));
    is_setting || Form::of(path).is_some_and(|form| form != Form::Program)
}

/// The request at a revision and as it is now, each narrowed to the clusters that the change reaches on either side.
pub fn both_sides(request: &Request, reference: &str, rule_names: &[&str]) -> anyhow::Result<(Project, Project)> {
    let (revision, mut request) = (Revision::of(request, reference)?, request.clone());
    let change = revision.change(&mut request, false)?;
    let is_config = |path: &PathBuf| path.ends_with(config::FILE_NAME);
    request.change = Some(change).filter(|change| !change.paths.is_empty() && !change.paths.iter().any(is_config));
    let mut earlier = revision.earlier(&request, ReadWith::TodaysConfig, rule_names)?;
    // A file that the change deletes can be named too.
    let (cwd, old_cwd) = (request.cwd.clone(), &earlier.request.cwd);
    let host = request.host.clone();
    let is_deleted = |path: &Path| !host.exists(path) && host.exists(&old_cwd.join(relative(&cwd, path)));
    request.paths.retain(|path| !is_deleted(&normalize(&cwd, path)));
    let mut now = Project::load(&request)?;
    // A scope that is new has no name at the revision.
    earlier.request.may_lack_scopes = true;
    if let Some(change) = &mut earlier.request.change {
        change.also.clone_from(&now.reach.0);
    }
    let base = earlier.load()?;
    let reaches_further = base.reach != now.reach && !now.reach.is_everything();
    if reaches_further && let Some(change) = &mut request.change {
        change.also.clone_from(&base.reach.0);
        now = Project::load(&request)?;
    }
    Ok((base, now))
}
