//! Which files must change together.

use std::collections::BTreeSet;

use super::files::{self, File};
use super::pass::{Document, Pass};
use super::{Note, keys};
use crate::base::paths::parent;
use crate::k8s::object::Kind;

/// The position of a file, and of one that must wait for it.
type Tie = (usize, usize);

/// The files that stay as they are: those that need a decision, and those that would not work without them.
/// `with_leftovers` are those that use the old API where it could not be read.
pub(super) fn hold_back(pass: &mut Pass, with_leftovers: &[usize]) -> BTreeSet<usize> {
    let mut held: BTreeSet<_> =
        pass.notes.iter().filter(|(_, note)| note.needs_decision).map(|(file, _)| *file).collect();
    let mut ties = of_pools(pass);
    ties.extend(held.iter().flat_map(|&file| of_patch(pass, file)));
    ties.extend(with_leftovers.iter().flat_map(|&file| of_leftovers(pass, file)));
    while let Some(&(cause, file)) = ties.iter().find(|(cause, file)| held.contains(cause) && !held.contains(file)) {
        held.insert(file);
        let text = format!("it is left alone, since it must change together with {}", pass.files[cause].name);
        pass.notes.push((file, Note { file: pass.files[file].name.clone(), line: None, text, needs_decision: true }));
    }
    held
}

fn selects(file: &File, pool: &Document) -> bool {
    pool.object.kind == Kind::Provisioner
        && keys::mentions_pool_label(&file.text)
        && file.text.contains(pool.object.id.name.as_str())
}

/// A pool goes with its class, and a Provisioner's workloads wait for it.
fn of_pools(pass: &Pass) -> Vec<Tie> {
    let mut ties = Vec::new();
    for pool in pass.documents.iter().filter(|document| document.is_old() && document.object.kind.is_pool()) {
        if let Some(class) = pass.class_of(pool).map(|class| &pass.documents[class]).filter(|class| class.is_old()) {
            ties.extend([(pool.file, class.file), (class.file, pool.file)]);
        }
        let workloads = (0..pass.files.len()).filter(|&other| selects(&pass.files[other], pool));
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
    let used: BTreeSet<_> = pools().filter_map(|pool| pass.class_of(pool)).collect();
    let text = &pass.files[position].text;
    let mut ties = Vec::new();
    for (number, document) in pass.documents.iter().enumerate() {
        let may_be_partner = match document.object.kind.is_pool() {
            true => document.class_name().is_some() && pass.class_of(document).is_none(),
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
