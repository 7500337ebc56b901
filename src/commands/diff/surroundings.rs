//! Changes to what the nodes depend on and no pool or class holds: the controller, roles, subnets and groups.

use std::collections::BTreeSet;

use serde::Serialize;

use super::change::conceal_fields;
use super::cloud;
use crate::base::secrets::Concealer;
use crate::base::sole;
use crate::load::project::{AdmittedScope, Project};
use crate::model::Cluster;
use crate::model::controller::Controller;
use crate::simulate::drift::fields::{FieldChange, compare_trees};

#[derive(Serialize)]
pub(super) struct Surrounding {
    pub scope: String,
    pub kind: String,
    pub name: String,
    pub fields: Vec<FieldChange>,
}

/// One scope on both sides.
pub(super) struct Pair<'p> {
    /// Empty where it is not known to be a cluster of its own.
    pub name: &'p str,
    /// Its position among the scopes of the later side.
    pub position: usize,
    pub old: Cluster<'p>,
    pub new: Cluster<'p>,
}

/// Among scopes of one name, which are sorted by it, the one at the same rank.
fn counterpart<'p>(position: usize, side: &Project, other: &'p Project) -> Option<&'p AdmittedScope> {
    let name = &side.scopes[position].scope.name;
    let first = |project: &Project| project.scopes.partition_point(|admitted| admitted.scope.name < *name);
    other.scopes.get(first(other) + position - first(side)).filter(|admitted| admitted.scope.name == *name)
}

/// By name, or as the only scope that each side has left.
pub(super) fn pairs<'p>(base: &'p Project, project: &'p Project) -> Vec<Pair<'p>> {
    let only_in = |side: &'p Project, other| {
        sole((0..side.scopes.len()).filter(|position| counterpart(*position, side, other).is_none()))
    };
    let renamed =
        only_in(base, project).filter(|_| only_in(project, base).is_some()).map(|position| &base.scopes[position]);
    let pair = |(position, now): (usize, &'p AdmittedScope)| {
        let name = if now.scope.is_cluster { now.scope.name.as_str() } else { "" };
        let before = counterpart(position, project, base).or(renamed)?;
        Some(Pair { name, position, old: base.cluster(before), new: project.cluster(now) })
    };
    project.scopes.iter().enumerate().filter_map(pair).collect()
}

pub(super) fn controller_of<'c>(cluster: &'c Cluster) -> Option<Controller<'c>> {
    sole(cluster.controllers(&cluster.installs()))
}

/// The controllers that go with their whole scope, where none is left.
pub(super) fn removed(base: &Project, project: &Project, pairs: &[Pair], concealer: &Concealer) -> Vec<Surrounding> {
    let has_controller = |cluster: &Cluster| controller_of(cluster).is_some();
    if pairs.iter().any(|pair| has_controller(&pair.old))
        || project.scopes.iter().any(|it| has_controller(&project.cluster(it)))
    {
        return Vec::new();
    }
    let gone = |admitted: &AdmittedScope| {
        let cluster = base.cluster(admitted);
        let mut fields = compare_trees(controller_of(&cluster)?.install.settings().node(), None);
        conceal_fields(&mut fields, concealer);
        let scope = if admitted.scope.is_cluster { admitted.scope.name.clone() } else { String::new() };
        (!fields.is_empty()).then(|| Surrounding { scope, kind: "Controller".into(), name: "karpenter".into(), fields })
    };
    base.scopes.iter().filter_map(gone).collect()
}

pub(super) fn compare(pair: &Pair, concealer: &Concealer) -> Vec<Surrounding> {
    let installs = [&pair.old, &pair.new].map(|cluster| controller_of(cluster).map(|controller| controller.install));
    let [old, new] = installs.map(|install| install.and_then(|install| install.settings().node()));
    let mut changed = vec![(("Controller", "karpenter".to_owned()), compare_trees(old, new))];
    let [before, after] = [(&pair.old, &pair.new), (&pair.new, &pair.old)]
        .map(|(side, other)| cloud::needs(side, controller_of(side), other));
    for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [&before, &after].map(|side| side.get(key));
        // A class that takes another role is a change to the class.
        if key.0 != cloud::ROLE || old.is_some() && new.is_some() {
            changed.push((key.clone(), compare_trees(old, new)));
        }
    }
    let surrounding = |((kind, name), mut fields): ((&str, String), Vec<FieldChange>)| {
        conceal_fields(&mut fields, concealer);
        Surrounding { scope: pair.name.to_owned(), kind: kind.into(), name, fields }
    };
    changed.into_iter().filter(|(_, fields)| !fields.is_empty()).map(surrounding).collect()
}
