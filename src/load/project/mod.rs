//! Everything that a command works on: the inputs, read, grouped and admitted.

mod admit;
mod policies;
pub mod providers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use admit::AdmittedScope;
use anyhow::Context;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::admission::Registry;
use crate::base::progress;
use crate::base::source::{FileId, Sources};
use crate::diagnostic::finding::{Findings, Skip};
use crate::facts::schema::{Crd, read_crds};
use crate::k8s::object::{Object, ObjectId};
use crate::k8s::provider::Release;
use crate::load::{self, Focus, Request, Scope};
use crate::model::Cluster;

pub struct Project {
    pub sources: Sources,
    pub scopes: Vec<AdmittedScope>,
    /// What reading found.
    pub findings: Findings,
    pub files: usize,
    pub focus: Option<Focus>,
    /// The clusters that were rendered. That is all of them, unless the request names a change.
    pub reach: load::Reach,
    pub roles: load::Roles,
    /// The config's scopes whose cluster was read whole. `None` stands for every scope.
    live: Vec<Option<usize>>,
}

/// How much of a live cluster's objects was read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Coverage {
    #[default]
    None,
    Some,
    All,
}

/// What a live cluster adds to the inputs.
#[derive(Default)]
pub struct LiveContext {
    /// The position of the config's scope that it is for. `None` is for every scope.
    pub declared: Option<usize>,
    pub crds: Vec<Arc<Crd>>,
    pub release: Option<Release>,
    /// Its classes, pools and ConfigMap. The inputs' own versions of them win.
    pub objects: Vec<Object>,
    pub coverage: Coverage,
    /// Its admission policies, their bindings and their parameters.
    pub policies: Vec<Object>,
    /// What could not be read.
    pub skips: Vec<Skip>,
}

impl Project {
    pub fn load(request: &Request) -> anyhow::Result<Self> {
        Self::load_with(request, Sources::default(), &[])
    }

    /// The spans of `live` are in `sources`.
    pub fn load_with(request: &Request, sources: Sources, live: &[LiveContext]) -> anyhow::Result<Self> {
        crate::facts::provider::open_catalog_ahead();
        let all_settings = || request.config.all_settings().chain([&request.flags]);
        let mut crds = BTreeMap::<&PathBuf, Vec<Arc<Crd>>>::new();
        for path in all_settings().flat_map(|settings| &settings.crds).collect::<BTreeSet<_>>() {
            crds.insert(path, read_crds(path, &*request.host, &sources)?.into_iter().map(Arc::new).collect());
        }
        let mut catalogs = BTreeMap::<&PathBuf, FileId>::new();
        for path in all_settings().flat_map(|settings| &settings.instance_types).collect::<BTreeSet<_>>() {
            let name = path.strip_prefix(&request.cwd).unwrap_or(path).display().to_string();
            let text = request.host.text(path).with_context(|| format!("cannot read {name}"))?;
            catalogs.insert(path, sources.add(name, Some(path), text));
        }

        let extra_kinds: Vec<&str> = crds.values().flatten().map(|crd| crd.kind.as_str()).collect();
        let live_objects: Vec<_> = live.iter().flat_map(|context| context.objects.iter().cloned()).collect();
        let mut input = load::load(request, &extra_kinds, &live_objects, &sources)?;
        input.findings.skips.extend(live.iter().flat_map(|context| context.skips.iter().cloned()));
        let mut policy_files = BTreeMap::new();
        for path in all_settings().flat_map(|settings| &settings.policies).collect::<BTreeSet<_>>() {
            policy_files.insert(path, policies::read(path, request, &sources)?);
        }
        let registry = Registry::default();
        let offline = LiveContext::default();
        let admit = |mut scope: Scope| {
            let is_its_own = |context: &&LiveContext| context.declared.is_none() || context.declared == scope.declared;
            let live = live.iter().find(is_its_own).unwrap_or(&offline);
            let given: Vec<_> =
                scope.settings.crds.iter().flat_map(|path| &crds[path]).chain(&live.crds).cloned().collect();
            scope.settings.karpenter_version = scope.settings.karpenter_version.or(live.release);
            scope.instance_types =
                scope.settings.instance_types.as_ref().map(|path| catalogs[path]).or(scope.instance_types);
            scope.incomplete |= live.coverage == Coverage::Some;
            scope.given_policies =
                scope.settings.policies.iter().flat_map(|path| &policy_files[path]).cloned().collect();
            policies::add_live(&mut scope, &live.policies);
            add_missing(&mut scope.objects, &live.objects);
            AdmittedScope::new(scope, &given, request.all_workloads, &registry, &sources)
        };
        progress::begin("Checking clusters", input.scopes.len());
        let scopes = input.scopes.into_par_iter().map(admit).inspect(|_| progress::step()).collect();
        Ok(Self {
            scopes,
            findings: input.findings,
            files: input.files,
            focus: input.focus,
            reach: input.reach,
            roles: input.roles,
            live: live
                .iter()
                .filter(|context| context.coverage == Coverage::All)
                .map(|context| context.declared)
                .collect(),
            sources,
        })
    }

    pub fn cluster<'a>(&'a self, admitted: &'a AdmittedScope) -> Cluster<'a> {
        let scope = &admitted.scope;
        let mut cluster =
            Cluster::new(&self.sources, &scope.settings, scope.certainty, scope.instance_types, &scope.objects);
        cluster.releases = &scope.releases;
        cluster.cloud = &scope.cloud;
        cluster.charts_of_repo = &scope.charts_of_repo;
        cluster.is_live = self.live.contains(&None) || self.live.contains(&scope.declared);
        cluster
    }

    /// Drops what is not about the files that were asked for.
    pub fn keep_in_focus(&self, found: &mut Findings, scope: Option<&Scope>) {
        if let Some(focus) = &self.focus {
            found.findings.retain(|finding| focus.wants(finding, scope, &self.sources));
            found.skips.retain(|skip| focus.wants_skip(skip));
        }
    }

    /// What reading found in the files that were asked for.
    pub fn read_faults(&self) -> Findings {
        let mut found = self.findings.clone();
        self.keep_in_focus(&mut found, None);
        found
    }

    /// What the objects were checked against, each release once.
    pub fn releases(&self) -> Vec<String> {
        let mut pins = BTreeMap::<String, BTreeSet<&str>>::new();
        for (release, pin) in self.scopes.iter().flat_map(|admitted| &admitted.releases) {
            pins.entry(release.to_string()).or_default().extend(pin.map(|file| self.sources.file(file).name.as_str()));
        }
        let in_words = |(release, files): (String, BTreeSet<&str>)| match (files.first(), files.len()) {
            (None, _) => release,
            (Some(only), 1) => format!("{release} (pinned in {only})"),
            (Some(_), count) => format!("{release} (pinned in {count} files)"),
        };
        pins.into_iter().map(in_words).collect()
    }

    /// How many objects were checked. One that goes to several clusters counts once for each.
    pub fn objects(&self) -> usize {
        let count = |scope: &Scope| {
            let switched_off = scope.what_ifs.iter().filter(|what_if| what_if.within.is_empty()).map(|it| &it.object);
            scope.objects.iter().chain(switched_off).filter(|object| !object.context).count()
        };
        self.scopes.iter().map(|admitted| count(&admitted.scope)).sum()
    }
}

fn add_missing(objects: &mut Vec<Object>, live: &[Object]) {
    if live.is_empty() {
        return;
    }
    let key = |ObjectId { kind, name, .. }: &ObjectId| (kind.clone(), name.clone());
    let present: FxHashSet<_> = objects.iter().map(|object| key(&object.id)).collect();
    objects.extend(
        live.iter()
            .filter(|object| !present.contains(&key(&object.id)))
            .map(|object| Object { context: true, ..object.clone() }),
    );
}
