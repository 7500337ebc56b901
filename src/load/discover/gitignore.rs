//! What git would ignore in a folder.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::host::{Entry, Host};

/// The ignore files that apply, the outermost first.
#[derive(Clone, Default)]
pub struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// Those of the folders above `root`, as far as its repository goes.
    pub fn above(root: &Path, host: &dyn Host) -> Self {
        let top = host.repository_root(root).unwrap_or(Path::new("/"));
        let above: Vec<_> = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        let enter =
            |ignores: Self, folder: &Path| ignores.entering(folder, |name| host.exists(&folder.join(name)), host);
        above.into_iter().rev().fold(Self::default(), enter)
    }

    /// Adds those of a folder that has been listed.
    pub fn entering_listed(self, folder: &Path, entries: &[Entry], host: &dyn Host) -> Self {
        self.entering(folder, |name| entries.iter().any(|entry| entry.path.file_name() == Some(name.as_ref())), host)
    }

    fn entering(mut self, folder: &Path, holds: impl Fn(&str) -> bool, host: &dyn Host) -> Self {
        if holds(".git") {
            self = Self::default();
            self.add(folder, ".git/info/exclude", host);
        }
        if holds(".gitignore") {
            self.add(folder, ".gitignore", host);
        }
        self
    }

    fn add(&mut self, folder: &Path, name: &str, host: &dyn Host) {
        self.0.extend(rules_in(folder, name, host).map(Arc::new));
    }

    pub fn hide(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The rules of a folder's ignore file. What cannot be read hides nothing, so that more is checked and never less.
pub fn rules_in(folder: &Path, name: &str, host: &dyn Host) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    for line in host.text(&folder.join(name)).ok()?.lines() {
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().filter(|rules| !rules.is_empty())
}
