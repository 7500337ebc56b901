//! The pools, and the parts of them, that no values in the repo turn on. Whoever does so gets what they hold.

use super::actions::{self, Branch};
use super::run::Changes;
use super::{Release, lenient, refusal};
use crate::base::source::{FileId, Span};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Findings, Skip};
use crate::host::RunError;
use crate::k8s::object::Object;
use crate::load::discover::{Premise, WhatIf, written};
use crate::load::guess::sniff;
use crate::load::render::Repo;
use crate::yaml::{Node, Value};

#[derive(Default)]
pub struct SwitchedOff {
    pub what_ifs: Vec<WhatIf>,
    /// Templates that fail once a branch is on.
    pub findings: Findings,
}

/// A template that defines pools or classes.
struct Template<'a> {
    id: FileId,
    text: &'a str,
    /// Those with text that no release rendered.
    off: Vec<Branch<'a>>,
}

/// `rendered` are the objects of all releases of the chart. `release` is one of those.
pub fn of(release: &Release, rendered: &[&Object], repo: &Repo) -> SwitchedOff {
    let mut seen = spans_of(rendered);
    let mut templates: Vec<_> = release.pool_templates(repo).map(|id| Template::new(id, &seen, repo)).collect();

    let mut release = release.clone();
    release.install.values.is_partial = true;
    release.install.post_renderers.clear();
    let mut found = SwitchedOff::default();
    found.force(&release, &mut templates, repo);

    // No condition can force a `with`, a loop or a `default`. What those spell out can still be read.
    for what_if in &found.what_ifs {
        if what_if.within.is_empty() {
            gather_spans(&what_if.object.root, &mut seen);
        }
        seen.extend(&what_if.within);
    }
    let is_unseen =
        |body: Span| !seen.iter().any(|span| span.file == body.file && body.range().contains(&span.range().start));
    for template in &templates {
        found.what_ifs.extend(written::branches_of(template.id, repo.files.sources(), is_unseen));
    }
    found
}

/// The pools and classes that a release has once each `if` around a whole object is on. Its values decide the rest.
/// Fails with the skip that says why, if Helm then refuses the chart.
pub fn switched_on(release: &Release, rendered: &[&Object], repo: &Repo) -> Result<Vec<Object>, Box<Skip>> {
    let seen = spans_of(rendered);
    let mut changes = Changes::default();
    for mut template in release.pool_templates(repo).map(|id| Template::new(id, &seen, repo)) {
        template.keep_whole_objects();
        let edits: Vec<_> = template.branches_to_take(false).iter().filter_map(|it| it.taken()).flatten().collect();
        if let Some(path) = repo.files.sources().file(template.id).path.clone().filter(|_| !edits.is_empty()) {
            changes.templates.insert(path, actions::edited(template.text, edits));
        }
    }
    if changes.templates.is_empty() {
        return Ok(Vec::new());
    }
    let give_up = |why: &str| {
        let reason = format!("the pools and classes that its values leave off cannot be rendered: {why}");
        Box::new(release.skip(SkipKind::Unrendered, reason, repo))
    };
    let mut objects = match lenient::render(release, &release.effective_values(repo), changes, repo) {
        Ok(lenient) => lenient.built.content.objects,
        Err(RunError::Refused(_, said)) => return Err(give_up(refusal::gist(&said))),
        Err(error) => return Err(give_up(&error.to_string())),
    };
    let is_rendered = |new: &Object| rendered.iter().any(|it| it.kind == new.kind && it.id.name == new.id.name);
    objects.retain(|object| object.kind.provisions_nodes() && !is_rendered(object));
    Ok(objects)
}

impl SwitchedOff {
    /// Has Helm render the `if` branches that are off.
    fn force(&mut self, release: &Release, templates: &mut [Template], repo: &Repo) {
        if self.try_branches(release, templates, repo).is_ok() {
            return;
        }
        // A branch inside an object often prints the very value that is unset. Without those, the objects may render.
        templates.iter_mut().for_each(Template::keep_whole_objects);
        if let Err(said) = self.try_branches(release, templates, repo) {
            let reason =
                format!("the pools and classes that its values leave off are not checked: {}", refusal::gist(&said));
            self.findings.skip(release.skip(SkipKind::Unrendered, reason, repo));
        }
    }

    /// Fails with Helm's words, if it refuses the chart for no fault of the templates.
    fn try_branches(&mut self, release: &Release, templates: &[Template], repo: &Repo) -> Result<(), String> {
        let values = release.effective_values(repo);
        // One rendering cannot take both an `if` and its `else`.
        for takes_else in [false, true] {
            let taken: Vec<_> = templates.iter().map(|template| template.branches_to_take(takes_else)).collect();
            if !taken.iter().flatten().any(|branch| is_else(branch) == takes_else) {
                continue;
            }
            let mut changes = Changes::default();
            for (template, branches) in templates.iter().zip(&taken) {
                let edits = branches.iter().filter_map(|branch| branch.taken()).flatten().collect();
                let path = repo.files.sources().file(template.id).path.clone().unwrap_or_default();
                changes.templates.insert(path, actions::edited(template.text, edits));
            }
            let objects = match lenient::render(release, &values, changes, repo) {
                Ok(lenient) => lenient.built.content.objects,
                Err(RunError::Refused(_, said)) => {
                    self.findings.findings.push(refusal::fault_in_branch(&said, release, repo).ok_or(said)?);
                    continue;
                }
                Err(_) => continue,
            };
            for (template, branches) in templates.iter().zip(&taken) {
                let is_new =
                    |branch: &&&Branch| !takes_else || branches.iter().any(|it| is_else(it) && it.contains(branch));
                for branch in branches.iter().filter(is_new) {
                    let pools = objects.iter().filter(|object| object.kind.provisions_nodes());
                    self.what_ifs.extend(pools.filter_map(|object| template.what_if(object, branch, branches)));
                }
            }
        }
        Ok(())
    }
}

fn holds_object(body: &str) -> bool {
    body.contains("apiVersion:") && body.contains("spec:")
}

fn is_else(branch: &Branch) -> bool {
    branch.chain.len() > 1
}

impl<'a> Template<'a> {
    fn new(id: FileId, seen: &[Span], repo: &Repo<'a>) -> Self {
        let text = repo.files.text(id);
        let is_rendered = |branch: &Branch| seen.iter().any(|span| starts_in(*span, id, branch));
        let has_own_text = |branch: &Branch| {
            let mut lines = text[branch.body.clone()].lines().map(str::trim);
            lines.any(|line| !line.is_empty() && !line.starts_with("{{") && !line.starts_with('#') && line != "---")
        };
        // Where the API version is a choice, the other branches go with it, and may not be taken apart from it.
        let sets_version = |branch: &Branch| text[branch.body.clone()].contains("apiVersion:");
        let holds_object = |branch: &Branch| holds_object(&text[branch.body.clone()]);
        let mut off = actions::branches(text);
        let chooses_version = off.iter().any(|branch| sets_version(branch) && !holds_object(branch))
            || sniff::values_of(text, "apiVersion").any(|version| version.contains("{{"));
        off.retain(|branch| has_own_text(branch) && !is_rendered(branch) && (!chooses_version || holds_object(branch)));
        off.retain(|branch| branch.taken().is_some());
        Self { id, text, off }
    }

    /// Forgets the branches that hold only a part of an object.
    fn keep_whole_objects(&mut self) {
        self.off.retain(|branch| holds_object(&self.text[branch.body.clone()]));
    }

    /// One branch of each chain: its first that is off, or its last.
    fn branches_to_take(&self, takes_else: bool) -> Vec<&Branch<'a>> {
        let chain_start = |branch: &Branch| branch.chain.first().map(|action| action.range.start);
        let mut taken: Vec<_> = self.off.iter().filter(|branch| takes_else || !is_else(branch)).collect();
        taken.sort_by_key(|branch| (chain_start(branch), std::cmp::Reverse(branch.chain.len())));
        taken.dedup_by_key(|branch| chain_start(branch));
        taken
    }

    /// The object with this branch on, and with all that the other `taken` ones add left unknown.
    fn what_if(&self, object: &Object, branch: &Branch, taken: &[&Branch]) -> Option<WhatIf> {
        let mut object = object.clone();
        let others: Vec<_> = taken.iter().filter(|other| !other.contains(branch)).collect();
        let is_whole = object.root.entry("kind").is_some_and(|kind| starts_in(kind.key_span, self.id, branch));
        let mut within = Vec::new();
        if !is_whole {
            gather_within(&object.root, &|span| starts_in(span, self.id, branch), &mut within);
            if within.is_empty() {
                return None;
            }
        }
        // The values that turn a branch on may differ elsewhere too.
        let is_doubtful = |span: Span| {
            others.iter().any(|other| starts_in(span, self.id, other))
                || !is_whole && span.file != self.id && !within.contains(&span)
        };
        for part in ["metadata", "spec"] {
            if let Some(node) = object.root.get_mut(part) {
                forget_where(node, &is_doubtful);
            }
        }
        // A branch inside one that is off may well be on.
        let outermost = taken.iter().filter(|outer| outer.contains(branch)).min_by_key(|outer| outer.body.start)?;
        let switch = Span::new(self.id, outermost.chain.last()?.range.clone());
        Some(WhatIf { object, within, premise: Premise::Switch(switch) })
    }
}

fn starts_in(span: Span, template: FileId, branch: &Branch) -> bool {
    span.file == template && branch.body.contains(&span.range().start)
}

fn spans_of(objects: &[&Object]) -> Vec<Span> {
    let mut spans = Vec::new();
    for object in objects {
        gather_spans(&object.root, &mut spans);
    }
    spans
}

/// The spans of all keys and values.
fn gather_spans(node: &Node, spans: &mut Vec<Span>) {
    spans.push(node.span);
    spans.extend(node.entries().map(|entry| entry.key_span));
    for child in node.children() {
        gather_spans(child, spans);
    }
}

/// The spans of all that stands in the branch, or hangs from a key or an item there.
fn gather_within(node: &Node, is_in_branch: &dyn Fn(Span) -> bool, spans: &mut Vec<Span>) {
    let items = node.items().iter().map(|item| (item.span, item));
    for (start, child) in node.entries().map(|entry| (entry.key_span, &entry.value)).chain(items) {
        if is_in_branch(start) || child.children().next().is_none() && is_in_branch(child.span) {
            spans.push(start);
            gather_spans(child, spans);
        } else {
            gather_within(child, is_in_branch, spans);
        }
    }
}

fn forget_where(node: &mut Node, is_doubtful: &dyn Fn(Span) -> bool) {
    if let Value::Map(entries) = &mut node.value {
        for entry in entries.iter_mut().filter(|entry| is_doubtful(entry.key_span)) {
            entry.certain = false;
            entry.value.forget();
        }
    }
    let is_list = node.is_list();
    for child in node.children_mut() {
        // A map's span is that of its first key, which says nothing of the others.
        let is_scalar = child.children().next().is_none();
        if (is_scalar || is_list) && is_doubtful(child.span) {
            child.forget();
        }
        forget_where(child, is_doubtful);
    }
}
