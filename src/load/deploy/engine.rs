//! Runs deployments, and then those that their Flux and Argo CD objects ask for, until none is left.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployment::{Deployer, Deployment, Destination, Expansion, Reads};
use super::origin::Origin;
use super::registered::RegisteredCluster;
use super::roots::Root;
use super::site::Site;
use super::store::Store;
use super::{argo, flux, helm_charts, place, servers};
use crate::base::progress;
use crate::base::source::Role;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Object;
use crate::load::discover::Content;
use crate::load::render::{Built, Repo};
use crate::load::request::Place;
use crate::yaml::Node;

/// How many deployers may stand between a root and a pool.
const MAX_DEPTH: usize = 12;
/// How many deployments a repo may have.
const MAX_DEPLOYMENTS: usize = 50_000;

pub struct Job {
    pub deployment: Deployment,
    pub reads: Reads,
    pub place: Place,
    /// `None` until it has run.
    pub content: Option<Content>,
    pub lineage: Lineage,
}

/// The way from a root to a job.
#[derive(Clone)]
pub struct Lineage {
    pub root: usize,
    /// The cluster that the job's objects go to.
    pub home: Destination,
    depth: usize,
    /// Some other deployer names the root's folder too.
    has_no_way_in: bool,
    /// The files that the deployers on the way are written in, and those that they consult.
    pub files: Vec<PathBuf>,
}

pub struct Engine<'a> {
    pub repo: &'a Repo<'a>,
    pub jobs: Vec<Job>,
    /// The file of each root, and what following its deployers found. `None` once it has turned out to be no root.
    roots: Vec<Option<(PathBuf, Findings)>>,
    /// Deployers that have not been followed yet.
    waiting: Vec<(Object, Lineage)>,
    seen: FxHashSet<(usize, Destination, String)>,
    store: Store,
    /// The folders whose plain ConfigMaps and sources are in the store.
    stocked: FxHashSet<PathBuf>,
    origin: Origin,
    clusters: Vec<RegisteredCluster>,
    /// The names of the clusters that are known by their server.
    names: FxHashMap<String, String>,
}

impl<'a> Engine<'a> {
    /// `deployers` are the Flux and Argo CD objects as they stand in the files.
    pub fn new(repo: &'a Repo<'a>, deployers: &[Object]) -> Self {
        let (jobs, roots, waiting, seen, store, stocked) = Default::default();
        let origin = Origin::of(deployers, repo.files);
        let clusters = deployers.iter().filter_map(RegisteredCluster::of).collect();
        Self { repo, jobs, roots, waiting, seen, store, stocked, origin, clusters, names: FxHashMap::default() }
    }

    pub fn start(&mut self, root: Root) {
        let lineage = Lineage {
            root: self.roots.len(),
            home: root.home,
            depth: 0,
            has_no_way_in: root.is_targeted,
            files: Vec::new(),
        };
        self.roots.push(Some((root.file, Findings::default())));
        self.add(root.expansion, &lineage);
        self.take_in(root.deployers, Vec::new(), &lineage);
    }

    fn findings(&mut self, lineage: &Lineage) -> Option<&mut Findings> {
        self.roots[lineage.root].as_mut().map(|(_, findings)| findings)
    }

    fn add(&mut self, expansion: Expansion, parent: &Lineage) {
        if let Some(findings) = self.findings(parent) {
            findings.append(expansion.findings);
        }
        for mut deployment in expansion.deployments {
            let repo = self.repo;
            let mut lineage =
                Lineage { home: deployment.destination.clone().unwrap_or(parent.home.clone()), ..parent.clone() };
            rename(&mut deployment, &self.names);
            let path = deployment.path(repo);
            if let Some(deployer) = &deployment.deployer {
                // A deployer often manages the folder that it stands in.
                let key = format!(
                    "{} {:?} {} {path:?} {:?}",
                    deployer.kind,
                    deployer.namespace,
                    deployer.name,
                    deployment.values_files()
                );
                if !self.seen.insert((lineage.root, lineage.home.clone(), key)) {
                    self.mention_loop(deployer, parent);
                    continue;
                }
                lineage.depth += 1;
                lineage.files.extend(repo.files.path_of(deployer.span).map(Path::to_owned));
                lineage.files.extend_from_slice(&deployment.consults);
                if lineage.depth > MAX_DEPTH || self.jobs.len() > MAX_DEPLOYMENTS {
                    let reason = format!(
                        "this deployment is not followed: deployments lead to one another past the limit of \
                         {MAX_DEPTH} levels or {MAX_DEPLOYMENTS} in all, as in a loop"
                    );
                    if let Some(findings) = self.findings(parent) {
                        findings.skip(SkipKind::Limit.at(repo.files.sources(), deployer.span, reason));
                    }
                    return;
                }
            }
            let charts = deployment
                .overlays()
                .iter()
                .flat_map(|overlay| helm_charts::of(overlay, &lineage.home, repo))
                .collect();
            let (reads, place) = (deployment.reads(repo), place::of(deployment.destination.as_ref(), path, repo.files));
            self.jobs.push(Job { deployment, reads, place, content: None, lineage: lineage.clone() });
            self.add(Expansion { deployments: charts, ..Expansion::default() }, &lineage);
        }
    }

    /// A deployer that manages its own folder is usual, and so is a longer way back to one that is applied by hand.
    fn mention_loop(&mut self, deployer: &Deployer, parent: &Lineage) {
        let sources = self.repo.files.sources();
        let is_roots_own = self.roots[parent.root]
            .as_ref()
            .is_some_and(|(file, _)| Some(file.as_path()) == self.repo.files.path_of(deployer.span));
        if parent.depth > 1
            && parent.has_no_way_in
            && is_roots_own
            && let Some(findings) = self.findings(parent)
        {
            let reason = format!(
                "{} \"{}\" is in a loop of deployments that deploy each other; each is followed once, from here",
                deployer.kind, deployer.name
            );
            findings.skip(SkipKind::Limit.at(sources, deployer.span, reason));
        }
    }

    fn take_in(&mut self, deployers: Vec<Object>, data: Vec<Object>, lineage: &Lineage) {
        for object in data {
            self.store.add(&lineage.home, object);
        }
        for object in deployers {
            if flux::is_source(&object) {
                self.store.add(&lineage.home, object);
                continue;
            }
            self.repo.files.sources().give_role(object.root.span.file, Role::Deployer);
            if object.id.group().contains("fluxcd") && lineage.depth == 0 {
                self.stock(&lineage.home);
            }
            self.waiting.push((object, lineage.clone()));
        }
    }

    /// What is applied by hand comes with the manifests around it.
    fn stock(&mut self, home: &Destination) {
        let Destination::Local(folder) = home else { return };
        if !self.stocked.insert(folder.clone()) {
            return;
        }
        let files = self.repo.files;
        for path in files.under(place::cluster_folder(folder, files).unwrap_or(folder)) {
            if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
                let built = Built::of_file(&path, self.repo);
                let sources = built.deployers.into_iter().filter(flux::is_source);
                for object in built.data.into_iter().chain(sources) {
                    self.store.add(home, object);
                }
            }
        }
    }

    /// Runs each job that `is_wanted`, and follows the deployers that it yields.
    pub fn run(&mut self, is_wanted: &(dyn Fn(&Job) -> bool + Sync)) {
        let mut next = 0;
        while next < self.jobs.len() || !self.waiting.is_empty() {
            let first = std::mem::replace(&mut next, self.jobs.len());
            self.run_jobs(first, is_wanted);
            if self.follow(|engine, object, lineage| engine.lacks(object, lineage).next().is_none())
                || self.waiting.is_empty()
            {
                continue;
            }
            // The rest wait for a ConfigMap or the like, which a job that is of no other use may hold.
            let mut lacking = FxHashMap::<Destination, Vec<String>>::default();
            for (object, lineage) in &self.waiting {
                lacking.entry(lineage.home.clone()).or_default().extend(self.lacks(object, lineage).map(str::to_owned));
            }
            let repo = self.repo;
            let may_hold = |job: &Job| {
                let Some(names) = lacking.get(&job.lineage.home) else { return false };
                let defines = |text: &str| {
                    let marks = ["data:", "Data:", "Generator", "OCIRepository", "HelmChart"];
                    names.iter().any(|name| text.contains(name)) && marks.iter().any(|mark| text.contains(mark))
                };
                job.deployment.uses(repo, &defines)
            };
            // What never comes is unknown. A Kustomization goes first, since it may bring what a HelmRelease lacks.
            if !self.run_jobs(0, &may_hold) && !self.follow(|_, object, _| object.id.kind == "Kustomization") {
                self.follow(|_, _, _| true);
            }
        }
    }

    /// The names of what a deployer needs from its cluster, and that has not been seen yet.
    fn lacks<'o>(&self, object: &'o Object, lineage: &Lineage) -> impl Iterator<Item = &'o str> {
        let missing = flux::references(object)
            .filter(|reference| self.store.find(&lineage.home, reference, object, self.repo).is_none());
        missing.filter_map(|reference| reference.get("name")?.as_str()).collect::<Vec<_>>().into_iter()
    }

    /// True if any ran.
    fn run_jobs(&mut self, first: usize, is_wanted: &(dyn Fn(&Job) -> bool + Sync)) -> bool {
        let waiting = (first..self.jobs.len()).into_par_iter().filter(|&index| self.jobs[index].content.is_none());
        let chosen: Vec<_> = waiting.filter(|&index| is_wanted(&self.jobs[index])).collect();
        progress::begin("Rendering", chosen.len());
        let built =
            chosen.into_par_iter().with_max_len(1).map(|index| (index, self.jobs[index].deployment.run(self.repo)));
        let results: Vec<_> = built.inspect(|_| progress::step()).collect();
        let has_run = !results.is_empty();
        for (index, Built { mut content, deployers, data }) in results {
            content.parameters.extend(data.iter().filter(|object| object.id.kind != "Secret").cloned());
            self.jobs[index].content = Some(content);
            self.take_in(deployers, data, &self.jobs[index].lineage.clone());
        }
        has_run
    }

    /// Makes jobs of the waiting deployers that are ready. True if there were any.
    fn follow(&mut self, is_ready: impl Fn(&Self, &Object, &Lineage) -> bool) -> bool {
        let all = std::mem::take(&mut self.waiting);
        let (ready, waiting): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(object, lineage)| is_ready(self, object, lineage));
        self.waiting = waiting;
        let expand = |(object, lineage): &(Object, Lineage)| {
            let site = Site {
                object,
                home: &lineage.home,
                repo: self.repo,
                store: &self.store,
                origin: &self.origin,
                clusters: &self.clusters,
                is_meant_for_pools: false,
            };
            match object.id.kind.as_str() {
                "Kustomization" if object.id.group().contains("fluxcd") => flux::kustomization(&site),
                "HelmRelease" => flux::helm_release(&site),
                "Application" => argo::application(&site),
                "ApplicationSet" => argo::application_set(&site),
                _ => Expansion::default(),
            }
        };
        let expansions: Vec<_> = ready.par_iter().map(expand).collect();
        for (expansion, (object, lineage)) in expansions.into_iter().zip(&ready) {
            // A patch or a template may have set some of it.
            let mut lineage = lineage.clone();
            gather_files(&object.root, self.repo, &mut lineage.files);
            self.add(expansion, &lineage);
        }
        !ready.is_empty()
    }

    /// This rests on no rendering but what every run does, so a cluster has one name whatever else is left out.
    pub fn name_servers(&mut self) {
        self.names = servers::names(self.jobs.iter().map(|job| &job.deployment), self.repo);
        for Job { deployment, place, .. } in &mut self.jobs {
            rename(deployment, &self.names);
            *place = place::of(deployment.destination.as_ref(), deployment.path(self.repo), self.repo.files);
        }
    }

    /// The roots that read each file through a deployer.
    pub fn readers(&self) -> FxHashMap<&Path, Vec<usize>> {
        let mut readers = FxHashMap::<_, Vec<_>>::default();
        for job in &self.jobs {
            for file in &job.reads.files {
                let roots = readers.entry(file.as_path()).or_default();
                roots.extend((roots.last() != Some(&job.lineage.root)).then_some(job.lineage.root));
            }
        }
        readers
    }

    /// Drops each root that another one deploys, with all that came of it.
    pub fn drop_false_roots(&mut self) {
        let mut is_live: Vec<_> = self.roots.iter().map(Option::is_some).collect();
        let readers = self.readers();
        for (index, root) in self.roots.iter().enumerate().rev() {
            let Some((file, _)) = root else { continue };
            let is_other =
                |&reader: &usize| is_live[reader] && self.roots[reader].as_ref().is_some_and(|(own, _)| own != file);
            is_live[index] = !readers.get(file.as_path()).is_some_and(|readers| readers.iter().any(is_other));
        }
        self.jobs.retain(|job| is_live[job.lineage.root]);
        for (root, is_live) in self.roots.iter_mut().zip(is_live) {
            if !is_live {
                *root = None;
            }
        }
    }

    pub fn take_findings(&mut self) -> Findings {
        self.roots.drain(..).flatten().fold(Findings::default(), |all, (_, findings)| all.merge(findings))
    }
}

fn rename(deployment: &mut Deployment, names: &FxHashMap<String, String>) {
    if let Some(Destination::Server(url)) = &deployment.destination
        && let Some(name) = names.get(url)
    {
        deployment.destination = Some(Destination::Named(name.clone()));
    }
}

fn gather_files(node: &Node, repo: &Repo, files: &mut Vec<PathBuf>) {
    if let Some(path) = repo.files.path_of(node.span).filter(|path| !files.iter().any(|known| known == path)) {
        files.push(path.to_owned());
    }
    for child in node.children() {
        gather_files(child, repo, files);
    }
}
