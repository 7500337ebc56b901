//! The one place that touches the disk or starts a program. `clippy.toml` forbids both everywhere else.
#![allow(clippy::disallowed_methods, reason = "this folder is what the rest of the code calls instead")]

mod boundary;
mod disk;
mod gated;
mod interrupt;
mod memory;
mod program;
mod scratch;
mod unsaved;
mod walk;
pub mod write;

use std::fmt::Debug;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

pub use boundary::Outside;
pub use disk::{Disk, read_stream};
pub use gated::{Gate, Gated};
pub use memory::Memory;
pub use program::{RunError, renderer, run_for_user};
pub use scratch::Scratch;
pub use unsaved::Unsaved;
pub use walk::{Walk, fixed_part};

use crate::base::source::{self, ReadError};

/// Files and programs, as a run sees them.
pub trait Host: Debug + Send + Sync {
    /// The first `most` bytes of a file. Opening a FIFO can block for ever, so the caller knows it to be a regular one.
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError>;

    /// What is at the path, at the end of any link.
    fn kind(&self, path: &Path) -> io::Result<PathKind>;

    /// What a folder holds, in the order of the names.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// What is under a folder, each folder before what it holds, in the order of the names. A file stands for itself.
    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>>;

    /// The path without links.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;

    /// Whether the path, or a link on the way, leads out of the repo. The other methods then fail, so nothing is known
    /// of it, not even that it is missing.
    fn is_outside(&self, path: &Path) -> bool;

    /// Whether a program would find other bytes than `read` gives, at the path or under it.
    fn is_unsaved(&self, path: &Path) -> bool;

    /// The program's standard output, under the limits on time and size. The caller sets its standard input.
    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathKind {
    File,
    Folder,
    /// Only a listing gives this. [`Host::kind`] tells what the link leads to.
    Link,
    /// A FIFO, a socket or a device.
    Special,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: PathKind,
}

impl dyn Host + '_ {
    /// A whole regular file. Anything else is refused.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        match self.kind(path)? {
            PathKind::File => self.read(path, u64::MAX),
            _ => Err(ReadError::NotRegular),
        }
    }

    pub fn text(&self, path: &Path) -> Result<String, ReadError> {
        Ok(source::decode(self.bytes(path)?).0)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind(path).is_ok_and(|kind| kind == PathKind::File)
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.kind(path).is_ok_and(|kind| kind == PathKind::Folder)
    }

    pub fn is_empty_dir(&self, path: &Path) -> bool {
        self.list(path).is_ok_and(|entries| entries.is_empty())
    }

    /// The paths in a folder, in order. There are none if it cannot be listed.
    pub fn children(&self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder).unwrap_or_default().into_iter().map(|entry| entry.path).collect()
    }

    /// The top of the git work tree that the path is in.
    pub fn repository_root<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|folder| self.exists(&folder.join(".git")))
    }

    /// The standard output of a program that is given no input, as text.
    pub fn output(&self, command: &mut Command) -> Result<String, RunError> {
        Ok(source::decode(self.run(command.stdin(Stdio::null()))?).0)
    }
}

/// A host that the requests and threads of a run share. The default is the disk.
#[derive(Clone, Debug)]
pub struct SharedHost(Arc<dyn Host>);

impl SharedHost {
    pub fn new(host: impl Host + 'static) -> Self {
        Self(Arc::new(host))
    }
}

impl Default for SharedHost {
    fn default() -> Self {
        Self::new(Disk::default())
    }
}

impl Deref for SharedHost {
    type Target = dyn Host;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}
