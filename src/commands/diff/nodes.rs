//! What the changes to pools and classes do to each pool's nodes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::change::TypeChange;
use super::{Action, Change, Identity, Nodes, Sides, identity};
use crate::base::text;
use crate::model::{Claim, Cluster, Place, Pool};
use crate::simulate::drain;
use crate::simulate::drift::{self, Cause, Replaces, Revision, pace};
use crate::simulate::launch::Launch;
use crate::yaml::Text;

fn type_change(old: &Revision, new: &Revision) -> Option<TypeChange> {
    let names = |launch: &Launch| -> BTreeSet<String> {
        launch.catalog().types(&launch.usable()).map(|instance| instance.name().to_owned()).collect()
    };
    let (before, after) = (names(old.launch.as_ref()?), names(new.launch.as_ref()?));
    let (added, removed) = (after.difference(&before).cloned().collect(), before.difference(&after).cloned().collect());
    (before != after).then_some(TypeChange { before: before.len(), after: after.len(), added, removed })
}

fn names_unseen_class(sides: &Sides, old: &Pool, new: &Pool) -> bool {
    let wanted = new.class_ref.and_then(|reference| reference.name);
    let Some((had, wanted)) = sides.old.class_of(old).zip(wanted) else { return false };
    sides.is_whole && had.object.id.name != wanted.value && sides.new.class_of(new).is_none()
}

struct Outcome<'c> {
    replaces: Replaces,
    drifted: Vec<&'c Claim>,
    reasons: Vec<String>,
}

fn outcome<'c>(causes: &[&Cause], nodes: &Nodes, claims: &[&'c Claim]) -> Outcome<'c> {
    let weight = |cause: &Cause| match nodes {
        Nodes::Listed(_) if matches!(cause.reach, drift::Reach::ByNode { .. }) => {
            claims.iter().map(|claim| cause.on(claim)).max().unwrap_or_default()
        }
        Nodes::Unreadable => cause.unseen().min(Replaces::Unknown),
        _ => cause.unseen(),
    };
    let drifted: Vec<_> =
        claims.iter().copied().filter(|claim| causes.iter().any(|cause| cause.on(claim) == Replaces::All)).collect();
    let most = causes.iter().map(|cause| weight(cause)).max().unwrap_or_default();
    let reasons = causes.iter().filter(|cause| weight(cause) != Replaces::None).map(|cause| match weight(cause) {
        Replaces::Unknown if cause.unseen() == Replaces::All => {
            format!("{}, which replaces every node that it has", cause.reason)
        }
        Replaces::Unknown if matches!(nodes, Nodes::Unreadable) || matches!(cause.reach, drift::Reach::Undecided) => {
            cause.reason.clone()
        }
        Replaces::Unknown => format!("{}; only the cloud can tell which", cause.reason),
        _ => cause.reason.clone(),
    });
    let replaces = if most == Replaces::All && drifted.len() < claims.len() { Replaces::Some } else { most };
    Outcome { replaces, reasons: reasons.collect(), drifted }
}

pub(super) fn apply(sides: &Sides, changes: &mut Vec<Change>) {
    let mut claims: FxHashMap<&str, Vec<&Claim>> = FxHashMap::default();
    if let Nodes::Listed(all) = sides.nodes {
        for claim in all {
            claims.entry(claim.pool()).or_default().push(claim);
        }
    }
    let claims_of = |pool: &Pool| claims.get(pool.object.id.name.as_str()).map_or(&[][..], Vec::as_slice);
    let names = |claims: &[&Claim]| claims.iter().map(|claim| claim.name.to_string()).collect::<Vec<_>>();
    let is_listed = matches!(sides.nodes, Nodes::Listed(_));
    let positions: FxHashMap<_, _> =
        changes.iter().enumerate().map(|(position, change)| (change.key.clone(), position)).collect();
    let new_pools: FxHashMap<_, _> = sides.new.pools.iter().map(|pool| (identity(&pool.object.id), pool)).collect();
    // For each changed class, what it does to each pool that uses it.
    let mut by_class: FxHashMap<usize, Vec<Replaces>> = FxHashMap::default();

    for old in &sides.old.pools {
        let (key, own_claims) = (identity(&old.object.id), claims_of(old));
        let edited = positions.get(&key).copied();
        let Some(new) = new_pools.get(&key) else {
            if let Some(change) = edited.map(|edited| &mut changes[edited]) {
                let replaces = if matches!(sides.nodes, Nodes::Unreadable) { Replaces::Unknown } else { Replaces::All };
                change
                    .add_reason(replaces, "deleting a pool deletes its nodes at once, whatever its budgets say".into());
                change.node_claims = names(own_claims);
                change.nodes = is_listed.then_some(own_claims.len());
            }
            continue;
        };
        let classes = sides
            .old
            .class_of(old)
            .zip(sides.new.class_of(new))
            .filter(|(old, new)| old.object.id.name == new.object.id.name);
        let class = classes.and_then(|(old, new)| Some((old, new, *positions.get(&identity(&new.object.id))?)));
        let of_upgrade = drift::of_upgrade([sides.old, sides.new], [old, new]);
        if edited.is_none() && class.is_none() && of_upgrade.is_empty() {
            continue;
        }
        let revision = |cluster, pool| Revision { pool, launch: Launch::of(cluster, pool) };
        let (before, after) = (revision(sides.old, old), revision(sides.new, *new));
        let of_pool = edited.map(|edited| drift::of_pool(&before, &after, &changes[edited].fields)).unwrap_or_default();
        let mut of_class = Vec::new();
        if let Some((old, new, position)) = class {
            let status = sides.statuses.get(&changes[position].key).unwrap_or(&Json::Null);
            of_class = drift::of_class(old, new, &changes[position].fields, status);
            let alone = outcome(&Vec::from_iter(&of_class), sides.nodes, own_claims);
            let change = &mut changes[position];
            change.node_claims.extend(names(&alone.drifted));
            change.nodes = is_listed.then(|| change.nodes.unwrap_or(0) + own_claims.len());
            change.node_pools.push(after.pool.object.id.name.to_string());
            by_class.entry(position).or_default().push(alone.replaces);
        }
        let Outcome { replaces, drifted, reasons } =
            outcome(&Vec::from_iter(of_pool.iter().chain(&of_class).chain(&of_upgrade)), sides.nodes, own_claims);
        if edited.is_none() && replaces == Replaces::None {
            continue;
        }
        let position = edited.unwrap_or_else(|| {
            changes.push(Change::new(new.object, Action::Update, sides.scope));
            changes.len() - 1
        });
        let change = &mut changes[position];
        let (now, listed) = (jiff::Timestamp::now(), is_listed.then_some((own_claims.len(), &drifted[..])));
        if replaces != Replaces::None && !(is_listed && own_claims.is_empty()) {
            change.pace = pace::describe(new, listed, now);
            change.blocked_by = drain::of_pool(old, new, is_listed.then_some(now));
        }
        if change.fields.iter().any(|field| field.keys().any(|key| key == "budgets")) {
            let [was, is] = [old, *new].map(|pool| pace::describe(pool, listed, now));
            if was != is {
                change.pace_before = was;
                change.pace = is;
            }
        }
        change.names_unseen_class = names_unseen_class(sides, old, new);
        change.replaces = replaces;
        change.reasons = reasons;
        change.node_claims = names(&drifted);
        change.nodes = is_listed.then_some(own_claims.len());
        change.instance_types = type_change(&before, &after);
    }

    for change in changes.iter_mut().filter(|change| change.action == Action::Create) {
        change.description = new_pools.get(&change.key).map(|pool| describe(sides.new, pool)).unwrap_or_default();
    }
    sum_up_classes(by_class, changes);
    judge_classes_alone(sides, &positions, changes);
}

/// What a reviewer asks of a new pool.
fn describe(cluster: &Cluster, pool: &Pool) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(launch) = Launch::of(cluster, pool) {
        let usable = launch.usable();
        let types = || launch.catalog().types(&usable);
        let families: BTreeSet<_> = types().filter_map(|instance| instance.family()).collect();
        let of = if families.is_empty() { String::new() } else { format!(", of {}", text::list(families, "and")) };
        lines.push(format!("it can launch {}{of}", text::count(types().count(), "instance type")));
        let priced = types().filter_map(|instance| Some((instance.name(), instance.price()?)));
        let dearest = priced.max_by(|a, b| a.1.total_cmp(&b.1));
        lines.extend(
            dearest.map(|(name, price)| format!("the dearest with a list price is {name}, at {price:.2} USD an hour")),
        );
    }
    let limit = |limit: Place| {
        Some(format!(
            "{} {}",
            limit.field_name(),
            limit.node()?.written().map(Text::from).or(limit.node()?.scalar_text())?
        ))
    };
    let limits: Vec<_> = pool.limits().fields().filter_map(limit).collect();
    lines.push(match limits.is_empty() {
        true if pool.limits().is_open() => "its limits are not known".to_owned(),
        true => "it has no limits".to_owned(),
        false => format!("its limits are {}", text::list(limits, "and")),
    });
    lines
}

/// A class replaces what it does to its pools.
fn sum_up_classes(by_class: FxHashMap<usize, Vec<Replaces>>, changes: &mut [Change]) {
    for (position, pools) in by_class {
        let change = &mut changes[position];
        let most = pools.iter().copied().max().unwrap_or_default();
        let spares_some =
            change.nodes.map_or(pools.iter().any(|pool| *pool != most), |all| change.node_claims.len() < all);
        change.replaces = if most == Replaces::All && spares_some { Replaces::Some } else { most };
    }
}

/// The classes that are deleted, and those that no pool of the inputs uses.
fn judge_classes_alone(sides: &Sides, positions: &FxHashMap<Identity, usize>, changes: &mut [Change]) {
    for class in &sides.old.classes {
        let Some(change) = positions.get(&identity(&class.object.id)).map(|&position| &mut changes[position]) else {
            continue;
        };
        let uses_it = |pool: &&Pool| {
            pool.class_ref.and_then(|reference| reference.name).is_some_and(|name| name.value == change.name)
        };
        if change.action == Action::Delete {
            change.node_pools =
                sides.new.pools.iter().filter(uses_it).map(|pool| pool.object.id.name.to_string()).collect();
            if !change.node_pools.is_empty() {
                change.reasons.push(
                    "pools still use it: they would launch nothing more, and it stays until their nodes are gone"
                        .into(),
                );
            }
        } else if change.node_pools.is_empty() && matches!(sides.nodes, Nodes::NotAsked) {
            // Its pools are not in the inputs, but they exist somewhere.
            let Some(new) = sides.new.classes.iter().find(|new| identity(&new.object.id) == change.key) else {
                continue;
            };
            let causes = drift::of_class(class, new, &change.fields, &Json::Null);
            let Outcome { replaces, reasons, .. } = outcome(&Vec::from_iter(&causes), sides.nodes, &[]);
            change.replaces = replaces;
            change.reasons = reasons;
        }
    }
}
