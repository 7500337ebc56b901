//! Which of a pool's nodes Karpenter marks as drifted after a change to the pool.

use super::fields::FieldChange;
use super::{Cause, Reach, Replaces, of_hash, rehashed};
use crate::base::text;
use crate::facts::catalog::TypeSet;
use crate::facts::provider::is_well_known;
use crate::k8s::object::Kind;
use crate::k8s::requirement::{Requirement, ValueSet};
use crate::model::Claim;
use crate::model::Pool;
use crate::simulate::launch::{Launch, allowed_on};

pub struct Revision<'a> {
    pub pool: &'a Pool<'a>,
    pub launch: Option<Launch<'a>>,
}

pub fn of_pool<'a>(old: &Revision<'a>, new: &Revision<'a>, changes: &[FieldChange]) -> Vec<Cause<'a>> {
    if new.pool.object.kind == Kind::Provisioner {
        let is_inert = |key: &&str| key.starts_with("ttl") || matches!(*key, "limits" | "weight" | "consolidation");
        let names = changes.iter().filter_map(|change| change.key_under("spec")).filter(|key| !is_inert(key));
        return rehashed("drift is behind a feature gate for a Provisioner, and this one", names, Reach::Unknown)
            .into_iter()
            .collect();
    }
    let template = of_hash("the pool's template", [old.pool.object, new.pool.object], changes, None);

    let mut keys: Vec<_> = listed(new.pool).map(|requirement| requirement.key).collect();
    keys.sort_unstable();
    keys.dedup();
    let mut causes: Vec<_> = keys.iter().filter_map(|key| of_requirement(old, new, key)).collect();
    if old.launch.as_ref().is_some_and(|launch| keeps_no_type(launch, new.pool, &keys)) {
        for cause in &mut causes {
            if let Reach::ByNode { unseen: unseen @ Replaces::Some, .. } = &mut cause.reach {
                *unseen = Replaces::All;
            }
        }
    }
    let mut edited = changes.iter().filter(|change| change.keys().any(|key| key == "requirements"));
    // One that is not edited narrows both sides alike, whatever it comes to.
    let is_unread = |change: &FieldChange| {
        let is_read = change.item.as_ref().is_some_and(|key| keys.contains(&key.as_str()));
        change.is_in_doubt
            || change.holds_unknown && !change.to.is_null()
            || new.pool.open && !is_read && !change.to.is_object()
    };
    if causes.is_empty() && edited.any(is_unread) {
        let reason = "its requirements change, and a part of them is not known yet".to_owned();
        causes.push(Cause { reason, reach: Reach::Undecided });
    }
    template.into_iter().chain(causes).collect()
}

/// Requirements that each keep some of the old types can together keep none.
fn keeps_no_type(old: &Launch, new: &Pool, keys: &[&str]) -> bool {
    let mut kept = old.usable();
    if kept.is_empty() || old.is_newer_than_catalog() {
        return false;
    }
    for key in keys {
        if let Some(fitting) = old.matching(key, &allowed_on(listed(new), key).read_by_karpenter()) {
            kept.keep(&fitting);
        }
    }
    kept.is_empty()
}

fn listed<'a>(pool: &'a Pool<'a>) -> impl Iterator<Item = &'a Requirement<'a>> {
    pool.requirements.iter().filter(|requirement| !requirement.is_label)
}

fn of_requirement<'a>(old: &Revision<'a>, new: &Revision<'a>, key: &'a str) -> Option<Cause<'a>> {
    let before = allowed_on(&old.pool.requirements, key).read_by_karpenter();
    let after = allowed_on(listed(new.pool), key).read_by_karpenter();
    let is_defined = old.pool.requirements.iter().any(|requirement| requirement.key == key);
    if allowed_on(listed(old.pool), key).read_by_karpenter() == after || before.is_within(&after) {
        return None;
    }
    let unseen = if !is_defined
        && !is_well_known(new.pool.object.target, key)
        && new.launch.as_ref().is_none_or(|launch| launch.provider_catalog.header(key).is_none())
    {
        // No running node has a custom label that its pool never defined.
        if after.allows_absent() { Replaces::None } else { Replaces::All }
    } else if before.meets(&after) {
        old.launch.as_ref().and_then(|launch| by_types(launch, key, &before, &after)).unwrap_or(Replaces::Some)
    } else {
        Replaces::All
    };
    let requirements = listed(new.pool).filter(|requirement| requirement.key == key).map(ToString::to_string);
    let reason = format!("nodes must now fit {}", text::code_list(requirements, "and"));
    let test = move |claim: &Claim| if after.allows(claim.label(key)) { Replaces::None } else { Replaces::All };
    Some(Cause { reason, reach: Reach::ByNode { test: Box::new(test), unseen } })
}

/// Whether the types that the pool could launch all still fit, or none does.
fn by_types(launch: &Launch, key: &str, before: &ValueSet, after: &ValueSet) -> Option<Replaces> {
    if let Some(fixed) = launch.fixed(key).filter(|fixed| !fixed.values.is_empty()) {
        let values = || fixed.values.iter().filter(|value| before.contains(value));
        let kept = values().filter(|value| after.contains(value)).count();
        return (kept == values().count()).then_some(Replaces::None).or((kept == 0).then_some(Replaces::All));
    }
    let column = launch
        .provider_catalog
        .column(key)
        .filter(|column| !column.unknown().overlaps(&launch.types) && !launch.is_newer_than_catalog())?;
    let kept: TypeSet = launch.matching(key, after)?.and(&launch.types);
    let loses_a_value =
        column.values_among(&launch.types).any(|value| before.contains(value) && !after.contains(value));
    match (kept.is_empty(), kept == launch.types && !loses_a_value) {
        (_, true) => Some(Replaces::None),
        (true, _) => Some(Replaces::All),
        _ => None,
    }
}
