//! The files of a revision that its copy lacks. They are read only when something asks for one, as by a computed name.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHashMap;

use super::Repository;
use crate::base::source::ReadError;
use crate::host::{Entry, Host, Memory, PathKind, RunError, SharedHost, Unsaved, Walk};

#[derive(Clone, Debug)]
pub(super) enum Stored {
    /// It has not changed since, so the work tree has it.
    InWorkTree(PathBuf),
    Blob(Repository, String),
}

#[derive(Debug)]
pub(super) struct WithUnexported {
    /// The copy, with an empty file for each of these.
    names: Unsaved,
    files: FxHashMap<PathBuf, Stored>,
}

impl WithUnexported {
    pub fn new(files: FxHashMap<PathBuf, Stored>, host: SharedHost) -> Self {
        let texts = Memory(files.keys().map(|path| (path.clone(), String::new())).collect());
        Self { names: Unsaved { texts, saved: host }, files }
    }
}

impl Host for WithUnexported {
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError> {
        match self.files.get(path) {
            None => self.names.saved.read(path, most),
            Some(Stored::InWorkTree(path)) => self.names.saved.read(path, most),
            Some(Stored::Blob(repository, object)) => {
                let blob = repository.blobs(&[object]).ok().and_then(|mut blobs| blobs.pop()?);
                let mut bytes = blob.ok_or_else(|| io::Error::other("git does not have it; fetch it first"))?;
                bytes.truncate(most.try_into().unwrap_or(usize::MAX));
                Ok(bytes)
            }
        }
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        self.names.kind(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.names.list(folder)
    }

    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>> {
        self.names.walk(root, options)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.names.resolve(path)
    }

    fn is_outside(&self, path: &Path) -> bool {
        self.names.is_outside(path)
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        self.names.saved.is_unsaved(path)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError> {
        self.names.run(command)
    }
}
