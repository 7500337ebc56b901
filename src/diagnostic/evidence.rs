//! What a finding's conclusion rests on, and what tells one fault from another.

use crate::yaml::Text;

/// From the least that has to be assumed to the most. A finding is no error unless its assumption is known to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Evidence {
    /// One object shows it.
    #[default]
    Object,
    /// It holds only if the objects involved go to one cluster.
    SameCluster,
    /// It holds only if the cluster has nothing more than was read, such as another pool or class.
    WholeCluster,
    /// The same, for a name that is a slip away from one that was read. More objects would hardly mend that.
    NearMiss,
}

/// The objects, beside those that a finding points at, whose edit can bring it about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependence {
    Nothing,
    Classes,
    PoolsAndClasses,
    /// instance-manager's ConfigMap, and the Namespaces that opt out of it.
    Defaults,
}

/// Where a finding arose. One place in a base or a template can give rise to it in many scopes and objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Occurrence {
    /// The position of the scope among the project's. `None` for what reading found.
    pub scope: Option<usize>,
    /// The value at the finding's field, if that is a scalar.
    pub value: Option<Text>,
}
