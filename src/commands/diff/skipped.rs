//! The changed files that have a say in a part that is skipped.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::terraform_inputs::{self, code_of};
use crate::base::paths::{self, file_name, normalize, parent};
use crate::base::source::Sources;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::diagnostic::rule::Severity;
use crate::load::project::Project;
use crate::load::revision::BothSides;
use crate::load::{Form, Rendering, Scope, SourceKind, names, sniff};
use crate::yaml::{self, Document, Node, Placeholders};

/// Lists a file with its reason, and with its scope where that is known.
pub(super) type Add<'a> = dyn FnMut(Option<&Scope>, &str, String) + 'a;

pub(super) fn has_new_code(path: &Path, sides: &BothSides) -> bool {
    let [before, after] = sides.texts(path);
    sides.request.host.is_dir(path) || !code_of(&before).eq(code_of(&after))
}

/// A skip is for a part that could hold something of ours, so a change to that part, or to what it names, is unknown.
pub(super) fn by_skips(sides: &BothSides, project: &Project, add: &mut Add) {
    let mut skips = project.read_faults().skips;
    skips.retain(|skip| !skip.is_placeholder() && (!skip.is_switched_off || is_block_edited(skip, project, sides)));
    skips.retain(|skip| !stops_deployer(skip, sides));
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
        let reason = reason.filter(|skip| !is_count(skip) || !only_patches_others(path, sides));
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

/// Whether the deployer stops at the same fault on both sides, and so deploys nothing on either.
fn stops_deployer(skip: &Skip, sides: &BothSides) -> bool {
    let is_same = |other: &&Skip| other.file == skip.file && other.reason == skip.reason;
    sides.base.project.findings.skips.iter().any(|other| is_same(&other))
        && sides.now.project.findings.skips.iter().filter(is_same).any(|now| now.deploys_nothing)
}

/// Whether the deployers in a file change only in patches for kinds that are not Karpenter's.
fn only_patches_others(path: &Path, sides: &BothSides) -> bool {
    let is_for_others = |patch: &Node| {
        let text = patch.to_json().to_string();
        let names_kind = patch.str_at("target.kind").is_some() || !patch.has("target");
        names_kind
            && !sniff::names_provisioning_kind(&text)
            && !sniff::may_deliver(&text)
            && !text.contains("HelmRelease")
    };
    let sources = Sources::default();
    let [before, after] = sides.texts(path).map(|text| {
        let id = sources.add(String::new(), None, text.clone());
        let without_them = |document: Document| {
            let mut root = document.root?;
            let patches = root.get_mut("spec").and_then(|spec| spec.remove("patches"));
            patches.is_none_or(|it| it.value.items().iter().all(is_for_others)).then(|| root.to_json())
        };
        yaml::parse(id, &text, Placeholders::Literal).into_iter().map(without_them).collect::<Option<Vec<_>>>()
    });
    before.is_some() && before == after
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
pub(super) fn by_renderings(sides: &BothSides, add: &mut Add) {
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
