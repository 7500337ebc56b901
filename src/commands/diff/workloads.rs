//! What a change does to the workloads: where they go, what they hold back, and the nodes that they need.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Action, Change, Nodes, Plan, Sides, findings};
use crate::diagnostic::SkipKind;
use crate::facts::addon;
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::model::ChartRelease;
use crate::model::Workload;
use crate::rules::workloads::limit;
use crate::simulate::drain::{self, Blocker};
use crate::simulate::pack::{Coverage, Figures, Forecast, Placement};
use crate::simulate::workload::Scheduler;
use crate::yaml::Text;

#[derive(Serialize)]
pub(super) struct Move {
    pub kind: Text,
    pub name: Text,
    pub namespace: Option<Text>,
    pub scope: String,
    pub from: Option<Landing>,
    pub to: Option<Landing>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Landing {
    pub node_pool: Text,
    pub instance_type: Option<Text>,
}

/// A pool that is not there on one side has no nodes on it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Capacity {
    pub scope: String,
    pub node_pool: Text,
    pub before: Figures,
    pub after: Figures,
}

/// One side's forecast, with its workloads by kind, namespace and name.
struct Packed<'a> {
    forecast: Forecast<'a>,
    positions: FxHashMap<(&'a str, Option<&'a str>, &'a str), usize>,
}

fn key(id: &ObjectId) -> (&str, Option<&str>, &str) {
    (&id.kind, id.namespace.as_deref(), &id.name)
}

impl<'a> Packed<'a> {
    fn new(scheduler: Option<&Scheduler<'a>>) -> Self {
        let forecast = scheduler.map(Forecast::of).unwrap_or_default();
        let keys = forecast.placements.iter().map(|placement| key(&placement.workload.object.id));
        Self { positions: keys.zip(0..).collect(), forecast }
    }

    fn placement(&self, id: &'a ObjectId) -> Option<&Placement<'a>> {
        Some(&self.forecast.placements[*self.positions.get(&key(id))?])
    }

    fn pool(&self, position: usize) -> &'a Object {
        self.forecast.pools[position].pool.object
    }

    fn place(&self, id: &'a ObjectId) -> Option<Landing> {
        let home = self.placement(id)?.home?;
        Some(Landing {
            node_pool: self.pool(home.pool).id.name.clone(),
            instance_type: home.purchase.map(|node| node.instance.name().into()),
        })
    }
}

pub(super) fn apply<'a>(sides: &Sides<'a>, changes: &mut [Change], plan: &mut Plan) {
    let (old, new) = (Scheduler::new(sides.old), Scheduler::new(sides.new));
    let (before, after) = (Packed::new(old.as_ref()), Packed::new(new.as_ref()));
    plan.coverage.extend(new.is_some().then(|| Coverage::of(sides.new, sides.scope)));
    if let Some(reason) = before.forecast.past_limit.clone().or(after.forecast.past_limit.clone()) {
        plan.findings.skip(SkipKind::Limit.file(if sides.scope.is_empty() { "." } else { sides.scope }, reason));
    }
    let mut stranded_pods = FxHashMap::<&Text, u64>::default();

    let existed: FxHashSet<_> = sides.old.workloads().map(|workload| key(&workload.object.id)).collect();
    for object in sides.new.of_kind(Kind::Workload) {
        let (id, to) = (&object.id, after.place(&object.id));
        // A pool whose labels a template decides seems to meet any selector, so it is not known to have hosted this.
        let home = before.placement(id).and_then(|placement| placement.home);
        if to.is_none() && home.is_some_and(|home| before.forecast.pools[home.pool].pool.labels().is_open()) {
            continue;
        }
        // It is today's workload that is tried on yesterday's pools, so that an edit to it is not blamed on them.
        if to.is_none()
            && !changes.is_empty()
            && let Some(old) = &old
            && let Some(pool) = first_host(old, object)
        {
            plan.findings.add_all(object, findings::stranded(object, pool, old, new.as_ref()));
            let replicas = Workload::of(object).and_then(|workload| sides.new.replicas(workload));

            if let Some((replicas, home)) = replicas.zip(home.map(|home| before.pool(home.pool))) {
                *stranded_pods.entry(&home.id.name).or_default() += replicas.least;
            }
        }
        let from = before.place(id);
        if from != to && existed.contains(&key(id)) {
            let (kind, name, namespace) = (id.kind.clone(), id.name.clone(), id.namespace.clone());
            plan.moves.push(Move { kind, name, namespace, scope: sides.scope.to_owned(), from, to });
        }
    }
    compare_capacity(&before.forecast, &after.forecast, &stranded_pods, sides.scope, plan);
    if let Some(old) = old.as_ref().filter(|_| !changes.is_empty()) {
        for daemon in sides.new.workloads().filter(|workload| workload.is_daemon()) {
            plan.findings.add_all(daemon.object, findings::left_behind(daemon, old, new.as_ref()));
        }
        // The values of any other release are among the workloads.
        let is_agent =
            |release: &&ChartRelease| addon::of_chart(&release.chart.value).is_some_and(|it| it.agent.is_some());
        for release in sides.new.releases.iter().filter(is_agent) {
            plan.findings.findings.extend(findings::stranded_release(release, old, new.as_ref()));
        }
    }
    if let (Nodes::NotAsked, Some(old)) = (sides.nodes, &old) {
        add_blockers(sides, old, [&before, &after], changes);
    }
}

fn first_host<'a>(scheduler: &Scheduler<'a>, object: &'a Object) -> Option<&'a Object> {
    let pod = scheduler.pod(object)?;
    let mut hosts = scheduler.templates.iter().filter(|template| !template.launches_nothing());
    Some(hosts.find(|template| scheduler.refusal(template, &pod).is_none())?.pool.object)
}

/// `stranded_pods` have no pool any longer, and count under the one that they had.
fn compare_capacity(
    before: &Forecast,
    after: &Forecast,
    stranded_pods: &FxHashMap<&Text, u64>,
    scope: &str,
    plan: &mut Plan,
) {
    let mut by_name = BTreeMap::<_, [Option<Figures>; 2]>::new();
    for (side, forecast) in [before, after].into_iter().enumerate() {
        for pool in &forecast.pools {
            by_name.entry(&pool.pool.object.id.name).or_insert([Some(Figures::EMPTY); 2])[side] = pool.figures;
        }
    }
    for pool in &after.pools {
        if let [Some(before), Some(after)] = by_name[&pool.pool.object.id.name]
            && after.pending_pods > before.pending_pods
        {
            plan.findings.add_all(pool.pool.object, limit::report(pool));
        }
    }
    for (name, mut figures) in by_name {
        if let Some((after, stranded)) = figures[1].as_mut().zip(stranded_pods.get(name)) {
            after.pending_pods += stranded;
        }
        if let [Some(before), Some(after)] = figures
            && before != after
        {
            plan.capacity.push(Capacity { scope: scope.to_owned(), node_pool: name.clone(), before, after });
        }
    }
}

/// The pods are on the pools of yesterday, and are held by the budgets and annotations of today.
fn add_blockers<'a>(sides: &Sides<'a>, old: &Scheduler<'a>, [before, after]: [&Packed<'a>; 2], changes: &mut [Change]) {
    let is_drained =
        |change: &&mut Change| change.role.is_pool() && change.action != Action::Create && change.may_replace();
    let mut drained: FxHashMap<_, _> =
        changes.iter_mut().filter(is_drained).map(|change| (change.name.clone(), change)).collect();
    if drained.is_empty() {
        return;
    }
    let grace_periods: FxHashMap<_, _> =
        sides.old.pools.iter().map(|pool| (&pool.object.id.name, pool.termination_grace_period().written())).collect();
    for (workload, blocker) in drain::held_workloads(sides.new) {
        let id = &workload.object.id;
        let pools: Vec<&Object> = match [before, after].into_iter().find_map(|side| Some((side, side.placement(id)?))) {
            Some((side, placement)) => placement.pools().map(|pool| side.pool(pool)).collect(),
            // A DaemonSet is on every pool that lets it in.
            None => {
                let Some(pod) = old.pod(workload.object) else { continue };
                old.templates
                    .iter()
                    .filter(|template| template.choice(&pod).is_some())
                    .map(|template| template.pool.object)
                    .collect()
            }
        };
        for name in pools.into_iter().map(|pool| &pool.id.name) {
            let forced_after = grace_periods.get(name).cloned().flatten().map(|period| period.value);
            if let Some(change) = drained.get_mut(name) {
                change.blocked_by.push(Blocker { forced_after, ..blocker.clone() });
            }
        }
    }
    for change in drained.into_values() {
        change.blocked_by.sort();
        change.blocked_by.dedup();
    }
}
