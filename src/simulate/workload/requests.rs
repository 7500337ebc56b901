//! The resources that a pod needs at its peak.

use crate::base::source::Span;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::workload::{PodSpec, Resources};
use crate::model::{Field, Map};

#[derive(Clone, Debug)]
pub struct Request {
    pub resource: Resource,
    pub amount: Quantity,
    /// The largest single share of the amount.
    pub span: Span,
    largest: Quantity,
}

/// What is unknown counts as nothing, so the result is never too large.
pub(super) fn of(spec: PodSpec) -> Vec<Request> {
    let (mut running, mut peak) = (Vec::new(), Vec::new());
    for container in spec.init_containers().iter() {
        let of_container = requested(container.resources());
        if container.restart_policy().is("Always") {
            combine(&mut running, of_container, add);
        } else {
            // It runs alone, but for the sidecars that started before it.
            let mut during = running.clone();
            combine(&mut during, of_container, add);
            combine(&mut peak, during, max);
        }
    }
    for container in spec.containers().iter() {
        combine(&mut running, requested(container.resources()), add);
    }
    combine(&mut running, peak, max);
    combine(&mut running, amounts(spec.resources().requests()).collect(), |total, of_pod| *total = of_pod);
    combine(&mut running, amounts(spec.overhead()).collect(), add);
    running.retain(|request| request.amount > Quantity::ZERO);
    running
}

/// A limit stands in for a request that is not given.
fn requested(resources: Resources) -> Vec<Request> {
    let is_implied = |limit: &Request| resources.requests().get(limit.resource.name()).is_unset();
    amounts(resources.requests()).chain(amounts(resources.limits()).filter(is_implied)).collect()
}

fn amounts<'a>(map: Map<'a, Field<'a, Quantity>>) -> impl Iterator<Item = Request> {
    map.iter().filter_map(|(name, amount)| {
        let amount = amount.get()?;
        Some(Request {
            resource: Resource::named(name.value),
            amount: amount.value,
            span: amount.span,
            largest: amount.value,
        })
    })
}

fn combine(totals: &mut Vec<Request>, more: Vec<Request>, merge: fn(&mut Request, Request)) {
    for request in more {
        match totals.iter_mut().find(|total| total.resource == request.resource) {
            Some(total) => merge(total, request),
            None => totals.push(request),
        }
    }
}

fn add(total: &mut Request, more: Request) {
    total.amount = total.amount + more.amount;
    if more.largest > total.largest {
        (total.largest, total.span) = (more.largest, more.span);
    }
}

fn max(total: &mut Request, other: Request) {
    if other.amount > total.amount {
        *total = other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn init_containers_count_with_the_sidecars_before_them() {
        let spec = crate::yaml::tree(
            "initContainers:
  - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1Gi}}}
  - {resources: {requests: {cpu: 4, memory: 1Gi}}}
  - {restartPolicy: Always, resources: {requests: {cpu: 500m}}}
containers:
  - {resources: {requests: {cpu: 1}, limits: {cpu: 64, memory: 2Gi, nvidia.com/gpu: 1}}}
overhead: {cpu: 250m}",
        );
        let totals: Vec<_> = of(PodSpec::of(crate::model::Place::of(&spec)))
            .iter()
            .map(|request| format!("{} {}", request.resource, request.amount))
            .collect();
        assert_eq!(totals, ["cpu 5250m", "memory 3Gi", "nvidia.com/gpu 1"]);
    }
}
