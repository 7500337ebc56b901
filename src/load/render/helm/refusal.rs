//! Tells why Helm refuses a release: for a fault in the repo, or because it waits for something.

use std::sync::LazyLock;

use regex::Regex;

use super::chart::Found;
use super::{Release, template_at};
use crate::base::source::{FileId, Span};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::Severity;
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::render::Repo;
use crate::yaml::{Entry, Node};

/// A template's path as Helm prints it, and perhaps a line and a column.
static MENTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"([\w.-]+/(?:[\w.-]+/)*templates/[\w./-]+\w)(?::(\d+))?(?::(\d+))?").ok());

const HELP: &str = "correct the template, or give it the value that it needs";

/// What Helm's words say of the cause.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// No values could mend it.
    Template,
    /// A named template or a function is not there. A dependency may bring it.
    MissingDefinition,
    Values,
    Other,
}

fn cause_of(said: &str) -> Cause {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    let is_in_a_value = says(&["calling tpl"]);
    if says(&["no template", "not defined"]) && !is_in_a_value {
        Cause::MissingDefinition
    } else if says(&["parse error at", "wrong number of args"]) && !is_in_a_value {
        Cause::Template
    } else if says(&["execution error", "nil pointer", "schema", "wrong type", "YAML parse error", "error calling"])
        || says(&["can't evaluate field", "range can't iterate", "invalid value; expected"])
    {
        Cause::Values
    } else {
        Cause::Other
    }
}

/// Whether other values, or a dependency, could get Helm past it.
pub fn waits_for_input(said: &str) -> bool {
    matches!(cause_of(said), Cause::Values | Cause::MissingDefinition)
}

/// The finding, if nobody could install the release as the repo describes it.
pub fn fault(said: &str, release: &Release, values: &Node, repo: &Repo) -> Option<Finding> {
    let charts = release.chart.with_subcharts(repo);
    let mut dependencies = charts.iter().flat_map(|chart| &chart.dependencies);
    let lacks_dependency = dependencies.any(|dependency| matches!(dependency.found, Found::Remote));
    let asks_cluster =
        charts.iter().any(|chart| chart.contents(repo).uses_lookup || chart.contents(repo).uses_capabilities);
    let has_all_values = release.is_exact && !release.install.values.is_partial && !release.has_unknown_values();
    let is_proven = match cause_of(said) {
        Cause::Template => true,
        Cause::MissingDefinition => !lacks_dependency,
        Cause::Values => !lacks_dependency && has_all_values && !asks_cluster,
        Cause::Other => false,
    };
    let place = place_of(said, release, repo);
    if is_proven {
        let message = format!("Helm refuses this chart, so none of it is deployed: {}", gist(said));
        return Some(RENDER_FAILURE.at(place, message).help(HELP));
    }
    let (lacking, key) = entry_that_lacks(said, values)?;
    let message = format!("Helm refuses this chart unless other values add `{key}` here, as the other entries have it");
    let finding = RENDER_FAILURE.at(lacking, message).severity(Severity::Warning);
    Some(
        finding
            .related(place, "this reads it of each entry")
            .help(format!("add `{key}`, or give it a default in the template")),
    )
}

/// The finding for a template that fails whatever the values are, once a branch that is off is taken.
pub fn fault_in_branch(said: &str, release: &Release, repo: &Repo) -> Option<Finding> {
    let message = format!("Helm refuses this chart as soon as values turn this part on: {}", gist(said));
    let finding = RENDER_FAILURE.at(place_of(said, release, repo), message).severity(Severity::Warning);
    // The chart parsed as it is written, so a parse error would come from the change to its conditions.
    (cause_of(said) == Cause::Template && !said.contains("parse error at"))
        .then(|| finding.help("correct the template"))
}

/// Where a loop fails on `$item.key.more`: the entry without that key, among others that have it.
fn entry_that_lacks<'a>(said: &'a str, values: &Node) -> Option<(Span, &'a str)> {
    fn find(node: &Node, key: &str) -> Option<Span> {
        let items = node.items().iter().map(|item| (item.span, item));
        let members = node.entries().map(|Entry { key_span, value, .. }| (*key_span, value)).chain(items);
        let (having, lacking): (Vec<_>, Vec<_>) = members.partition(|(_, member)| member.has(key));
        let here = lacking.first().filter(|_| !having.is_empty() && lacking.iter().all(|(_, member)| member.is_map()));
        here.map(|(span, _)| *span).or_else(|| node.children().find_map(|child| find(child, key)))
    }
    let (before, after) = said.split_once("nil pointer evaluating")?;
    let chain = before.rsplit_once(" at <")?.1.split('>').next()?;
    let [_, key, field, ..] = chain.split('.').collect::<Vec<_>>()[..] else { return None };
    if key == "Values" || !after.contains(&format!(".{field}")) {
        return None;
    }
    Some((values.children().find_map(|collection| find(collection, key))?, key))
}

pub fn gist(said: &str) -> &str {
    let said = said.trim_end_matches("Use --debug flag to render out invalid YAML").trim();
    &said[..said.floor_char_boundary(400)]
}

pub struct Mention {
    pub file: FileId,
    pub line: Option<usize>,
    /// In bytes, from 0.
    pub column: usize,
}

/// The templates that Helm names, the outermost first.
pub fn places_in(said: &str, release: &Release, repo: &Repo) -> Vec<Mention> {
    let mention = |found: regex::Captures| {
        let number = |group| found.get(group).and_then(|digits| digits.as_str().parse().ok());
        let file = template_at(&release.chart, found.get(1)?.as_str(), repo)?;
        Some(Mention { file, line: number(2), column: number(3).unwrap_or(0) })
    };
    MENTION.iter().flat_map(|pattern| pattern.captures_iter(said)).filter_map(mention).collect()
}

/// The line of the innermost template that Helm names, or else what asks for the release.
fn place_of(said: &str, release: &Release, repo: &Repo) -> Span {
    let places = places_in(said, release, repo);
    let Some(place) = places.iter().rfind(|place| place.line.is_some()).or(places.first()) else {
        return release.install.span;
    };
    Span::new(place.file, repo.files.sources().file(place.file).line_range(place.line.unwrap_or(1)))
}
