//! Charts and images that are not what the repo seems to ask for.

use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::provider::controller::ChartFacts;
use crate::model::ChartRelease;
use crate::model::addon::Form;
use crate::model::controller::Controller;
use crate::rules::examples::pool;

macro_rules! application {
    ($version:literal) => {
        concat!(
            pool!(),
            "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: karpenter}\nspec:\n  source:\n",
            "    repoURL: public.ecr.aws/karpenter\n    chart: karpenter\n    targetRevision: ",
            $version,
            "\n",
            "    helm: {valuesObject: {settings: {clusterName: demo}}}\n"
        )
    };
}

rules! {
    /// The version of Karpenter that the repo names is not the one that gets installed.
    ///
    /// The chart's tags start with `v` only up to 0.34. The repository `charts.karpenter.sh` ends at 0.16.3, which reads
    /// no NodePool. The chart pins its image by digest, so `controller.image.tag` alone changes nothing.
    WRONG_VERSION = "controller/wrong-version", Warning, Runtime,
    bad: application!("v1.8.2"),
    good: application!("1.8.2");
}

pub(super) fn check(controller: Controller, has_pools: bool) -> Option<Finding> {
    let (Form::Chart(chart), Some(facts)) = (controller.install.form, &controller.facts.chart) else { return None };
    let (address, (abandoned, last)) = (chart.repository.as_deref()?, facts.abandoned);
    if is_abandoned(controller) && (has_pools || controller.release.is_some()) {
        let message = format!("`{abandoned}` has no chart after {last}, which is too old to read a NodePool");
        let help = format!("install the chart from `oci://{}`", facts.registry);
        return Some(WRONG_VERSION.at(chart.chart.span, message).help(help));
    }
    if !address.contains(facts.registry) {
        return None;
    }
    wrong_prefix(controller, chart, facts).or_else(|| ignored_tag(controller, chart))
}

/// Whether the chart comes from a repository that gets no more releases.
pub(super) fn is_abandoned(controller: Controller) -> bool {
    let (Form::Chart(chart), Some(facts)) = (controller.install.form, &controller.facts.chart) else { return false };
    chart.repository.as_deref().is_some_and(|address| address.contains(facts.abandoned.0))
}

/// The numbers of a version that is not a range.
fn exact(version: &str) -> Option<&str> {
    let numbers = version.strip_prefix('v').unwrap_or(version);
    numbers.split('.').map(|number| number.parse::<u32>().is_ok()).eq([true; 3]).then_some(numbers)
}

fn wrong_prefix(controller: Controller, chart: &ChartRelease, facts: &ChartFacts) -> Option<Finding> {
    let version = chart.version.as_ref()?;
    let prefix = if facts.prefixed.contains(controller.release?.value) { "v" } else { "" };
    let tag = format!("{prefix}{}", exact(&version.value)?);
    if tag == version.value {
        return None;
    }
    let message = format!("Helm finds no chart `{}`, because this release is published as `{tag}`", version.value);
    Some(WRONG_VERSION.at(version.span, message).help(format!("write `{tag}`")))
}

fn ignored_tag(controller: Controller, chart: &ChartRelease) -> Option<Finding> {
    let values = controller.install.values();
    let (tag, version) = (values.controller_image_tag().get()?, chart.version.as_ref()?);
    let is_pinned = chart.has_all_values && values.controller_image_digest().key_span().is_none();
    if !is_pinned || exact(tag.value)? == exact(&version.value)? {
        return None;
    }
    let message = format!(
        "the chart pins its image by digest, so Karpenter runs {} and not {}",
        version.value,
        text::excerpt(tag.value)
    );
    let finding = WRONG_VERSION.at(tag.span, message).related(version.span, "the chart's version");
    Some(finding.help("change the chart's version instead, and remove the tag"))
}
