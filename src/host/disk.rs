//! The machine's own files and programs.

use std::fs::{File, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::{DirEntry, WalkDir};

use super::boundary::Boundary;
use super::program::{self, RunError};
use super::{Entry, Host, PathKind, Walk};
use crate::base::paths::file_name;
use crate::base::source::{ReadError, read_up_to};

/// The default has no boundary, and is for the files that the user names.
#[derive(Debug, Default)]
pub struct Disk {
    boundary: Option<Boundary>,
}

impl Disk {
    /// Only what is at or under these paths, and in the run's own temporary folders, wherever links lead.
    pub fn within(roots: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { boundary: Some(Boundary::new(roots)) }
    }

    fn check(&self, path: &Path) -> io::Result<()> {
        self.boundary.as_ref().map_or(Ok(()), |boundary| boundary.check(path))
    }
}

impl Host for Disk {
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError> {
        self.check(path)?;
        read_up_to(File::open(path)?, most)
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        self.check(path)?;
        Ok(path.metadata()?.file_type().into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.check(folder)?;
        let mut entries = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            entries.push(Entry { path: entry.path(), kind: entry.file_type()?.into() });
        }
        entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Ok(entries)
    }

    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>> {
        if let Err(outside) = self.check(root) {
            return vec![Err(outside)];
        }
        let mut refusals = Vec::new();
        let is_taken = |entry: &DirEntry| {
            if options.passes_over.contains(&file_name(entry.path())) {
                return false;
            }
            let is_followed = options.follows_links && entry.path_is_symlink();
            let verdict = if is_followed { self.check(entry.path()) } else { Ok(()) };
            verdict.map_err(|outside| refusals.push(Err(outside))).is_ok()
        };
        let convert = |entry: DirEntry| {
            let found = entry.file_type();
            Entry { kind: kind_of(found.is_file(), found.is_dir(), found.is_symlink()), path: entry.into_path() }
        };
        let walk = WalkDir::new(root).max_depth(options.depth).follow_links(options.follows_links).sort_by_file_name();
        let mut entries: Vec<_> = walk.into_iter().filter_entry(is_taken).map(|entry| Ok(convert(entry?))).collect();
        entries.append(&mut refusals);
        entries
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.check(path)?;
        path.canonicalize()
    }

    fn is_outside(&self, path: &Path) -> bool {
        self.check(path).is_err()
    }

    fn is_unsaved(&self, _path: &Path) -> bool {
        false
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError> {
        program::run(command)
    }
}

impl From<FileType> for PathKind {
    fn from(found: FileType) -> Self {
        kind_of(found.is_file(), found.is_dir(), found.is_symlink())
    }
}

fn kind_of(is_file: bool, is_folder: bool, is_link: bool) -> PathKind {
    match (is_file, is_folder, is_link) {
        (true, ..) => PathKind::File,
        (_, true, _) => PathKind::Folder,
        (.., true) => PathKind::Link,
        _ => PathKind::Special,
    }
}

/// Standard input for `-`, or else a pipe that the user named, such as that of `<(…)`.
pub fn read_stream(path: &Path) -> Result<Vec<u8>, ReadError> {
    if path == Path::new("-") {
        return read_up_to(io::stdin().lock(), u64::MAX);
    }
    read_up_to(File::open(path)?, u64::MAX)
}
