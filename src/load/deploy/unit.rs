//! Units: the objects that are delivered together, as one file, one overlay or one release of a chart.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::deployment::{Deployer, Destination, Reads, Source};
use super::engine::Job;
use crate::load::discover::Content;
use crate::load::render::Repo;

#[derive(Clone, Debug)]
pub struct Unit {
    /// A folder, or for plain manifests one file.
    pub path: PathBuf,
    pub kind: SourceKind,
    /// What a rendering is called.
    pub name: Option<String>,
    pub destination: Option<Destination>,
    pub deployer: Option<Deployer>,
    /// With the files of the deployers that lead to it.
    pub reads: Reads,
    pub values_files: Vec<PathBuf>,
    /// Boxed, since a unit moves once for each folder above it as scopes form.
    pub content: Box<Content>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// One file that nothing is known to deploy.
    Plain,
    /// The manifests of a folder, as a deployer picks them.
    Directory,
    Kustomize,
    Helm,
    /// A chart from a registry, of which only the values are known.
    RemoteChart,
    Terraform,
    /// Something else decides whether, and how often, each manifest is applied.
    Heredoc,
    Stdin,
    /// A deployer's source that cannot be followed.
    Unknown,
}

impl std::fmt::Display for SourceKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Unit {
    pub fn new(path: &Path, kind: SourceKind, content: Content) -> Self {
        Self {
            path: path.to_owned(),
            kind,
            name: None,
            destination: None,
            deployer: None,
            reads: Reads::default(),
            values_files: Vec::new(),
            content: Box::new(content),
        }
    }

    /// `None` if the job has not run.
    pub fn of(job: Job, repo: &Repo) -> Option<Self> {
        let Job { deployment, mut reads, content, chain, .. } = job;
        let kind = match deployment.source {
            Source::Folder { .. } => SourceKind::Directory,
            Source::Overlay(_) => SourceKind::Kustomize,
            Source::Chart(_) => SourceKind::Helm,
            Source::RemoteChart(..) => SourceKind::RemoteChart,
            Source::Terraform(..) => SourceKind::Terraform,
            Source::Unknown(_) => SourceKind::Unknown,
        };
        let (files, path) = (repo.files, deployment.path(repo));
        let name = match (&deployment.deployer, deployment.values_files().last()) {
            (Some(by), _) => format!(
                "{} as {} \"{}\" in {}",
                files.name(path),
                by.kind,
                by.name,
                files.sources().file(by.span.file).name
            ),
            (None, Some(values)) => format!("{} with {}", files.name(path), files.name(values)),
            (None, None) => files.name(path),
        };
        reads.files.extend(chain.files);
        let unit = Self {
            name: Some(name),
            reads,
            values_files: deployment.values_files().to_vec(),
            ..Self::new(path, kind, content?)
        };
        Some(Self { destination: deployment.destination, deployer: deployment.deployer, ..unit })
    }
}
