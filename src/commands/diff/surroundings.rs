//! Changes to what the nodes depend on and no pool or class holds: the controller's settings.

use serde::Serialize;

use super::change::conceal_fields;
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

/// By name, or as the only scope that each side has left.
pub(super) fn pairs<'p>(base: &'p Project, project: &'p Project) -> Vec<Pair<'p>> {
    let namesake = |of: &AdmittedScope, side: &'p Project| {
        let position = side.scopes.binary_search_by(|other| other.scope.name.cmp(&of.scope.name));
        position.ok().map(|position| &side.scopes[position])
    };
    let only_in = |side: &'p Project, other| sole(side.scopes.iter().filter(move |it| namesake(it, other).is_none()));
    let renamed = only_in(base, project).filter(|_| only_in(project, base).is_some());
    let pair = |(position, now): (usize, &'p AdmittedScope)| {
        let name = if now.scope.is_cluster { now.scope.name.as_str() } else { "" };
        Some(Pair { name, position, old: base.cluster(namesake(now, base).or(renamed)?), new: project.cluster(now) })
    };
    project.scopes.iter().enumerate().filter_map(pair).collect()
}

pub(super) fn controller_of<'c>(cluster: &'c Cluster) -> Option<Controller<'c>> {
    sole(cluster.controllers(&cluster.installs()))
}

pub(super) fn compare(pair: &Pair, concealer: &Concealer) -> Vec<Surrounding> {
    let installs = [&pair.old, &pair.new].map(|cluster| controller_of(cluster).map(|controller| controller.install));
    let [old, new] = installs.map(|install| install.and_then(|install| install.settings().node()));
    let mut fields = compare_trees(old, new);
    conceal_fields(&mut fields, concealer);
    let controller = Surrounding { scope: pair.name.to_owned(), kind: "Controller".into(), name: "karpenter".into(), fields };
    Vec::from_iter(Some(controller).filter(|controller| !controller.fields.is_empty()))
}
