//! A deployment as data: a source, the steps that transform it, a destination, and the files that it reads.

use std::path::{Path, PathBuf};

use super::substitute::Variables;
use crate::base::paths::parent;
use crate::base::source::Span;
use crate::diagnostic::finding::{Findings, Skip};
use crate::k8s::object::{Kind, Object};
use crate::load::guess::sniff;
use crate::load::render::helm::{self, ChartSource, Install, Release, RemoteRelease};
use crate::load::render::kustomize::Overlay;
use crate::load::render::{Built, Repo};
use crate::yaml::{Entry, Node, Text};

#[derive(Clone, Debug)]
pub struct Deployment {
    pub source: Source,
    pub steps: Vec<Step>,
    /// `None` where nothing in the repo deploys the source.
    pub destination: Option<Destination>,
    pub deployer: Option<Deployer>,
    /// What decides it besides its source, such as a generator's files.
    pub also_reads: Vec<PathBuf>,
    /// The files of the objects that it looks up, such as a ConfigMap. It does not deploy what else they hold.
    pub consults: Vec<PathBuf>,
    /// What is left unchecked about it. That is said only if it turns out to hold something of ours.
    pub caveats: Vec<Skip>,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Manifests that are applied as they are, and overlays that are built one by one.
    Folder {
        folder: PathBuf,
        manifests: Vec<PathBuf>,
        overlays: Vec<Overlay>,
    },
    Overlay(Overlay),
    Chart(Box<Release>),
    RemoteChart(Box<RemoteRelease>),
    /// What a Terraform root module applies itself.
    Terraform(PathBuf, Box<Built>),
    /// It may hold something of ours, and cannot be followed.
    Unknown(Skip),
}

impl Source {
    /// The one way from a chart and its values to a release, whichever deployer asks for it.
    pub fn release(chart: ChartSource, install: Install) -> Self {
        match chart {
            ChartSource::Local(chart) => Self::Chart(Box::new(Release::deployed(chart, install))),
            ChartSource::Remote(chart) => Self::RemoteChart(Box::new(RemoteRelease { chart, install })),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    /// For the objects that name none.
    DefaultNamespace(String),
    /// For all objects.
    Namespace(String),
    /// A map of `labels` and `annotations`, for all objects.
    Metadata(Node),
    Substitute(Variables),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Destination {
    Named(String),
    Server(String),
    /// The cluster to which the deployers in this folder or file are themselves applied.
    Local(PathBuf),
    /// The cluster of a Terraform root module, by its folder or its `.tfvars` file.
    Module {
        path: PathBuf,
        /// Counted from 0. A module that applies one object several times does so in several clusters.
        repeat: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Deployer {
    pub tool: Tool,
    /// `Application`, `HelmRelease` and so on.
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    pub span: Span,
    /// It deletes what it no longer deploys.
    pub prunes: bool,
    /// Unless it deploys the default branch of this repo.
    pub pin: Option<Pin>,
}

#[derive(Clone, Debug)]
pub struct Pin {
    /// A tag, a commit or a branch.
    pub revision: String,
    /// The outermost deployer that asks for it. Those that it deploys are themselves read at the revision.
    pub by: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Flux,
    Argo,
    Helmfile,
    Terraform,
    Kustomize,
}

fn prunes(deployer: &Object) -> bool {
    let is_on = |path| deployer.root.at(path).and_then(Node::as_bool) == Some(true);
    let mut finalizers = deployer.root.items_at("metadata.finalizers").iter().filter_map(Node::as_str);
    deployer.id.kind == "HelmRelease"
        || is_on("spec.prune")
        || is_on("spec.syncPolicy.automated.prune")
        || finalizers.any(|finalizer| finalizer.starts_with("resources-finalizer.argocd"))
}

impl Deployer {
    pub fn of(object: &Object, tool: Tool) -> Self {
        let namespace = object.id.namespace.as_ref().map(ToString::to_string);
        Self {
            tool,
            kind: object.id.kind.to_string(),
            name: object.id.name.to_string(),
            namespace,
            span: object.name_span(),
            prunes: prunes(object),
            pin: None,
        }
    }

    pub fn pin(&mut self, revision: Option<&Node>) {
        let written = revision.and_then(|revision| revision.written().map(Text::from).or(revision.scalar_text()));
        let revision = written.filter(|name| !["", "HEAD", "main", "master"].contains(&name.as_str()));
        self.pin = revision.map(|revision| Pin { revision: revision.into(), by: self.span });
    }
}

/// What one deployer asks for.
#[derive(Default)]
pub struct Expansion {
    pub deployments: Vec<Deployment>,
    pub findings: Findings,
    /// The deployers that are not followed, and of which nothing shows whether they have to do with nodes.
    pub unfollowed: Vec<Span>,
}

impl Expansion {
    pub fn append(&mut self, other: Self) {
        self.deployments.extend(other.deployments);
        self.findings.append(other.findings);
        self.unfollowed.extend(other.unfollowed);
    }
}

/// The files that a deployment is made from. Any file that comes into one of the folders, or goes, may change it too.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}

impl Reads {
    pub fn includes(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
            || self.files.iter().any(|file| file.starts_with(path))
    }
}

impl Deployment {
    /// A source that nothing in the repo deploys.
    pub fn of(source: Source) -> Self {
        Self {
            source,
            steps: Vec::new(),
            destination: None,
            deployer: None,
            also_reads: Vec::new(),
            consults: Vec::new(),
            caveats: Vec::new(),
        }
    }

    pub fn by(deployer: Deployer, source: Source, destination: Destination) -> Self {
        Self { deployer: Some(deployer), destination: Some(destination), ..Self::of(source) }
    }

    /// `outer` is the revision at which its deployer is read. That decides all of it, unless it takes files from another.
    pub fn inherit(&mut self, outer: Option<&Pin>) {
        let Some((deployer, outer)) = self.deployer.as_mut().zip(outer) else { return };
        let is_same = deployer.pin.as_ref().is_some_and(|pin| pin.revision == outer.revision);
        if is_same || matches!(self.source, Source::RemoteChart(_)) || deployer.tool == Tool::Kustomize {
            deployer.pin = Some(outer.clone());
        }
    }

    pub fn path<'a>(&'a self, repo: &Repo<'a>) -> &'a Path {
        match &self.source {
            Source::Folder { folder, .. } | Source::Terraform(folder, _) => folder,
            Source::Unknown(_) => {
                self.deployer.as_ref().and_then(|it| repo.files.path_of(it.span)).unwrap_or(&repo.files.request.cwd)
            }
            Source::Overlay(overlay) => &overlay.top.folder,
            Source::Chart(release) => &release.chart.folder,
            Source::RemoteChart(release) => {
                repo.files.path_of(release.install.span).map_or(&repo.files.request.cwd, parent)
            }
        }
    }

    pub fn overlays(&self) -> &[Overlay] {
        match &self.source {
            Source::Folder { overlays, .. } => overlays,
            Source::Overlay(overlay) => std::slice::from_ref(overlay),
            _ => &[],
        }
    }

    pub fn values_files(&self) -> &[PathBuf] {
        match &self.source {
            Source::Chart(release) => &release.install.values.files,
            Source::RemoteChart(release) => &release.install.values.files,
            _ => &[],
        }
    }

    pub fn reads(&self, repo: &Repo) -> Reads {
        let mut reads = Reads { files: self.also_reads.clone(), folders: Vec::new() };
        reads.files.extend(self.overlays().iter().flat_map(Overlay::files).map(Path::to_owned));
        let is_deployed = |path: &PathBuf| !self.consults.contains(path);
        match &self.source {
            Source::Folder { folder, manifests, .. } => {
                reads.files.extend_from_slice(manifests);
                reads.folders.push(folder.clone());
            }
            Source::Overlay(overlay) if overlay.top.file.is_none() => reads.folders.push(overlay.top.folder.clone()),
            Source::Overlay(_) | Source::Unknown(_) => {}
            Source::Chart(release) => {
                reads.files.extend(release.files(repo).into_iter().filter(is_deployed));
                reads.folders.extend(release.chart.with_subcharts(repo).iter().map(|chart| chart.folder.clone()));
            }
            Source::RemoteChart(_) => {
                reads.files.extend(self.values_files().iter().filter(|path| is_deployed(path)).cloned())
            }
            Source::Terraform(folder, _) => reads.folders.push(folder.clone()),
        }
        reads
    }

    /// Whether any text that goes into it passes `test`. What has been read already always does.
    pub fn uses(&self, repo: &Repo, test: &dyn Fn(&str) -> bool) -> bool {
        let in_overlays = || self.overlays().iter().any(|overlay| overlay.uses(repo, test));
        match &self.source {
            Source::Folder { manifests, .. } => {
                manifests.iter().filter_map(|path| repo.files.text_that_matters(path)).any(test) || in_overlays()
            }
            Source::Overlay(_) => in_overlays(),
            Source::Chart(release) => release.uses(repo, test),
            Source::RemoteChart(..) | Source::Terraform(..) | Source::Unknown(_) => true,
        }
    }

    /// Whether its own files spell out a pool or a class.
    pub fn yields_pools(&self, repo: &Repo) -> bool {
        let is_in_repo = matches!(self.source, Source::Folder { .. } | Source::Overlay(_) | Source::Chart(_));
        is_in_repo && self.uses(repo, &sniff::defines_object)
    }

    /// Renders the source, and takes it through the steps.
    pub fn run(&self, repo: &Repo) -> Built {
        let mut built = match &self.source {
            Source::Folder { manifests, .. } => {
                let mut all = Built::default();
                for path in manifests {
                    all.append(Built::of_file(path, repo));
                }
                all
            }
            Source::Overlay(_) => Built::default(),
            Source::Chart(release) => release.build(repo),
            Source::RemoteChart(release) => release.build(repo),
            Source::Terraform(_, built) => (**built).clone(),
            Source::Unknown(skip) => {
                let mut built = Built::default();
                built.content.give_up(skip.clone());
                built
            }
        };
        for overlay in self.overlays() {
            built.append(overlay.build(repo));
        }
        for step in &self.steps {
            step.apply(&mut built, repo);
        }
        let is_ours = built.content.has_provisioning() || built.content.incomplete;
        if is_ours || built.content.releases.iter().any(|release| release.chart.value.contains("karpenter")) {
            built.content.findings.skips.extend(self.caveats.iter().cloned());
        }
        built
    }
}

impl Step {
    /// From a deployer's labels and annotations. `None` if it has neither.
    pub fn metadata(labels: Option<&Entry>, annotations: Option<&Entry>) -> Option<Self> {
        let mut metadata = Node::empty_map(labels.or(annotations)?.key_span);
        for (key, given) in [("labels", labels), ("annotations", annotations)] {
            if let Some(given) = given.filter(|given| given.value.is_map()) {
                metadata.insert(Entry::new(key, given.key_span, given.value.clone()));
            }
        }
        Some(Self::Metadata(metadata))
    }

    fn apply(&self, built: &mut Built, repo: &Repo) {
        match self {
            Self::Substitute(variables) => variables.apply(built, repo),
            Self::Metadata(metadata) => {
                for existing in built.objects_mut().filter_map(|object| object.root.get_mut("metadata")) {
                    if existing.is_map() {
                        helm::merge(existing, metadata);
                    }
                }
            }
            Self::Namespace(namespace) => {
                for object in built.objects_mut().filter(|object| is_namespaced(object)) {
                    object.id.namespace = Some(namespace.into());
                }
            }
            Self::DefaultNamespace(namespace) => {
                for object in built.objects_mut().filter(|object| is_namespaced(object)) {
                    object.id.namespace.get_or_insert(namespace.into());
                }
            }
        }
    }
}

fn is_namespaced(object: &Object) -> bool {
    match object.kind {
        Kind::InstanceGroup => true,
        Kind::Namespace | Kind::StorageClass | Kind::PersistentVolume => false,
        kind => !kind.provisions_nodes() && !object.id.group().starts_with("admission"),
    }
}
