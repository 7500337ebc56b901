//! Questions to git. None of them writes to the repository or its index.

mod changes;
mod export;
mod unexported;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
pub use export::Export;

use crate::base::paths::relative;
use crate::host::{RunError, Scratch, SharedHost};

/// What git sets for a hook. It describes the repository that the hook runs in, and no other.
pub const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// A work tree.
#[derive(Clone, Debug)]
pub struct Repository {
    /// Spelt as the path that led to it, so that symbolic links do not matter.
    pub root: PathBuf,
    host: SharedHost,
}

/// An entry of a commit or of the index.
struct Entry {
    path: PathBuf,
    kind: EntryKind,
    object: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EntryKind {
    File,
    Link,
    Submodule,
}

impl EntryKind {
    fn of_mode(mode: &str) -> Self {
        match mode {
            "120000" => Self::Link,
            "160000" => Self::Submodule,
            _ => Self::File,
        }
    }
}

impl Repository {
    pub fn around(path: &Path, host: &SharedHost) -> anyhow::Result<Self> {
        let root = host.repository_root(path);
        Ok(Self::at(root.with_context(|| format!("{} is not in a git repository", path.display()))?, host))
    }

    pub fn at(root: &Path, host: &SharedHost) -> Self {
        Self { root: root.to_owned(), host: host.clone() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        command.args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
        let is_hooks_own = std::env::current_dir().is_ok_and(|cwd| cwd == self.root);
        if !is_hooks_own {
            for name in HOOK_VARIABLES {
                command.env_remove(name);
            }
        }
        command
    }

    fn run(&self, arguments: &[&str]) -> Result<String, RunError> {
        self.host.output(self.command().args(arguments))
    }

    /// The records of a command that was given `-z`.
    fn records(&self, arguments: &[&str]) -> Result<Vec<String>, RunError> {
        Ok(self.run(arguments)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The tree of a revision.
    pub fn tree_of(&self, reference: &str) -> anyhow::Result<String> {
        match self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{tree}}")]) {
            Ok(tree) => Ok(tree.trim_end().to_owned()),
            Err(RunError::Refused(..)) => {
                anyhow::bail!("git does not know the revision `{reference}`; in a shallow clone, fetch it first")
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The commit that a tag or a hash names. A branch moves, and so pins nothing.
    pub fn pinned_commit(&self, name: &str) -> Option<String> {
        let is_hash = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let tag = format!("refs/tags/{}", name.trim_start_matches("refs/tags/"));
        let find =
            |name: &str| self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).ok();
        let commit = find(&tag).or_else(|| is_hash.then(|| find(name))?)?;
        Some(commit.trim_end().to_owned())
    }

    fn entries_of(&self, tree: &str) -> Result<Vec<Entry>, RunError> {
        let entry = |record: &String| {
            let (facts, name) = record.split_once('\t')?;
            let [mode, _, object] = facts.split(' ').collect::<Vec<_>>()[..] else { return None };
            // A crafted tree can name `..` or `.git`, which git itself would never check out.
            let is_safe = !name.split('/').any(|part| ["", ".", "..", ".git"].contains(&part));
            is_safe.then(|| Entry { path: self.root.join(name), kind: EntryKind::of_mode(mode), object: object.into() })
        };
        Ok(self.records(&["ls-tree", "-r", "-z", "--full-tree", tree])?.iter().filter_map(entry).collect())
    }

    /// The contents of blobs, in order. `None` stands for one that git does not have.
    fn blobs(&self, names: &[&str]) -> anyhow::Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = Scratch::new()?;
        let list = scratch.input(names.join("\n") + "\n")?;
        let output = self.host.run(self.command().args(["cat-file", "--batch"]).stdin(list))?;
        let (mut blobs, mut rest) = (Vec::new(), &output[..]);
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let size = String::from_utf8_lossy(&rest[..end]).rsplit(' ').next().and_then(|size| size.parse().ok());
            rest = &rest[end + 1..];
            blobs.push(size.and_then(|size: usize| rest.get(..size)).map(<[u8]>::to_vec));
            rest = rest.get(size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
        Ok(blobs)
    }

    fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, RunError> {
        Ok(self.records(arguments)?.iter().map(|name| self.root.join(name)).collect())
    }

    /// The files that git tracks although an ignore file matches them.
    pub fn tracked_but_ignored(&self) -> Result<Vec<PathBuf>, RunError> {
        self.paths(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
    }

    /// Whether an ignore file matches the path, which need not exist.
    pub fn ignores(&self, path: &Path) -> bool {
        self.host.output(self.command().args(["check-ignore", "--quiet", "--"]).arg(relative(&self.root, path))).is_ok()
    }

    /// The files that a sparse checkout leaves out of the work tree.
    pub fn left_out(&self) -> Result<Vec<PathBuf>, RunError> {
        let records = self.records(&["ls-files", "-z", "-t"])?;
        let skipped = records.iter().filter_map(|record| record.strip_prefix("S ")).map(|name| self.root.join(name));
        Ok(skipped.filter(|path| !self.host.exists(path)).collect())
    }

    /// The addresses of its remotes.
    pub fn remotes(&self) -> Vec<String> {
        let listed = self.run(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        listed.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
    }
}
