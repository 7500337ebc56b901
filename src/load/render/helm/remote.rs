//! What can be known of a chart that is not in the repo: its values, and the whole manifests among them.

use super::Install;
use crate::base::source::Spanned;
use crate::diagnostic::SkipKind;
use crate::load::discover::pool_settings_in;
use crate::load::eval::Traces;
use crate::load::render::{Built, Repo, mark_secrets_in, nested};
use crate::model::ChartRelease;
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
}

#[derive(Clone, Debug)]
pub struct RemoteRelease {
    pub chart: RemoteChart,
    pub install: Install,
}

impl RemoteRelease {
    /// As the rules see it.
    pub fn described(&self) -> ChartRelease {
        let Self { chart, install } = self;
        ChartRelease {
            chart: chart.name.clone(),
            repository: chart.repository.clone(),
            version: chart.version.clone(),
            name: install.name.clone().unwrap_or(chart.name.value.clone()),
            namespace: install.namespace.clone(),
            values: install.values.tree.clone(),
            has_all_values: !install.values.is_partial,
            span: install.span,
        }
    }

    pub fn build(&self, repo: &Repo) -> Built {
        let sources = repo.files.sources();
        let mut release = self.described();
        mark_secrets_in(&release.values, repo);
        forget_placeholders(&mut release.values);
        let mut built = nested::build(&release.values, &Traces::new(sources), repo);
        if built.content.objects.is_empty()
            && !built.content.incomplete
            && let Some(span) = pool_settings_in(&release.values)
        {
            let reason = format!(
                "these look like settings for a pool or a class, and the chart `{}` is not in this repo; \
                 pipe `helm template` to `lint -`",
                release.chart.value
            );
            built.content.give_up(SkipKind::Unrendered.at(sources, span, reason));
        }
        built.content.releases.push(release);
        built
    }
}

/// Values are read as plain text, but a chart or a pipeline may still fill them in.
fn forget_placeholders(node: &mut Node) {
    if let Some(text) = node.as_str() {
        node.value = Node::text(text, node.span).value;
    }
    for child in node.children_mut() {
        forget_placeholders(child);
    }
}
