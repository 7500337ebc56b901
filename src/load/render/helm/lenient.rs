//! Renders what can be rendered of a chart that Helm refuses for want of a value or a dependency.
//!
//! Helm stops at the first action that fails, in any template. So it is given a copy without the templates that cannot
//! yield a pool, and then without each action that it stops at.

use std::path::Path;

use super::actions::{self, Action};
use super::chart::Found;
use super::run::Changes;
use super::{Release, refusal};
use crate::base::paths::file_name;
use crate::host::RunError;
use crate::load::guess::sniff;
use crate::load::render::{Built, Repo};
use crate::yaml::{Node, UNKNOWN};

/// Each is a run of Helm.
const MAX_ATTEMPTS: usize = 8;

pub struct Lenient {
    pub built: Built,
    /// An action that bears on the pools was left out, so the result only resembles what will be deployed.
    pub is_approximate: bool,
}

pub fn render(release: &Release, values: &Node, mut changes: Changes, repo: &Repo) -> Result<Lenient, RunError> {
    let templates = release.chart.templates(repo);
    let (related, unrelated): (Vec<_>, Vec<_>) =
        templates.into_iter().partition(|(path, text)| bears_on_pools(path, text));
    changes.templates.extend(unrelated.into_iter().map(|(path, _)| (path, String::new())));
    changes.skips_schema = true;

    let mut attempts = 0;
    loop {
        let error = match release.render(values, &changes, repo) {
            Ok(built) => return Ok(Lenient { built, is_approximate: attempts > 0 }),
            Err(error) => error,
        };
        attempts += 1;
        let RunError::Refused(_, said) = &error else { return Err(error) };
        if attempts == MAX_ATTEMPTS || !refusal::waits_for_input(said) {
            return Err(error);
        }
        let before = changes.clone();
        changes.dropped_archives.extend(unrelated_archive_in(said, release));
        if said.contains("execution error") {
            for (path, written) in &related {
                let text = changes.templates.entry(path.clone()).or_insert_with(|| (*written).to_owned());
                *text = without_requirements(text);
            }
            changes.templates.retain(|path, text| !related.contains(&(path.clone(), text.as_str())));
        }
        if changes == before && leave_out_culprit(said, release, &mut changes, repo).is_none() {
            return Err(error);
        }
    }
}

/// The packed dependency that Helm stopped in, if it defines no pool or class.
fn unrelated_archive_in(said: &str, release: &Release) -> Option<String> {
    let mut dependencies = release.chart.dependencies.iter();
    let culprit = dependencies.find(|dependency| said.contains(&format!("/charts/{}/", dependency.alias)))?;
    matches!(&culprit.found, Found::Packed(text) if !sniff::defines_object(text)).then(|| culprit.name.clone())
}

/// Whether it could yield a pool or a class, or lend a definition to a template that does.
fn bears_on_pools(path: &Path, text: &str) -> bool {
    let is_helper = file_name(path).starts_with('_') || text.contains("define \"");
    is_helper || file_name(path) != "NOTES.txt" && sniff::may_render_pool(text)
}

/// `required "why" X` has the shape of `default "text" X`.
fn without_requirements(template: &str) -> String {
    let relax = |action: Action| {
        let mut parts = action.code.split("required \"");
        let mut code = parts.next()?.to_owned();
        for part in parts {
            let (_, after_message) = part.split_once('"').filter(|(message, _)| !message.ends_with('\\'))?;
            code += &format!("default \"{UNKNOWN}\"{after_message}");
        }
        Some(action.becomes(&code))
    };
    actions::edited(template, actions::all(template).filter_map(relax).collect())
}

fn leave_out_culprit(said: &str, release: &Release, changes: &mut Changes, repo: &Repo) -> Option<()> {
    let culprit = refusal::places_in(said, release, repo).into_iter().find(|place| place.line.is_some())?;
    let file = repo.files.sources().file(culprit.file);
    let text = changes.templates.entry(file.path.clone()?).or_insert_with(|| file.text.clone());
    let (line_start, line) = crate::base::text::lines(text).nth(culprit.line?.checked_sub(1)?)?;
    let offset = line_start + culprit.column;
    let action = actions::all(text).find(|action| action.range.contains(&offset))?;

    let declared = action.code.split_once("= ").map(|(start, _)| start).filter(|start| !start.contains('"'));
    let code = match (action.split(), declared) {
        (("range", _), Some(start)) => format!("{start}= list"),
        (("range", _), None) => "range list".into(),
        (("if" | "with", _), Some(start)) => format!("{start}= false"),
        ((keyword @ ("if" | "with"), _), None) => format!("{keyword} {}", action.is_forced()),
        (("else", _), _) => format!("else if {}", action.is_forced()),
        (_, Some(start)) => format!("{start}= \"{UNKNOWN}\""),
        // What it would add to a map or a list is unknown all the same, since the values count as incomplete.
        _ if line.trim() == &text[action.range.clone()] => "\"\"".into(),
        _ => format!("\"{UNKNOWN}\""),
    };
    if action.code == code {
        return None;
    }
    *text = actions::edited(text, vec![action.becomes(&code)]);
    Some(())
}
