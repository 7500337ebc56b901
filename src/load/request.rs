//! What a command asks `load` for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::boundary;
use super::guess::names;
use super::memo::Memo;
use crate::base::paths::{normalize, parent, relative};
use crate::config::{self, Config, Settings};
use crate::host::{Memory, RunError, Scratch, SharedHost, Unsaved};

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub host: SharedHost,
    /// The absolute folder that `paths` are relative to, and files are named from.
    pub cwd: PathBuf,
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// What the command line sets, which wins over the config.
    pub flags: Settings,
    pub config: Config,
    /// Patterns for the names of the scopes to work on. None stands for all.
    pub scopes: Vec<String>,
    /// A pattern that matches no scope is no mistake.
    pub may_lack_scopes: bool,
    /// Let Kustomize fetch remote bases.
    pub remote_bases: bool,
    /// Let Helm pull the charts that are not in the repo.
    pub remote_charts: bool,
    /// Read the rest of a named file's scope too.
    pub context: bool,
    /// Also read the workloads that ask for no particular node.
    pub all_workloads: bool,
    /// Take the pools, classes and controllers that a `count` or a template's `if` leaves off to be on.
    pub switches_on: bool,
    /// Files to take as absent, since they are not part of the commit.
    pub untracked: Arc<FxHashSet<PathBuf>>,
    /// With this, only the clusters that the change reaches are rendered.
    pub change: Option<Change>,
    /// The real work tree, when the files are a copy of one of its revisions.
    pub copy_of: Option<PathBuf>,
    /// Shared by the clones of a request, so that the two sides of a comparison render equal inputs once.
    pub renderings: Arc<Renderings>,
    /// The folder of each chart that has been pulled, by a hash of its address.
    pub pulled_charts: Arc<Memo<u64, Result<Arc<Scratch>, RunError>>>,
}

/// What a renderer wrote, by a hash of all that it was given.
pub type Renderings = Memo<u64, Result<Arc<str>, RunError>>;

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// Files that were edited, added or deleted. A folder stands for all that is in it.
    pub paths: FxHashSet<PathBuf>,
    /// Those of them that may have held something of ours before.
    pub mattered: FxHashSet<PathBuf>,
    /// Clusters to render although the change does not reach them here.
    pub also: BTreeSet<Audience>,
}

impl Change {
    pub fn touches(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.paths.contains(part))
    }
}

/// Which clusters may receive something, as far as that is known before anything is rendered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// A cluster that a deployer names, or that a folder is named after.
    Cluster(String),
    /// Any cluster may count on it.
    Shared,
}

impl Request {
    /// For these paths, with the config that is named or else nearest, and a host that does not leave their repos.
    /// `files` are further ones that the user named. `rule_names` are what the config may refer to.
    pub fn new(
        cwd: PathBuf,
        paths: Vec<PathBuf>,
        config: Option<&Path>,
        files: &[PathBuf],
        rule_names: &[&str],
    ) -> anyhow::Result<Self> {
        let absolute = |path: &Path| normalize(&cwd, path);
        let mut inputs: Vec<_> =
            paths.iter().filter(|path| *path != Path::new("-")).map(|path| absolute(path)).collect();
        let mut files: Vec<_> = files.iter().map(|path| absolute(path)).collect();
        files.extend(config.map(absolute));

        // The config of the manifests wins over that of the working folder.
        let disk = SharedHost::default();
        let nearest =
            || inputs.first().and_then(|first| config::find(first, &disk)).or_else(|| config::find(&cwd, &disk));
        let config_path = config.map(absolute).or_else(nearest);
        inputs.extend(config_path.as_deref().map(|path| parent(path).to_owned()));

        let host = boundary::host_for(&cwd, &inputs, &files);
        let config = match config_path {
            Some(path) => config::load(&path, &relative(&cwd, &path).display().to_string(), rule_names, &host)?,
            None => Config::default(),
        };
        Ok(Self { host, cwd, paths, config, ..Self::default() })
    }

    /// With these texts in place of the files', so that edits can be tried without writing them.
    pub fn with_texts(&self, texts: BTreeMap<PathBuf, String>) -> Self {
        let host = SharedHost::new(Unsaved { texts: Memory(texts), saved: self.host.clone() });
        Self { host, ..self.clone() }
    }

    /// Whether a Terraform block with this text is taken to be on, whatever its condition says.
    pub fn takes_as_on(&self, block: &str) -> bool {
        self.switches_on && names::about_nodes(block).is_some()
    }

    /// The settings that hold outside any scope of the config.
    pub fn settings(&self) -> Settings {
        self.flags.clone().or(&self.config.settings)
    }
}
