//! Files that are only in memory, on a machine without programs.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Entry, Host, PathKind, RunError, Walk};
use crate::base::source::{ReadError, read_up_to};

/// Texts by their absolute paths. A folder exists where it holds a file.
#[derive(Clone, Debug, Default)]
pub struct Memory(pub BTreeMap<PathBuf, String>);

impl Memory {
    fn files_under<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from_root = self.0.range::<Path, _>((Bound::Included(root), Bound::Unbounded));
        from_root.map(|(path, _)| path.as_path()).take_while(move |path| path.starts_with(root))
    }
}

impl Host for Memory {
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError> {
        let text = self.0.get(path).ok_or(io::Error::from(ErrorKind::NotFound))?;
        read_up_to(text.as_bytes(), most)
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        let first = self.files_under(path).next().ok_or(ErrorKind::NotFound)?;
        Ok(if first == path { PathKind::File } else { PathKind::Folder })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.kind(folder)?;
        self.walk(folder, Walk { depth: 1, ..Walk::EVERYTHING }).into_iter().skip(1).collect()
    }

    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>> {
        let mut kinds = BTreeMap::new();
        for file in self.files_under(root) {
            let mut way_down: Vec<_> = file.ancestors().take_while(|path| path.starts_with(root)).collect();
            way_down.reverse();
            let is_taken = |path: &&Path| !options.passes_over.iter().any(|name| path.ends_with(name));
            for path in way_down.into_iter().take(options.depth.saturating_add(1)).take_while(is_taken) {
                kinds.insert(path, if path == file { PathKind::File } else { PathKind::Folder });
            }
        }
        kinds.into_iter().map(|(path, kind)| Ok(Entry { path: path.to_owned(), kind })).collect()
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.kind(path).map(|_| path.to_owned())
    }

    fn is_outside(&self, _path: &Path) -> bool {
        false
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        self.files_under(path).next().is_some()
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError> {
        Err(RunError::Missing(command.get_program().to_string_lossy().into_owned()))
    }
}
