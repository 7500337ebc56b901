//! `minValues` against the types that are left.

use super::contradiction::{MIN_VALUES, lists_too_few};
use crate::base::text;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::Severity;
use crate::facts::provider::is_well_known;
use crate::k8s::names::short;
use crate::k8s::provider::Provider;
use crate::k8s::requirement::Requirement;
use crate::rules::candidates::{Candidates, ValueFaults, unsatisfiable_headline};
use crate::simulate::launch::{Shortfall, allowed_on};

pub(in crate::rules) fn check(candidates: &Candidates, faults: &ValueFaults, out: &mut Findings) {
    let (launch, object) = (candidates.launch, candidates.launch.pool.object);
    if !launch.has_min_values() {
        return;
    }
    let is_reported = |requirement: &Requirement| {
        let allowed = allowed_on(&launch.pool.requirements, requirement.key);
        requirement.is_malformed()
            || faults.emptied.contains(&requirement.key)
            || allowed.is_unsatisfiable()
            || requirement.min_values.is_some_and(|least| lists_too_few(requirement.key, &allowed, least.value))
    };
    let is_only_in_offerings = |key: &str| {
        launch.catalog().provider() == Provider::Kwok
            && !is_well_known(object.target, key)
            && launch.provider_catalog.header(key).is_some()
    };
    for requirement in
        launch.pool.requirements.iter().filter(|required| !is_reported(required) && is_only_in_offerings(required.key))
    {
        let Some(least) = requirement.min_values else { continue };
        let message = format!(
            "KWOK does not count the values of `{}`, because only its offerings have that label, so `minValues` is never met",
            requirement.key
        );
        let help = "drop `minValues` in the simulation, or put it on `node.kubernetes.io/instance-type`";
        out.add(object, MIN_VALUES.at(least.span, message).severity(Severity::Warning).help(help));
    }
    for shortfall in launch.shortfalls(&candidates.types) {
        if !is_reported(shortfall.requirement) && !is_only_in_offerings(shortfall.requirement.key) {
            out.add(object, report(candidates, shortfall));
        }
    }
}

fn report(candidates: &Candidates, Shortfall { requirement, least, values }: Shortfall) -> Finding {
    let (launch, key) = (candidates.launch, requirement.key);
    let headline = unsatisfiable_headline(launch.pool.object);
    let Some(left) = values else {
        let message = format!(
            "{headline}: Karpenter counts `minValues` over the labels of instance types, and no type has the label `{key}`"
        );
        return MIN_VALUES.at(least.span, message).help("remove `minValues` from this custom label");
    };
    let has = format!("{} for {}", text::count(left.len(), "value"), short(key));
    let message =
        format!("{headline}: `minValues` is {}, but the instance types that it allows have only {has}", least.value);
    let label = if left.is_empty() { "none is left".to_owned() } else { format!("only {}", text::list(&left, "and")) };
    let finding =
        MIN_VALUES.at(least.span, message).label(label).help("lower `minValues`, or widen the other requirements");
    let narrowing = candidates.filters.iter().filter(|filter| filter.keeps != launch.catalog().all());
    finding.related_all(narrowing.filter_map(|filter| Some(filter.requirement()?.span)), "this narrows the types")
}
