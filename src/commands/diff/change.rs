//! What happens to one object, and to its nodes.

use serde::Serialize;

use super::{Identity, identity};
use crate::base::secrets::{Concealer, Numbering};
use crate::k8s::object::{Kind, Object};
use crate::simulate::drain::Blocker;
use crate::simulate::drift::Replaces;
use crate::simulate::drift::fields::FieldChange;
use crate::yaml::Text;

/// How the set of types that a pool can launch changes.
#[derive(Debug, Serialize)]
pub struct TypeChange {
    pub before: usize,
    pub after: usize,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(skip)]
    pub key: Identity,
    #[serde(skip)]
    pub role: Kind,
    pub kind: Text,
    pub name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Text>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scope: String,
    pub action: Action,
    pub fields: Vec<FieldChange>,
    pub replaces: Replaces,
    pub node_claims: Vec<String>,
    /// How many nodes it has in all, where the cluster was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<usize>,
    pub reasons: Vec<String>,
    pub pace: Vec<String>,
    /// Where the budgets change, the pace that the old ones set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pace_before: Vec<String>,
    pub blocked_by: Vec<Blocker>,
    /// For a pool that had its class at hand, and now names another that is not.
    #[serde(skip)]
    pub names_unseen_class: bool,
    /// For a class, the pools that use it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_pools: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_types: Option<TypeChange>,
    /// For a new pool, what it can launch and how far it can grow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub description: Vec<String>,
}

pub fn conceal_fields(fields: &mut [FieldChange], concealer: &Concealer) {
    for field in fields {
        let keys: Vec<_> = field.keys().map(str::to_owned).collect();
        // What a value from a Secret replaces is most likely an earlier one.
        let is_secret = concealer.is_from_secret(&field.from) || concealer.is_from_secret(&field.to);
        let mut numbering = Numbering::default();
        for value in [&mut field.from, &mut field.to] {
            if is_secret && !value.is_null() {
                *value = numbering.stand_in(&value.to_string()).into();
            } else {
                concealer.value(keys.iter().map(String::as_str), value, &mut numbering);
            }
        }
    }
}

impl Change {
    pub fn new(object: &Object, action: Action, scope: &str) -> Self {
        let key = identity(&object.id);
        let (kind, namespace, name) = key.clone();
        Self {
            key,
            role: object.kind,
            kind,
            name,
            namespace,
            scope: scope.to_owned(),
            action,
            fields: Vec::new(),
            replaces: Replaces::None,
            node_claims: Vec::new(),
            nodes: None,
            reasons: Vec::new(),
            pace: Vec::new(),
            pace_before: Vec::new(),
            blocked_by: Vec::new(),
            names_unseen_class: false,
            node_pools: Vec::new(),
            instance_types: None,
            description: Vec::new(),
        }
    }

    pub fn add_reason(&mut self, replaces: Replaces, reason: String) {
        self.replaces = self.replaces.max(replaces);
        self.reasons.push(reason);
    }

    pub fn conceal(&mut self, concealer: &Concealer) {
        conceal_fields(&mut self.fields, concealer);
        for text in self.reasons.iter_mut().chain(&mut self.pace) {
            *text = concealer.text(text);
        }
    }

    /// Whether nodes go for good, or a pool can launch no more.
    pub fn is_loss(&self) -> bool {
        let has_nodes = self.role.is_pool() || self.role == Kind::InstanceGroup;
        self.action == Action::Delete && (has_nodes || !self.node_pools.is_empty())
            || self.names_unseen_class
            || self.launches_nothing()
    }

    pub fn launches_nothing(&self) -> bool {
        self.instance_types.as_ref().is_some_and(|types| types.after == 0)
    }

    /// Whether a node is replaced, or may be. A pool without nodes has none to lose.
    pub fn may_replace(&self) -> bool {
        self.replaces != Replaces::None && self.nodes != Some(0)
    }
}
