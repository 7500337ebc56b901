//! Where a workload lands, and why the other pools refuse it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::pools::TypeView;
use crate::model::Pool;
use crate::model::running::Running;
use crate::simulate::launch::CatalogSource;
use crate::simulate::pack::Placement;
use crate::simulate::running::{Reason, Waits};
use crate::simulate::workload::Scheduler;
use crate::yaml::Text;

/// Unless a workload is asked for by name, each of its lists of pools is cut here. Otherwise the output would grow
/// as workloads times pools.
const MOST_POOLS: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadView {
    pub name: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub requests: BTreeMap<String, String>,
    /// The pools that can host it, in the order in which Karpenter tries them.
    pub node_pools: Vec<Text>,
    /// The cheapest type that fits in the first of them.
    pub cheapest: Option<TypeView>,
    pub refused_by: Vec<Refused>,
    /// How many pools are in neither list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pools_left_out: Option<usize>,
    /// For a pod of a running cluster, why it has no node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Reason<Waits>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Refused {
    pub node_pool: Text,
    pub reason: String,
}

pub struct Viewer<'s, 'a> {
    pub scheduler: &'s Scheduler<'a>,
    pub running: Option<&'a Running>,
    /// For each pod that waits, by its namespace and name.
    pub causes: FxHashMap<(&'a str, &'a str), Reason<Waits>>,
    pub is_brief: bool,
}

impl<'a> Viewer<'_, 'a> {
    pub fn view(&self, placement: &Placement<'a>) -> Option<WorkloadView> {
        let (id, templates) = (&placement.workload.object.id, &self.scheduler.templates);
        let pod = self.scheduler.pod(placement.workload.object)?;
        let most = if self.is_brief { MOST_POOLS } else { usize::MAX };
        let name = |pool: usize| templates[pool].pool.object.id.name.clone();
        let refusal = |pool: usize| {
            let template = &templates[pool];
            let reason = self.scheduler.refusal(template, &pod).map(|refusal| refusal.to_string());
            let reason =
                reason.or_else(|| template.launches_nothing().then(|| "can launch no instance type".to_owned()));
            Some(Refused { node_pool: name(pool), reason: reason.or_else(|| self.spent_limit(template.pool))? })
        };
        // A preference, or a taint that it would rather avoid, can put another pool first.
        let first = placement.home.map(|home| home.pool);
        let in_order = first.into_iter().chain(placement.candidates().filter(|&pool| Some(pool) != first));
        let hosts: Vec<_> = in_order.filter(|&pool| refusal(pool).is_none()).take(most).collect();
        let others = (0..templates.len()).filter(|pool| !hosts.contains(pool));
        let refused_by: Vec<_> = others.take(most).filter_map(refusal).collect();
        // A running KWOK controller may have any types, so its generic ones tell nothing.
        let is_assumed = |pool: usize| {
            templates[pool].launch().is_some_and(|it| it.provider_catalog.origin == CatalogSource::Assumed)
        };
        let home = placement.home.filter(|home| hosts.first() == Some(&home.pool));
        let home = home.filter(|home| self.running.is_none() || !is_assumed(home.pool));
        Some(WorkloadView {
            name: id.name.to_string(),
            kind: id.kind.to_string(),
            namespace: id.namespace.as_ref().map(ToString::to_string),
            requests: pod
                .requests
                .iter()
                .map(|request| (request.resource.to_string(), request.amount.to_string()))
                .collect(),
            cheapest: home.and_then(|home| {
                let node = home.purchase?;
                Some(TypeView::new(templates[home.pool].launch()?, node.instance, node.price.usd))
            }),
            pools_left_out: Some(templates.len() - hosts.len() - refused_by.len()).filter(|count| *count > 0),
            node_pools: hosts.into_iter().map(name).collect(),
            refused_by,
            cause: self.causes.get(&(id.namespace.as_deref().unwrap_or_default(), id.name.as_str())).cloned(),
        })
    }

    fn spent_limit(&self, pool: &Pool) -> Option<String> {
        let used = &self.running?.statuses.get(&(pool.object.id.kind.clone(), pool.object.id.name.clone()))?.resources;
        pool.limits().iter().find_map(|(key, limit)| {
            let (used, limit) = (*used.0.get(key.value)?, limit.value()?);
            (used >= limit).then(|| format!("has reached its limit of {limit} {}", key.value))
        })
    }
}
