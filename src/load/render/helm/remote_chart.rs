//! A chart that is not in the repo, as a deployer names it.

use crate::base::source::Spanned;
use crate::facts::addon::{self, Addon, AddonFacts};
use crate::load::render::Repo;
use crate::yaml::Node;

#[derive(Clone, Debug)]
pub struct RemoteChart {
    /// Without its repository, such as `karpenter`.
    pub name: Spanned<String>,
    pub repository: Option<String>,
    pub version: Option<Spanned<String>>,
}

impl RemoteChart {
    /// `name` may be a path or an address that ends in the name.
    pub fn new(name: Spanned<&str>, repository: Option<&str>, version: Option<&Node>, repo: &Repo) -> Self {
        let last_part = name.value.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        // A version is taken as it is written, so that `1.10` keeps its zero.
        let as_written = |node: &Node| Spanned {
            value: node.as_str().unwrap_or(repo.files.sources().text(node.span)).to_owned(),
            span: node.span,
        };
        Self {
            name: Spanned { value: last_part.into(), span: name.span },
            repository: repository.map(str::to_owned),
            version: version.filter(|node| !node.is_unknown() && !node.is_null()).map(as_written),
        }
    }

    pub fn facts(&self) -> Option<&'static AddonFacts> {
        addon::of_chart(&self.name.value)
    }

    pub fn is(&self, addon: Addon) -> bool {
        self.facts().is_some_and(|facts| facts.addon == addon)
    }
}
