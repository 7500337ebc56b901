//! What to walk and read for the paths that were named.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rustc_hash::FxHashSet;

use super::walk::kustomization_in;
use crate::base::paths::{normalize, parent};
use crate::host::{PathKind, read_stream};
use crate::load::guess::Form;
use crate::load::guess::folders::chart_around;
use crate::load::request::{Change, Request};

/// What to walk and read for a request.
pub struct Plan {
    /// Regular files that were named.
    pub files: FxHashSet<PathBuf>,
    /// Folders that were named.
    pub folders: Vec<PathBuf>,
    /// Folders to list, each with its depth if that is limited.
    pub walks: Vec<(PathBuf, Option<usize>)>,
    /// Standard input, and the pipes of `<(…)`.
    streams: Vec<PathBuf>,
    /// More is read than was named.
    pub has_context: bool,
}

impl Plan {
    pub fn new(request: &Request) -> anyhow::Result<Self> {
        let mut plan = Self {
            files: FxHashSet::default(),
            folders: Vec::new(),
            walks: Vec::new(),
            streams: Vec::new(),
            has_context: false,
        };
        for typed in &request.paths {
            let path = normalize(&request.cwd, typed);
            if typed == Path::new("-")
                || ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream))
            {
                plan.streams.push(typed.clone());
                continue;
            }
            let kind = request.host.kind(&path).with_context(|| format!("cannot read {}", typed.display()))?;
            anyhow::ensure!(
                kind != PathKind::Special,
                "cannot read {}: it is not a file or a folder; pipe it to `lint -`",
                typed.display()
            );
            let chart = chart_around(&path, &*request.host);
            let context = match (kind == PathKind::Folder, chart) {
                (true, None) => None,
                _ if request.context => Some(context_of(&path, request)),
                (_, chart) => chart.map(|chart| (chart.to_owned(), None)),
            };
            plan.has_context |= context.is_some();
            plan.walks.extend(context);
            if kind == PathKind::Folder {
                plan.walks.push((path.clone(), None));
                plan.folders.push(path);
            } else {
                plan.files.insert(path);
            }
        }
        plan.streams.dedup();
        plan.walks.sort();
        plan.walks.dedup_by(|later, earlier| {
            later.0 == earlier.0
                || earlier.1.is_none() && later.0.starts_with(&earlier.0) && !plan.folders.contains(&later.0)
        });
        Ok(plan)
    }

    pub fn streams(&self) -> anyhow::Result<Vec<(String, Vec<u8>)>> {
        let read = |path: &PathBuf| match path.to_str() {
            Some("-") => Ok(("<stdin>".into(), read_stream(path).context("cannot read standard input")?)),
            _ => Ok((path.display().to_string(), read_stream(path)?)),
        };
        self.streams.iter().map(read).collect()
    }

    /// What was named, where more than that is read. Any named manifest counts, since it may just have been emptied.
    pub fn as_change(&self) -> Option<Change> {
        let paths = self.files.iter().chain(&self.folders).cloned().collect();
        let mattered = self.files.iter().filter(|path| Form::of(path).is_some()).cloned().collect();
        (self.has_context && self.streams.is_empty()).then_some(Change { paths, mattered, ..Change::default() })
    }

    pub fn is_named(&self, path: &Path) -> bool {
        !self.has_context || self.files.contains(path) || self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

/// A repo is read whole. Outside one, only what could be rendered or applied along with the file is.
/// Gives the folder to walk, and how deep.
pub fn context_of(path: &Path, request: &Request) -> (PathBuf, Option<usize>) {
    let host = &*request.host;
    let (folder, chart) = (parent(path), chart_around(path, host));
    let config = request.config.folder.as_deref().filter(|root| path.starts_with(root));
    if let Some(root) = config.or_else(|| host.repository_root(path)) {
        return (root.to_owned(), None);
    }
    match chart.or_else(|| folder.ancestors().take(3).find(|folder| kustomization_in(folder, host).is_some())) {
        Some(_) if path.starts_with(&request.cwd) && chart.is_none_or(|chart| chart.starts_with(&request.cwd)) => {
            (request.cwd.clone(), None)
        }
        Some(owner) => (owner.to_owned(), None),
        None => (folder.to_owned(), Some(1)),
    }
}
