//! What a helmfile deploys: each release, in each environment.

mod state;

use std::path::Path;

use state::{Failure, State};

use super::deployment::{Deployer, Deployment, Destination, Expansion, Source, Step, Tool};
use crate::base::paths::{file_name, normalize, parent};
use crate::diagnostic::SkipKind;
use crate::load::eval::Traces;
use crate::load::eval::go_template::{Filler, Syntax};
use crate::load::guess::names;
use crate::load::render::Repo;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart, Typing, Values, merge};
use crate::load::render::kustomize::Overlay;
use crate::yaml::{Node, Value};

pub fn expand(path: &Path, repo: &Repo) -> Expansion {
    let mut all = Expansion::default();
    let folder = if file_name(parent(path)) == "helmfile.d" { parent(parent(path)) } else { parent(path) };
    for environment in state::environments(path, repo) {
        let destination = match environment.as_str() {
            "default" => Destination::Local(folder.to_owned()),
            name => Destination::Named(name.into()),
        };
        let states = State::read_all(path, &environment, repo).unwrap_or_else(|failure| {
            give_up(failure, repo.files.text_that_matters(path).unwrap_or_default(), &mut all, repo);
            Vec::new()
        });
        let includers: Vec<_> = states.iter().flat_map(|state| state.reads.clone()).collect();
        for state in &states {
            for release in state.root.items_at("releases") {
                match deployment(release, state.clone(), &destination) {
                    Ok(Some(mut deployment)) => {
                        deployment.also_reads.extend_from_slice(&includers);
                        all.deployments.push(deployment);
                    }
                    Ok(None) => {}
                    Err(failure) => give_up(failure, &release.to_json().to_string(), &mut all, repo),
                }
            }
        }
    }
    all
}

/// `about` is the text that tells whether it has to do with nodes.
fn give_up((span, why): Failure, about: &str, all: &mut Expansion, repo: &Repo) {
    if names::about_nodes(about).is_some() {
        let reason = format!("this helmfile is not followed ({why}); pipe `helmfile template` to `lint -`");
        all.findings.skip(SkipKind::Unrendered.at(repo.files.sources(), span, reason));
    }
}

fn deployment(written: &Node, mut state: State, destination: &Destination) -> Result<Option<Deployment>, Failure> {
    let repo = state.repo;
    let release = complete(written, &state)?;
    let is_off = |node: Option<&Node>| node.and_then(Node::scalar_text).is_some_and(|text| text == "false");
    let condition = release.str_at("condition").and_then(|path| state.values.at(path.value));
    if is_off(release.get("installed")) || is_off(release.get("installedTemplate")) || is_off(condition) {
        return Ok(None);
    }
    let (Some(name), Some(chart)) = (release.get("name"), release.str_at("chart")) else { return Ok(None) };
    let (span, name) = (name.span, name.written().unwrap_or_default().to_owned());
    let namespace = release.str_at("namespace").map(|name| name.value.to_owned());
    state.reads.clear();
    let values = values(&release, &mut state)?;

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
    let deployer = Deployer { tool: Tool::Helmfile, kind: "release".into(), name, namespace: namespace.clone(), span };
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

/// With what it inherits, and with `.Release` filled in.
fn complete(written: &Node, state: &State) -> Result<Node, Failure> {
    let mut release = Node::empty_map(written.span);
    let inherited = written
        .items_at("inherit")
        .iter()
        .filter_map(|it| state.root.get("templates")?.get(it.str_at("template")?.value));
    for layer in inherited.chain([written]) {
        let earlier = release.items_at("values").to_vec();
        merge(&mut release, layer);
        if let (true, Some(Node { value: Value::List(values), .. })) = (layer.has("values"), release.get_mut("values"))
        {
            values.splice(..0, earlier);
        }
    }
    let (parameters, traces) = (state.parameters(Some(&release)), Traces::new(state.repo.files.sources()));
    release.remove("hooks");
    Filler { parameters: &parameters, syntax: Syntax::Go, traces: &traces }
        .fill_tree(&mut release)
        .map_err(|why| (written.span, why))?;
    Ok(release)
}

fn values(release: &Node, state: &mut State) -> Result<Values, Failure> {
    let mut values = Values::new(release.span);
    for item in ["valuesTemplate", "values"].iter().flat_map(|key| release.items_at(key)) {
        for mut tree in state.layer(item, Some(release))? {
            forget_references(&mut tree);
            values.add(&tree);
        }
    }
    for (key, typing) in [("setTemplate", Typing::Guessed), ("set", Typing::Guessed), ("setString", Typing::String)] {
        for item in release.items_at(key) {
            let value = item.get("value").or(item.get("values"));
            let text = value.and_then(|value| Some(Node::text(&value.scalar_text()?, value.span)));
            match (item.str_at("name"), text.as_ref().or(value)) {
                (Some(name), Some(value)) => values.set(name.value, value, typing),
                _ => values.is_partial = true,
            }
        }
    }
    values.is_partial |= state.is_partial || release.has("secrets");
    values.files = std::mem::take(&mut state.reads);
    values.files.dedup();
    Ok(values)
}

/// `ref+vault://…` and its kin are fetched when helmfile runs.
fn forget_references(node: &mut Node) {
    if node.as_str().is_some_and(|text| text.contains("ref+") && text.contains("://")) {
        *node = Node::text("${secret}", node.span);
    }
    for child in node.children_mut() {
        forget_references(child);
    }
}
