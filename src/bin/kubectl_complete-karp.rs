//! kubectl runs this to complete `kubectl karp <TAB>`. It asks the plugin beside it, or else the one on PATH.
#![allow(clippy::disallowed_methods, reason = "it only starts the real program")]

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = format!("kubectl-karp{}", std::env::consts::EXE_SUFFIX);
    let beside =
        std::env::current_exe().map(|program| program.with_file_name(&name)).ok().filter(|path| path.is_file());
    let status =
        Command::new(beside.unwrap_or(name.into())).arg("__complete").args(std::env::args_os().skip(1)).status();
    if status.is_ok_and(|status| status.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
