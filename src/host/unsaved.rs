//! Texts that are not saved yet, laid over another host: an editor's buffers, or fixes that are being tried.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Entry, Host, Memory, PathKind, RunError, SharedHost, Walk};
use crate::base::source::ReadError;

#[derive(Clone, Debug)]
pub struct Unsaved {
    pub texts: Memory,
    pub saved: SharedHost,
}

impl Host for Unsaved {
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError> {
        if self.texts.0.contains_key(path) { self.texts.read(path, most) } else { self.saved.read(path, most) }
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        self.texts.kind(path).or_else(|_| self.saved.kind(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let Ok(unsaved) = self.texts.list(folder) else { return self.saved.list(folder) };
        Ok(merged(unsaved, self.saved.list(folder).unwrap_or_default()))
    }

    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>> {
        let saved = self.saved.walk(root, options);
        if !self.texts.is_unsaved(root) {
            return saved;
        }
        let unsaved = self.texts.walk(root, options).into_iter().flatten();
        merged(unsaved, saved.into_iter().flatten()).into_iter().map(Ok).collect()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.saved.resolve(path).or_else(|error| self.texts.resolve(path).map_err(|_| error))
    }

    fn is_outside(&self, path: &Path) -> bool {
        self.saved.is_outside(path)
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        self.texts.is_unsaved(path) || self.saved.is_unsaved(path)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError> {
        self.saved.run(command)
    }
}

/// A saved entry keeps its kind, so that a link stays a link.
fn merged(unsaved: impl IntoIterator<Item = Entry>, saved: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    let kinds: BTreeMap<_, _> = unsaved.into_iter().chain(saved).map(|entry| (entry.path, entry.kind)).collect();
    kinds.into_iter().map(|(path, kind)| Entry { path, kind }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Scratch;

    #[test]
    fn unsaved_texts_replace_and_join_the_files_on_disk() {
        let folder = Scratch::new().unwrap();
        let [kept, edited] = ["a/kept.yaml", "a/edited.yaml"].map(|name| folder.write(name, "saved").unwrap());
        let new = folder.path().join("b/new.yaml");
        let texts = Memory([edited.clone(), new.clone()].map(|path| (path, "unsaved".into())).into());
        let host = SharedHost::new(Unsaved { texts, saved: SharedHost::default() });

        assert_eq!([&kept, &edited, &new].map(|path| host.text(path).unwrap()), ["saved", "unsaved", "unsaved"]);
        assert_eq!(host.children(folder.path()), ["a", "b"].map(|name| folder.path().join(name)));
        assert!(host.is_unsaved(&folder.path().join("a")) && !host.is_unsaved(&kept));
        assert_eq!(host.glob(folder.path(), "*/*.yaml"), [edited, kept, new]);
    }
}
