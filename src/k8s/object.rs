//! A Kubernetes object: what it is, its tree, and the release that it is judged against.

use std::fmt;

use serde::Serialize;

pub use super::kind::{Kind, PROVISIONING_KINDS};
use crate::base::source::Span;
use crate::k8s::provider::Target;
use crate::yaml::{Node, Text, Value};

/// An object as its manifest names it. A templated name is its placeholder's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectId {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Text>,
}

impl ObjectId {
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub id: ObjectId,
    pub kind: Kind,
    /// After admission: defaults are in, nulls are out, and what was rejected is unknown.
    pub root: Node,
    /// Set at admission.
    pub target: Target,
    /// Admission has held it against a CRD from the inputs.
    pub has_crd: bool,
    /// It was read only to judge other objects by: it is not in a named file, or is borrowed from a shared folder.
    pub context: bool,
    /// It may be a patch, not a whole object.
    pub partial: bool,
}

impl Object {
    /// Gives the tree back unless it is a map with a known `apiVersion` and `kind`.
    pub fn new(root: Node) -> Result<Self, Node> {
        let text = |path| match &root.entry_at(path)?.value.value {
            Value::Str(text) | Value::Unknown(text) => Some(text.clone()),
            _ => None,
        };
        let (Some(api_version), Some(kind)) = (root.str_at("apiVersion"), root.str_at("kind")) else {
            return Err(root);
        };
        let id = ObjectId {
            api_version: api_version.value.into(),
            kind: kind.value.into(),
            name: text("metadata.name").or_else(|| text("metadata.generateName")).unwrap_or_default(),
            namespace: text("metadata.namespace"),
        };
        Ok(Self {
            kind: Kind::of(id.group(), &id.kind),
            id,
            root,
            target: Target::default(),
            has_crd: false,
            context: false,
            partial: false,
        })
    }

    /// The name, unless it is templated or missing.
    pub fn name(&self) -> Option<&str> {
        self.root.at("metadata.name")?.as_str()
    }

    /// Where a finding about the object as a whole points.
    pub fn name_span(&self) -> Span {
        let written = |path| self.root.entry_at(path).map(|entry| entry.value.span);
        written("metadata.name").or_else(|| written("kind")).unwrap_or(self.root.span)
    }

    pub fn spec(&self) -> Option<&Node> {
        self.root.get("spec")
    }
}

/// The kind that a tree says it is.
pub fn kind_of(root: &Node) -> Kind {
    let group = root.str_at("apiVersion").map(|version| super::names::domain(version.value));
    group.zip(root.str_at("kind")).map_or(Kind::Other, |(group, kind)| Kind::of(group, kind.value))
}

/// `NodePool "gpu"`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() {
            write!(f, "this {}", self.kind)
        } else {
            write!(f, "{} \"{}\"", self.kind, self.name)
        }
    }
}
