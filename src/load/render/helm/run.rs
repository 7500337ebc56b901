//! Runs `helm template`. A chart that differs from its folder is copied first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chart::{Chart, Found, archive_name};
use super::stand_ins::StandIns;
use super::{Install, Release};
use crate::base::paths::{file_name, relative};
use crate::host::{RunError, Scratch, renderer};
use crate::k8s::names;
use crate::k8s::object::{Kind, PROVISIONING_KINDS};
use crate::load::render::{Repo, digest};
use crate::yaml::{Node, Value};

/// How deep charts may depend on one another. It also ends a loop.
const MAX_DEPTH: usize = 10;
const MAX_RELEASE_NAME: usize = 53;

/// What a cluster with Karpenter serves, for the charts that ask before they render a pool.
fn served() -> impl Iterator<Item = (String, &'static str)> {
    PROVISIONING_KINDS.iter().filter_map(|&(group, name, kind)| {
        let version = match kind {
            Kind::NodePool | Kind::NodeClaim => format!("{group}/v1"),
            Kind::InstanceGroup => format!("{group}/v1alpha1"),
            Kind::AwsNodeTemplate => return None,
            _ => kind.class_provider()?.class_api_version()?,
        };
        Some((version, name))
    })
}

/// How the copy that Helm is given differs from the chart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// The texts that take the place of these templates.
    pub templates: BTreeMap<PathBuf, String>,
    pub skips_schema: bool,
    /// The names of the packed dependencies that are left out.
    pub dropped_archives: BTreeSet<String>,
}

/// The text that the release renders to. Releases with equal inputs share one run.
pub fn render(release: &Release, changes: &Changes, repo: &Repo) -> Result<Arc<str>, RunError> {
    let host = repo.files.host();
    let charts = release.chart.with_subcharts(repo);
    let mut stand_ins = StandIns::default();
    let values = stand_ins.put_in(&release.install.values.tree).to_json().to_string();
    let uses_capabilities = charts.iter().any(|chart| chart.contents(repo).uses_capabilities);
    let mut flags = flags(&release.install, uses_capabilities, repo);
    let is_named = values.contains("Release") || charts.iter().any(|chart| chart.contents(repo).uses_release);
    flags.extend(name_flags(&release.install, is_named));

    let defaults = release.install.defaults.as_ref().map(|defaults| defaults.to_json().to_string());
    let hashes: Vec<_> = charts.iter().map(|chart| chart.contents(repo).hash).collect();
    let has_schema = |chart: &Arc<Chart>| chart.contents(repo).has_schema;
    if charts.iter().any(|chart| chart.contents(repo).has_foreign_schema)
        || changes.skips_schema && charts.iter().any(has_schema)
    {
        flags.push("--skip-schema-validation".into());
    }
    let changed: Vec<_> =
        changes.templates.iter().map(|(path, text)| (relative(&release.chart.folder, path), text)).collect();
    let key = digest(("helm", hashes, changed, &changes.dropped_archives, &values, &stand_ins, &defaults, &flags));
    repo.files.request.renderings.get_or_make(key, || {
        let scratch = Scratch::new().map_err(broke)?;
        scratch.write("values.json", &values).map_err(broke)?;
        let is_elsewhere = |found: &Found| matches!(found, Found::Local(_) | Found::Remote);
        let mut dependencies = charts.iter().flat_map(|chart| &chart.dependencies);
        let mut folder = release.chart.folder.clone();
        let differs = *changes != Changes::default()
            || host.is_unsaved(&folder)
            || release.chart.contents(repo).has_foreign_files;
        if differs || defaults.is_some() || dependencies.any(|dependency| is_elsewhere(&dependency.found)) {
            folder = scratch.path().join("chart");
            copy(&release.chart, changes, &folder, &scratch, 0, repo).map_err(broke)?;
        }
        if let Some(defaults) = &defaults {
            scratch.write(folder.join("values.yaml"), defaults).map_err(broke)?;
        }
        let mut command = renderer("helm");
        command.current_dir(scratch.path()).args(["template", "--skip-tests", "--values=values.json"]);
        host.output(command.args(&flags).arg(folder)).map(|output| stand_ins.take_out(output).into())
    })
}

pub fn broke(error: std::io::Error) -> RunError {
    RunError::Broke("helm".into(), error.to_string())
}

/// The documents of helm's output that are worth parsing, each with the path of its template.
pub fn parts_that_matter<'a>(output: &'a str, repo: &Repo) -> impl Iterator<Item = (&'a str, &'a str)> {
    let parts = output.split("---\n# Source: ").skip(1).filter_map(|part| part.split_once('\n'));
    parts.filter(|(_, text)| repo.files.sorter.wanted.matters(text) || repo.is_wanted_data(text))
}

/// A chart that reads neither gets one name for all releases, so that they share a rendering.
pub fn name_flags(install: &Install, is_read: bool) -> Vec<String> {
    let is_label = |name: &&str| is_read && names::dns_label(name).is_ok() && name.len() <= MAX_RELEASE_NAME;
    let mut flags = vec![format!("--name-template={}", install.name.as_deref().filter(is_label).unwrap_or("release"))];
    flags.extend(install.namespace.as_deref().filter(is_label).map(|namespace| format!("--namespace={namespace}")));
    flags
}

pub fn flags(install: &Install, uses_capabilities: bool, repo: &Repo) -> Vec<String> {
    let mut flags = install.flags.clone();
    for (name, number) in install.values.integers.iter().filter(|(name, _)| !name.contains([',', '='])) {
        flags.push(format!("--set={name}={number}"));
    }
    if !uses_capabilities {
        return flags;
    }
    let settings = repo.files.request.settings();
    let is_beta = settings.karpenter_version.is_some_and(|release| release.major == 0);
    for (version, kind) in served() {
        let version = if is_beta && version.ends_with("/v1") { format!("{version}beta1") } else { version };
        flags.push(format!("--api-versions={version},{version}/{kind}"));
    }
    if !flags.iter().any(|flag| flag.starts_with("--kube-version")) {
        flags.extend(settings.kubernetes_version.map(|version| format!("--kube-version={version}.0")));
    }
    flags
}

/// As after `helm dependency build`, but without the dependencies that need the network.
fn copy(
    chart: &Chart,
    changes: &Changes,
    target: &Path,
    scratch: &Scratch,
    depth: usize,
    repo: &Repo,
) -> std::io::Result<()> {
    if depth > MAX_DEPTH {
        return Err(std::io::Error::other(format!(
            "its dependencies nest past the limit of {MAX_DEPTH}, or form a loop"
        )));
    }
    let subcharts = chart.folder.join("charts");
    let host = repo.files.host();
    for path in &chart.contents(repo).files {
        let Ok(inside) = path.strip_prefix(&chart.folder) else { continue };
        let is_in_subchart = path.starts_with(&subcharts) && inside.iter().count() > 2;
        let is_dropped = archive_name(file_name(path)).is_some_and(|name| changes.dropped_archives.contains(name));
        if !is_in_subchart
            && !is_dropped
            && !["Chart.lock", "requirements.yaml", "requirements.lock"].iter().any(|name| inside == Path::new(name))
        {
            match changes.templates.get(path) {
                Some(text) => scratch.write(target.join(inside), text)?,
                None => scratch.write(target.join(inside), host.bytes(path).map_err(std::io::Error::other)?)?,
            };
        }
    }
    let mut kept = Vec::new();
    for dependency in &chart.dependencies {
        if matches!(dependency.found, Found::Remote) || changes.dropped_archives.contains(&dependency.name) {
            continue;
        }
        if let Some(subchart) = dependency.chart(repo) {
            let folder = target.join("charts").join(format!("c{}", digest(&subchart.folder)));
            if !host.exists(&folder) {
                copy(&subchart, changes, &folder, scratch, depth + 1, repo)?;
            }
        }
        kept.extend(dependency.declared.clone());
    }
    let mut description = chart.description.clone();
    let span = description.span;
    description.insert(crate::yaml::Entry::new("dependencies", span, Node::new(Value::List(kept), span)));
    description.insert(crate::yaml::Entry::new("apiVersion", span, Node::text("v2", span)));
    // A version such as `1.10` must stay as it is written.
    for key in ["version", "appVersion"] {
        if let Some(version) = description.get_mut(key).filter(|version| version.written().is_none()) {
            *version = Node::text(repo.files.sources().text(version.span), span);
        }
    }
    scratch.write(target.join("Chart.yaml"), description.to_json().to_string()).map(drop)
}
