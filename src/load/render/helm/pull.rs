//! Pulls a chart from its registry and renders it, for `--remote-charts`.

use std::sync::Arc;

use super::origin::{Attribution, ValueIndex};
use super::template::Alignment;
use super::{Install, RemoteChart, post_render, run, secrets};
use crate::base::paths::parent;
use crate::host::{RunError, Scratch, renderer};
use crate::load::render::{Built, Repo, digest};
use crate::yaml::placeholder;

/// What the release makes. Each finding in it points at the value that causes it, or else at the release.
pub fn build(chart: &RemoteChart, install: &Install, repo: &Repo) -> Result<Built, RunError> {
    let output = render(chart, install, repo)?;
    let render_with = |altered| render(chart, &altered, repo).map(|text| text.to_string()).unwrap_or_default();
    secrets::mark_derived(install, &output, repo, render_with);

    let (sources, index) = (repo.files.sources(), ValueIndex::new(&install.values.tree));
    let mut all = Built::default();
    for (source, text) in run::parts_that_matter(&output, repo) {
        let (rendered, mut built) = Built::of_output(format!("{source} (rendered)"), text.into(), repo);
        let alignment = Alignment::without_template(sources, install.span, rendered);
        for object in built.objects_mut() {
            let attribution = Attribution {
                sources,
                alignment: &alignment,
                values: Some(&install.values.tree),
                index: &index,
                name: object.id.name.clone(),
                is_partial: install.values.is_partial || install.values.tree.holds_unknown(),
                growing: &[],
            };
            attribution.attribute(&mut object.root);
        }
        built.move_findings(rendered, sources, &|span| alignment.span(span));
        all.append(built);
    }
    let folder = repo.files.path_of(install.span).map_or(repo.files.request.cwd.as_path(), parent);
    post_render(install, folder, &output, all, repo)
}

fn render(chart: &RemoteChart, install: &Install, repo: &Repo) -> Result<Arc<str>, RunError> {
    let (host, address) =
        (repo.files.host(), address(chart).map_err(|why| RunError::Broke("helm".into(), why.into()))?);
    let values = install.values.tree.to_json().to_string();
    let mut flags = run::flags(install, true, repo);
    flags.extend(run::name_flags(install, true));
    repo.files.request.renderings.get_or_make(digest(("pulled", &address, &values, &flags)), || {
        let pulled = repo.files.request.pulled_charts.get_or_make(digest(&address), || pull(&address, repo))?;
        let scratch = Scratch::new().map_err(run::broke)?;
        scratch.write("values.json", &values).map_err(run::broke)?;
        let mut command = renderer("helm");
        // A schema may refer to any file of this machine.
        command.args(["template", "--skip-tests", "--skip-schema-validation", "--values=values.json"]);
        host.output(command.current_dir(scratch.path()).args(&flags).args(host.children(pulled.path()))).map(Arc::from)
    })
}

/// A folder that holds the chart's archive and nothing else.
fn pull(address: &[String], repo: &Repo) -> Result<Arc<Scratch>, RunError> {
    let scratch = Scratch::new().map_err(run::broke)?;
    repo.files.host().output(renderer("helm").current_dir(scratch.path()).arg("pull").args(address))?;
    Ok(Arc::new(scratch))
}

/// The arguments of `helm pull`. Any other scheme would have helm start a plugin.
fn address(chart: &RemoteChart) -> Result<Vec<String>, &'static str> {
    let name = &chart.name.value;
    let repository = chart.repository.as_deref().ok_or("the repo does not show the chart's registry")?;
    let repository = repository.trim_end_matches('/');
    let mut arguments = Vec::from_iter(chart.version.as_ref().map(|version| format!("--version={}", version.value)));
    // Argo CD and helmfile write an OCI registry without its scheme.
    let is_bare_host = repository.split('/').next().is_some_and(|host| host.contains('.') && !host.starts_with('.'));
    let reference = match repository.split_once("://") {
        Some(("http" | "https", _)) => {
            arguments.push(format!("--repo={repository}"));
            name.clone()
        }
        Some(("oci", _)) => format!("{repository}/{name}"),
        None if is_bare_host && !repository.contains('@') => format!("oci://{repository}/{name}"),
        _ => return Err("only charts at an HTTP or OCI address are pulled"),
    };
    arguments.extend(["--".into(), reference]);
    if arguments.iter().any(|argument| placeholder::contains(argument)) {
        return Err("a placeholder hides the chart's address");
    }
    Ok(arguments)
}
