//! A Helm release of a chart that is not in the repo, such as Karpenter's own or an add-on's.

use crate::base::source::{Span, Spanned};
use crate::k8s::object::Object;
use crate::yaml::Node;

/// The same for a HelmRelease, an Application, a helmfile release, a `helm_release`, and a chart's dependency.
#[derive(Clone, Debug)]
pub struct ChartRelease {
    /// The chart's name without its repository, such as `karpenter`.
    pub chart: Spanned<String>,
    /// The repository's address, where the repo gives it.
    pub repository: Option<String>,
    /// As written, so it may be a range.
    pub version: Option<Spanned<String>>,
    /// The release's name.
    pub name: String,
    pub namespace: Option<String>,
    /// The values that the repo gives, merged as Helm merges them. Each keeps the span of the line that set it.
    /// The chart's own defaults are not among them.
    pub values: Node,
    /// Nothing outside the repo adds values, so a key that is missing here has the chart's default.
    pub has_all_values: bool,
    /// For a chart's dependency, the parent's values that the parent does not read. The dependency never sees them.
    pub values_beside: Option<Node>,
    /// For a chart's dependency, the keys among its values that the parent's templates name.
    pub read_by_parent: Vec<Span>,
    /// What it makes is among the cluster's objects.
    pub is_rendered: bool,
    /// Where a finding about the release as a whole points.
    pub span: Span,
}

impl ChartRelease {
    /// The `apiVersion` and `kind` of a workload that is known only from a release's values.
    pub const WORKLOAD: (&'static str, &'static str) = ("helm.sh/v3", "Release");

    /// Whether the object is such a workload. The chart may add to it, or make nothing of it.
    pub fn describes(object: &Object) -> bool {
        (object.id.api_version.as_str(), object.id.kind.as_str()) == Self::WORKLOAD
    }

    /// An EKS add-on is a chart that AWS installs, with the add-on's configuration as its values.
    pub fn of_eks_addon(name: Spanned<&str>, configuration: Node) -> Self {
        Self {
            chart: Spanned { value: name.value.to_owned(), span: name.span },
            repository: None,
            version: None,
            name: name.value.to_owned(),
            namespace: None,
            has_all_values: !configuration.is_open(),
            values: configuration,
            values_beside: None,
            read_by_parent: Vec::new(),
            is_rendered: false,
            span: name.span,
        }
    }
}
