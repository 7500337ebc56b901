//! A pool whose limits are below what its workloads need.

use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::simulate::pack::{Forecast, PoolForecast};
use crate::simulate::workload::{Scheduler, Targeting};

macro_rules! limited_to {
    ($cpu:literal) => {
        concat!(
            "# NodePool spec\nlimits: {cpu: ",
            $cpu,
            "}\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\n",
            "spec:\n  replicas: 10\n  template:\n    spec:\n      nodeSelector: {karpenter.sh/nodepool: default}\n",
            "      containers: [{name: api, image: example.com/api, resources: {requests: {cpu: 2}}}]\n"
        )
    };
}

rules! {
    /// A pool's `limits` are below what the workloads that are meant for it need.
    ///
    /// Karpenter launches no node that would take the pool past a limit, so the other pods stay Pending. Limits count
    /// the whole capacity of each node, and not just what pods request. The workloads are packed as `explain`
    /// forecasts them, with replicas as written or an autoscaler's minimum.
    LIMIT_BELOW_DEMAND = "workloads/limit-below-demand", Warning, Runtime,
    bad: limited_to!("16"),
    good: limited_to!("100");
}

pub(super) fn check(scheduler: &Scheduler, out: &mut Findings) {
    let forecast =
        Forecast::near_limits(scheduler, |pod| pod.is_known() && scheduler.targeting(pod) >= Targeting::Karpenter);
    for pool in forecast.iter().flat_map(|forecast| &forecast.pools) {
        out.add_all(pool.pool.object, report(pool));
    }
}

pub fn report(forecast: &PoolForecast) -> Option<Finding> {
    /// How many of the waiting workloads are pointed at.
    const CITED: usize = 3;
    let pending = forecast.held_by_limits;
    if pending == 0 {
        return None;
    }
    let key = forecast.exhausted?;
    let limit = forecast.pool.limits().get(key).written()?;
    let message = format!(
        "{} reaches its limit of {} {key} before all its workloads have a node, which leaves {} Pending",
        forecast.pool.object,
        limit.value,
        text::count(pending.try_into().ok()?, "pod"),
    );
    let mut finding = LIMIT_BELOW_DEMAND.at(limit.span, message).rests_on(Evidence::WholeCluster);
    for workload in forecast.waiting.iter().take(CITED) {
        finding = finding.related(workload.object.name_span(), format!("pods of {} wait", workload.object));
    }
    Some(finding.help(format!("raise `limits.{key}`, or let the workloads use another pool")))
}
