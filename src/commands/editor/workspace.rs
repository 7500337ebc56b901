//! The files that an editor has open, and `lint` on them as they stand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::paths::parent;
use crate::base::source::Span;
use crate::commands::lint;
use crate::diagnostic::finding::{Finding, Skip};
use crate::host::{Gate, Gated, RunError, SharedHost};
use crate::k8s::object::{Kind, kind_of};
use crate::load::project::Project;
use crate::load::{self, Form, Renderings, Request, holds_home};
use crate::report::Report;
use crate::{check, config, yaml};

/// What the renderings that outlive a check may hold together.
const MOST_RENDERINGS: usize = 1_000;
const MOST_RENDERED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Workspace {
    /// The editor's workspace folders. It may have none.
    pub folders: Vec<PathBuf>,
    pub texts: BTreeMap<PathBuf, String>,
    renderings: Arc<Renderings>,
}

/// What `lint` makes of some open files of one repo.
pub struct View {
    pub files: Vec<PathBuf>,
    pub project: Project,
    /// In order, and without secrets.
    pub findings: Vec<Finding>,
    pub skips: Vec<Skip>,
    /// The folder that skips name their files from.
    pub folder: PathBuf,
}

impl View {
    /// `None` for what a renderer wrote.
    pub fn path_of(&self, span: Span) -> Option<&Path> {
        self.project.sources.file(span.file).path.as_deref()
    }

    pub fn is_rendered(&self, path: &Path) -> bool {
        let mut renderings = self.project.scopes.iter().flat_map(|admitted| &admitted.scope.renderings);
        renderings.any(|rendering| rendering.reads.includes(path))
    }
}

impl Workspace {
    /// One view for each set of open files that share a folder and a config.
    pub fn check(&self, gate: &Arc<Gate>) -> Vec<anyhow::Result<View>> {
        let disk = SharedHost::default();
        let mut sets = BTreeMap::<_, Vec<PathBuf>>::new();
        for path in self.texts.keys().filter(|path| Form::of(path) != Some(Form::Program) && !is_config(path)) {
            sets.entry((self.folder_of(path), config::find(path, &disk))).or_default().push(path.clone());
        }
        let views = sets.into_values().map(|files| lint(self.request(files, &self.texts, gate)?)).collect();
        self.prune_renderings();
        views
    }

    /// The project around one file, if it had this text. Unlike `lint`, it holds a workload that asks for no node.
    pub fn project_with(&self, path: &Path, text: String, gate: &Arc<Gate>) -> Option<Project> {
        let all_workloads = holds_workload(&text);
        let mut texts = self.texts.clone();
        texts.insert(path.to_owned(), text);
        let request = self.request(vec![path.to_owned()], &texts, gate).ok()?;
        let project = Project::load(&Request { all_workloads, ..request }).ok();
        self.prune_renderings();
        project
    }

    pub fn has_workload_in(&self, path: &Path) -> bool {
        self.texts.get(path).is_some_and(|text| holds_workload(text))
    }

    /// Where `lint` would be run for the file.
    fn folder_of(&self, path: &Path) -> PathBuf {
        let innermost = self.folders.iter().filter(|folder| path.starts_with(folder)).max();
        let repo = || SharedHost::default().repository_root(path).filter(|root| !holds_home(root));
        innermost.map(PathBuf::as_path).or_else(repo).unwrap_or(parent(path)).to_owned()
    }

    fn request(
        &self,
        files: Vec<PathBuf>,
        texts: &BTreeMap<PathBuf, String>,
        gate: &Arc<Gate>,
    ) -> anyhow::Result<Request> {
        let folder = files.first().map(|file| self.folder_of(file)).unwrap_or_default();
        let request = Request::new(folder, files, None, &[], &check::rule_names())?;
        // A renderer reads a saved file where it lies, which spares it a copy of all its inputs.
        let is_unsaved = |(path, text): &(&PathBuf, &String)| {
            !is_config(path) && !request.host.text(path).is_ok_and(|saved| saved == **text)
        };
        let unsaved = texts.iter().filter(is_unsaved).map(|(path, text)| (path.clone(), text.clone())).collect();
        let request = request.with_texts(unsaved);
        let host = SharedHost::new(Gated { files: request.host.clone(), gate: gate.clone() });
        let mut request = Request { host, context: true, renderings: self.renderings.clone(), ..request };
        // A home folder can be a git repo, or have a config. Opening one file is no wish to have all of it read.
        if request.paths.iter().any(|path| holds_home(&load::context_of(path, &request).0)) {
            let folders = request.paths.iter().map(|path| parent(path)).filter(|folder| !holds_home(folder));
            let beside: Vec<_> = folders.flat_map(|folder| request.host.children(folder)).collect();
            let is_manifest = |path: &PathBuf| Form::of(path).is_some() && request.host.is_file(path);
            let beside: Vec<_> = beside.into_iter().filter(is_manifest).collect();
            request.paths.extend(beside);
            request.context = false;
        }
        Ok(request)
    }

    /// Only a renderer's own verdict holds for the next check. The memory is emptied when it is full.
    fn prune_renderings(&self) {
        self.renderings.retain(|result| matches!(result, Ok(_) | Err(RunError::Refused(..))));
        let kept = self.renderings.values();
        let bytes: usize = kept.iter().flatten().map(|text| text.len()).sum();
        if kept.len() > MOST_RENDERINGS || bytes > MOST_RENDERED_BYTES {
            self.renderings.retain(|_| false);
        }
    }
}

fn lint(request: Request) -> anyhow::Result<View> {
    let (files, folder) = (request.paths.clone(), request.cwd.clone());
    let lint::Linted { project, found, summary, .. } = lint::run(lint::Options { request, ..Default::default() })?;
    let Report { findings, skips, .. } = Report::new(&project.sources, found, summary);
    Ok(View { files, project, findings, skips, folder })
}

/// The config counts once it is saved, since most of its states while someone types are not valid.
fn is_config(path: &Path) -> bool {
    path.ends_with(config::FILE_NAME)
}

fn holds_workload(text: &str) -> bool {
    roots(text).flatten().any(|root| kind_of(&root) == Kind::Workload)
}

/// Each document of a text that belongs to no run. One that does not parse is `None`.
pub(super) fn roots(text: &str) -> impl Iterator<Item = Option<yaml::Node>> {
    let file = crate::base::source::Sources::default().add(String::new(), None, String::new());
    yaml::parse(file, text, yaml::Placeholders::Unknown).into_iter().map(|document| document.root)
}
