//! The skips that a team has accepted, so that only new ones fail a run.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::paths::{normalize, relative};
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;

/// It holds neither a line nor a reason, so it outlives an edit of the file and a rewording.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub file: String,
    kind: SkipKind,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    blind: bool,
    /// Where one skip counts many deployers, the files of the others. One more is a new skip.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    with: BTreeSet<String>,
}

/// The folder that a run names files from, and the one that the baseline does.
#[derive(Clone, Copy)]
pub struct Folders<'a> {
    pub cwd: &'a Path,
    pub baseline: &'a Path,
}

impl Entry {
    fn new(skip: &Skip, folders: Folders) -> Self {
        let name = |file: &String| relative(folders.baseline, &normalize(folders.cwd, file)).display().to_string();
        let others = skip.concerns.iter().filter(|file| skip.kind == SkipKind::Unsupported && **file != skip.file);
        Self { file: name(&skip.file), kind: skip.kind, blind: skip.is_blind, with: others.map(name).collect() }
    }

    fn accepts(&self, other: &Self) -> bool {
        let mut files = other.with.iter().chain([&other.file]);
        self.kind == other.kind
            && self.blind >= other.blind
            && files.all(|file| *file == self.file || self.with.contains(file))
    }
}

/// A placeholder fails no run, so it needs no entry.
pub fn entries(skips: &[Skip], folders: Folders) -> Vec<Entry> {
    let distinct: BTreeSet<_> = skips.iter().filter(|skip| !skip.is_placeholder()).collect();
    distinct.into_iter().map(|skip| Entry::new(skip, folders)).collect()
}

/// Takes out the skips that the entries accept, each entry once. Returns how many.
pub fn hide(entries: &[Entry], skips: &mut Vec<Skip>, folders: Folders) -> usize {
    let mut left: Vec<_> = entries.iter().collect();
    skips.sort();
    skips.dedup();
    skips.retain(|skip| {
        let entry = Entry::new(skip, folders);
        let position = left.iter().position(|accepted| accepted.accepts(&entry));
        position.map(|position| left.remove(position)).is_none()
    });
    entries.len() - left.len()
}
