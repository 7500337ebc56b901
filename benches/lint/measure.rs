//! Times whole commands.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::support::Folder;

#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub cpu_milliseconds: f64,
    pub megabytes: f64,
}

fn run_once(command: &mut Command) -> Cost {
    let start = Instant::now();
    let usage =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().wait4().unwrap();
    // 1 is a finding or a difference.
    assert!(matches!(usage.status.code(), Some(0 | 1)), "{command:?} failed");
    let cpu_milliseconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64() * 1e3;
    Cost {
        milliseconds: start.elapsed().as_secs_f64() * 1e3,
        cpu_milliseconds,
        megabytes: usage.rusage.maxrss as f64 / 1e6,
    }
}

/// Each command's median, after a round that warms the page cache. They take turns, so a busy spell costs them alike.
pub fn measure(commands: &mut [(&str, Command)], least_rounds: usize) -> Vec<Cost> {
    let mut round = || commands.iter_mut().map(|(_, command)| run_once(command)).collect::<Vec<_>>();
    let warm_up: f64 = round().iter().map(|cost| cost.milliseconds).sum();
    let rounds: Vec<_> = (0..((10_000.0 / warm_up) as usize).clamp(least_rounds, 201)).map(|_| round()).collect();
    let median = |index: usize| {
        let mut costs: Vec<Cost> = rounds.iter().map(|round| round[index]).collect();
        costs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        costs[costs.len() / 2]
    };
    (0..commands.len()).map(median).collect()
}

pub fn command(folder: &Folder, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = folder.command(program);
    command.args(args);
    command
}
