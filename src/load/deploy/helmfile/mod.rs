//! What a helmfile deploys: each release, in each environment.

mod layers;
mod release;
mod state;

use std::path::Path;

use layers::Failure;
use state::State;

use super::deployment::{Deployer, Deployment, Destination, Expansion, Source, Step, Tool};
use super::unfollowed;
use crate::base::paths::{file_name, normalize, parent};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::load::guess::relevance::{self, Relevance, SourceShows};
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart};
use crate::load::render::kustomize::Overlay;
use crate::yaml::Node;

pub fn expand(path: &Path, repo: &Repo) -> Expansion {
    let mut all = Expansion::default();
    let folder = if file_name(parent(path)) == "helmfile.d" { parent(parent(path)) } else { parent(path) };
    for environment in state::environments(path, repo) {
        let destination = match environment.as_str() {
            state::DEFAULT => Destination::Local(folder.to_owned()),
            name => Destination::Named(name.into()),
        };
        let states = State::read_all(path, &environment, repo);
        let includers: Vec<_> = states.iter().flat_map(|state| state.reads.clone()).collect();
        for state in states.iter().filter(|state| state.is_for_environment()) {
            if let Some(failure) = &state.failure {
                give_up(failure, repo.files.text(state.root.span.file), state, &mut all, repo);
                continue;
            }
            for release in state.root.items_at("releases") {
                match deployment(release, state, &destination, repo) {
                    Ok(Some(deployment)) => {
                        all.deployments.push(Deployment { also_reads: includers.clone(), ..deployment })
                    }
                    Ok(None) => {}
                    Err(failure) => give_up(&failure, &release.to_json().to_string(), state, &mut all, repo),
                }
            }
        }
    }
    all
}

/// `text` is that of the helmfile or the release that is not followed.
fn give_up((span, why): &Failure, text: &str, state: &State, all: &mut Expansion, repo: &Repo) {
    let charts = sniff::values_of(text, "chart").map(|chart| unfollowed::source_shows(&state.folder, chart, repo));
    let relevance = relevance::of(charts.max().unwrap_or(SourceShows::Nothing), text);
    tracing::info!("not followed: {:?}, since {why:?} ({relevance})", repo.files.sources().file(span.file).name);
    match relevance {
        Relevance::Ours(_) => {
            let reason = format!("this helmfile is not followed ({why}); pipe `helmfile template` to `lint -`");
            let skip = SkipKind::Unrendered.at(repo.files.sources(), *span, reason);
            all.findings.skip(Skip { deploys_nothing: state.cannot_run && state.failure.is_some(), ..skip });
        }
        Relevance::Unknown => all.unfollowed.push(*span),
        Relevance::Unrelated => {}
    }
}

fn deployment(
    written: &Node,
    state: &State,
    destination: &Destination,
    repo: &Repo,
) -> Result<Option<Deployment>, Failure> {
    let release = release::complete(written, state)?;
    if !release::is_installed(&release, state) {
        return Ok(None);
    }
    let (Some(name), Some(chart)) =
        (release.get("name"), release.str_at("chart").filter(|it| !it.value.contains("{{")))
    else {
        return Err((written.span, "the name or the chart of this release is not known".into()));
    };
    let (span, name) = (name.span, name.written().unwrap_or_default().to_owned());
    let namespace = release.str_at("namespace").map(|name| name.value.to_owned());
    let values = release::values(&release, state, repo)?;

    let folder = normalize(&state.folder, chart.value);
    let install = Install::new(Some(&name), namespace.as_deref(), values, span);
    let source = if let Some(local) = Chart::at(&folder, repo) {
        Source::release(ChartSource::Local(local), install)
    } else if let Some(overlay) = Overlay::at(&folder, repo) {
        Source::Overlay(overlay)
    } else if repo.files.host().is_dir(&folder) {
        Source::Folder { manifests: repo.files.under(&folder), folder, overlays: Vec::new() }
    } else {
        let (repository, _) = chart.value.rsplit_once('/').unwrap_or_default();
        let is_meant = |listed: &&Node| listed.str_at("name").is_some_and(|name| name.value == repository);
        let url = state.root.items_at("repositories").iter().find(is_meant).and_then(|listed| listed.str_at("url"));
        let address = url.map_or(repository, |url| url.value);
        Source::release(
            ChartSource::Remote(RemoteChart::new(chart, Some(address), release.get("version"), repo)),
            install,
        )
    };
    let context = release.str_at("kubeContext").map(|name| Destination::Named(name.value.into()));
    let deployer = Deployer {
        tool: Tool::Helmfile,
        prunes: false,
        pin: None,
        kind: "release".into(),
        name,
        namespace: namespace.clone(),
        span,
    };
    let mut deployment = Deployment::by(deployer, source, context.unwrap_or(destination.clone()));
    deployment.steps.extend(namespace.map(Step::DefaultNamespace));
    if let Some(patches) =
        ["strategicMergePatches", "jsonPatches", "transformers", "postRenderer"].iter().find_map(|key| release.get(key))
    {
        let reason = "helmfile's patches are not applied; pipe `helmfile template` to `lint -`";
        deployment.caveats.push(SkipKind::Unrendered.at(repo.files.sources(), patches.span, reason));
    }
    Ok(Some(deployment))
}
