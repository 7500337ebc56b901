//! Finds the scopes of the config that claim a path, without trying each of them.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::config::{Anchor, DeclaredScope};

pub struct Declared<'a> {
    scopes: &'a [DeclaredScope],
    by_anchor: FxHashMap<&'a Path, Vec<usize>>,
}

impl<'a> Declared<'a> {
    pub fn new(scopes: &'a [DeclaredScope]) -> Self {
        let mut by_anchor = FxHashMap::<_, Vec<_>>::default();
        for (position, scope) in scopes.iter().enumerate() {
            for anchor in scope.paths.anchors() {
                let key = match anchor {
                    Anchor::Path(path) => path.as_path(),
                    Anchor::Name(name) => Path::new(name),
                };
                by_anchor.entry(key).or_default().push(position);
            }
        }
        Self { scopes, by_anchor }
    }

    /// Their positions in the config, in order.
    pub fn claiming(&self, path: &Path) -> Vec<usize> {
        if self.by_anchor.is_empty() {
            return Vec::new();
        }
        let keys = path.ancestors().chain(path.iter().map(Path::new));
        let mut positions: Vec<_> = keys.filter_map(|key| self.by_anchor.get(key)).flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions.retain(|&position| self.scopes[position].paths.matches(path));
        positions
    }
}
