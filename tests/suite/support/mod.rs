//! Runs the binary in a scratch folder, as a user would.
#![allow(dead_code)]

pub mod api_server;
pub mod cases;
pub mod dump;
pub mod editor;
pub mod example;
pub mod fixture;
pub mod random;
pub mod stand_in;
pub mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kubectl-karp");

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("karp").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A git repo with these files in its one commit.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let folder = Self::new(files);
        folder.commit();
        folder
    }

    pub fn commit(&self) {
        self.shell("git init -q && git add -A && git commit -qm change");
    }

    /// Runs a script that must succeed, with a git identity of its own, and gives what it prints.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut command = self.command("sh");
        command.args(["-ec", script]).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        Run::of(&mut command, "").success().stdout
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// A command in this folder, with the Kubernetes tools and the binary on its PATH, and no cluster.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path())
            .env("PATH", tools::search_path())
            .env("KUBECONFIG", self.path().join("no-kubeconfig"));
        for name in ["NO_COLOR", "CLICOLOR_FORCE", "COLUMNS", "KUBERNETES_SERVICE_HOST", "GIT_DIR", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(args), "")
    }

    /// The report of `lint -o json`.
    pub fn lint(&self, args: &[&str]) -> Value {
        self.run(&[&["lint", "-o", "json"], args].concat()).json()
    }

    /// Each warning and error as `file:line severity rule`.
    pub fn faults(&self, args: &[&str]) -> Vec<String> {
        faults(&self.lint(args))
    }
}

pub fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

pub fn faults(report: &Value) -> Vec<String> {
    let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    let loud = findings(report).iter().filter(|finding| finding["severity"] != "note");
    loud.map(|f| format!("{}:{} {} {}", text(f, "file"), f["line"], text(f, "severity"), text(f, "rule"))).collect()
}

impl Run {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|threads| {
            threads.spawn(move || pipe.write_all(stdin.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
