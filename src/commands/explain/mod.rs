//! What each pool can launch, where each workload lands, and each InstanceGroup's effective spec.

mod groups;
mod human;
mod overview;
pub(super) mod pools;
mod running;
mod savings;
mod suspects;
pub(super) mod workloads;

use std::io::{self, Write};
use std::str::FromStr;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::paths::normalize;
use crate::base::secrets::Concealer;
use crate::base::source::Sources;
use crate::base::{suggest, text};
use crate::cluster::{Connection, Session, Snapshot, read_dump};
use crate::config::Settings;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::{Kind, Object};
use crate::load::Request;
use crate::load::project::Project;
use crate::model::running::Running;
use crate::model::{Certainty, Cluster};
use crate::report::write_json;
use crate::simulate::instance_manager::Manager;
use crate::simulate::pack::{Coverage, Forecast};
use crate::simulate::running::{Host, State, causes, outlooks};
use crate::simulate::workload::Scheduler;

pub struct Options {
    pub request: Request,
    pub selection: Option<Selection>,
    /// Also look for edits to the pools that lower their cost.
    pub savings: bool,
    /// Read this cluster.
    pub cluster: Option<Connection>,
    /// With `cluster`, whether the request names the cluster's repo.
    pub has_repo: bool,
    /// The time at which a dump was made. Default: now.
    pub now: Option<jiff::Timestamp>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    version: u32,
    node_pools: Vec<Scoped<pools::PoolView>>,
    instance_groups: Vec<Scoped<groups::GroupView>>,
    workloads: Vec<Scoped<workloads::WorkloadView>>,
    coverage: Vec<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    savings: Option<Vec<savings::SavingView>>,
    /// Only for a running cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<running::NodeView>>,
    #[serde(skip)]
    pool_rows: Vec<Vec<String>>,
    /// What a dump lacks.
    #[serde(skip)]
    caveat: Option<String>,
    #[serde(skip)]
    now: jiff::Timestamp,
    /// What a cluster would not tell, and forecasts that were not made.
    pub skipped: Vec<Skip>,
    /// That the inputs have faults, if they do.
    #[serde(skip)]
    pub warning: Option<String>,
    #[serde(skip)]
    is_live: bool,
    #[serde(skip)]
    selection: Option<Selection>,
    /// The `KIND/NAME` of all that could have been selected.
    #[serde(skip)]
    names: Vec<String>,
    #[serde(skip)]
    concealer: Concealer,
}

pub fn run(options: Options) -> anyhow::Result<Explanation> {
    let mut explanation = Explanation {
        version: 1,
        selection: options.selection,
        savings: options.savings.then(Vec::new),
        now: options.now.unwrap_or_else(jiff::Timestamp::now),
        ..Explanation::default()
    };
    let request = Request { all_workloads: true, ..options.request };
    let dumped = Sources::default();
    if let Some(connection) = &options.cluster {
        explanation.add_clusters(connection, &request)?;
        if options.has_repo {
            explanation.add_suspects(&request)?;
        }
    } else if let Some(snapshot) = read_dump(&request, &request.settings(), &dumped)? {
        explanation.caveat = running::absent_kinds(&snapshot.running);
        explanation.add_snapshot(&snapshot, "", &request.settings(), &dumped, &request)?;
        let paths: Vec<_> =
            request.paths.iter().filter(|path| request.host.is_dir(&normalize(&request.cwd, path))).cloned().collect();
        let repo = Request { paths, ..request.clone() };
        explanation.add_running_savings(&snapshot, dumped, &repo)?;
        if !repo.paths.is_empty() {
            explanation.add_suspects(&repo)?;
        }
    } else {
        let project = Project::load(&request)?;
        explanation.concealer = Concealer::of([&project.sources]);
        explanation.warning = super::faults_in(&project);
        for admitted in &project.scopes {
            explanation.add(&project.cluster(admitted), &admitted.scope.name, None);
        }
        explanation.savings = options.savings.then(|| savings::find(&project, explanation.selection.as_ref()));
    }
    match &explanation.selection {
        Some(wanted) if explanation.is_empty() => Err(wanted.not_among(explanation.names)),
        _ => Ok(explanation),
    }
}

#[derive(Serialize)]
struct Scoped<T> {
    #[serde(flatten)]
    view: T,
    file: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    scope: String,
}

/// `KIND/NAME`, or a bare name. The kind is read as kubectl reads it: in any letter case, singular or plural.
#[derive(Clone, Debug)]
pub struct Selection {
    kind: Option<String>,
    pub name: String,
}

impl FromStr for Selection {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, name) = text.split_once('/').map_or((None, text), |(kind, name)| (Some(kind), name));
        let kind = kind.map(|kind| match kind.split('.').next().unwrap_or(kind).to_lowercase().as_str() {
            "deploy" => "deployment".to_owned(),
            "sts" => "statefulset".to_owned(),
            "ig" => "instancegroup".to_owned(),
            other => other.trim_end_matches('s').to_owned(),
        });
        Ok(Self { kind, name: name.to_owned() })
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(kind) = &self.kind {
            write!(f, "{kind}/")?;
        }
        f.write_str(&self.name)
    }
}

impl Selection {
    fn not_among(&self, mut names: Vec<String>) -> anyhow::Error {
        names.sort();
        names.dedup();
        let is_near = |full: &&String| {
            let name = full.split_once('/').map(|(_, name)| name);
            name == Some(&self.name) || suggest::nearest(&self.name, name).is_some()
        };
        match names.iter().find(is_near) {
            Some(meant) => anyhow::anyhow!("`{self}` is not in the inputs; did you mean `{meant}`?"),
            None if names.is_empty() => anyhow::anyhow!("the inputs hold no pool, workload or InstanceGroup"),
            None => anyhow::anyhow!("`{self}` is not in the inputs, which hold {}", text::code_list(&names, "and")),
        }
    }

    fn takes(&self, object: &Object) -> bool {
        self.is_for(&object.id.kind, &object.id.name)
    }

    fn is_for(&self, kind: &str, name: &str) -> bool {
        name == self.name && self.kind.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(kind))
    }
}

impl Explanation {
    /// The cluster of each chosen scope that has a `context`, or else the one that the connection names.
    fn add_clusters(&mut self, connection: &Connection, request: &Request) -> anyhow::Result<()> {
        let mut patterns = globset::GlobSetBuilder::new();
        for pattern in &request.scopes {
            patterns.add(globset::Glob::new(pattern)?);
        }
        let patterns = patterns.build()?;
        let declared =
            request.config.scopes.iter().filter(|scope| scope.context.is_some() && patterns.is_match(&scope.name));
        let mut chosen: Vec<_> = declared.map(Some).collect();
        if request.scopes.is_empty() || connection.context.is_some() {
            chosen = vec![None];
        }
        anyhow::ensure!(!chosen.is_empty(), "no scope of the config that `--scope` matches has a `context`");

        for scope in chosen {
            let context = scope.map_or(&connection.context, |scope| &scope.context).clone();
            let settings = scope
                .iter()
                .fold(request.flags.clone(), |flags, scope| flags.or(&scope.settings))
                .or(&request.config.settings);
            let sources = Sources::default();
            let snapshot =
                Session::open(&Connection { context, ..connection.clone() })?.snapshot(&settings, &sources)?;
            self.add_snapshot(&snapshot, scope.map_or("", |scope| &scope.name), &settings, &sources, request)?;
            let scopes = scope.map_or(request.scopes.clone(), |scope| vec![scope.name.clone()]);
            self.add_running_savings(&snapshot, sources, &Request { scopes, ..request.clone() })?;
        }
        Ok(())
    }

    /// Nothing, unless savings were asked for.
    fn add_running_savings(&mut self, snapshot: &Snapshot, sources: Sources, repo: &Request) -> anyhow::Result<()> {
        if let Some(found) = &mut self.savings {
            found.extend(savings::of_running(snapshot, sources, repo, self.selection.as_ref())?);
        }
        Ok(())
    }

    fn add_suspects(&mut self, repo: &Request) -> anyhow::Result<()> {
        suspects::add(self.workloads.iter_mut().map(|scoped| &mut scoped.view), repo)
    }

    fn add_snapshot(
        &mut self,
        snapshot: &Snapshot,
        scope: &str,
        settings: &Settings,
        sources: &Sources,
        request: &Request,
    ) -> anyhow::Result<()> {
        self.is_live = true;
        self.nodes.get_or_insert_default();
        let catalog = match &settings.instance_types {
            Some(path) => Some(sources.add(path.display().to_string(), Some(path), request.host.text(path)?)),
            None => None,
        };
        let cluster = Cluster::new(sources, settings, Certainty::Known, catalog, &snapshot.objects);
        self.add(&cluster, scope, Some(&snapshot.running));
        self.skipped.extend_from_slice(&snapshot.skips);
        Ok(())
    }

    fn add_nodes(&mut self, state: &State, scope: &str) {
        let names = |host: &Host| {
            let machines = [("Node", host.node), ("NodeClaim", host.claim)];
            machines.map(|(kind, machine)| Some((kind, machine?.metadata.name.clone()))).into_iter().flatten()
        };
        let Some(selection) = &self.selection else {
            self.pool_rows.extend(running::pool_rows(state, scope));
            let views =
                outlooks(state, |_| true).into_iter().map(|outlook| running::NodeView::new(state, outlook, scope));
            self.nodes.get_or_insert_default().extend(views);
            return;
        };
        self.names.extend(state.hosts.iter().flat_map(names).map(|(kind, name)| format!("{kind}/{name}")));
        let is_wanted = |host: &Host| names(host).any(|(kind, name)| selection.is_for(kind, &name));
        if state.hosts.iter().any(is_wanted) {
            let views =
                outlooks(state, is_wanted).into_iter().map(|outlook| running::NodeView::new(state, outlook, scope));
            self.nodes.get_or_insert_default().extend(views);
        }
    }

    fn add<'a>(&mut self, cluster: &'a Cluster<'a>, scope: &str, running: Option<&'a Running>) {
        let selection = self.selection.clone();
        let is_wanted =
            |object: &Object| selection.as_ref().map_or(!object.context, |selection| selection.takes(object));
        if selection.is_some() {
            let is_covered =
                |object: &&Object| object.kind.is_pool() || matches!(object.kind, Kind::Workload | Kind::InstanceGroup);
            self.names.extend(
                cluster
                    .objects
                    .iter()
                    .filter(is_covered)
                    .map(|object| format!("{}/{}", object.id.kind, object.id.name)),
            );
        }
        for group in Manager::of(cluster).effective_groups().iter().filter(|group| is_wanted(group.object)) {
            let view = groups::view(cluster.sources, group, &self.concealer);
            self.instance_groups.push(Scoped::new(cluster, scope, group.object, view));
        }
        let Some(scheduler) = Scheduler::new(cluster) else { return };
        let forecast = Forecast::of(&scheduler);
        self.coverage.push(Coverage::of(cluster, scope));
        if let Some(reason) = forecast.past_limit.clone() {
            self.skipped.push(SkipKind::Limit.file(scope, reason));
        }

        let mut homed = vec![0; forecast.pools.len()];
        for home in forecast.placements.iter().filter_map(|placement| placement.home) {
            homed[home.pool] += 1;
        }
        let mut wanted: Vec<_> =
            forecast.pools.iter().zip(homed).filter(|(packed, _)| is_wanted(packed.pool.object)).collect();
        wanted.sort_by_key(|(packed, _)| cluster.pools.element_offset(packed.pool));
        self.node_pools.par_extend(wanted.into_par_iter().map(|(packed, workloads)| {
            // The pods that wait say nothing of what a live pool needs in all.
            let forecast = if running.is_none() { packed.figures } else { None };
            Scoped::new(
                cluster,
                scope,
                packed.pool.object,
                pools::PoolView { forecast, workloads, ..pools::view(cluster, packed.pool) },
            )
        }));
        let state = running.map(|running| State::new(running, &scheduler, self.now));
        if let Some(state) = &state {
            self.add_nodes(state, scope);
        }
        let causes = state.as_ref().map(causes).unwrap_or_default();
        let viewer = workloads::Viewer { scheduler: &scheduler, running, causes, is_brief: selection.is_none() };
        for placement in forecast.placements.iter().filter(|placement| is_wanted(placement.workload.object)) {
            self.workloads.extend(
                viewer.view(placement).map(|view| Scoped::new(cluster, scope, placement.workload.object, view)),
            );
        }
    }

    fn is_empty(&self) -> bool {
        self.node_pools.is_empty()
            && self.instance_groups.is_empty()
            && self.workloads.is_empty()
            && self.nodes.as_ref().is_none_or(Vec::is_empty)
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.concealer.knows_secrets() {
            return write_json(self, out);
        }
        let mut json = serde_json::to_value(self)?;
        self.concealer.texts_within(&mut json);
        write_json(&json, out)
    }
}

impl<T> Scoped<T> {
    fn new(cluster: &Cluster, scope: &str, object: &Object, view: T) -> Self {
        Self { view, file: cluster.sources.file(object.root.span.file).name.clone(), scope: scope.to_owned() }
    }
}
