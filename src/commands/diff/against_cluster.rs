//! The manifests against what a live cluster holds.

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::NOT_SERVED;
use super::side::DiffSide;
use super::{Action, Nodes, Plan, Sides, identity, is_compared};
use crate::base::secrets::Concealer;
use crate::base::text;
use crate::cluster::{Session, Sessions, Stored};
use crate::diagnostic::SkipKind;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::Target;
use crate::load::project::Project;
use crate::model::{Claim, ClassRef};
use crate::simulate::drain;
use crate::simulate::drift::fields::Placeholder;
use crate::yaml::{Entry, Node, Value};

pub fn against_clusters(sessions: &Sessions, project: &Project, prune: bool) -> anyhow::Result<Plan> {
    let servers = text::list(sessions.0.iter().map(|(_, session)| session.server()), "and");
    let mut plan = Plan { against: servers, concealer: Concealer::of([&project.sources]), ..Plan::default() };
    plan.add_refusals(project);
    let sides = DiffSide::each(project);
    for (declared, session) in &sessions.0 {
        let served: Vec<_> =
            sides.iter().filter(|side| declared.is_none() || side.declared == *declared).cloned().collect();
        if !served.is_empty() {
            compare(session, project, served, prune, &mut plan)?;
        }
    }
    Ok(plan)
}

fn compare(
    session: &Session,
    project: &Project,
    sides: Vec<DiffSide>,
    prune: bool,
    plan: &mut Plan,
) -> anyhow::Result<()> {
    if let Some(object) = DiffSide::clash(&sides) {
        let names = text::code_list(sides.iter().map(|side| &side.name), "and");
        anyhow::bail!(
            "the inputs define {object} more than once (in {names}); give the path of one cluster's manifests"
        );
    }
    let scope = sides.iter().find(|side| side.is_cluster).map(|side| side.name.clone()).unwrap_or_default();
    let mut new = DiffSide::merge(sides);
    new.drop_repeats(&[]);
    plan.has_unread_inputs |= new.is_incomplete;
    if !new.objects.iter().any(is_compared) {
        anyhow::ensure!(new.is_incomplete, "the inputs hold no pool, node class, overlay or InstanceGroup to compare");
        plan.is_partial = true;
        return Ok(());
    }
    for object in new.objects.iter_mut().filter(|object| matches!(object.kind, Kind::InstanceGroup | Kind::ConfigMap)) {
        object.id.namespace.get_or_insert_with(|| session.namespace().into());
    }
    let subjects = || new.objects.iter().filter(|object| is_compared(object));
    for object in subjects().filter(|object| !object.context) {
        check_served(session, project, object, plan);
    }

    // A repo that has nothing for one controller says nothing about that controller's objects.
    let is_groups = |kind| matches!(kind, Kind::InstanceGroup | Kind::ConfigMap | Kind::Namespace);
    let families: FxHashSet<_> = subjects().map(|object| is_groups(object.kind)).collect();
    let wanted = |kind| families.contains(&is_groups(kind)) && !matches!(kind, Kind::NodeClaim | Kind::Machine);
    let ids: Vec<_> = subjects().map(|object| &object.id).collect();
    let (stored, gaps) = session.objects(wanted, &ids, &project.sources)?;
    let is_unread = |kind| gaps.iter().any(|gap| gap.kind == kind);
    let is_partial = subjects()
        .any(|object| is_unread(object.kind) || object.kind.is_class() && is_unread(Kind::NodePool))
        || subjects().any(|object| object.kind == Kind::ConfigMap) && is_unread(Kind::InstanceGroup);
    if is_partial {
        plan.is_partial = true;
        plan.missing_right = gaps.first().map(|gap| gap.skip.reason.clone());
    }
    plan.findings.skips.extend(gaps.iter().map(|gap| gap.skip.clone()));
    let nodes = match stored.iter().any(|stored| stored.object.kind.is_pool()).then(|| session.claims()).transpose()? {
        Some(Err(skip)) => {
            plan.findings.skip(skip);
            Nodes::Unreadable
        }
        Some(Ok(claims)) => Nodes::Listed(claims),
        None => Nodes::Listed(Vec::new()),
    };

    let templated: Vec<_> = subjects().filter(|object| object.name().is_none()).collect();
    let unnamed = |object: &&Object| {
        SkipKind::Unrendered.at(
            &project.sources,
            object.name_span(),
            format!("{object} is not compared, since its name is not known"),
        )
    };
    plan.findings.skips.extend(templated.iter().map(unnamed));
    let may_prune = prune && !new.is_incomplete && templated.is_empty();
    if prune && !may_prune {
        plan.findings.skip(
            SkipKind::Unrendered.file(
                session.server(),
                "objects that only it has are not listed, since not all of the inputs are known",
            ),
        );
    }
    new.objects.retain(|object| !is_compared(object) || object.name().is_some() && !is_unread(object.kind));

    let statuses = stored.iter().map(|stored| (identity(&stored.object.id), stored.status.clone())).collect();
    let old = align(&mut new, stored, may_prune);
    let (before, after) = (old.cluster(&project.sources), new.cluster(&project.sources));
    let first = plan.changes.len();
    plan.add(
        project,
        &Sides {
            old: &before,
            new: &after,
            scope: &scope,
            placeholder: Placeholder::Filled,
            nodes: &nodes,
            statuses: &statuses,
            are_defaults_unread: is_unread(Kind::ConfigMap),
            is_whole: !new.is_incomplete,
            policies: new.policies(),
            position: new.position,
            converted: &FxHashSet::default(),
        },
    );
    if let Nodes::Listed(claims) = &nodes {
        add_blockers(session, claims, first, plan)?;
    }
    Ok(())
}

/// Looks at the pods on the nodes that the changes from `first` on replace, or may.
fn add_blockers(session: &Session, claims: &[Claim], first: usize, plan: &mut Plan) -> anyhow::Result<()> {
    let changes = plan.changes[first..].iter_mut().filter(|change| change.role.is_pool() && change.may_replace());
    let mut by_pool: FxHashMap<_, _> = changes.map(|change| (change.name.clone(), change)).collect();
    let named: FxHashSet<_> = by_pool.values().flat_map(|change| &change.node_claims).map(String::as_str).collect();
    let is_at_stake = |claim: &&Claim| {
        by_pool
            .get(claim.pool())
            .is_some_and(|change| change.node_claims.is_empty() || named.contains(claim.name.as_str()))
    };
    let at_stake: Vec<_> = claims.iter().filter(is_at_stake).collect();
    for claim in at_stake.iter().filter(|claim| claim.is_protected) {
        if let Some(change) = by_pool.get_mut(claim.pool()).filter(|change| change.action == Action::Update) {
            change.blocked_by.push(drain::of_claim(claim));
        }
    }
    if at_stake.iter().all(|claim| claim.node.is_none()) {
        return Ok(());
    }
    match session.blockers(&at_stake)? {
        Ok(blockers) => {
            for (pool, blocker) in blockers {
                if let Some(change) = by_pool.get_mut(pool) {
                    change.blocked_by.push(blocker);
                }
            }
        }
        Err(skip) => {
            plan.are_blockers_unknown = true;
            plan.findings.skip(skip);
        }
    }
    Ok(())
}

fn check_served(session: &Session, project: &Project, object: &Object, plan: &mut Plan) {
    let id = &object.id;
    let versions: Vec<_> =
        session.served.iter().filter(|served| served.name == id.kind).map(|served| &served.api_version).collect();
    let span = object.root.get("apiVersion").map_or(object.name_span(), |version| version.span);
    let is_reported = plan.findings.findings.iter().any(|finding| finding.span == span);
    let comes_with_crd =
        || project.scopes.iter().flat_map(|admitted| &admitted.scope.crds).any(|crd| crd.kind == id.kind);
    if object.kind == Kind::ConfigMap
        || is_reported
        || versions.iter().any(|version| **version == id.api_version)
        || comes_with_crd()
    {
        return;
    }
    let finding = NOT_SERVED
        .at(span, format!("the cluster does not serve {} {}, so it refuses {object}", id.api_version, id.kind));
    plan.findings.add(
        object,
        match versions[..] {
            [] => finding.help(format!("install the CRD for {} first", id.kind)),
            _ => finding.help(format!("it serves {}", text::list(versions, "and"))),
        },
    );
}

/// The cluster's side. The manifests' side gains what applying them leaves in place.
fn align(new: &mut DiffSide, stored: Vec<Stored>, may_prune: bool) -> DiffSide {
    let usual = new
        .objects
        .iter()
        .find(|object| object.kind.is_pool() || object.kind.is_class())
        .map(|object| object.target)
        .unwrap_or_default();
    let positions: FxHashMap<_, _> =
        new.objects.iter().enumerate().map(|(position, object)| (identity(&object.id), position)).collect();
    // The workloads in the inputs are tried on both sides.
    let is_shared =
        |object: &&Object| !object.kind.provisions_nodes() && !matches!(object.kind, Kind::ConfigMap | Kind::Namespace);
    let mut old: Vec<_> = new.objects.iter().filter(is_shared).cloned().collect();
    for Stored { mut object, applied, is_managed, .. } in stored {
        let of_class = ClassRef::of(&object).and_then(|class| Some(Kind::of(class.group?.value, class.kind?.value)));
        object.target =
            Target { provider: of_class.unwrap_or(object.kind).class_provider().unwrap_or(usual.provider), ..usual };
        match positions.get(&identity(&object.id)).map(|&position| &mut new.objects[position]) {
            // It is in the repo, but not among the files that were named.
            Some(manifest) if manifest.context => *manifest = Object { context: true, ..object.clone() },
            Some(manifest) => {
                keep_foreign_metadata(manifest, &object, |map, key| applied.contains(&(map, key.to_owned())))
            }
            // The ConfigMap usually comes with the controller, not with the groups.
            None if may_prune && !is_managed && !matches!(object.kind, Kind::ConfigMap | Kind::Namespace) => {}
            None => new.objects.push(Object { context: true, ..object.clone() }),
        }
        old.push(object);
    }
    new.with_objects(old)
}

/// An apply leaves the labels and annotations that others have set.
fn keep_foreign_metadata(manifest: &mut Object, live: &Object, was_applied: impl Fn(&'static str, &str) -> bool) {
    let Some(Node { value: Value::Map(metadata), span, .. }) = manifest.root.get_mut("metadata") else { return };
    for map in ["labels", "annotations"] {
        if !metadata.iter().any(|entry| entry.key == map && !entry.value.is_null()) {
            metadata.retain(|entry| entry.key != map);
            metadata.push(Entry::new(map, *span, Node::new(Value::Map(Vec::new()), *span)));
        }
        let applied = metadata.iter_mut().find(|entry| entry.key == map).map(|entry| &mut entry.value.value);
        let Some(Value::Map(applied)) = applied else { continue };
        let theirs =
            live.root.get("metadata").and_then(|metadata| metadata.get(map)).into_iter().flat_map(Node::entries);
        let foreign: Vec<_> = theirs
            .filter(|entry| !was_applied(map, &entry.key) && applied.iter().all(|applied| applied.key != entry.key))
            .cloned()
            .collect();
        applied.extend(foreign);
    }
}
