//! The changed files that could bear on nodes, and whose effect was not followed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::skipped::{Add, by_renderings, by_skips};
use super::unknown_inputs::Modules;
use super::{foreign, identity, is_compared};
use crate::base::paths::{self, parent};
use crate::base::text;
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::load::revision::{BothSides, Side};
use crate::load::{Form, Rendering, Scope};
use crate::simulate::instance_manager::CONFIG_NAME;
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
    by_renderings(sides, &mut add);
    by_revisions(sides, &mut add);
    by_unknowns(sides, &mut add);
    for (file, reason) in foreign::changes(sides) {
        add(None, &file, reason);
    }
    found.into_iter().map(|((file, scope), reason)| Uncompared { scope, file, reason }).collect()
}

/// In the placeholder for what a helmfile's template reads from a file.
const UNREAD_FILE: &str = "readFile";

/// A deployer that moves from or to a revision that cannot be read here.
fn by_revisions(sides: &BothSides, add: &mut Add) {
    fn renderings(side: &Side) -> impl Iterator<Item = (&Scope, &Rendering)> {
        let scopes = side.project.scopes.iter().map(|admitted| &admitted.scope);
        scopes.flat_map(|scope| scope.renderings.iter().map(move |rendering| (scope, rendering)))
    }
    let revision = |rendering: &Rendering| Some(rendering.deployer.as_ref()?.pin.as_ref()?.revision.clone());
    let unread = |side: &Side, rendering: &Rendering| {
        let is_read =
            |name: &String| side.pins.iter().any(|it| it.revision == *name && it.scope_with(rendering).is_some());
        revision(rendering).filter(|name| !is_read(name))
    };
    let earlier: FxHashMap<_, _> = renderings(&sides.base).map(|(_, rendering)| (&rendering.name, rendering)).collect();
    for (scope, now) in renderings(&sides.now).filter(|(_, now)| now.objects.iter().any(is_compared_id)) {
        let Some((was, deployer)) = earlier.get(&now.name).zip(now.deployer.as_ref()) else { continue };
        if revision(was) != revision(now)
            && let Some(name) = unread(&sides.now, now).or_else(|| unread(&sides.base, was))
        {
            let reason = format!(
                "{} \"{}\" moves to another revision, and `{name}` is no tag or commit that git has here",
                deployer.kind, deployer.name
            );
            let place = deployer.pin.as_ref().map_or(deployer.span, |pin| pin.by);
            add(Some(scope), &sides.now.project.sources.file(place.file).name, reason);
        }
    }
}

fn is_compared_id(id: &ObjectId) -> bool {
    Kind::of(id.group(), &id.kind).provisions_nodes() || id.name == CONFIG_NAME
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
    let mut modules = Modules::new(sides);
    let earlier = sides.base.project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    let earlier: FxHashSet<_> = earlier.map(|object| identity(&object.id)).collect();
    // One that is new has no nodes yet.
    let is_lasting =
        |object: &&Object| is_compared(object) && !object.context && earlier.contains(&identity(&object.id));
    for scope in project.scopes.iter().map(|admitted| &admitted.scope) {
        for object in scope.objects.iter().filter(is_lasting) {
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
                        &sides.name_of(path),
                        format!("{object} takes a value from it through `readFile`, which is not run"),
                    );
                }
            }
            let code = rendering.reads.files.iter().filter(|path| Form::of(path) == Some(Form::Terraform));
            let folders: BTreeSet<_> = code.map(|path| parent(path)).collect();
            for unknown in unknowns.iter().filter(|_| !folders.is_empty()) {
                let (value, code) = (unknown.written().unwrap_or_default(), project.sources.text(unknown.span));
                if let Some((address, path)) = modules.cause(&folders, value, code) {
                    add(
                        Some(scope),
                        &sides.name_of(&path),
                        takes_from(object, &format!("`{}`", text::excerpt(&address))),
                    );
                }
            }
        }
    }
}

fn takes_from(object: &Object, input: &str) -> String {
    format!("{object} takes a value from {input}, which changes, and is known only when it is applied")
}
