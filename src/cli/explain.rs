//! `explain`: what the manifests amount to.

use std::io::Write;

use super::Outcome;
use super::cluster::ClusterArgs;
use super::input::InputArgs;
use crate::commands::explain::{self, Selection};
use crate::report::Terminal;

/// Show what each NodePool can launch and will cost, where a workload lands, or an InstanceGroup's effective spec.
#[derive(clap::Args)]
#[command(mut_arg("paths", |paths| paths.default_value_if("cluster", "true", None)))]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Explain only this object, such as `NodePool/gpu`.
    #[arg(long, value_name = "KIND/NAME")]
    name: Option<Selection>,
    /// Find the edits to the pools that lower their cost, each with a patch.
    #[arg(long)]
    savings: bool,
    /// The output format.
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// Read the live cluster, and say why each pending pod has no node and why each node stays.
    #[arg(long)]
    cluster: bool,
    /// The time at which a dump of a cluster was made, such as 2026-03-01T09:30:00Z. Default: now.
    #[arg(long, value_name = "TIME", conflicts_with = "cluster")]
    now: Option<jiff::Timestamp>,
    #[command(flatten)]
    connection: ClusterArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
}

pub fn run(mut args: Args, terminal: Terminal, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    let cluster = args.connection.connection_if(args.cluster)?;
    let has_repo = !args.input.paths.is_empty();
    if !has_repo {
        args.input.paths.push(".".into());
    }
    let explanation = explain::run(explain::Options {
        request: args.input.request()?,
        selection: args.name,
        cluster,
        has_repo,
        now: args.now,
        savings: args.savings,
    })?;
    let skips = explanation.skipped.iter().map(|skip| format!("{}: {}", skip.file, skip.reason));
    for warning in explanation.warning.clone().into_iter().chain(skips) {
        super::warn(&warning);
    }
    match args.output {
        Format::Json => explanation.write_json(out)?,
        Format::Human => explanation.write_human(terminal, out)?,
    }
    Ok(Outcome::Clean)
}
