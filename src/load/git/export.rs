//! A temporary copy of a revision, with only the files that a deployment could read.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unexported::{Stored, WithUnexported};
use super::{Entry, EntryKind, Repository};
use crate::base::paths::{file_name, parent};
use crate::base::source;
use crate::host::{Scratch, SharedHost};

pub struct Export {
    /// Stands for the repository's root.
    pub root: PathBuf,
    /// Submodules and files that git could not give, as paths in the work tree.
    pub missing: Vec<PathBuf>,
    pub scratch: Scratch,
    /// It has the files that were not copied too.
    pub host: SharedHost,
}

impl Export {
    /// `is_read` tells the files that are read whether or not another names them.
    pub fn of(repository: &Repository, reference: &str, is_read: fn(&Path) -> bool) -> anyhow::Result<Self> {
        let scratch = Scratch::new().context("cannot create a temporary folder")?;
        // Scopes are named after folders, so the copy has the same name as the original.
        let root = scratch.path().join(repository.root.file_name().unwrap_or("repository".as_ref()));
        scratch.make_folder(root.join(".git")).context("cannot create a temporary folder")?;
        let mut left = Left::default();
        copy(repository, reference, &scratch, &root, is_read, &mut left)?;
        let host = SharedHost::new(WithUnexported::new(left.unexported, repository.host.clone()));
        Ok(Self { root, missing: left.missing, scratch, host })
    }
}

/// What is not in the copy.
#[derive(Default)]
struct Left {
    missing: Vec<PathBuf>,
    unexported: FxHashMap<PathBuf, Stored>,
}

fn copy(
    repository: &Repository,
    reference: &str,
    scratch: &Scratch,
    target: &Path,
    is_read: fn(&Path) -> bool,
    left: &mut Left,
) -> anyhow::Result<()> {
    let mut entries = repository.entries_of(&repository.tree_of(reference)?)?;
    // What a sparse checkout leaves out is on neither side, and so is no change.
    let left_out: FxHashSet<_> = repository.left_out()?.into_iter().collect();
    entries.retain(|entry| !left_out.contains(&entry.path));
    let changed = repository.difference_from(reference)?.tracked;
    let copier = Copier { repository, scratch, target, changed };

    let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
    let charts: FxHashSet<_> = of_kind(EntryKind::File)
        .filter(|entry| entry.path.ends_with("Chart.yaml"))
        .map(|entry| parent(&entry.path))
        .collect();
    let is_in_chart = |path: &Path| path.ancestors().any(|folder| charts.contains(folder));
    let (read, others): (Vec<_>, Vec<_>) =
        of_kind(EntryKind::File).partition(|entry| is_read(&entry.path) || is_in_chart(&entry.path));
    copier.write(&read, &mut left.missing)?;

    // A renderer reads another file only if one of those names it. In a partial clone, reading it would fetch it.
    let named = copier.names_in(&read, others.iter().map(|entry| file_name(&entry.path)).collect());
    let (named, others): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|entry| named.contains(file_name(&entry.path)));
    copier.write(&named, &mut left.missing)?;
    for entry in others {
        let stored = match copier.changed.contains(&entry.path) {
            true => Stored::Blob(repository.clone(), entry.object.clone()),
            false => Stored::InWorkTree(entry.path.clone()),
        };
        left.unexported.insert(copier.place_of(entry), stored);
    }

    for entry in of_kind(EntryKind::Submodule) {
        scratch.make_folder(copier.place_of(entry))?;
        if !repository.host.exists(&entry.path.join(".git")) {
            continue;
        }
        let submodule = Repository::at(&entry.path, &repository.host);
        if copy(&submodule, &entry.object, scratch, &copier.place_of(entry), is_read, left).is_err() {
            left.missing.push(entry.path.clone());
        }
    }
    // Links come last, so that nothing is written through one.
    copier.link(&of_kind(EntryKind::Link).collect::<Vec<_>>())
}

struct Copier<'a> {
    repository: &'a Repository,
    scratch: &'a Scratch,
    target: &'a Path,
    changed: FxHashSet<PathBuf>,
}

impl Copier<'_> {
    fn place_of(&self, entry: &Entry) -> PathBuf {
        self.target.join(entry.path.strip_prefix(&self.repository.root).unwrap_or(&entry.path))
    }

    /// A file that has not changed comes from the work tree, where filters such as LFS have been applied to it.
    fn write(&self, entries: &[&Entry], missing: &mut Vec<PathBuf>) -> anyhow::Result<()> {
        let mut from_git = Vec::new();
        for &entry in entries {
            let unchanged = (!self.changed.contains(&entry.path)).then(|| self.repository.host.bytes(&entry.path));
            match unchanged {
                Some(Ok(bytes)) => drop(self.scratch.write(self.place_of(entry), bytes)?),
                _ => from_git.push(entry),
            }
        }
        for (entry, blob) in from_git.iter().zip(self.blobs_of(&from_git)?) {
            match blob {
                Some(bytes) => drop(self.scratch.write(self.place_of(entry), bytes)?),
                None => missing.push(entry.path.clone()),
            }
        }
        Ok(())
    }

    fn blobs_of(&self, entries: &[&Entry]) -> anyhow::Result<Vec<Option<Vec<u8>>>> {
        self.repository.blobs(&entries.iter().map(|entry| entry.object.as_str()).collect::<Vec<_>>())
    }

    /// Those of `names` that stand as a word in one of the files that were written.
    fn names_in<'a>(&self, written: &[&Entry], names: FxHashSet<&'a str>) -> FxHashSet<&'a str> {
        let mut found = FxHashSet::default();
        if names.is_empty() {
            return found;
        }
        for text in written.iter().filter_map(|entry| self.repository.host.text(&self.place_of(entry)).ok()) {
            let words = text.split(|c: char| !c.is_alphanumeric() && !"._-+@".contains(c));
            found.extend(words.filter_map(|word| names.get(word)));
        }
        // A name with a space is no word, and is taken in case.
        found.extend(names.iter().filter(|name| name.contains(' ') && !name.contains('.')));
        found
    }

    fn link(&self, entries: &[&Entry]) -> anyhow::Result<()> {
        for entry in entries {
            self.scratch.make_folder(parent(&self.place_of(entry)))?;
        }
        for (entry, blob) in entries.iter().zip(self.blobs_of(entries)?) {
            let leads_to = source::decode(blob.unwrap_or_default()).0;
            self.scratch.link(self.place_of(entry), &leads_to)?;
        }
        Ok(())
    }
}
