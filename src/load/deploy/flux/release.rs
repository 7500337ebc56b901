//! A Flux HelmRelease: a chart, its values from several places, and patches for what it renders.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::SkipKind;
use crate::load::deploy::context::{DeployerContext, kustomize_fields};
use crate::load::deploy::deployment::{Deployment, Expansion, Source, Step};
use crate::load::deploy::locate::{base_of, inside};
use crate::load::deploy::store::entries_of;
use crate::load::eval::Traces;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart, Typing, Values};
use crate::yaml::Node;

pub fn expand(context: &DeployerContext) -> Expansion {
    let Some(spec) = context.object.spec() else { return Expansion::default() };
    let target = spec.get("targetNamespace").and_then(Node::written);
    let name = match (spec.get("releaseName").and_then(Node::written), target) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", context.object.id.name),
        (None, None) => context.object.id.name.to_string(),
    };
    let namespace = target.or(context.object.id.namespace.as_deref()).map(str::to_owned);
    let values = values(spec, context);

    let mut install = Install::new(Some(&name), namespace.as_deref(), values, context.object.name_span());
    let chart = chart_of(spec, context);
    let local = chart.and_then(|chart| local(chart, spec, &mut install, context)).map(ChartSource::Local);
    let Some(found) = local.or_else(|| remote(chart, spec, context).map(ChartSource::Remote)) else {
        return context.give_up(
            SkipKind::Unrendered,
            spec,
            context.object.name_span(),
            "its chart is not in this repo",
        );
    };
    let source = Source::release(found, install);
    let mut deployment =
        Deployment::by(super::deployer(spec.at("chart.spec.sourceRef"), context), source, super::destination(context));
    let referred = super::references(context.object).filter_map(|reference| context.find(reference));
    deployment.consults =
        referred.filter_map(|it| context.repo.files.path_of(it.root.span)).map(Path::to_owned).collect();
    deployment.steps.extend(namespace.map(Step::DefaultNamespace));
    deployment.steps.extend(super::common_metadata(spec));
    Expansion { deployments: vec![deployment], ..Expansion::default() }
}

/// Each source is laid over those before it, and the inline values over all. But a `targetPath` wins over those too.
fn values(spec: &Node, context: &DeployerContext) -> Values {
    let mut values = Values::new(context.object.name_span());
    let mut targeted = Vec::new();
    for reference in spec.items_at("valuesFrom") {
        let key = reference.str_at("valuesKey").map_or("values.yaml", |key| key.value);
        let entries = context.find(reference).map(|data| entries_of(data, context.repo));
        let entry = entries.iter().flatten().find(|entry| entry.key == key);
        let Some(value) = entry.map(|entry| &entry.value).filter(|value| !value.is_unknown()) else {
            values.is_partial = true;
            let unknown = Node::unknown(reference.span);
            targeted.extend(reference.str_at("targetPath").map(|path| (path.value, unknown, Typing::String)));
            continue;
        };
        values.files.extend(context.repo.files.path_of(value.span).map(Path::to_owned));
        let Some(path) = reference.str_at("targetPath") else {
            values.add_text(|placeholders| Traces::new(context.repo.files.sources()).documents(value, placeholders));
            continue;
        };
        let text = value.scalar_text().unwrap_or_default();
        let unquoted = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let is_literal = reference.get("literal").and_then(Node::as_bool) == Some(true);
        let (given, typing) = match unquoted {
            _ if is_literal => (text.as_str(), Typing::Verbatim),
            Some(unquoted) => (unquoted, Typing::String),
            None => (text.as_str(), Typing::Guessed),
        };
        targeted.push((path.value, Node::text(given, value.span), typing));
    }
    if let Some(inline) = spec.get("values") {
        values.add(inline);
    }
    for (path, value, typing) in targeted {
        values.set(path, &value, typing);
    }
    values
}

/// Which chart it takes, and from where. That stands in the release, or in a HelmChart that it refers to.
fn chart_of<'a>(spec: &'a Node, context: &DeployerContext<'a>) -> Option<&'a Node> {
    let referred = || context.find(spec.get("chartRef")?).filter(|source| source.id.kind == "HelmChart")?.spec();
    spec.at("chart.spec").or_else(referred)
}

/// The chart, if it is in this repo. The options that only such a chart can be given then go into `install`.
fn local(chart: &Node, spec: &Node, install: &mut Install, context: &DeployerContext) -> Option<Arc<Chart>> {
    if chart.str_at("sourceRef.kind").is_some_and(|kind| kind.value == "HelmRepository") {
        return None;
    }
    let path = chart.get("chart")?.written()?;
    let folder = super::resolve(path, chart.get("sourceRef"), context)?;
    let found = Chart::at(&folder, context.repo)?;
    let renderers = spec.items_at("postRenderers").iter().filter_map(|renderer| renderer.get("kustomize"));
    install.post_renderers = renderers
        .filter_map(|it| kustomize_fields(it, &["patches", "patchesStrategicMerge", "patchesJson6902"]))
        .collect();

    // These take the place of the chart's own `values.yaml`.
    let names = chart.items_at("valuesFiles");
    let base = base_of(path, context.object.root.span, context.repo.files)?;
    let may_be_missing = chart.get("ignoreMissingValuesFiles").and_then(Node::as_bool) == Some(true);
    let mut defaults = Values::new(install.span);
    for name in names {
        let is_read = name
            .as_str()
            .and_then(|name| inside(base, name))
            .is_some_and(|path| defaults.add_file(&path, context.repo));
        defaults.is_partial |= !is_read && (!may_be_missing || name.is_unknown());
    }
    install.values.is_partial |= defaults.is_partial;
    install.values.files.extend(defaults.files);
    install.values.faults.extend(defaults.faults);
    install.defaults = (!names.is_empty()).then_some(defaults.tree);
    Some(found)
}

fn remote(chart: Option<&Node>, spec: &Node, context: &DeployerContext) -> Option<RemoteChart> {
    let repo = context.repo;
    if let Some(chart) = chart {
        let source = chart.get("sourceRef").and_then(|reference| context.find(reference));
        let repository = source.and_then(|source| source.root.str_at("spec.url")).map(|url| url.value);
        return Some(RemoteChart::new(chart.str_at("chart")?, repository, chart.get("version"), repo));
    }
    let reference = spec.get("chartRef")?;
    let Some(source) = context.find(reference) else {
        return Some(RemoteChart::new(reference.str_at("name")?, None, None, repo));
    };
    let url = source.root.str_at("spec.url")?;
    // A range wins over a tag.
    let version = source.root.at("spec.ref.semver").or(source.root.at("spec.ref.tag"));
    Some(RemoteChart::new(url, url.value.rsplit_once('/').map(|(repository, _)| repository), version, repo))
}
