//! `lint`: checks a project, or what a change does to it, with `--fix` and the baseline.

pub mod changes;
pub mod fix;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use changes::Changes;

use super::baseline::Baseline;
use crate::check::{self, Checked, Levels};
use crate::diagnostic::finding::Findings;

use crate::cluster::{self, Connection, Session, Sessions};
use crate::load::Request;
use crate::load::project::Project;
use crate::report::Summary;

#[derive(Default)]
pub struct Options {
    pub request: Request,
    /// Rule ids or categories. With none, every rule is selected.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    /// An absolute path. Default: the config's.
    pub baseline: Option<PathBuf>,
    pub update_baseline: bool,
    pub fix: Option<fix::Mode>,
    /// A git revision: only what changed since then is reported.
    pub base: Option<String>,
    /// With `base`, leave out the files that git does not track.
    pub tracked_only: bool,
    pub cluster: Option<Connection>,
}

pub struct Linted {
    pub project: Project,
    pub found: Findings,
    pub summary: Summary,
    /// The files that `--fix` changed, or would change.
    pub edits: Vec<fix::FixedFile>,
}

pub fn run(mut options: Options) -> anyhow::Result<Linted> {
    let reads_stdin = options.request.paths.iter().any(|path| path == Path::new("-"));
    ensure!(options.fix.is_none() || !reads_stdin, "`--fix` needs files, and cannot mend standard input");
    let baseline = options.baseline.clone().or(options.request.config.baseline.clone());
    ensure!(
        baseline.is_some() || !options.update_baseline,
        "`--update-baseline` needs `--baseline FILE`, or `baseline` in the config"
    );
    let changes = match &options.base {
        Some(reference) => Changes::since(reference, options.tracked_only, &mut options.request)?,
        None => None,
    };
    let sessions =
        options.cluster.as_ref().map(|connection| Sessions::open(connection, &options.request)).transpose()?;

    let lint = |request: &Request| lint_once(request, &options.levels(), changes.as_ref(), sessions.as_ref());
    let mut linted = match options.fix {
        Some(mode) => fix::run(mode, &options.request, lint)?,
        None => lint(&options.request)?,
    };
    if let Some(path) = baseline {
        if options.update_baseline {
            Baseline::update(&path, &linted.found, &linted.project, &options.request, &options.levels())?;
        }
        let baseline = Baseline::read(&path, &options.request)?;
        linted.summary.baselined = baseline.hide(&mut linted.found.findings, &linted.project.sources, &path);
        linted.summary.accepted = baseline.accept(&mut linted.found.skips, &options.request.cwd, &path);
    }
    linted.summary.is_of_change = changes.is_some();
    Ok(linted)
}

impl Options {
    fn levels(&self) -> Levels<'_> {
        Levels { config: &self.request.config, select: &self.select, ignore: &self.ignore }
    }
}

fn lint_once(
    request: &Request,
    levels: &Levels,
    changes: Option<&Changes>,
    sessions: Option<&Sessions>,
) -> anyhow::Result<Linted> {
    let project = match sessions {
        Some(sessions) => sessions.load(request, Session::context)?,
        None => Project::load(request)?,
    };
    let mut found = check::find(&project);
    if let Some(changes) = changes {
        changes.narrow(&mut found, &project, request)?;
    }

    let Checked { mut found, ignored } = check::settle(found, &project, levels);
    if sessions.is_some() {
        cluster::keep_to_inputs(&mut found, &project);
    }

    let summary = Summary {
        files: project.files,
        objects: project.objects(),
        releases: project.releases(),
        ignored,
        ..Summary::default()
    };
    Ok(Linted { project, found, summary, edits: Vec::new() })
}
