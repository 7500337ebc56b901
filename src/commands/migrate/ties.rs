//! Which files must change together.

use std::collections::{BTreeMap, BTreeSet};

use super::document::Document;
use super::files::{self, File};
use super::keys;
use super::pass::Pass;
use crate::base::paths::parent;
use crate::k8s::object::Kind;

/// The position of a file, and of one that must wait for it.
type Tie = (usize, usize);

/// For each file, those that would not work without its conversion.
pub(super) struct Ties(BTreeMap<usize, BTreeSet<usize>>);

impl Ties {
    /// `with_leftovers` are the files that use the old API where it could not be read.
    pub fn of(pass: &Pass, with_leftovers: &[usize]) -> Self {
        let mut ties = of_pools(pass);
        ties.extend(undecided(pass).into_iter().flat_map(|file| of_patch(pass, file)));
        ties.extend(with_leftovers.iter().flat_map(|&file| of_leftovers(pass, file)));
        let mut waiting = BTreeMap::<_, BTreeSet<_>>::new();
        for (cause, file) in ties {
            waiting.entry(cause).or_default().insert(file);
        }
        Self(waiting)
    }

    /// The files that stay as they are: those that need a decision, and those that wait for them.
    pub fn hold_back(&self, pass: &mut Pass) -> BTreeSet<usize> {
        let mut held = undecided(pass);
        let mut causes = held.clone();
        while let Some(cause) = causes.pop_first() {
            for &file in self.0.get(&cause).into_iter().flatten().filter(|&&file| held.insert(file)) {
                causes.insert(file);
                let text = format!("it is left alone, since it must change together with {}", pass.files[cause].name);
                pass.hold(file, text);
            }
        }
        held
    }
}

fn undecided(pass: &Pass) -> BTreeSet<usize> {
    pass.notes.iter().filter(|(_, note)| note.needs_decision).map(|(file, _)| *file).collect()
}

/// A Provisioner whose name is a placeholder may be the one that any workload selects.
fn selects(file: &File, pool: &Document) -> bool {
    pool.object.kind == Kind::Provisioner
        && keys::mentions_pool_label(&file.text)
        && pool.object.name().is_none_or(|name| file.text.contains(name))
}

/// A pool goes with its class, and a Provisioner's workloads wait for it.
fn of_pools(pass: &Pass) -> Vec<Tie> {
    let mut ties = Vec::new();
    let selecting: Vec<_> =
        (0..pass.files.len()).filter(|&file| keys::mentions_pool_label(&pass.files[file].text)).collect();
    for (pool, class) in pass.documents.iter().zip(&pass.classes) {
        if !pool.is_old() || !pool.object.kind.is_pool() {
            continue;
        }
        if let Some(class) = class.map(|class| &pass.documents[class]).filter(|class| class.is_old()) {
            ties.extend([(pool.file, class.file), (class.file, pool.file)]);
        }
        let workloads = selecting.iter().copied().filter(|&other| selects(&pass.files[other], pool));
        ties.extend(workloads.map(|other| (pool.file, other)));
    }
    ties
}

/// The old objects that a file patches wait for it.
fn of_patch(pass: &Pass, position: usize) -> Vec<Tie> {
    let file = &pass.files[position];
    let Some(path) = &file.path else { return Vec::new() };
    let patched = files::patched_by(path, pass.host);
    // A file that its kustomization lists as a resource is no patch.
    if !file.is_kustomization() && patched.contains(path) {
        return Vec::new();
    }
    let is_patched = |document: &&Document| {
        document.is_old() && pass.files[document.file].path.as_ref().is_some_and(|path| patched.contains(path))
    };
    pass.documents.iter().filter(is_patched).map(|document| (position, document.file)).collect()
}

/// What could not be read may be the missing partner of an object in its folder, or the Provisioner of a workload.
fn of_leftovers(pass: &Pass, position: usize) -> Vec<Tie> {
    let folder_of = |file: usize| pass.files[file].path.as_deref().map(parent);
    let pools = || pass.documents.iter().filter(|document| document.object.kind.is_pool());
    let used: BTreeSet<_> = pass.classes.iter().flatten().copied().collect();
    let text = &pass.files[position].text;
    let mut ties = Vec::new();
    for (number, document) in pass.documents.iter().enumerate() {
        let may_be_partner = match document.object.kind.is_pool() {
            true => document.class_name().is_some() && pass.classes[number].is_none(),
            false => !used.contains(&number) || text.contains(document.object.id.name.as_str()),
        };
        if may_be_partner && document.is_old() && folder_of(document.file) == folder_of(position) {
            ties.push((position, document.file));
        }
    }
    if text.contains("Provisioner") {
        let lacks_pool =
            |file: &File| keys::mentions_pool_label(&file.text) && !pools().any(|pool| selects(file, pool));
        ties.extend(
            (0..pass.files.len()).filter(|&other| lacks_pool(&pass.files[other])).map(|other| (position, other)),
        );
    }
    ties
}
