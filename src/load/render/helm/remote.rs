//! What can be known of a chart that is not in the repo: its values, and the whole manifests among them.

use super::{Install, RemoteChart, pods, pull};
use crate::diagnostic::SkipKind;
use crate::facts::addon::Addon;
use crate::load::discover::{forget_placeholders, pool_settings_in, settings};
use crate::load::eval::Traces;
use crate::load::render::{Built, Repo, mark_secrets_in, nested};
use crate::model::ChartRelease;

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
            values_beside: None,
            read_by_parent: Vec::new(),
            is_rendered: false,
            span: install.span,
        }
    }

    pub fn build(&self, repo: &Repo) -> Built {
        let sources = repo.files.sources();
        let mut release = self.described();
        mark_secrets_in(&release.values, repo);
        forget_placeholders(&mut release.values);
        let mut built = Built::default();
        // The rules know Karpenter's charts by their values.
        let is_karpenters = self.chart.is(Addon::Karpenter) || self.chart.is(Addon::KarpenterCrds);
        if repo.files.request.remote_charts && !is_karpenters {
            match pull::build(&self.chart, &self.install, repo) {
                Ok(mut rendered) => {
                    rendered.content.releases.push(ChartRelease { is_rendered: true, ..release });
                    return rendered;
                }
                Err(error) => {
                    let reason = format!("the chart `{}` is not rendered: {error}", release.chart.value);
                    built.content.findings.skip(SkipKind::Unrendered.at(sources, release.chart.span, reason));
                }
            }
        }
        built.append(nested::build(&release.values, &Traces::new(sources), repo));
        if built.content.objects.is_empty()
            && !built.content.incomplete
            && let Some(span) = pool_settings_in(&release.values)
        {
            let reason = format!(
                "these look like settings for a pool or a class, and the chart `{}` is not in this repo; \
                 add `--remote-charts`, or pipe `helm template` to `lint -`",
                release.chart.value
            );
            built.content.give_up(SkipKind::Unrendered.at(sources, span, reason));
            built.content.what_ifs = settings::what_ifs(&release.values);
        }
        // An agent's chart has tolerations of its own, and the rules on add-ons know them.
        if !is_karpenters && self.chart.facts().is_none_or(|facts| facts.agent.is_none()) {
            built.content.objects.extend(pods::described_by(&release));
        }
        built.content.releases.push(release);
        built
    }
}
