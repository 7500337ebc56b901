//! What is deployed, from where, to which cluster. Flux, Argo CD, helmfile, Terraform and the config all yield deployments.

mod argo;
mod audience;
mod broken;
mod context;
mod deployment;
mod engine;
mod flux;
mod helm_charts;
mod helmfile;
mod idle;
mod leftovers;
mod locate;
mod reach;
mod registered;
mod relevance;
mod roles;
mod roots;
mod store;
mod substitute;
mod unfollowed;
mod unit;

use std::path::{Path, PathBuf};

pub use deployment::{Deployer, Destination, Reads, Tool};
use engine::{Engine, Job};
use leftovers::Leftovers;
use rayon::prelude::*;
pub use reach::Reach;
use roots::Root;
use rustc_hash::{FxHashMap, FxHashSet};
pub use unit::{SourceKind, Unit};

use super::Roles;
use super::discover::{File, Files};
use super::render::Repo;
use super::request::Change;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Object;
use crate::load::guess::{Clue, sniff};

pub struct Deployed {
    pub units: Vec<Unit>,
    /// All that reading and rendering found.
    pub findings: Findings,
    pub reach: Reach,
    pub roles: Roles,
    /// The names that were made up for clusters, each with the reason.
    pub guessed_names: FxHashMap<String, Clue>,
}

/// With a `change`, only the clusters that it reaches are rendered. `live` are the objects that a cluster will add.
pub fn deploy(files: &Files, change: Option<&Change>, live: &[Object]) -> Deployed {
    let repo = &Repo::new(files);
    let (mut engine, covered) = find_deployments(repo);
    let guessed_names = engine.name_servers();
    let reach = match change {
        _ if !files.request.scopes.is_empty() => Reach::of_names(&files.request.scopes, &engine.jobs, files),
        Some(change) => Reach::of(change, &engine.jobs, files),
        None => Reach::everything(),
    };
    engine.run(&|job| reach.includes(&job.audience) && relevance::is_ours(&job.deployment, repo));
    let contents =
        engine.jobs.iter().filter_map(|job| job.content.as_ref()).chain(files.kept.values().map(|file| &file.content));
    let pools = relevance::Pools::among(contents.chain(&files.stdin).flat_map(|content| &content.objects).chain(live));
    engine.run(&|job| reach.includes(&job.audience) && pools.care_for(&job.deployment, repo));
    engine.drop_false_roots();
    let_last_source_win(&mut engine.jobs);
    idle::account_for_charts(&mut engine.jobs, repo);

    let mut findings = engine.take_findings().merge(files.findings_outside());
    let read: FxHashSet<_> = engine.jobs.iter().flat_map(|job| &job.reads.files).cloned().collect();
    let roles = roles::of(engine.jobs.iter().map(|job| &job.deployment), repo);
    let jobs = engine.jobs.into_iter().filter(|job| reach.includes(&job.audience));
    let mut units: Vec<_> = jobs.filter_map(|job| Unit::of(job, repo)).collect();
    for (path, file) in &files.kept {
        broken::report(path, file, repo, &roles, &mut findings);
    }
    let leftovers = Leftovers { repo, read: &read, roles: &roles, covered: &covered, overlays: Default::default() };
    let account_for = |(path, file): (&PathBuf, &File)| {
        let mut found = Findings::default();
        let units_of_file = leftovers.units_of(path, file, &mut found);
        let is_reached =
            !units_of_file.is_empty() && (reach.is_everything() || reach.includes(&audience::of(None, path, files)));
        (if is_reached { units_of_file } else { Vec::new() }, found)
    };
    for (units_of_file, found) in files.kept.par_iter().map(account_for).collect::<Vec<_>>() {
        units.extend(units_of_file);
        findings.append(found);
    }
    leftovers.unused_values(&units, &mut findings);
    units.extend(files.stdin.clone().map(|content| Unit::new(&files.request.cwd, SourceKind::Stdin, content)));
    let of_pools = units.iter().filter(|unit| unit.kind == SourceKind::Helm && unit.content.has_provisioning());
    let rendered_values: FxHashSet<_> =
        of_pools.flat_map(|unit| &unit.values_files).map(|path| files.name(path)).collect();
    for unit in &mut units {
        // The settings for pools in a file that several releases share are for the chart that renders them.
        let skips = &mut unit.content.findings.skips;
        if unit.kind == SourceKind::RemoteChart && matches!(&skips[..], [only] if rendered_values.contains(&only.file))
        {
            skips.clear();
            unit.content.what_ifs.clear();
            unit.content.incomplete = false;
        }
        findings.append(std::mem::take(&mut unit.content.findings));
    }
    Deployed { units, findings, reach, roles, guessed_names }
}

/// Makes a job of every deployment. Only those that could lead to another folder or chart of the repo have run.
fn find_deployments<'a>(repo: &'a Repo<'a>) -> (Engine<'a>, crate::base::source::SpanSet) {
    let mut roots = roots::manifests(repo);
    let deployers: Vec<_> = roots.iter().flat_map(|root| &root.deployers).cloned().collect();
    let mut engine = Engine::new(repo, &deployers);
    let (modules, covered) = roots::modules(repo);
    for root in modules.into_iter().chain(roots::helmfiles(repo)).chain(roots::declared_charts(repo)) {
        engine.start(root);
    }
    // A manifest that an overlay uses is never applied on its own.
    let overlays = roots::overlays(repo);
    let in_overlays: FxHashSet<_> =
        overlays.iter().flat_map(|root| &root.expansion.deployments).flat_map(|it| it.reads(repo).files).collect();
    roots.retain(|root| !root.file.as_ref().is_some_and(|file| in_overlays.contains(file)));
    roots.extend(overlays.into_iter().chain(roots::charts(repo)));

    // The order only saves work: a root that is started too early is dropped again.
    let targets = targets_of(&deployers, repo.files);
    let is_targeted = |root: &Root| {
        let Some(file) = &root.file else { return false };
        let is_part_of_root = |deployer: &Path| {
            deployer == file || root.expansion.deployments.iter().any(|it| deployer.starts_with(it.path(repo)))
        };
        file.ancestors().filter_map(|folder| targets.get(folder)).flatten().any(|deployer| !is_part_of_root(deployer))
    };
    let (leading, others): (Vec<_>, Vec<_>) = roots.into_par_iter().partition(|root| root.may_deploy_more(repo));
    let (mut inner, outer): (Vec<_>, Vec<_>) = leading.into_iter().partition(is_targeted);
    for root in &mut inner {
        root.is_targeted = true;
    }
    let leads_on = |job: &Job| job.deployment.uses(repo, &sniff::may_deploy_more);
    for wave in [outer, inner, others] {
        let readers = engine.readers();
        let wave: Vec<_> = wave
            .into_iter()
            .filter(|root| !root.file.as_deref().is_some_and(|file| readers.contains_key(file)))
            .collect();
        for root in wave {
            engine.start(root);
        }
        engine.run(&leads_on);
        engine.drop_false_roots();
    }
    (engine, covered)
}

/// The folders that deployers name, as far as that shows before anything is filled in, each with the deployers' files.
fn targets_of<'a>(deployers: &[Object], files: &Files<'a>) -> FxHashMap<PathBuf, Vec<&'a Path>> {
    let mut targets = FxHashMap::<_, Vec<_>>::default();
    for object in deployers {
        let paths =
            locate::argo_sources(object).iter().chain(object.spec()).filter_map(|source| source.get("path")?.written());
        let folders = paths.map(crate::host::fixed_part).filter(|path| !locate::is_root(path));
        for folder in folders.filter_map(|path| locate::locate(path, object.root.span, files)) {
            targets.entry(folder).or_default().extend(files.path_of(object.root.span));
        }
    }
    targets
}

/// Where several sources of one Argo CD Application give an object, the last one's is applied.
fn let_last_source_win(jobs: &mut [Job]) {
    let mut given_by = FxHashMap::default();
    for (position, job) in jobs.iter_mut().enumerate().rev() {
        let Some(deployer) = job.deployment.deployer.as_ref().filter(|it| it.tool == Tool::Argo) else { continue };
        let Some(content) = &mut job.content else { continue };
        let application = (job.chain.root, deployer.span, deployer.name.clone(), job.deployment.destination.clone());
        content
            .objects
            .retain(|object| *given_by.entry((application.clone(), object.id.clone())).or_insert(position) == position);
    }
}
