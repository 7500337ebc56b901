//! Which nodes drift after a change to their node class.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::fields::FieldChange;
use super::{Cause, Reach, Replaces, of_hash, rehashed};
use crate::facts::catalog::header;
use crate::k8s::object::Kind;
use crate::model::class::Alias;
use crate::model::class::ec2::{Ec2Class, Terms};
use crate::model::{AmiFamily, Claim, Class};

/// What an EC2NodeClass selects in the account.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Selected {
    Amis,
    Subnets,
    SecurityGroups,
    Reservations,
}

impl Selected {
    const ALL: [Self; 4] = [Self::Amis, Self::Subnets, Self::SecurityGroups, Self::Reservations];

    fn terms(self, spec: Ec2Class) -> Terms {
        match self {
            Self::Amis => spec.ami_terms(),
            Self::Subnets => spec.subnet_terms(),
            Self::SecurityGroups => spec.security_group_terms(),
            Self::Reservations => spec.reservation_terms(),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Amis => "AMI",
            Self::Subnets => "subnet",
            Self::SecurityGroups => "security groups",
            Self::Reservations => "reservation",
        }
    }
}

/// `status` is what the controller resolved the old selectors to, or null.
pub fn of_class<'a>(old: &Class<'a>, new: &Class<'a>, changes: &[FieldChange], status: &'a Json) -> Vec<Cause<'a>> {
    let subject = new.object.to_string();
    let changed = || changes.iter().filter_map(|change| change.key_under("spec"));
    if matches!(new.object.kind, Kind::AwsNodeTemplate | Kind::AutoNodeClass | Kind::OtherNodeClass) {
        return Vec::from_iter(rehashed(&subject, changed(), Reach::Unknown));
    }
    let has_new_family = old.ami_family().zip(new.ami_family()).is_some_and(|(old, new)| old.value != new.value);
    let mut causes = of_hash(&subject, [old.object, new.object], changes, has_new_family.then_some("AMI family"));
    let Some((old, new)) = old.ec2().zip(new.ec2()) else { return causes };
    for selected in Selected::ALL {
        let terms = [old, new].map(|spec| selected.terms(spec));
        let (field, what) = (terms[1].field_name(), selected.noun());
        if changed().any(|key| key == field)
            && let Some(reach) = selector(selected, terms, status)
        {
            let reason =
                format!("{subject} changes in {field}, which replaces a node whose {what} it no longer selects");
            causes.push(Cause { reason, reach });
        }
    }
    causes
}

/// The terms as a set, without the fields that are empty and so filter nothing.
fn filters(terms: Terms) -> BTreeSet<BTreeSet<String>> {
    let filter = |field: crate::model::Place| {
        let mut value = field.node().filter(|node| node.as_str() != Some(""))?.to_json();
        value.sort_all_objects();
        Some(format!("{}={value}", field.field_name()))
    };
    terms.iter().map(|term| term.fields().filter_map(filter).collect()).collect()
}

fn by_alias(old: Alias, new: Alias) -> Option<Reach<'static>> {
    if old.family != new.family {
        return Some(Reach::Everyone);
    }
    // Bottlerocket's versions are found with or without their `v`.
    let prefix = if new.family == AmiFamily::Bottlerocket { "v" } else { "" };
    if old.version.trim_start_matches(prefix) == new.version.trim_start_matches(prefix) {
        return None;
    }
    Some(if old.is_latest() || new.is_latest() { Reach::Unknown } else { Reach::Everyone })
}

/// The IDs, where every term is one.
fn ids<'a>(terms: Terms<'a>) -> Option<BTreeSet<&'a str>> {
    terms.iter().map(|term| term.id().value()).collect::<Option<BTreeSet<_>>>().filter(|ids| !ids.is_empty())
}

fn resolved<'a>(status: &'a Json, field: &str) -> Option<&'a [Json]> {
    status[field].as_array().map(Vec::as_slice).filter(|found| !found.is_empty())
}

fn by_node<'a>(unseen: Replaces, test: impl Fn(&Claim) -> Replaces + 'a) -> Option<Reach<'a>> {
    Some(Reach::ByNode { test: Box::new(test), unseen })
}

fn selector<'a>(selected: Selected, [old, new]: [Terms<'a>; 2], status: &'a Json) -> Option<Reach<'a>> {
    let (before, after) = (filters(old), filters(new));
    if before == after && !old.is_open() && !new.is_open() {
        return None;
    }
    let only_adds = before.is_subset(&after) && !old.is_open();
    let are_disjoint = ids(old).zip(ids(new)).is_some_and(|(old, new)| old.is_disjoint(&new));
    let by_ids = if are_disjoint { Replaces::All } else { Replaces::Unknown };
    match (selected, ids(new)) {
        (Selected::Subnets | Selected::Reservations, _) if only_adds => None,
        (Selected::Amis, Some(ids)) => by_node(by_ids, move |claim| match &claim.image {
            Some(image) if !ids.contains(image.as_str()) => Replaces::All,
            // Of several AMIs that suit a node, the newest wins.
            Some(_) if ids.len() == 1 => Replaces::None,
            _ => by_ids,
        }),
        (Selected::Amis, None) => {
            let alias = |terms: Terms<'a>| terms.iter().next()?.alias().value();
            alias(old).zip(alias(new)).map_or(Some(Reach::Unknown), |(old, new)| by_alias(old, new))
        }
        // A node's groups must be exactly those that are selected.
        (Selected::SecurityGroups, Some(new_ids)) => {
            let in_use = resolved(status, "securityGroups")
                .map(|groups| groups.iter().filter_map(|group| group["id"].as_str()).collect());
            match ids(old).or(in_use) {
                Some(old_ids) => (old_ids != new_ids).then_some(Reach::Everyone),
                None => Some(Reach::Unknown),
            }
        }
        // A NodeClaim tells its zone, but not its subnet.
        (Selected::Subnets, Some(ids)) => by_node(by_ids, move |claim| {
            let zone = claim.label(header::ZONE);
            let in_zone = resolved(status, "subnets")
                .into_iter()
                .flatten()
                .filter(|subnet| zone.is_some() && subnet["zone"].as_str() == zone);
            let kept: BTreeSet<bool> =
                in_zone.map(|subnet| subnet["id"].as_str().is_some_and(|id| ids.contains(id))).collect();
            match (kept.contains(&true), kept.contains(&false)) {
                (true, false) => Replaces::None,
                (false, true) => Replaces::All,
                _ => by_ids,
            }
        }),
        (Selected::Reservations, ids) => by_node(Replaces::Unknown, move |claim| {
            match (claim.label("karpenter.k8s.aws/capacity-reservation-id"), &ids) {
                _ if claim.label(header::CAPACITY_TYPE) != Some("reserved") => Replaces::None,
                (Some(id), Some(ids)) if ids.contains(id) => Replaces::None,
                (Some(_), Some(_)) => Replaces::All,
                _ if new.iter().next().is_none() => Replaces::All,
                _ => Replaces::Unknown,
            }
        }),
        _ => Some(Reach::Unknown),
    }
}
