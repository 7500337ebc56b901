//! What a deployer asks Helm for, wherever the chart comes from.

use super::values::Values;
use crate::base::source::Span;
use crate::yaml::Node;

/// The arguments of `helm install`, but for the chart.
#[derive(Clone, Debug)]
pub struct Install {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub values: Values,
    /// Takes the place of the chart's `values.yaml`.
    pub defaults: Option<Node>,
    /// More flags for `helm template`.
    pub flags: Vec<String>,
    /// Patches for what Helm renders, each in the form of a kustomization.
    pub post_renderers: Vec<Node>,
    /// What asks for the release.
    pub span: Span,
}

impl Install {
    pub fn new(name: Option<&str>, namespace: Option<&str>, values: Values, span: Span) -> Self {
        Self {
            name: name.map(str::to_owned),
            namespace: namespace.map(str::to_owned),
            values,
            defaults: None,
            flags: Vec::new(),
            post_renderers: Vec::new(),
            span,
        }
    }
}
