//! Temporary folders, for what a program must be given as files.

use std::io;
use std::path::{Path, PathBuf};

use super::interrupt::{folders, listen};
use crate::base::paths::parent;

/// A temporary folder that only its owner can read.
#[derive(Debug)]
pub struct Scratch {
    /// With links resolved, so that a relative path from here leads where it seems to.
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        listen();
        let mut folders = folders();
        let folder = tempfile::Builder::new().prefix("karp").tempdir()?;
        let path = folder.path().canonicalize()?;
        folders.push(path.clone());
        Ok(Self { path, _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file in it, and gives the file's path.
    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        self.make_folder(parent(&path))?;
        std::fs::write(&path, bytes)?;
        Ok(path)
    }

    pub fn make_folder(&self, name: impl AsRef<Path>) -> io::Result<()> {
        std::fs::create_dir_all(self.path.join(name))
    }

    /// Writes a file in place of whatever has the name. A link there is not written through.
    pub fn replace(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<PathBuf> {
        let _ = std::fs::remove_file(self.path.join(&name));
        self.write(name, bytes)
    }

    pub fn link(&self, name: impl AsRef<Path>, target: &str) -> io::Result<()> {
        std::os::unix::fs::symlink(target, self.path.join(name))
    }

    /// The bytes as a program's standard input.
    pub fn input(&self, bytes: impl AsRef<[u8]>) -> io::Result<std::process::Stdio> {
        Ok(std::fs::File::open(self.write("input", bytes)?)?.into())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.path);
        folders().retain(|folder| *folder != self.path);
    }
}
