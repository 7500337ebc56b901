//! The changed files that could bear on nodes, and whose effect was not followed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::terraform_inputs::code_of;
use super::unknown_inputs::Modules;
use super::{foreign, identity, is_compared, terraform_inputs};
use crate::base::paths::{self, file_name, normalize, parent};
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::diagnostic::rule::Severity;
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::load::project::Project;
use crate::load::revision::{BothSides, Side};
use crate::load::{Form, Rendering, Scope, SourceKind, names, sniff};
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

type Add<'a> = dyn FnMut(Option<&Scope>, &str, String) + 'a;

pub(super) fn has_new_code(path: &Path, sides: &BothSides) -> bool {
    let [before, after] = sides.texts(path);
    sides.request.host.is_dir(path) || !code_of(&before).eq(code_of(&after))
}

/// A skip is for a part that could hold something of ours, so a change to that part, or to what it names, is unknown.
fn by_skips(sides: &BothSides, project: &Project, add: &mut Add) {
    let mut skips = project.read_faults().skips;
    skips.retain(|skip| !skip.is_placeholder() && (!skip.is_switched_off || is_block_edited(skip, project, sides)));
    // A test makes its own pools, and deploys none.
    skips.retain(|skip| Form::of(Path::new(&skip.file)) != Some(Form::Program) || !names::is_among_tests(&skip.file));
    if skips.is_empty() {
        return;
    }
    for skip in &skips {
        if let Some(path) = edited_input(skip, project, sides).filter(|path| sides.name_of(path) != skip.file) {
            add(None, &sides.name_of(&path), format!("{} uses it, and {}", skip.file, skip.reason));
        }
    }
    let objects = project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    let followed: FxHashSet<_> = objects.map(|object| &project.sources.file(object.root.span.file).name).collect();
    let texts: FxHashMap<_, _> = project.sources.iter().map(|(_, file)| (&file.name, &file.text)).collect();
    for (position, path) in sides.changed.iter().enumerate() {
        let name = sides.name_of(path);
        let is_data = || {
            let holds_objects = || sides.texts(path).iter().any(|text| sniff::holds_objects(text));
            Form::of(path) != Some(Form::Manifest) || !sides.is_read(position) && !holds_objects()
        };
        let is_in = |part: &String| path.starts_with(normalize(&sides.request.cwd, part));
        let is_beside = |skip: &&Skip| {
            let is_named = texts.get(&skip.file).is_some_and(|text| paths::is_named_in(path, text))
                && !has_nearer_namesake(path, &normalize(&sides.request.cwd, &skip.file), sides)
                && is_data();
            !followed.contains(&name) && (is_named || skip.concerns.iter().any(is_in))
        };
        let is_about = |skip: &&Skip| is_in(&skip.file);
        let reason =
            skips.iter().filter(is_about).min_by_key(|skip| is_count(skip)).or_else(|| skips.iter().find(is_beside));
        let reason = reason.map(|skip| match (is_count(skip), is_about(&skip)) {
            (true, _) => {
                "a deployer that it has a say in is not followed, and may deploy pools; `--verbose` says why".into()
            }
            (false, true) => skip.reason.clone(),
            (false, false) => format!("{} uses it, and {}", skip.file, skip.reason),
        });
        if let Some(reason) = reason.filter(|_| has_new_code(path, sides)) {
            add(None, &name, reason);
        }
    }
}

/// Whether a name in `user` more likely means another file, which lies closer to it.
fn has_nearer_namesake(path: &Path, user: &Path, sides: &BothSides) -> bool {
    let text = sides.request.host.text(user).unwrap_or_default();
    let has_its_folder = text.contains(&format!("{}/{}", file_name(parent(path)), file_name(path)));
    let mut nearer = user.ancestors().skip(1).take_while(|folder| !path.starts_with(folder));
    !has_its_folder && nearer.any(|folder| sides.request.host.is_file(&folder.join(file_name(path))))
}

fn text_of<'p>(skip: &Skip, project: &'p Project) -> Option<&'p str> {
    project.sources.iter().find(|(_, file)| file.name == skip.file).map(|(_, file)| &*file.text)
}

/// The file in which the Terraform block that a skip is for changes, or a block or a local that it uses does.
fn edited_input(skip: &Skip, project: &Project, sides: &BothSides) -> Option<PathBuf> {
    let path =
        Some(normalize(&sides.request.cwd, &skip.file)).filter(|path| Form::of(path) == Some(Form::Terraform))?;
    let address = terraform_inputs::address_at(text_of(skip, project)?, skip.line?)?;
    Some(terraform_inputs::changed_in(parent(&path), sides).used_by(&address)?.1.to_owned())
}

/// The same, or a template that its file names changes.
fn is_block_edited(skip: &Skip, project: &Project, sides: &BothSides) -> bool {
    let is_named = |path: &PathBuf| {
        Form::of(path) != Some(Form::Terraform)
            && text_of(skip, project).is_none_or(|text| paths::is_named_in(path, text))
    };
    edited_input(skip, project, sides).is_some() || sides.changed.iter().any(is_named)
}

/// Whether it is the one skip for several deployers, which names the first and concerns them all.
fn is_count(skip: &Skip) -> bool {
    skip.kind == SkipKind::Unsupported && skip.concerns.contains(&skip.file)
}

/// A skip names one line, and any other file that the rendering reads may decide what is left out as well.
fn by_renderings(sides: &BothSides, add: &mut Add) {
    for (project, changed) in sides.with_changed_paths() {
        // An error tells of the part that it breaks.
        if project.findings.findings.iter().any(|finding| finding.severity == Severity::Error) {
            continue;
        }
        let renderings = project.scopes.iter().flat_map(|admitted| &admitted.scope.renderings);
        // The other files of a module or a folder are read, whatever becomes of the one that is skipped.
        let is_one_piece = |it: &&Rendering| !matches!(it.kind, SourceKind::Terraform | SourceKind::Directory);
        for rendering in renderings.filter(|it| it.is_incomplete).filter(is_one_piece) {
            let read = changed.iter().zip(&sides.changed).filter(|(path, _)| rendering.reads.includes(path));
            let is_code = |path: &Path| Form::of(path).is_some() || path.extension().is_some_and(|it| it == "tpl");
            let read = read.filter(|(path, _)| rendering.reads.files.contains(path) || is_code(path));
            for (_, path) in read.filter(|(_, path)| has_new_code(path, sides)) {
                add(None, &sides.name_of(path), format!("{} reads it, and cannot be rendered whole", rendering.name));
            }
        }
    }
}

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
