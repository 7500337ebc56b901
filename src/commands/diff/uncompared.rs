//! The changed files that could bear on nodes, and whose effect was not followed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::terraform_inputs::code_of;
use super::{is_compared, terraform_inputs};
use crate::base::paths::{self, normalize, parent, relative};
use crate::base::text;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::load::project::Project;
use crate::load::revision::{BothSides, Side};
use crate::load::{Form, Rendering, Scope};
use crate::yaml::Node;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Uncompared {
    /// Empty where it is not known to be for one cluster.
    pub scope: String,
    pub file: String,
    pub reason: String,
}

pub(super) fn find(sides: &BothSides) -> Vec<Uncompared> {
    let mut found = BTreeMap::new();
    let mut add = |scope: Option<&Scope>, file: &str, reason: String| {
        let scope = scope.filter(|scope| scope.is_cluster).map(|scope| scope.name.clone()).unwrap_or_default();
        found.entry((file.to_owned(), scope)).or_insert(reason);
    };
    for side in [&sides.now, &sides.base] {
        by_skips(sides, &side.project, &mut add);
    }
    by_revisions(sides, &mut add);
    by_unknowns(sides, &mut add);
    found.into_iter().map(|((file, scope), reason)| Uncompared { scope, file, reason }).collect()
}

/// In the placeholder for what a helmfile's template reads from a file.
const UNREAD_FILE: &str = "readFile";

type Add<'a> = dyn FnMut(Option<&Scope>, &str, String) + 'a;

fn name_of(path: &Path, sides: &BothSides) -> String {
    relative(&sides.request.cwd, path).display().to_string()
}

fn has_new_code(path: &Path, sides: &BothSides) -> bool {
    let [before, after] = sides.texts(path);
    sides.request.host.is_dir(path) || !code_of(&before).eq(code_of(&after))
}

/// A skip is for a part that could hold something of ours, so a change to that part, or to what it names, is unknown.
fn by_skips(sides: &BothSides, project: &Project, add: &mut Add) {
    let skips: Vec<Skip> = project.read_faults().skips.into_iter().filter(|skip| !skip.is_placeholder()).collect();
    if skips.is_empty() {
        return;
    }
    let objects = project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    let followed: FxHashSet<_> = objects.map(|object| &project.sources.file(object.root.span.file).name).collect();
    let texts: FxHashMap<_, _> = project.sources.iter().map(|(_, file)| (&file.name, &file.text)).collect();
    for path in &sides.changed {
        let name = name_of(path, sides);
        let is_in = |part: &String| path.starts_with(normalize(&sides.request.cwd, part));
        let is_beside = |skip: &&Skip| {
            let is_named = Form::of(path).is_none_or(|form| form != Form::Manifest)
                && texts.get(&skip.file).is_some_and(|text| paths::is_named_in(path, text));
            !followed.contains(&name) && (is_named || skip.concerns.iter().any(is_in))
        };
        let reason = match skips.iter().find(|skip| is_in(&skip.file)) {
            Some(skip) => Some(skip.reason.clone()),
            None => skips.iter().find(is_beside).map(|skip| format!("{} uses it, and {}", skip.file, skip.reason)),
        };
        if let Some(reason) = reason.filter(|_| has_new_code(path, sides)) {
            add(None, &name, reason);
        }
    }
}

/// A deployer that moves from or to a revision that cannot be read here.
fn by_revisions(sides: &BothSides, add: &mut Add) {
    fn renderings(side: &Side) -> impl Iterator<Item = (&Scope, &Rendering)> {
        let scopes = side.project.scopes.iter().map(|admitted| &admitted.scope);
        scopes.flat_map(|scope| scope.renderings.iter().map(move |rendering| (scope, rendering)))
    }
    let revision = |rendering: &Rendering| rendering.deployer.as_ref()?.revision.clone();
    let unread = |side: &Side, rendering: &Rendering| {
        let is_read =
            |name: &String| side.pins.iter().any(|it| it.revision == *name && it.scope_with(rendering).is_some());
        revision(rendering).filter(|name| !is_read(name))
    };
    let earlier: FxHashMap<_, _> = renderings(&sides.base).map(|(_, rendering)| (&rendering.name, rendering)).collect();
    for (scope, now) in renderings(&sides.now).filter(|(_, now)| !now.objects.is_empty()) {
        let Some((was, deployer)) = earlier.get(&now.name).zip(now.deployer.as_ref()) else { continue };
        if revision(was) != revision(now)
            && let Some(name) = unread(&sides.now, now).or_else(|| unread(&sides.base, was))
        {
            let reason = format!(
                "{} \"{}\" moves to another revision, and `{name}` is no tag or commit that git has here",
                deployer.kind, deployer.name
            );
            add(Some(scope), &sides.now.project.sources.file(deployer.span.file).name, reason);
        }
    }
}

fn gather_unknowns<'n>(node: &'n Node, found: &mut Vec<&'n Node>) {
    if node.is_unknown() || node.as_str().is_some_and(crate::yaml::placeholder::contains) {
        found.push(node);
    }
    for child in node.children() {
        gather_unknowns(child, found);
    }
}

/// An unknown value is the same on both sides only while what it is made from is.
fn by_unknowns(sides: &BothSides, add: &mut Add) {
    let project = &sides.now.project;
    let mut inputs = FxHashMap::default();
    for scope in project.scopes.iter().map(|admitted| &admitted.scope) {
        for object in scope.objects.iter().filter(|object| is_compared(object) && !object.context) {
            let mut unknowns = Vec::new();
            gather_unknowns(object.spec().unwrap_or(&object.root), &mut unknowns);
            let rendering = || scope.renderings.iter().find(|rendering| rendering.objects.contains(&object.id));
            let Some(rendering) = unknowns.first().and_then(|_| rendering()) else { continue };
            if unknowns.iter().any(|unknown| unknown.written().is_some_and(|text| text.contains(UNREAD_FILE))) {
                let texts = || {
                    project
                        .sources
                        .iter()
                        .filter(|(_, file)| file.path.as_ref().is_some_and(|path| rendering.reads.files.contains(path)))
                };
                let unread = sides.changed.iter().filter(|path| !rendering.reads.files.contains(path));
                for path in unread.filter(|path| texts().any(|(_, file)| paths::is_named_in(path, &file.text))) {
                    add(
                        Some(scope),
                        &name_of(path, sides),
                        format!("{object} takes a value from it through `readFile`, which is not run"),
                    );
                }
            }
            let code = rendering.reads.files.iter().filter(|path| Form::of(path) == Some(Form::Terraform));
            for folder in code.map(|path| parent(path)).collect::<BTreeSet<_>>() {
                let changed = inputs.entry(folder).or_insert_with(|| terraform_inputs::changed_in(folder, sides));
                for unknown in &unknowns {
                    let texts = [unknown.written().unwrap_or_default(), project.sources.text(unknown.span)];
                    if let Some((address, path)) = texts.iter().find_map(|text| changed.used_by(text)) {
                        add(
                            Some(scope),
                            &name_of(path, sides),
                            takes_from(object, &format!("`{}`", text::excerpt(address))),
                        );
                    }
                }
            }
        }
    }
}

fn takes_from(object: &Object, input: &str) -> String {
    format!("{object} takes a value from {input}, which changes, and is known only when it is applied")
}
