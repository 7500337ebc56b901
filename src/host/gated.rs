//! A host whose renderers can be held back or stopped, for checks that a newer edit makes pointless.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Entry, Host, PathKind, RunError, SharedHost, Walk, program};
use crate::base::source::ReadError;

/// Open at first. Once it is closed, no renderer starts, and those that run are killed.
#[derive(Debug, Default)]
pub struct Gate {
    is_closed: AtomicBool,
    has_stopped_one: AtomicBool,
}

impl Gate {
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
    }

    /// Whether a program was wanted and did not run to its end, so that what was loaded is not whole.
    pub fn has_stopped_one(&self) -> bool {
        self.has_stopped_one.load(Ordering::SeqCst)
    }
}

#[derive(Debug)]
pub struct Gated {
    pub files: SharedHost,
    pub gate: Arc<Gate>,
}

impl Host for Gated {
    fn read(&self, path: &Path, most: u64) -> Result<Vec<u8>, ReadError> {
        self.files.read(path, most)
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        self.files.kind(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        self.files.list(folder)
    }

    fn walk(&self, root: &Path, options: Walk) -> Vec<io::Result<Entry>> {
        self.files.walk(root, options)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.files.resolve(path)
    }

    fn is_outside(&self, path: &Path) -> bool {
        self.files.is_outside(path)
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        self.files.is_unsaved(path)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, RunError> {
        // Every check asks git something, which takes no time.
        if command.get_program() == "git" {
            return self.files.run(command);
        }
        let is_wanted = || !self.gate.is_closed.load(Ordering::SeqCst);
        let name = command.get_program().to_string_lossy().into_owned();
        match is_wanted().then(|| program::run_while(command, &is_wanted)) {
            Some(output) if output.is_ok() || is_wanted() => output,
            _ => {
                self.gate.has_stopped_one.store(true, Ordering::SeqCst);
                Err(RunError::Broke(name, "it was stopped".into()))
            }
        }
    }
}
