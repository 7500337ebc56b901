//! Runs other programs, under limits on time and output, and cleans up after them.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::interrupt;
use crate::base::source::{self, ReadError, read_up_to};

/// How long one run may take. `KARP_RENDER_TIMEOUT` gives another limit, in seconds.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// How often a wait looks up to see whether the user has interrupted.
const GLANCE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, thiserror::Error)]
pub enum RunError {
    #[error("`{0}` is not on PATH")]
    Missing(String),
    #[error("`{0}` did not finish within the limit of {1} s")]
    TimedOut(String, u64),
    /// It did not start, was killed, or wrote more than can be read.
    #[error("`{0}` failed: {1}")]
    Broke(String, String),
    /// It ran to its end, and said no.
    #[error("`{0}` failed: {1}")]
    Refused(String, String),
}

/// A command for kustomize, kubectl or helm.
pub fn renderer(program: &str) -> Command {
    let mut command = Command::new(program);
    // They are Go programs that end within a second. Collecting garbage less often saves a fifth of their time.
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "400");
    }
    command
}

pub(super) fn run(command: &mut Command) -> Result<Vec<u8>, RunError> {
    run_while(command, &|| true)
}

/// The program is killed once it is no longer wanted.
pub(super) fn run_while(command: &mut Command, is_wanted: &dyn Fn() -> bool) -> Result<Vec<u8>, RunError> {
    let started = Instant::now();
    let output = run_within(command.stderr(Stdio::piped()), time_limit(), is_wanted);
    if !matches!(output, Err(RunError::Missing(_))) {
        tracing::info!("ran in {} ms: {}", started.elapsed().as_millis(), command_line(command));
    }
    output
}

/// The output of a program that may talk to the user, such as a login. It has no limit on time, and ends with the run.
pub fn run_for_user(command: &mut Command) -> Result<Vec<u8>, RunError> {
    run_within(command.stderr(Stdio::inherit()), Duration::MAX, &|| true)
}

fn run_within(command: &mut Command, limit: Duration, is_wanted: &dyn Fn() -> bool) -> Result<Vec<u8>, RunError> {
    let program = command.get_program().to_string_lossy().into_owned();
    let broke = |cause: String| RunError::Broke(program.clone(), cause);
    let _running = interrupt::Running::start();
    let started = Instant::now();
    let mut child = match command.stdout(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(RunError::Missing(program)),
        Err(error) => return Err(broke(error.to_string())),
    };
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let may_go_on = || started.elapsed() < limit && is_wanted() && !interrupt::has_come();
    let ending = wait(&mut child, &stdout, may_go_on);
    let Some(Ok((output, status))) = ending else {
        // It may have ended by itself just now.
        let _ = child.kill().and_then(|()| child.wait());
        return Err(match ending {
            Some(Err(error)) => broke(format!("its output cannot be read: {error}")),
            _ => RunError::TimedOut(program, limit.as_secs()),
        });
    };
    if status.success() {
        return Ok(output);
    }
    if status.code().is_none() {
        // The signal that killed it is probably on its way to this process too.
        std::thread::sleep(5 * GLANCE);
        return Err(broke(status.to_string()));
    }
    let said = stderr.recv_timeout(50 * GLANCE).ok().and_then(Result::ok).unwrap_or_default();
    let reason = reason_in(&source::decode(said).0).unwrap_or_else(|| status.to_string());
    Err(RunError::Refused(program, reason))
}

fn time_limit() -> Duration {
    let given = std::env::var("KARP_RENDER_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    given.map_or(TIME_LIMIT, Duration::from_secs)
}

type Pipe = Receiver<Result<Vec<u8>, ReadError>>;

/// The thread is not joined: a grandchild could hold the pipe open long after the child is killed.
fn drain(pipe: Option<impl Read + Send + 'static>) -> Pipe {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || pipe.map(|pipe| sender.send(read_up_to(pipe, u64::MAX))));
    receiver
}

/// `None` if the wait was given up.
fn wait(
    child: &mut Child,
    stdout: &Pipe,
    may_go_on: impl Fn() -> bool,
) -> Option<Result<(Vec<u8>, ExitStatus), ReadError>> {
    let output = loop {
        match stdout.recv_timeout(GLANCE) {
            Ok(Ok(output)) => break output,
            Ok(Err(error)) => return Some(Err(error)),
            Err(RecvTimeoutError::Timeout) if may_go_on() => {}
            Err(_) => return None,
        }
    };
    loop {
        match child.try_wait() {
            Ok(Some(status)) => return Some(Ok((output, status))),
            Ok(None) if may_go_on() => std::thread::sleep(Duration::from_micros(200)),
            Ok(None) => return None,
            Err(error) => return Some(Err(error.into())),
        }
    }
}

/// The error among what a program wrote to standard error, on one line. Warnings often come before it.
fn reason_in(said: &str) -> Option<String> {
    const MOST_LINES: usize = 8;
    let starts_error = |line: &str| line.to_lowercase().starts_with("error") || line.starts_with("fatal");
    let first = said.lines().position(starts_error).unwrap_or(0);
    let lines = said.lines().skip(first).map(str::trim).take_while(|line| !line.is_empty()).take(MOST_LINES);
    let reason = lines.collect::<Vec<_>>().join(" ");
    let reason = reason.trim_start_matches("Error: ").trim_start_matches("error: ");
    (!reason.is_empty()).then(|| reason[..reason.floor_char_boundary(4_000)].to_owned())
}

/// For `--verbose`. What `--set` assigns may be a secret.
fn command_line(command: &Command) -> String {
    let mut words = vec![command.get_program().to_string_lossy()];
    for argument in command.get_args().map(|argument| argument.to_string_lossy()) {
        words.push(if argument.starts_with("--set=") { "--set=…".into() } else { argument });
    }
    crate::base::text::printable(&words.join(" ")).into_owned()
}
