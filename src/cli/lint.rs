//! `lint`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;

use super::Outcome;
use super::cluster::ClusterArgs;
use super::input::InputArgs;
use super::report_file::ReportFile;
use crate::base::paths::normalize;
use crate::commands::lint::{self, Linted, fix};
use crate::commands::{diff, rules};
use crate::report::{Format, Report, Terminal, summary_line};

/// Check files, folders or standard input.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The format of standard output.
    #[arg(short, long, value_enum, default_value = "human", value_name = "FORMAT")]
    output: Format,
    /// Also write a report to a file, as in `--report sarif=karp.sarif`.
    #[arg(long, value_name = "FORMAT=FILE", value_parser = ReportFile::<Format>::parse)]
    report: Vec<ReportFile<Format>>,
    /// Report only these rule ids or categories.
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_name)]
    select: Vec<String>,
    /// Do not report these rule ids or categories.
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_name)]
    ignore: Vec<String>,
    /// The lowest severity that makes the exit code 1. Only `never` also passes a run that could not look at a pool.
    #[arg(long, value_enum, default_value = "error", value_name = "LEVEL")]
    fail_on: FailOn,
    /// Exit with 1 when anything but a placeholder was not checked.
    #[arg(long)]
    fail_on_skip: bool,
    /// Print only errors, warnings, and the files that were not checked.
    #[arg(short, long)]
    quiet: bool,
    /// Show each note with its source lines. By default, a rule's notes take one line.
    #[arg(long, conflicts_with = "quiet")]
    notes: bool,
    /// Print only how often each rule fired, the most severe first.
    #[arg(long, conflicts_with_all = ["output", "notes", "diff"])]
    statistics: bool,
    /// Hide the findings and skips that this file holds. Default: the config's.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write today's findings and skips to the baseline.
    #[arg(long, conflicts_with = "fix")]
    update_baseline: bool,
    /// Make the fixes that are certain.
    #[arg(long)]
    fix: bool,
    /// With --fix, print the edits instead of making them. Exits with 1 if there are any.
    #[arg(long, requires = "fix")]
    diff: bool,
    /// Check only what changed since this git revision, and what that breaks.
    #[arg(long, value_name = "REF", conflicts_with = "update_baseline")]
    base: Option<String>,
    /// With --base, leave out the files that git does not track, as a commit does.
    #[arg(long, requires = "base")]
    tracked_only: bool,
    /// Take the CRDs, the release and missing classes, pools and defaults from the cluster.
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    connection: ClusterArgs,
}

const EXAMPLES: &str = "Examples:
  kubectl karp lint ./manifests
  kubectl karp lint . --karpenter-version 1.8 --fail-on warning
  kubectl karp lint . --report sarif=karp.sarif
  kubectl get nodepools,ec2nodeclasses -o yaml | kubectl karp lint -";

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

fn rule_name(name: &str) -> anyhow::Result<String> {
    ensure!(diff::RULES.iter().all(|rule| rule.id != name), "only `diff` reports `{name}`");
    rules::rules_named(name, &crate::check::all_rules()).map(|_| name.into())
}

pub fn run(args: Args, terminal: Terminal, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    let cluster = args.connection.connection_if(args.cluster)?;
    let request = args.input.request_with(args.baseline.as_ref())?;
    let (cwd, host) = (request.cwd.clone(), request.host.clone());
    let fail_on_skip = args.fail_on_skip || request.config.fail_on_skip;
    let Linted { project, found, summary, edits } = lint::run(lint::Options {
        request,
        select: args.select,
        ignore: args.ignore,
        baseline: args.baseline.map(|path| normalize(&cwd, path)),
        update_baseline: args.update_baseline,
        fix: args.fix.then_some(if args.diff { fix::Mode::Preview } else { fix::Mode::Write }),
        base: args.base,
        tracked_only: args.tracked_only,
        cluster,
    })?;
    if args.diff {
        for edit in &edits {
            out.write_all(crate::edit::preview(&edit.name, &edit.before, &edit.after, 1).as_bytes())?;
        }
        return Ok(Outcome::failed_if(!edits.is_empty()));
    }

    let mut report = Report::new(&project.sources, found, summary);
    report.cwd = cwd;
    report.host = host;
    report.shows_notes = args.notes;
    for file in &args.report {
        file.write(|format, bytes| report.write(format, Terminal::PLAIN, bytes))?;
    }
    if args.quiet {
        report.make_quiet();
    }
    if args.statistics {
        report.write_statistics(terminal, out)?;
        // A table that is empty or incomplete must not look like a pass.
        if report.findings.is_empty() || report.summary.skipped > 0 {
            super::tell(&summary_line(&report));
        }
    } else {
        report.write(args.output, terminal, out)?;
    }

    let has_failed = match args.fail_on {
        FailOn::Error => report.summary.errors > 0 || report.is_blind(),
        FailOn::Warning => report.summary.errors + report.summary.warnings > 0 || report.is_blind(),
        FailOn::Never => false,
    };
    let outcome = Outcome::failed_if(has_failed || fail_on_skip && report.summary.skipped > 0);
    // The process is about to end, and freeing every tree would take a tenth of the run.
    std::mem::forget(report);
    std::mem::forget(project);
    Ok(outcome)
}
