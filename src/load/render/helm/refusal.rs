//! Tells why Helm refuses a release: for a fault in the repo, or because it waits for something.

use std::sync::LazyLock;

use regex::Regex;

use super::chart::Found;
use super::{Release, template_at};
use crate::base::source::Span;
use crate::diagnostic::finding::Finding;
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::render::Repo;

/// A template's path as Helm prints it, and perhaps a line.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"([\w.-]+/(?:[\w.-]+/)*templates/[\w./-]+\w)(?::(\d+))?").ok());

/// The finding, if nobody could install the release as the repo describes it.
pub fn fault(said: &str, release: &Release, repo: &Repo) -> Option<Finding> {
    let charts = release.chart.with_subcharts(repo);
    let mut dependencies = charts.iter().flat_map(|chart| &chart.dependencies);
    let lacks_dependency = dependencies.any(|dependency| matches!(dependency.found, Found::Remote));
    let asks_cluster =
        charts.iter().any(|chart| chart.contents(repo).uses_lookup || chart.contents(repo).uses_capabilities);

    let is_unparsable = said.contains("parse error at") && !said.contains("not defined");
    let lacks_template =
        (said.contains("no template") || said.contains("not defined")) && !said.contains("calling tpl");
    let is_about_values =
        ["execution error", "nil pointer", "schema", "wrong type", "YAML parse error", "error calling"]
            .iter()
            .any(|words| said.contains(words));
    let has_all_values = release.is_exact && !release.install.values.is_partial && !release.has_unknown_values();
    let is_proven =
        is_unparsable || !lacks_dependency && (lacks_template || is_about_values && has_all_values && !asks_cluster);
    if !is_proven {
        return None;
    }
    let message = format!("Helm refuses this chart, so none of it is deployed: {}", gist(said));
    let finding = RENDER_FAILURE.at(place_of(said, release, repo).unwrap_or(release.install.span), message);
    Some(finding.help("correct the template, or give it the value that it needs"))
}

pub fn gist(said: &str) -> &str {
    let said = said.trim_end_matches("Use --debug flag to render out invalid YAML").trim();
    &said[..said.floor_char_boundary(400)]
}

/// The innermost template that Helm names.
fn place_of(said: &str, release: &Release, repo: &Repo) -> Option<Span> {
    let places: Vec<_> = PLACE.as_ref()?.captures_iter(said).collect();
    let place = places.iter().rfind(|place| place.get(2).is_some()).or(places.first())?;
    let id = template_at(&release.chart, place.get(1)?.as_str(), repo)?;
    let line = place.get(2).and_then(|line| line.as_str().parse().ok()).unwrap_or(1);
    Some(Span::new(id, repo.files.sources().file(id).line_range(line)))
}
