//! What could be deployed by hand: the overlays, charts and deployers that nothing else in the repo is known to use.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::deployment::{Deployer, Deployment, Destination, Expansion, Source, Tool};
use super::helmfile;
use crate::base::paths::{file_name, parent};
use crate::base::source::SpanSet;
use crate::k8s::object::Object;
use crate::load::discover::{Deferred, File};
use crate::load::guess::{Form, sniff};
use crate::load::render::helm::{Chart, Release};
use crate::load::render::kustomize::Overlay;
use crate::load::render::terraform::{self, Applied};
use crate::load::render::{Built, Repo};

pub struct Root {
    /// The file that stands for it. Once another deployment reads that, it is no root.
    /// A Terraform root module has none, since nothing else deploys it.
    pub file: Option<PathBuf>,
    /// The cluster that it is applied to.
    pub home: Destination,
    pub expansion: Expansion,
    /// The Flux and Argo CD objects of a plain manifest.
    pub deployers: Vec<Object>,
    /// A deployer elsewhere seems to name its folder.
    pub is_targeted: bool,
}

impl Root {
    fn of(file: PathBuf, folder: &Path, deployments: Vec<Deployment>) -> Self {
        // `flux bootstrap` puts its own objects one folder below the cluster's.
        let folder = if file_name(folder) == "flux-system" { parent(folder) } else { folder };
        let expansion = Expansion { deployments, ..Expansion::default() };
        Self {
            file: Some(file),
            home: Destination::Local(folder.to_owned()),
            expansion,
            deployers: Vec::new(),
            is_targeted: false,
        }
    }

    /// Whether it could lead to another folder or chart of the repo.
    pub fn may_deploy_more(&self, repo: &Repo) -> bool {
        let is_local =
            |deployment: &Deployment| deployment.deployer.is_some() || deployment.overlays().iter().any(has_charts);
        self.expansion.deployments.iter().any(|it| is_local(it) || it.uses(repo, &sniff::may_deploy_more))
            || !self.deployers.is_empty()
                && self
                    .file
                    .as_ref()
                    .and_then(|file| repo.files.text_that_matters(file))
                    .is_some_and(sniff::may_deploy_more)
    }
}

fn has_charts(overlay: &Overlay) -> bool {
    overlay.all.iter().any(|part| part.root.has("helmCharts"))
}

/// The plain manifests that hold Flux or Argo CD objects.
pub fn manifests(repo: &Repo) -> Vec<Root> {
    let files: Vec<_> = repo.files.kept.iter().filter(|(_, file)| !file.content.deployers.is_empty()).collect();
    let parse = |deployer: &Deferred| deployer.object(repo.files.sources()).filter(|it| !it.kind.has_pods());
    let root = |(path, file): (&PathBuf, &File)| Root {
        deployers: file.content.deployers.iter().filter_map(parse).collect(),
        ..Root::of(path.clone(), parent(path), Vec::new())
    };
    files.into_par_iter().map(root).collect()
}

/// The kustomizations that no other uses. Those that only use each other count too, so that the cycle is reported.
pub fn overlays(repo: &Repo) -> Vec<Root> {
    let folders: Vec<_> = repo
        .files
        .kept
        .iter()
        .filter(|(_, file)| file.form == Form::Kustomization)
        .map(|(path, _)| parent(path))
        .collect();
    let all: Vec<_> = folders.into_par_iter().filter_map(|folder| Overlay::at(folder, repo)).collect();
    let used: FxHashSet<PathBuf> = all.iter().flat_map(|overlay| overlay.top.children()).map(Path::to_owned).collect();
    let leaves =
        all.into_iter().filter(|it| !it.top.is_component() && (it.is_cyclic || !used.contains(&it.top.folder)));
    let root = |overlay: Overlay| {
        let (file, folder) = (overlay.top.file.clone()?, overlay.top.folder.clone());
        Some(Root::of(file, &folder, vec![Deployment::of(Source::Overlay(overlay))]))
    };
    leaves.filter_map(root).collect()
}

/// Each chart that is no part of another, once for each values file that lies with it, or else with its defaults.
pub fn charts(repo: &Repo) -> Vec<Root> {
    let folders: Vec<_> = repo.files.charts.iter().collect();
    let all: Vec<_> = folders.into_par_iter().filter_map(|folder| Chart::at(folder, repo)).collect();
    let below = all.iter().flat_map(|chart| {
        chart
            .with_subcharts(repo)
            .into_iter()
            .filter(|other| other.folder != chart.folder && !other.depends_on(chart, repo))
    });
    let used: FxHashSet<_> = below.map(|chart| chart.folder.clone()).collect();
    let mut roots = Vec::new();
    for chart in all.iter().filter(|chart| !chart.is_library() && !used.contains(&chart.folder)) {
        let beside = chart.values_beside(repo);
        let guessed = chart.values_guessed(repo);
        let mut variants: Vec<_> =
            if beside.is_empty() { vec![None] } else { beside.iter().cloned().map(Some).collect() };
        variants.extend(guessed.iter().filter(|path| !beside.contains(path)).cloned().map(Some));
        for file in variants {
            let mut release = Release::of(chart.clone());
            if let Some(file) = &file {
                release.install.values.add_file(file, repo);
                release.is_guess = guessed.contains(file);
                release.other_layers = [&beside[..], &guessed].concat();
            }
            let deployments = vec![Deployment::of(Source::Chart(Box::new(release)))];
            roots.push(Root::of(
                chart.folder.join("Chart.yaml"),
                file.as_deref().unwrap_or(&chart.folder),
                deployments,
            ));
        }
    }
    roots
}

/// The config's `charts`. Each is rendered whether or not something else deploys the chart too.
pub fn declared_charts(repo: &Repo) -> Vec<Root> {
    let mut roots = Vec::new();
    for declared in &repo.files.request.config.charts {
        let is_walked = repo.files.charts.contains(&declared.path);
        if !is_walked {
            continue;
        }
        let Some(chart) = Chart::at(&declared.path, repo) else { continue };
        let mut release = Release::of(chart);
        release.is_exact = true;
        release.install.values.is_partial = false;
        for file in &declared.values {
            release.install.values.add_file(file, repo);
        }
        let deployments = vec![Deployment::of(Source::Chart(Box::new(release)))];
        let config = repo.files.request.config.folder.clone().unwrap_or_default().join(crate::config::FILE_NAME);
        roots.push(Root::of(config, declared.values.last().unwrap_or(&declared.path), deployments));
    }
    roots
}

pub fn helmfiles(repo: &Repo) -> Vec<Root> {
    let paths: Vec<_> =
        repo.files.kept.iter().filter(|(_, file)| file.form == Form::Helmfile).map(|(path, _)| path).collect();
    let root = |path: &PathBuf| Root {
        expansion: helmfile::expand(path, repo),
        ..Root::of(path.clone(), parent(path), Vec::new())
    };
    paths.into_par_iter().map(root).collect()
}

/// Terraform's root modules. Also gives the places in their files that need no other reading.
pub fn modules(repo: &Repo) -> (Vec<Root>, SpanSet) {
    let (mut roots, mut covered) = (Vec::new(), SpanSet::default());
    for mut applied in terraform::apply_all(repo) {
        covered.extend(std::mem::take(&mut applied.covered));
        let objects = applied.manifests.iter().flat_map(|built| &built.content.objects);
        covered.extend(objects.filter_map(|object| object.root.get("apiVersion")).map(|version| version.span));
        roots.push(module(applied));
    }
    (roots, covered)
}

fn module(applied: Applied) -> Root {
    let Applied { folder, variables, manifests, releases, reads, .. } = applied;
    let path = variables.unwrap_or(folder.clone());
    // One state cannot hold an object twice. A repeat is for another cluster, or under a condition that is not known.
    let mut sets: Vec<Built> = Vec::new();
    let mut times_seen = FxHashMap::default();
    for built in manifests {
        let ours = || built.content.objects.iter().filter(|object| object.kind.provisions_nodes());
        let repeat = ours().filter_map(|object| times_seen.get(&object.id).copied()).max().unwrap_or(0);
        times_seen.extend(ours().map(|object| (object.id.clone(), repeat + 1)));
        sets.resize_with(sets.len().max(repeat + 1), Built::default);
        sets[repeat].append(built);
    }
    let destination = |repeat| Destination::Module { path: path.clone(), repeat };
    let mut deployments = Vec::new();
    for (repeat, built) in sets.into_iter().enumerate() {
        let mut deployment = Deployment::of(Source::Terraform(folder.clone(), Box::new(built)));
        deployment.destination = Some(destination(repeat));
        deployment.also_reads.clone_from(&reads);
        deployments.push(deployment);
    }
    for (name, release) in releases {
        let deployer = Deployer {
            prunes: true,
            pin: None,
            tool: Tool::Terraform,
            kind: "resource".into(),
            name,
            namespace: None,
            span: release.install.span,
        };
        deployments.push(Deployment {
            also_reads: reads.clone(),
            ..Deployment::by(deployer, Source::Chart(Box::new(release)), destination(0))
        });
    }
    let expansion = Expansion { deployments, ..Expansion::default() };
    Root { file: None, home: destination(0), expansion, deployers: Vec::new(), is_targeted: false }
}
