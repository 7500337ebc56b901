//! The `helmCharts` of a kustomization. Each is a deployment of its own, since kustomize would fetch it.

use super::deployment::{Deployer, Deployment, Destination, Source, Tool};
use crate::base::paths::normalize;
use crate::diagnostic::SkipKind;
use crate::load::render::Repo;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart, Values};
use crate::load::render::kustomize::{Kustomization, Overlay};
use crate::yaml::Node;

pub fn of(overlay: &Overlay, destination: &Destination, repo: &Repo) -> Vec<Deployment> {
    let mut all = Vec::new();
    for part in &overlay.all {
        for item in part.root.items_at("helmCharts") {
            let Some(mut deployment) = deployment(item, part, destination, repo) else { continue };
            if matches!(deployment.source, Source::Chart(_)) && overlay.alters_ours(repo) {
                let reason = "the overlay's patches are not applied to this chart; pipe `kustomize build --enable-helm` to `lint -`";
                deployment.caveats.push(SkipKind::Unrendered.at(repo.files.sources(), item.span, reason));
            }
            all.push(deployment);
        }
    }
    all
}

fn deployment(item: &Node, part: &Kustomization, destination: &Destination, repo: &Repo) -> Option<Deployment> {
    let chart = item.str_at("name")?;
    let text = |key| item.str_at(key).map(|text| text.value);
    let mut values = Values::new(item.span);
    let add_file = |values: &mut Values, name: &Node| {
        values.is_partial |= !values.add_file(&normalize(&part.folder, name.written().unwrap_or_default()), repo);
    };
    // With `merge` the file wins, with `replace` it is not read, and otherwise the inline values win.
    let strategy = text("valuesMerge").unwrap_or_default();
    let inline = item.get("valuesInline");
    if let Some(inline) = inline.filter(|_| strategy == "merge") {
        values.add(inline);
    }
    let home = normalize(&part.folder, part.root.str_at("helmGlobals.chartHome").map_or("charts", |home| home.value));
    let folder = normalize(&home, chart.value);
    match item.get("valuesFile") {
        _ if strategy == "replace" && inline.is_some() => {}
        Some(name) => add_file(&mut values, name),
        None if strategy == "merge" => values.is_partial |= !values.add_file(&folder.join("values.yaml"), repo),
        None => {}
    }
    if let Some(inline) = inline.filter(|_| strategy != "merge") {
        values.add(inline);
    }
    for name in item.items_at("additionalValuesFiles") {
        add_file(&mut values, name);
    }

    let name = text("releaseName").unwrap_or("release-name");
    let found = match Chart::at(&folder, repo) {
        Some(local) => ChartSource::Local(local),
        None => ChartSource::Remote(RemoteChart::new(chart, text("repo"), item.get("version"), repo)),
    };
    let source = Source::release(found, Install::new(Some(name), text("namespace"), values, chart.span));
    let namespace = text("namespace").map(str::to_owned);
    let deployer = Deployer {
        tool: Tool::Kustomize,
        prunes: true,
        pin: None,
        kind: "chart".into(),
        name: name.into(),
        namespace,
        span: chart.span,
    };
    Some(Deployment::by(deployer, source, destination.clone()))
}
