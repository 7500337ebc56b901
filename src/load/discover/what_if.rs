//! Objects that no cluster gets today, and that are checked all the same.

use crate::base::source::Span;
use crate::k8s::object::Object;

/// An object as it would be with a part of its template switched on that nothing in the repo switches on.
/// It is checked on its own, and is no part of any cluster.
#[derive(Clone, Debug)]
pub struct WhatIf {
    pub object: Object,
    /// What that part adds to the object. Empty if it yields the whole object.
    pub within: Vec<Span>,
    pub premise: Premise,
}

impl WhatIf {
    /// A whole object that nothing is seen to deploy.
    pub fn undeployed(object: Object) -> Self {
        Self { object, within: Vec::new(), premise: Premise::Deployed }
    }
}

/// What must hold for a cluster to get it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Premise {
    /// This condition.
    Switch(Span),
    /// Something deploys it.
    Deployed,
    /// A chart or a module from elsewhere passes a setting on as it stands.
    PassedOn,
}
