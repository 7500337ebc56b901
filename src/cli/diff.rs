//! `diff`: compare with the live cluster, or with a git revision.

use std::io::Write;

use super::Outcome;
use super::cluster::ClusterArgs;
use super::input::InputArgs;
use super::report_file::ReportFile;
use crate::commands::diff::{self, Against, Format, Gate, Version, Wanted};
use crate::report::{Report, Summary, Terminal};

/// Compare with the live cluster, or with a git revision, and say what is replaced, what holds that back, and what it costs.
#[derive(clap::Args)]
pub struct Args {
    /// Compare with this git revision instead of a cluster.
    #[arg(long, value_name = "GIT_REF", conflicts_with_all = ["kubeconfig", "context", "as_user", "no_prune"])]
    base: Option<String>,
    /// Plan an upgrade of Karpenter to this version, with nothing edited.
    #[arg(long, value_name = "VERSION", conflicts_with_all = OTHER_SIDES)]
    upgrade_karpenter: Option<Version>,
    /// Plan an upgrade of Kubernetes to this version, with nothing edited.
    #[arg(long, value_name = "VERSION", conflicts_with_all = OTHER_SIDES)]
    upgrade_kubernetes: Option<Version>,
    /// The output format.
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
    /// Also write the plan to a file, as in `--report markdown=plan.md`.
    #[arg(long, value_name = "FORMAT=FILE", value_parser = ReportFile::<Format>::parse)]
    report: Vec<ReportFile<Format>>,
    /// Exit with 1 only if nodes are replaced or may be, or if the change brings an error.
    #[arg(long)]
    fail_on_replace: bool,
    /// Exit with 1 only if a pool is deleted or cannot launch, pods lose their last pool, an error is new, or one of these may be so.
    #[arg(long)]
    fail_on_loss: bool,
    /// Exit with 1 when anything but a placeholder was not compared.
    #[arg(long)]
    fail_on_skip: bool,
    /// Leave out the objects that only the cluster has.
    #[arg(long)]
    no_prune: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

const OTHER_SIDES: [&str; 5] = ["base", "kubeconfig", "context", "as_user", "no_prune"];

pub fn run(args: Args, terminal: Terminal, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    let request = args.input.request()?;
    let gate = Gate {
        fail_on_replace: args.fail_on_replace,
        fail_on_loss: args.fail_on_loss,
        fail_on_skip: args.fail_on_skip || request.config.fail_on_skip,
    };
    let against = match args.base {
        Some(reference) => Against::Revision(reference),
        None if args.upgrade_karpenter.is_some() || args.upgrade_kubernetes.is_some() => {
            Against::Upgrade(Wanted { karpenter: args.upgrade_karpenter, kubernetes: args.upgrade_kubernetes })
        }
        None => Against::Cluster { connection: args.cluster.connection(), prune: !args.no_prune },
    };
    let (project, mut plan) = diff::run(request, &against)?;
    let report = Report::new(&project.sources, std::mem::take(&mut plan.findings), Summary::default());
    for file in &args.report {
        file.write(|format, bytes| plan.write(&report, format, Terminal::PLAIN, bytes))?;
    }
    plan.write(&report, args.output, terminal, out)?;
    Ok(Outcome::failed_if(plan.fails(gate, &report)?))
}
