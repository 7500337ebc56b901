//! `schema`: what is bundled, and getting schemas in and out.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::Outcome;
use crate::base::text;
use crate::commands::schema::{self, Added};
use crate::facts::bundle::Publisher;
use crate::host::Disk;
use crate::k8s::provider::{Provider, Release};

/// List the bundled schemas, or export them for an editor.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the bundled kinds and the releases that serve each.
    List,
    /// Write JSON Schemas for yaml-language-server: one for each kind, and one for .karp.yaml.
    Export {
        /// The folder to write to.
        #[arg(long, value_name = "DIR", default_value = ".karp/schemas")]
        out: PathBuf,
        /// The provider.
        #[arg(long, value_enum, default_value = "aws", value_name = "NAME")]
        provider: Provider,
        /// The provider's release. Default: the newest that is bundled.
        #[arg(long, value_name = "X.Y")]
        karpenter_version: Option<Release>,
    },
    /// Print CRDs made from the bundled facts, without CEL, for a test cluster.
    #[command(hide = true)]
    Crds { publisher: Publisher, release: Release },
    /// Add a release to a checkout's `schemas/`, and report its new or changed CEL rules.
    ///
    /// Exits with 1 when a rule has no check yet.
    #[command(hide = true)]
    Import {
        publisher: Publisher,
        release: Release,
        /// The release's CRDs: a file or a folder.
        crds: PathBuf,
        /// The folder to update.
        #[arg(long, default_value = "schemas", value_name = "DIR")]
        into: PathBuf,
    },
}

pub fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    match args.command {
        Command::List => {
            for publisher in Publisher::all() {
                let table = publisher.table();
                writeln!(
                    out,
                    "{publisher}: {}",
                    table.releases.iter().map(Release::to_string).collect::<Vec<_>>().join(" ")
                )?;
                for section in &table.sections {
                    let serving = table.serving(section);
                    let (first, last) = serving.first().zip(serving.last()).context("a bundled kind has no release")?;
                    writeln!(out, "  {:34} {:16} {first} to {last}", section.api_version, section.kind)?;
                }
            }
        }
        Command::Export { out: folder, provider, karpenter_version } => {
            for path in schema::export(&folder, provider, karpenter_version)? {
                writeln!(out, "{}", path.display())?;
            }
        }
        Command::Crds { publisher, release } => {
            for crd in schema::crds(publisher, release)? {
                writeln!(out, "---\n{crd}")?;
            }
        }
        Command::Import { publisher, release, crds, into } => {
            let path = into.join(format!("{}.tsv", publisher.id()));
            let Added { changes, unreviewed } = schema::add_release(&Disk::default(), &path, release, &crds)?;
            for change in &changes {
                writeln!(out, "{}", text::printable(change))?;
            }
            let changes = text::count(changes.len(), "CEL change");
            writeln!(
                out,
                "Added {publisher} {release} to {}: {changes}, {unreviewed} without a check.",
                path.display()
            )?;
            return Ok(Outcome::failed_if(unreviewed > 0));
        }
    }
    Ok(Outcome::Clean)
}
