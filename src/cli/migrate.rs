//! `migrate`: convert old pools and classes to v1.

use std::io::Write;
use std::path::PathBuf;

use super::Outcome;
use super::input;
use crate::commands::migrate;
use crate::k8s::provider::Release;

/// Convert v1beta1 pools and classes, and Provisioners with their AWSNodeTemplates, to v1.
///
/// It prints the converted manifests. It exits with 1 when something needs a decision, and leaves that alone.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  kubectl karp migrate ./manifests --diff\n  kubectl karp migrate ./manifests --write"
)]
pub struct Args {
    /// Files or folders, or `-` for standard input.
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Print the changes as a diff.
    #[arg(long, conflicts_with = "write")]
    diff: bool,
    /// Change the files.
    #[arg(long)]
    write: bool,
    /// The nodes' IAM role, for an AWSNodeTemplate that names no instance profile.
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// The release that runs the old manifests, whose defaults are kept. Default: the config's, else what the repo pins.
    #[arg(long, value_name = "X.Y")]
    karpenter_version: Option<Release>,
}

pub fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    let mut request = input::request_for(args.paths, None, &[])?;
    request.flags.karpenter_version = args.karpenter_version;
    let migration = migrate::run(&migrate::Options { request, role: args.role })?;
    if args.write {
        migration.write()?;
    } else {
        out.write_all(if args.diff { migration.preview() } else { migration.manifests() }.as_bytes())?;
    }
    out.flush()?;
    for note in &migration.notes {
        super::tell(&note.to_string());
    }
    super::tell(&migration.summary(args.write));
    Ok(Outcome::failed_if(migration.decisions() > 0))
}
