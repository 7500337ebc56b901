//! A Flux HelmRelease: a chart, its values from several places, and patches for what it renders.

use std::path::Path;

use crate::base::source::Spanned;
use crate::diagnostic::SkipKind;
use crate::load::deploy::deployment::{Deployer, Deployment, Expansion, Source, Step, Tool};
use crate::load::deploy::origin::{base_of, inside};
use crate::load::deploy::site::{Site, kustomize_fields};
use crate::load::deploy::store::entries_of;
use crate::load::render::Traces;
use crate::load::render::helm::{Chart, Release, Typing, Values, version_of};
use crate::model::ChartRelease;
use crate::yaml::Node;

pub fn expand(site: &Site) -> Expansion {
    let Some(spec) = site.object.spec() else { return Expansion::default() };
    let target = spec.get("targetNamespace").and_then(Node::written);
    let name = match (spec.get("releaseName").and_then(Node::written), target) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", site.object.id.name),
        (None, None) => site.object.id.name.to_string(),
    };
    let namespace = target.or(site.object.id.namespace.as_deref()).map(str::to_owned);
    let values = values(spec, site);

    let chart = chart_of(spec, site);
    let source = chart.and_then(|chart| local(chart, spec, values.clone(), site)).map(|release| {
        Source::Chart(Box::new(Release { name: Some(name.clone()), namespace: namespace.clone(), ..release }))
    });
    let source = source.or_else(|| {
        let (chart, repository, version) = remote(chart, spec, site)?;
        let (has_all_values, span) = (!values.is_partial, site.object.name_span());
        let release = ChartRelease {
            chart,
            repository,
            version,
            name,
            namespace: namespace.clone(),
            values: values.tree,
            has_all_values,
            span,
        };
        Some(Source::RemoteChart(Box::new(release), values.files))
    });
    let Some(source) = source else {
        return site.give_up(SkipKind::Unrendered, site.object.name_span(), "its chart is not in this repo");
    };
    let mut deployment = Deployment::by(Deployer::of(site.object, Tool::Flux), source, super::destination(site));
    let referred = super::references(site.object).filter_map(|reference| site.find(reference));
    deployment.consults = referred.filter_map(|it| site.repo.files.path_of(it.root.span)).map(Path::to_owned).collect();
    deployment.steps.extend(namespace.map(Step::DefaultNamespace));
    deployment.steps.extend(super::common_metadata(spec));
    Expansion { deployments: vec![deployment], ..Expansion::default() }
}

/// Each source is laid over those before it, and the inline values over all. But a `targetPath` wins over those too.
fn values(spec: &Node, site: &Site) -> Values {
    let mut values = Values::new(site.object.name_span());
    let mut targeted = Vec::new();
    for reference in spec.items_at("valuesFrom") {
        let key = reference.str_at("valuesKey").map_or("values.yaml", |key| key.value);
        let entries = site.find(reference).map(|data| entries_of(data, site.repo));
        let entry = entries.iter().flatten().find(|entry| entry.key == key);
        let Some(value) = entry.map(|entry| &entry.value).filter(|value| !value.is_unknown()) else {
            values.is_partial = true;
            let unknown = Node::text("${unknown}", reference.span);
            targeted.extend(reference.str_at("targetPath").map(|path| (path.value, unknown, Typing::String)));
            continue;
        };
        values.files.extend(site.repo.files.path_of(value.span).map(Path::to_owned));
        let Some(path) = reference.str_at("targetPath") else {
            values.add_text(|placeholders| Traces::new(site.repo.files.sources()).documents(value, placeholders));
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
fn chart_of<'a>(spec: &'a Node, site: &Site<'a>) -> Option<&'a Node> {
    let referred = || site.find(spec.get("chartRef")?).filter(|source| source.id.kind == "HelmChart")?.spec();
    spec.at("chart.spec").or_else(referred)
}

fn local(chart: &Node, spec: &Node, values: Values, site: &Site) -> Option<Release> {
    if chart.str_at("sourceRef.kind").is_some_and(|kind| kind.value == "HelmRepository") {
        return None;
    }
    let path = chart.get("chart")?.written()?;
    let folder = super::resolve(path, chart.get("sourceRef"), site)?;
    let mut release = Release::deployed(Chart::at(&folder, site.repo)?, values, site.object.name_span());
    let renderers = spec.items_at("postRenderers").iter().filter_map(|renderer| renderer.get("kustomize"));
    release.post_renderers = renderers
        .filter_map(|it| kustomize_fields(it, &["patches", "patchesStrategicMerge", "patchesJson6902"]))
        .collect();

    // These take the place of the chart's own `values.yaml`.
    let names = chart.items_at("valuesFiles");
    let base = base_of(path, site.object.root.span, site.repo.files)?;
    let may_be_missing = chart.get("ignoreMissingValuesFiles").and_then(Node::as_bool) == Some(true);
    let mut defaults = Values::new(release.span);
    for name in names {
        let is_read =
            name.as_str().and_then(|name| inside(base, name)).is_some_and(|path| defaults.add_file(&path, site.repo));
        defaults.is_partial |= !is_read && (!may_be_missing || name.is_unknown());
    }
    release.values.is_partial |= defaults.is_partial;
    release.values.files.extend(defaults.files);
    release.values.faults.extend(defaults.faults);
    release.defaults = (!names.is_empty()).then_some(defaults.tree);
    Some(release)
}

type Named = (Spanned<String>, Option<String>, Option<Spanned<String>>);

/// The chart's name, its repository and its version.
fn remote(chart: Option<&Node>, spec: &Node, site: &Site) -> Option<Named> {
    let last_part = |text: Spanned<&str>| Spanned {
        value: text.value.rsplit('/').next().unwrap_or_default().to_owned(),
        span: text.span,
    };
    let url_of = |reference| site.find(reference)?.root.str_at("spec.url");
    if let Some(chart) = chart {
        let repository = chart.get("sourceRef").and_then(url_of).map(|url| url.value.to_owned());
        return Some((last_part(chart.str_at("chart")?), repository, version_of(chart.get("version"), site.repo)));
    }
    let reference = spec.get("chartRef")?;
    let Some(source) = site.find(reference) else { return Some((last_part(reference.str_at("name")?), None, None)) };
    let url = source.root.str_at("spec.url")?;
    // A range wins over a tag.
    let version = source.root.at("spec.ref.semver").or(source.root.at("spec.ref.tag"));
    Some((
        last_part(url),
        url.value.rsplit_once('/').map(|(repository, _)| repository.into()),
        version_of(version, site.repo),
    ))
}
