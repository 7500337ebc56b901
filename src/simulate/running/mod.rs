//! What Karpenter does next in a running cluster: why a pod waits, and whether a node goes.

mod consolidation;
mod launches;
mod pending;
mod placement;
mod state;
mod topology;

pub use consolidation::{Next, Outlook, outlooks};
pub use pending::causes;
use serde::Serialize;
pub use state::{Host, State};

use crate::yaml::Text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason<K> {
    pub kind: K,
    pub message: String,
    /// What to look at.
    pub object: Option<Subject>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub kind: Text,
    pub name: Text,
    pub namespace: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waits {
    NoPool,
    Limit,
    PoolNotReady,
    Volume,
    Topology,
    Gated,
    LaunchFailed,
    NotJoined,
    Launching,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stays {
    DoNotDisrupt,
    Pdb,
    Budget,
    Policy,
    TooRecent,
    NotInitialized,
    NowhereToGo,
    NoCheaperType,
    SpotToSpot,
}

impl<K> Reason<K> {
    fn new(kind: K, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), object: None }
    }

    /// An empty `namespace` is none.
    fn at(self, kind: &str, namespace: &str, name: &str) -> Self {
        let namespace = (!namespace.is_empty()).then(|| namespace.into());
        Self { object: Some(Subject { kind: kind.into(), name: name.into(), namespace }), ..self }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        write!(f, "{} {namespace}{}", self.kind, self.name)
    }
}

/// "3 minutes", for how long ago something happened.
fn age(duration: jiff::SignedDuration) -> String {
    let (number, unit) = match duration.as_secs().max(0) {
        seconds @ ..120 => (seconds, "second"),
        seconds @ ..7_200 => (seconds / 60, "minute"),
        seconds => (seconds / 3_600, "hour"),
    };
    crate::base::text::count(number as usize, unit)
}
