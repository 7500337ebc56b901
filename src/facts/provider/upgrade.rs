//! What an upgrade of the controller asks of its users, beside what the rules find under the new release.

use crate::k8s::provider::Release;

pub struct UpgradeStep {
    pub release: Release,
    pub concerns: Concerns,
    pub text: &'static str,
    /// An action that the controller's IAM policy must allow. Where it does, nothing is left to do.
    pub needs_action: Option<&'static str>,
    pub may_drift: bool,
}

/// The clusters to which a step applies.
#[derive(Clone, Copy)]
pub enum Concerns {
    All,
    /// Those with an object of the API version `v1beta1`.
    BetaObjects,
    /// Those with a class that sets this field of its `spec`.
    ClassesWith(&'static str),
    /// Those in which no class does.
    NoClassWith(&'static str),
    /// Those with a Bottlerocket class that sets this field.
    BottlerocketWith(&'static str),
    /// Those with a pool that has a requirement on this key.
    PoolsRequiring(&'static str),
}

impl UpgradeStep {
    pub(super) const fn new(major: u16, minor: u16, concerns: Concerns, text: &'static str) -> Self {
        Self { release: Release::new(major, minor), concerns, text, needs_action: None, may_drift: false }
    }

    pub(super) const fn needing(self, action: &'static str) -> Self {
        Self { needs_action: Some(action), ..self }
    }

    pub fn is_between(&self, from: Release, to: Release) -> bool {
        from < self.release && self.release <= to
    }
}
