//! What differs between a revision and the work tree.

use std::path::PathBuf;

use anyhow::Context;
use rustc_hash::FxHashSet;

use super::{EntryKind, Repository};
use crate::base::paths::relative;
use crate::base::source;

#[derive(Debug, Default)]
pub struct Difference {
    /// Tracked files that were edited, added or deleted, and submodules that moved.
    pub tracked: FxHashSet<PathBuf>,
    pub untracked: FxHashSet<PathBuf>,
}

impl Repository {
    /// `git diff` would refresh the index, so the commits and the work tree are compared apart.
    pub fn difference_from(&self, reference: &str) -> anyhow::Result<Difference> {
        let mut difference = Difference::default();
        let status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        for record in self.records(&status).with_context(|| format!("cannot compare with `{reference}`"))? {
            let Some((state, name)) = record.split_at_checked("XY ".len()) else { continue };
            let side = if state.starts_with('?') { &mut difference.untracked } else { &mut difference.tracked };
            side.insert(self.root.join(name));
        }
        if reference != "HEAD" {
            let between = ["diff-tree", "-r", "-z", "--no-renames", "--name-only", &self.tree_of(reference)?, "HEAD"];
            difference.tracked.extend(self.paths(&between)?);
        }
        Ok(difference)
    }

    /// Each tracked link that leads into the work tree, with where it leads.
    pub fn links(&self) -> anyhow::Result<Vec<(PathBuf, PathBuf)>> {
        let real_root = self.host.resolve(&self.root)?;
        let mut links = Vec::new();
        for record in self.records(&["ls-files", "-z", "--stage"])? {
            let Some((facts, name)) = record.split_once('\t') else { continue };
            if facts.split(' ').next().map(EntryKind::of_mode) != Some(EntryKind::Link) {
                continue;
            }
            let link = self.root.join(name);
            let Ok(real) = self.host.resolve(&link) else { continue };
            let Ok(target) = real.strip_prefix(&real_root).map(|inside| self.root.join(inside)) else { continue };
            links.push((link, target));
        }
        Ok(links)
    }

    /// The paths under which tracked links show the files in `changed`.
    pub fn linked_to(&self, changed: &FxHashSet<PathBuf>) -> anyhow::Result<Vec<PathBuf>> {
        let mut aliases = Vec::new();
        for (link, target) in self.links()? {
            for inside in changed.iter().filter_map(|path| path.strip_prefix(&target).ok()) {
                aliases.push(link.components().chain(inside.components()).collect());
            }
        }
        Ok(aliases)
    }

    /// What the files held at the revision, in order. One that was not there is empty.
    pub fn texts_at(&self, reference: &str, paths: &[&PathBuf]) -> anyhow::Result<Vec<String>> {
        let name = |path: &&PathBuf| format!("{reference}:{}", relative(&self.root, path).display()).replace('\n', " ");
        let names: Vec<_> = paths.iter().map(name).collect();
        let blobs = self.blobs(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(blobs.into_iter().map(|blob| source::decode(blob.unwrap_or_default()).0).collect())
    }
}
