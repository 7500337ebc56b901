//! Which edits are worth a forecast. The pool is packed without each requirement, to see what that keeps out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::edit::{Edit, requirements_of};
use super::{Bill, Load};
use crate::facts::catalog::{InstanceType, header};
use crate::facts::provider;
use crate::k8s::names;
use crate::k8s::object::Object;
use crate::k8s::requirement::{Operator, Requirement};
use crate::model::{Cluster, Pool};
use crate::simulate::launch::Launch;
use crate::simulate::pack::Forecast;
use crate::simulate::workload::Scheduler;
use crate::yaml::{Node, Value};

/// How many values one edit adds.
const MOST_VALUES: usize = 2;

pub(super) fn of<'a>(cluster: &'a Cluster<'a>, pool: &'a Pool<'a>, load: &Load) -> Vec<Edit> {
    let Some(launch) = Launch::of(cluster, pool) else { return Vec::new() };
    let written = pool.requirements.iter().filter(|requirement| !requirement.is_label && requirement.is_known());
    let mut edits: Vec<_> = written.filter_map(|requirement| widening(cluster, &launch, requirement, load)).collect();
    edits.extend(one_gpu_a_node(&launch));
    let kubelet = cluster.kubelet_of(pool);
    for (field, reserved) in [("kubeReserved", kubelet.kube_reserved()), ("systemReserved", kubelet.system_reserved())]
    {
        edits.extend(reserved.get("memory").span().map(|amount| Edit::Unreserve { field, amount }));
    }
    edits
}

fn widening(cluster: &Cluster, launch: &Launch, requirement: &Requirement, load: &Load) -> Option<Edit> {
    let (key, list) = (requirement.written_key.value.to_owned(), requirement.span);
    let values = match requirement.key {
        header::CAPACITY_TYPE => Vec::from_iter((!requirement.allowed().contains("spot")).then(|| "spot".to_owned())),
        header::ZONE | header::REGION | header::OS => return None,
        _ => kept_out(cluster, launch, requirement, load)?,
    };
    let mut numbers = values.iter().filter_map(|value| value.parse::<i64>().ok());
    values.first()?;
    match requirement.operator? {
        Operator::In => Some(Edit::Allow { key, list, values }),
        Operator::NotIn if values.len() < requirement.values.len() => Some(Edit::Readmit { key, list, values }),
        Operator::Lt => Some(Edit::MoveBound { key, list, is_upper: true, to: numbers.next()? + 1 }),
        Operator::Gt => Some(Edit::MoveBound { key, list, is_upper: false, to: (numbers.next()? - 1).max(0) }),
        _ => None,
    }
}

/// The values of the types that the pool would buy most of without this requirement.
fn kept_out(cluster: &Cluster, launch: &Launch, requirement: &Requirement, load: &Load) -> Option<Vec<String>> {
    let column = launch.provider_catalog.header(requirement.key)?;
    let without = without(launch, requirement)?;
    let cluster = cluster.with_only(&without);
    let scheduler = Scheduler::new(&cluster)?;
    let forecast = Forecast::of_some(&scheduler, |workload| load.has(workload));
    if !Bill::of(&forecast)?.is_below(&load.bill) {
        return None;
    }
    let (allowed, mut spent) = (requirement.allowed(), BTreeMap::<_, f64>::new());
    for node in forecast.pools.iter().flat_map(|pool| &pool.nodes) {
        if let Some(value) = node.instance.cell(column).text().filter(|value| !allowed.contains(value)) {
            *spent.entry(value).or_default() += node.price.usd.unwrap_or_default();
        }
    }
    let mut spent = Vec::from_iter(spent);
    spent.sort_by_key(|(_, usd)| Reverse((usd * 1e6) as u64));
    Some(spent.into_iter().take(MOST_VALUES).map(|(value, _)| value.to_owned()).collect())
}

/// The pool without one requirement. It is not to gain weak types by that, nor another architecture by the way.
fn without(launch: &Launch, requirement: &Requirement) -> Option<Object> {
    let (pool, catalog) = (launch.pool.object, launch.catalog());
    let architectures: BTreeSet<_> = catalog.rows(&launch.types).map(InstanceType::architecture).collect();
    let is_unwanted = |instance: &InstanceType| {
        let is_foreign = requirement.key != header::ARCH && !architectures.contains(&instance.architecture());
        let is_weak = instance.is_retired() || provider::of(catalog.provider()).is_low_grade(instance.name());
        !launch.types.contains(*instance) && (is_foreign || is_weak)
    };
    let all = catalog.all();
    let values = catalog.rows(&all).filter(is_unwanted).map(|instance| instance.name().to_owned()).collect();
    let first = requirements_of(pool).first()?.span;
    let mut edited =
        Edit::Require { key: header::NAME.into(), first, operator: Operator::NotIn, values }.applied_to(pool)?;
    remove_requirement(&mut edited.root, requirement);
    Some(edited)
}

fn remove_requirement(node: &mut Node, requirement: &Requirement) {
    if let Value::List(items) = &mut node.value {
        items.retain(|item| item.get("values").is_none_or(|values| values.span != requirement.span));
    }
    for child in node.children_mut() {
        remove_requirement(child, requirement);
    }
}

/// Karpenter fills the fewest nodes, and a node with several GPUs often costs more for each.
fn one_gpu_a_node(launch: &Launch) -> Option<Edit> {
    let mut keys = provider::known_keys(launch.pool.object.target.provider).map(|known| known.key);
    let key = keys.find(|key| names::short(key).ends_with("gpu-count"))?;
    let counts = || launch.catalog().rows(&launch.types).map(|it| it.number(launch.provider_catalog.header(key)?));
    let has_choice = counts().all(|count| count >= Some(1)) && counts().any(|count| count > Some(1));
    let first = requirements_of(launch.pool.object).first()?.span;
    has_choice.then(|| Edit::Require { key: key.into(), first, operator: Operator::In, values: vec!["1".into()] })
}
