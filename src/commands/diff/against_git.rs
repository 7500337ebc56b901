//! The manifests against their own earlier revision.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deployed::{self, OtherSide};
use super::side::DiffSide;
use super::standing::Standing;
use super::{Action, Change, Identity, Nodes, Plan, Sides, elsewhere, forgotten, identity, is_compared, uncompared};
use crate::base::secrets::Concealer;
use crate::base::text;
use crate::commands::migrate;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::load::project::Project;
use crate::load::revision::BothSides;
use crate::model::may_overlap;
use crate::simulate::drift::Replaces;
use crate::simulate::drift::fields::Placeholder;

pub fn against_git(sides: &BothSides, reference: &str) -> Plan {
    let (base, project) = (&sides.base.project, &sides.now.project);
    let pinned = sides.base.pins.iter().chain(&sides.now.pins).map(|pinned| &pinned.project.sources);
    let concealer = Concealer::of([&base.sources, &project.sources].into_iter().chain(pinned));
    let uncompared = uncompared::find(sides);
    let standing = Standing::of(sides, &uncompared);
    let mut plan = Plan { against: reference.to_owned(), concealer, uncompared, standing, ..Plan::default() };
    let (mut was_deployed, _) = OtherSide::of(project, false).deployed_in(base);
    let (mut is_deployed, let_go) = OtherSide::of(base, true).deployed_in(project);
    for (side, deployed) in [(&sides.base, &mut was_deployed), (&sides.now, &mut is_deployed)] {
        for (admitted, objects) in side.project.scopes.iter().zip(deployed) {
            deployed::follow_pins(objects, &admitted.scope, &side.pins);
        }
    }
    plan.forgotten = forget(sides, &mut was_deployed, &is_deployed);
    compare(&mut plan, [base, project], [was_deployed, is_deployed]);
    elsewhere::of_classes(&mut plan, project);
    for change in plan.changes.iter_mut().filter(|change| change.action == Action::Delete && change.may_replace()) {
        let Some(deployer) = let_go.get(&change.key) else { continue };
        let deployer_name = format!("{} \"{}\"", deployer.kind, deployer.name);
        if deployer.prunes {
            change.reasons.push(format!("its file stays, but {deployer_name} no longer deploys it, and prunes"));
        } else {
            change.replaces = Replaces::Unknown;
            change.reasons = vec![format!("{deployer_name} no longer deploys it, and leaves it until someone prunes")];
        }
    }
    let unread = base.read_faults().skips.into_iter();
    let unread =
        unread.filter(|skip| !skip.is_switched_off && !project.findings.skips.iter().any(|now| now.file == skip.file));
    plan.findings.skips.extend(unread.map(|skip| Skip { file: format!("{reference}:{}", skip.file), ..skip }));
    plan
}

/// `objects` are what each scope of the two projects deploys.
pub(super) fn compare(plan: &mut Plan, [base, project]: [&Project; 2], [before, after]: [Vec<Vec<Object>>; 2]) {
    let (absent, reference) = (DiffSide::absent(base, project), &plan.against.clone());
    let ((old_sides, mut old_others), (new_sides, mut new_others)) =
        (DiffSide::split(base, before), DiffSide::split(project, after));
    let take = |others: &mut Vec<DiffSide>, name: &str| others.extract_if(.., |other| other.name == name).next();
    for (mut old, new) in pair(old_sides, new_sides, project.reach.is_everything()) {
        // A cluster that has no pool on one side still has its workloads there.
        let emptied = || Some(take(&mut new_others, &old.name)?.or_incomplete(absent.is_incomplete));
        let mut new = new.or_else(emptied).unwrap_or_else(|| absent.clone());
        let home = if new.name.is_empty() && old_others.len() == 1 {
            old_others.pop()
        } else {
            take(&mut old_others, &new.name)
        };
        old.objects.extend(home.into_iter().flat_map(|home| home.objects).filter(|object| has_namesake(object, &new)));
        let written: Vec<_> = old.objects.iter().filter(|object| is_compared(object)).cloned().collect();
        old.drop_repeats(&new.objects);
        new.drop_repeats(&written);
        let converted = convert(&mut old, &new);
        let (before, after) = (old.cluster(&base.sources), new.cluster(&project.sources));
        let first = plan.changes.len();
        plan.add(
            project,
            &Sides {
                old: &before,
                new: &after,
                scope: if new.name.is_empty() { &old.name } else { &new.name },
                placeholder: Placeholder::Text,
                nodes: &Nodes::NotAsked,
                statuses: &FxHashMap::default(),
                are_defaults_unread: false,
                is_whole: !new.is_incomplete,
                policies: new.policies(),
                position: new.position,
                converted: &converted,
            },
        );
        plan.is_one_cluster = new.name.is_empty() && old.name.is_empty();
        doubt_renames(&mut plan.changes[first..]);
        if plan.standing.is_all {
            continue;
        }
        if old.is_incomplete {
            // What seems new may only have been in the part that could not be read.
            let created = plan.changes[first..].iter_mut().filter(|change| change.action == Action::Create);
            for change in created {
                let reason =
                    format!("a part of `{reference}` cannot be read, so it may have been there in another form");
                change.add_reason(Replaces::Unknown, reason);
            }
        }
        if new.is_incomplete {
            plan.has_unread_inputs = true;
            // What is missing may only be in the part that could not be read.
            let gone: Vec<_> = plan.changes.extract_if(first.., |change| change.action == Action::Delete).collect();
            if !gone.is_empty() {
                plan.findings.skip(may_be_deleted(&gone, reference));
                plan.is_partial = true;
                plan.vanished.extend(gone);
            }
        }
    }
}

/// A name that is not known changes with what it is made from, and may still come to the same.
fn doubt_renames(changes: &mut [Change]) {
    let created = changes.iter().filter(|change| change.action == Action::Create);
    let created: Vec<_> = created.map(|change| (change.role, change.name.clone())).collect();
    for change in changes.iter_mut().filter(|change| change.action == Action::Delete && change.may_replace()) {
        if let Some((_, name)) =
            created.iter().find(|(kind, name)| *kind == change.role && may_overlap(name, &change.name))
        {
            change.replaces = Replaces::Unknown;
            change.reasons = vec![format!("its name becomes {name}, and it stays only if that comes to the same")];
        }
    }
}

/// Takes out the objects that Terraform forgets and that nothing else deploys now. Gives their names.
fn forget(sides: &BothSides, before: &mut [Vec<Object>], after: &[Vec<Object>]) -> BTreeSet<String> {
    let blocks = forgotten::find(sides);
    let is_forgotten = |object: &mut Object| {
        is_compared(object)
            && blocks.iter().any(|block| block.applied(object, sides))
            && after.iter().flatten().all(|other| identity(&other.id) != identity(&object.id))
    };
    let objects = before.iter_mut().flat_map(|objects| objects.extract_if(.., is_forgotten).collect::<Vec<_>>());
    objects.map(|object| format!("{}/{}", object.id.kind, object.id.name)).collect()
}

fn has_namesake(object: &Object, side: &DiffSide) -> bool {
    side.objects.iter().any(|other| other.id == object.id)
}

/// Karpenter stores a `v1beta1` object as `v1`, so writing it as that is no new object. Gives those that it converted.
fn convert(old: &mut DiffSide, new: &DiffSide) -> FxHashSet<Identity> {
    let current = new.objects.iter().filter(|object| is_compared(object) && object.id.version() == "v1");
    let current: FxHashSet<_> = current.map(|object| identity(&object.id)).collect();
    let mut converted = FxHashSet::default();
    for object in old.objects.iter_mut().filter(|object| object.id.version() == "v1beta1") {
        if current.contains(&identity(&object.id))
            && let Some(stored) = migrate::as_v1(object)
        {
            converted.insert(identity(&object.id));
            *object = stored;
        }
    }
    converted
}

/// `gone` are of one cluster.
fn may_be_deleted(gone: &[Change], reference: &str) -> Skip {
    let names = text::list(gone.iter().map(|change| format!("{}/{}", change.kind, change.name)), "and");
    let place = if gone[0].scope.is_empty() { reference } else { &gone[0].scope };
    SkipKind::Unrendered.file(place, format!("{names} may be deleted, or in a part that could not be read"))
}

/// Where nothing shows that there are several clusters, an object that moves between folders is no change.
fn pair(mut old: Vec<DiffSide>, new: Vec<DiffSide>, is_whole_repo: bool) -> Vec<(DiffSide, Option<DiffSide>)> {
    let is_one_cluster = |sides: &[DiffSide]| {
        is_whole_repo
            && (sides.len() == 1 || DiffSide::clash(sides).is_none())
            && !sides.iter().any(|side| side.is_cluster)
    };
    if is_one_cluster(&old) && is_one_cluster(&new) {
        return vec![(DiffSide::merge(old), Some(DiffSide::merge(new)))];
    }
    let mut take = |test: &dyn Fn(&DiffSide) -> bool| Some(old.remove(old.iter().rposition(test)?));
    let named: Vec<_> = new.into_iter().map(|side| (take(&|other| other.name == side.name), side)).collect();
    // A scope that was renamed still has its objects.
    let shared = |a: &DiffSide, b: &DiffSide| {
        let mut objects = a.objects.iter().filter(|object| is_compared(object) && !object.context);
        objects.any(|object| b.objects.iter().any(|other| identity(&other.id) == identity(&object.id)))
    };
    let borrows_alike = |a: &DiffSide, b: &DiffSide| {
        let keys = |side: &DiffSide| -> BTreeSet<_> {
            side.objects.iter().filter(|it| is_compared(it)).map(|it| (identity(&it.id), it.context)).collect()
        };
        keys(a) == keys(b)
    };
    let mut pairs: Vec<_> = named
        .into_iter()
        .map(|(found, side)| {
            (
                found
                    .or_else(|| take(&|other| shared(other, &side) || borrows_alike(other, &side)))
                    .unwrap_or_default(),
                Some(side),
            )
        })
        .collect();
    // What a cluster borrowed from a scope that is gone, and now has itself, has only moved.
    let mut moved = FxHashSet::default();
    for (was, now) in &pairs {
        let borrowed: FxHashSet<_> = was.objects.iter().filter(|it| it.context).map(|it| identity(&it.id)).collect();
        let defined = now.iter().flat_map(|now| &now.objects).filter(|object| !object.context);
        moved.extend(defined.map(|object| identity(&object.id)).filter(|key| borrowed.contains(key)));
    }
    for mut gone in old {
        gone.objects.retain(|object| !moved.contains(&identity(&object.id)));
        pairs.push((gone, None));
    }
    pairs
}
