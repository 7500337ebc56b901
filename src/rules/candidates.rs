//! What the rules share that judge a pool by the instance types it can launch.

use crate::base::source::Span;
use crate::facts::catalog::TypeSet;
use crate::k8s::object::{Kind, Object};
use crate::k8s::requirement::Requirement;
use crate::simulate::launch::{Filter, Launch, allowed_on};

/// What the check of a pool's values found, so that no other rule reports its consequences.
#[derive(Default)]
pub(super) struct ValueFaults<'a> {
    /// Keys that are left with no value that exists.
    pub emptied: Vec<&'a str>,
    /// The requirements that have a finding.
    pub reported: Vec<Span>,
    pub is_newer_than_catalog: bool,
}

impl ValueFaults<'_> {
    /// The filters, less those of requirements that are reported as faults by themselves.
    pub fn remaining<'l, 'a>(&self, filters: &'l [Filter<'a>], all: &[Requirement]) -> Vec<&'l Filter<'a>> {
        let is_fault = |requirement: &Requirement| {
            requirement.is_malformed()
                || self.emptied.contains(&requirement.key)
                || allowed_on(all, requirement.key).is_unsatisfiable()
        };
        filters.iter().filter(|filter| !filter.requirement().is_some_and(is_fault)).collect()
    }
}

/// The types that a pool launches once its faulty requirements are left out.
pub(super) struct Candidates<'l, 'a> {
    pub launch: &'l Launch<'a>,
    pub filters: Vec<&'l Filter<'a>>,
    pub types: TypeSet,
    /// Whether no requirement was left out.
    pub is_whole: bool,
}

impl<'l, 'a> Candidates<'l, 'a> {
    pub fn new(launch: &'l Launch<'a>, faults: &ValueFaults) -> Self {
        let requirements = &launch.pool.requirements;
        let filters = faults.remaining(&launch.filters, requirements);
        let is_consistent =
            || requirements.iter().all(|required| !allowed_on(requirements, required.key).is_unsatisfiable());
        let is_whole = filters.len() == launch.filters.len() && is_consistent();
        let types = if is_whole {
            launch.types.clone()
        } else {
            filters.iter().fold(launch.catalog().all(), |types, filter| types.and(&filter.keeps))
        };
        Self { launch, filters, types, is_whole }
    }
}

/// The opening words of a message about requirements that cannot be met.
pub(super) fn unsatisfiable_headline(object: &Object) -> String {
    match object.kind {
        Kind::NodeOverlay => format!("{object} changes nothing"),
        _ => format!("{object} can never launch a node"),
    }
}
