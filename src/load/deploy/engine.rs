//! Runs deployments, and then those that their Flux and Argo CD objects ask for, until none is left.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::DeployerContext;
use super::deployment::{Deployer, Deployment, Destination, Expansion, Pin, Reads, Source};
use super::registered::RegisteredCluster;
use super::roots::Root;
use super::store::{Store, whole_cluster};
use super::{argo, audience, flux, helm_charts, locate, unfollowed};
use crate::base::paths::relative;
use crate::base::progress;
use crate::base::source::Span;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Object;
use crate::load::discover::Content;
use crate::load::guess::servers::{self, Mention};
use crate::load::guess::{Clue, Guess, RepoUrls, sniff};
use crate::load::render::{Built, Repo};
use crate::load::request::Audience;
use crate::yaml::Node;

/// How many deployers may stand between a root and a pool.
const MAX_DEPTH: usize = 12;
/// How many deployments a repo may have.
const MAX_DEPLOYMENTS: usize = 50_000;

pub struct Job {
    pub deployment: Deployment,
    pub reads: Reads,
    pub audience: Audience,
    /// `None` until it has run.
    pub content: Option<Content>,
    pub chain: DeployChain,
}

/// The deployers that lead from a root to a job.
#[derive(Clone)]
pub struct DeployChain {
    pub root: usize,
    /// The cluster that the job's objects go to.
    pub home: Destination,
    depth: usize,
    /// Some other deployer names the root's folder too.
    has_no_way_in: bool,
    /// The files that the deployers on the way are written in, and those that they consult.
    pub files: Vec<PathBuf>,
    /// The revision that the job's objects are read at.
    pin: Option<Pin>,
}

/// A root that has been started.
struct StartedRoot {
    file: Option<PathBuf>,
    /// What following its deployers found.
    findings: Findings,
    unfollowed: Vec<Span>,
}

/// Tells a deployment that is met again, as when a deployer manages the folder that it stands in.
#[derive(PartialEq, Eq, Hash)]
struct Visit {
    root: usize,
    home: Destination,
    deployer: (String, Option<String>, String),
    source: PathBuf,
    values_files: Vec<PathBuf>,
}

pub struct Engine<'a> {
    pub repo: &'a Repo<'a>,
    pub jobs: Vec<Job>,
    /// `None` once a root has turned out to be deployed by another.
    roots: Vec<Option<StartedRoot>>,
    /// Deployers that have not been followed yet.
    waiting: Vec<(Object, DeployChain)>,
    seen: FxHashSet<Visit>,
    store: Store,
    urls: RepoUrls,
    clusters: Vec<RegisteredCluster>,
    /// The names of the clusters that are known by their server.
    names: FxHashMap<String, Guess<String>>,
}

impl<'a> Engine<'a> {
    /// `deployers` are the Flux and Argo CD objects as they stand in the files.
    pub fn new(repo: &'a Repo<'a>, deployers: &[Object]) -> Self {
        Self {
            repo,
            jobs: Vec::new(),
            roots: Vec::new(),
            waiting: Vec::new(),
            seen: FxHashSet::default(),
            store: Store::default(),
            urls: locate::repo_urls(deployers, repo.files),
            clusters: deployers.iter().filter_map(RegisteredCluster::of).collect(),
            names: FxHashMap::default(),
        }
    }

    pub fn start(&mut self, root: Root) {
        let chain = DeployChain {
            root: self.roots.len(),
            home: root.home,
            depth: 0,
            has_no_way_in: root.is_targeted,
            files: Vec::new(),
            pin: None,
        };
        self.roots.push(Some(StartedRoot { file: root.file, findings: Findings::default(), unfollowed: Vec::new() }));
        self.add(root.expansion, &chain);
        self.take_in(root.deployers, Vec::new(), &chain);
    }

    fn findings(&mut self, chain: &DeployChain) -> Option<&mut Findings> {
        self.roots[chain.root].as_mut().map(|root| &mut root.findings)
    }

    fn add(&mut self, expansion: Expansion, parent: &DeployChain) {
        if let Some(root) = &mut self.roots[parent.root] {
            root.findings.append(expansion.findings);
            root.unfollowed.extend(expansion.unfollowed);
        }
        for mut deployment in expansion.deployments {
            let repo = self.repo;
            let mut chain =
                DeployChain { home: deployment.destination.clone().unwrap_or(parent.home.clone()), ..parent.clone() };
            rename(&mut deployment, &self.names);
            deployment.inherit(parent.pin.as_ref());
            chain.pin = deployment.deployer.as_ref().and_then(|deployer| deployer.pin.clone());
            let path = deployment.path(repo);
            if let Some(deployer) = &deployment.deployer {
                let visit = Visit {
                    root: chain.root,
                    home: chain.home.clone(),
                    deployer: (deployer.kind.clone(), deployer.namespace.clone(), deployer.name.clone()),
                    source: path.to_owned(),
                    values_files: deployment.values_files().to_vec(),
                };
                if !self.seen.insert(visit) {
                    self.mention_loop(deployer, parent);
                    continue;
                }
                chain.depth += 1;
                chain.files.extend(repo.files.path_of(deployer.span).map(Path::to_owned));
                chain.files.extend_from_slice(&deployment.consults);
                if chain.depth > MAX_DEPTH || self.jobs.len() > MAX_DEPLOYMENTS {
                    let reason = format!(
                        "this deployment is not followed: deployments lead to one another past the limit of \
                         {MAX_DEPTH} levels or {MAX_DEPLOYMENTS} in all, as in a loop"
                    );
                    if let Some(findings) = self.findings(parent) {
                        findings.skip(SkipKind::Limit.at(repo.files.sources(), deployer.span, reason).blind_if(true));
                    }
                    return;
                }
            }
            let charts =
                deployment.overlays().iter().flat_map(|overlay| helm_charts::of(overlay, &chain.home, repo)).collect();
            let reads = deployment.reads(repo);
            let audience = audience::of(deployment.destination.as_ref(), path, repo.files);
            self.jobs.push(Job { deployment, reads, audience, content: None, chain: chain.clone() });
            self.add(Expansion { deployments: charts, ..Expansion::default() }, &chain);
        }
    }

    /// A deployer that manages its own folder is usual, and so is a longer way back to one that is applied by hand.
    fn mention_loop(&mut self, deployer: &Deployer, parent: &DeployChain) {
        let sources = self.repo.files.sources();
        let is_roots_own = self.roots[parent.root]
            .as_ref()
            .is_some_and(|root| root.file.as_deref() == self.repo.files.path_of(deployer.span));
        if parent.depth > 1
            && parent.has_no_way_in
            && is_roots_own
            && let Some(findings) = self.findings(parent)
        {
            let reason = format!(
                "{} \"{}\" is in a loop of deployments that deploy each other; each is followed once, from here",
                deployer.kind, deployer.name
            );
            findings.skip(SkipKind::Limit.at(sources, deployer.span, reason).blind_if(true));
        }
    }

    fn take_in(&mut self, deployers: Vec<Object>, data: Vec<Object>, chain: &DeployChain) {
        for object in data {
            self.store.add(&chain.home, object, self.repo);
        }
        for object in deployers {
            if flux::is_source(&object) {
                self.store.add(&chain.home, object, self.repo);
                continue;
            }
            if object.id.group().contains("fluxcd") && chain.depth == 0 {
                self.index_nearby_data(&chain.home);
            }
            self.waiting.push((object, chain.clone()));
        }
    }

    /// Indexes the ConfigMaps, Secrets and Flux sources in the cluster's folder, since no deployment lists them.
    fn index_nearby_data(&mut self, home: &Destination) {
        let Destination::Local(folder) = home else { return };
        let repo = self.repo;
        let around = repo.files.layout().cluster_folder(folder).unwrap_or(folder);
        self.store.add_nearby(home, around, || {
            let mut objects = Vec::new();
            for path in repo.files.under(around) {
                if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
                    let built = Built::of_file(&path, repo);
                    objects.extend(built.data);
                    objects.extend(built.deployers.into_iter().filter(flux::is_source));
                }
            }
            objects
        });
    }

    /// Runs each job that `is_wanted`, and follows the deployers that it yields.
    pub fn run(&mut self, is_wanted: &(dyn Fn(&Job) -> bool + Sync)) {
        let mut next = 0;
        while next < self.jobs.len() || !self.waiting.is_empty() {
            let first = std::mem::replace(&mut next, self.jobs.len());
            self.run_jobs(first, is_wanted);
            if self.follow(|engine, object, chain| engine.lacks(object, chain).next().is_none())
                || self.waiting.is_empty()
            {
                continue;
            }
            // The rest wait for a ConfigMap or the like, which a job that is of no other use may hold.
            let mut lacking = FxHashMap::<Destination, FxHashSet<String>>::default();
            for (object, chain) in &self.waiting {
                lacking
                    .entry(whole_cluster(&chain.home, self.repo))
                    .or_default()
                    .extend(self.lacks(object, chain).map(str::to_owned));
            }
            let repo = self.repo;
            let may_hold = |job: &Job| {
                let Some(names) = lacking.get(&whole_cluster(&job.chain.home, repo)) else { return false };
                let defines = |text: &str| {
                    sniff::may_define_flux_input(text) && sniff::words(text).any(|word| names.contains(word))
                };
                job.deployment.uses(repo, &defines)
            };
            // If no job yields it, the deployer is followed with those values unknown.
            // A Kustomization goes first, since it may bring what a HelmRelease lacks.
            if !self.run_jobs(0, &may_hold) && !self.follow(|_, object, _| object.id.kind == "Kustomization") {
                self.follow(|_, _, _| true);
            }
        }
    }

    /// The names of what a deployer needs from its cluster, and that has not been seen yet.
    fn lacks<'o>(&self, object: &'o Object, chain: &DeployChain) -> impl Iterator<Item = &'o str> {
        let missing = flux::references(object)
            .filter(|reference| self.store.find(&chain.home, reference, object, self.repo).is_none());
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
            self.take_in(deployers, data, &self.jobs[index].chain.clone());
        }
        has_run
    }

    /// Makes jobs of the waiting deployers that are ready. True if there were any.
    fn follow(&mut self, is_ready: impl Fn(&Self, &Object, &DeployChain) -> bool) -> bool {
        let all = std::mem::take(&mut self.waiting);
        let (ready, waiting): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|(object, chain)| is_ready(self, object, chain));
        self.waiting = waiting;
        let expand = |(object, chain): &(Object, DeployChain)| {
            let context = DeployerContext {
                object,
                home: &chain.home,
                repo: self.repo,
                store: &self.store,
                urls: &self.urls,
                clusters: &self.clusters,
                is_meant_for_pools: false,
            };
            match object.id.kind.as_str() {
                "Kustomization" if object.id.group().contains("fluxcd") => flux::kustomization(&context),
                "HelmRelease" => flux::helm_release(&context),
                "Application" => argo::application(&context),
                "ApplicationSet" => argo::application_set(&context),
                _ => Expansion::default(),
            }
        };
        let expansions: Vec<_> = ready.par_iter().map(expand).collect();
        for (expansion, (object, chain)) in expansions.into_iter().zip(&ready) {
            // A patch or a template may have set some of it.
            let mut chain = chain.clone();
            gather_files(&object.root, self.repo, &mut chain.files);
            self.add(expansion, &chain);
        }
        !ready.is_empty()
    }

    /// Gives the names that it made up, each with the reason.
    /// They rest on no rendering but what every run does, so a cluster has one name whatever else is left out.
    pub fn name_servers(&mut self) -> FxHashMap<String, Clue> {
        let repo = self.repo;
        self.names = servers::names(self.jobs.iter().filter_map(|job| mention_of_server(&job.deployment, repo)));
        for job in &mut self.jobs {
            rename(&mut job.deployment, &self.names);
            job.audience = audience::of(job.deployment.destination.as_ref(), job.deployment.path(repo), repo.files);
        }
        self.names.values().map(|name| (name.value.clone(), name.clue.clone())).collect()
    }

    /// The roots that read each file through a deployer.
    pub fn readers(&self) -> FxHashMap<&Path, Vec<usize>> {
        let mut readers = FxHashMap::<_, Vec<_>>::default();
        for job in &self.jobs {
            // A folder that is applied as it stands does not render the charts in it.
            let is_plain = matches!(job.deployment.source, Source::Folder { .. });
            for file in job.reads.files.iter().filter(|file| !is_plain || !file.ends_with("Chart.yaml")) {
                let roots = readers.entry(file.as_path()).or_default();
                roots.extend((roots.last() != Some(&job.chain.root)).then_some(job.chain.root));
            }
        }
        readers
    }

    /// Drops each root that another one deploys, with all that came of it.
    pub fn drop_false_roots(&mut self) {
        let mut is_live: Vec<_> = self.roots.iter().map(Option::is_some).collect();
        let readers = self.readers();
        for (index, root) in self.roots.iter().enumerate().rev() {
            let Some(StartedRoot { file: Some(file), .. }) = root else { continue };
            let is_other = |&reader: &usize| {
                is_live[reader] && self.roots[reader].as_ref().is_some_and(|other| other.file.as_ref() != Some(file))
            };
            is_live[index] = !readers.get(file.as_path()).is_some_and(|readers| readers.iter().any(is_other));
        }
        self.jobs.retain(|job| is_live[job.chain.root]);
        for (root, is_live) in self.roots.iter_mut().zip(is_live) {
            if !is_live {
                *root = None;
            }
        }
    }

    pub fn take_findings(&mut self) -> Findings {
        let mut findings = Findings::default();
        let mut undecided = Vec::new();
        for root in self.roots.drain(..).flatten() {
            findings.append(root.findings);
            undecided.extend(root.unfollowed);
        }
        findings.skips.extend(unfollowed::counted(undecided, self.repo));
        findings
    }
}

fn mention_of_server<'a>(deployment: &'a Deployment, repo: &Repo<'a>) -> Option<Mention<'a>> {
    let Some(Destination::Server(server)) = &deployment.destination else { return None };
    let paths = deployment.values_files().iter().map(PathBuf::as_path).chain([deployment.path(repo)]);
    Some(Mention {
        server,
        paths: paths.map(|path| relative(&repo.files.request.cwd, path).display().to_string()).collect(),
        deployer_name: deployment.deployer.as_ref().map(|deployer| deployer.name.as_str()),
    })
}

fn rename(deployment: &mut Deployment, names: &FxHashMap<String, Guess<String>>) {
    if let Some(Destination::Server(url)) = &deployment.destination
        && let Some(name) = names.get(url)
    {
        deployment.destination = Some(Destination::Named(name.value.clone()));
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
