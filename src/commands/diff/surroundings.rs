//! Changes to what the nodes depend on and no pool or class holds: the controller, roles, subnets and groups.

use serde::Serialize;

use super::change::Action;
use crate::base::sole;
use crate::load::project::Project;
use crate::model::Cluster;
use crate::simulate::drift::fields::FieldChange;

#[derive(Serialize)]
pub(super) struct Surrounding {
    pub scope: String,
    pub kind: Subject,
    pub name: String,
    pub action: Action,
    pub fields: Vec<FieldChange>,
    /// Pools are left that can launch nothing without it.
    #[serde(skip)]
    pub is_loss: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Subject {
    Controller,
    #[serde(rename = "IAMRole")]
    Role,
    SecurityGroup,
    Subnet,
    /// A block that is named for Karpenter, as it is written.
    Terraform,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Surrounding {
    pub fn new(scope: &str, kind: Subject, name: &str, fields: Vec<FieldChange>) -> Self {
        Self { scope: scope.into(), kind, name: name.into(), action: Action::Update, fields, is_loss: false }
    }
}

/// One scope on both sides.
pub(super) struct Pair<'p> {
    /// Empty where it is not known to be a cluster of its own.
    pub name: &'p str,
    /// Its position among the scopes of the later side, and of the earlier one.
    pub position: usize,
    pub base_position: usize,
    pub old: Cluster<'p>,
    pub new: Cluster<'p>,
}

impl<'p> Pair<'p> {
    pub fn new([base, project]: [&'p Project; 2], [base_position, position]: [usize; 2]) -> Self {
        let (was, now) = (&base.scopes[base_position], &project.scopes[position]);
        let name = if now.scope.is_cluster { now.scope.name.as_str() } else { "" };
        Self { name, position, base_position, old: base.cluster(was), new: project.cluster(now) }
    }
}

/// Among scopes of one name, which are sorted by it, the position of the one at the same rank.
fn counterpart(position: usize, side: &Project, other: &Project) -> Option<usize> {
    let name = &side.scopes[position].scope.name;
    let first = |project: &Project| project.scopes.partition_point(|admitted| admitted.scope.name < *name);
    let found = first(other) + position - first(side);
    other.scopes.get(found).filter(|admitted| admitted.scope.name == *name).map(|_| found)
}

/// By name, or as the only scope that each side has left.
pub(super) fn pairs<'p>(base: &'p Project, project: &'p Project) -> Vec<Pair<'p>> {
    let only_in = |side: &'p Project, other| {
        sole((0..side.scopes.len()).filter(|position| counterpart(*position, side, other).is_none()))
    };
    let renamed = only_in(base, project).filter(|_| only_in(project, base).is_some());
    let pair = |position| {
        let before = counterpart(position, project, base).or(renamed)?;
        Some(Pair::new([base, project], [before, position]))
    };
    (0..project.scopes.len()).filter_map(pair).collect()
}
