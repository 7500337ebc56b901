//! `catalog`: import a region's instance types, or print a built-in catalog.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use super::Outcome;
use crate::commands::catalog;
use crate::facts::provider;
use crate::host::{Disk, write};
use crate::k8s::provider::Provider;

/// Import or export a catalog of instance types, for `--instance-types`.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a catalog from the JSON of `aws ec2 describe-instance-types` or `az vm list-skus`.
    #[command(after_help = EXAMPLE)]
    Import {
        /// The JSON files, or `-` for standard input. For zones, add `describe-instance-type-offerings`.
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// The region, where the files do not name one or cover several.
        #[arg(long, value_name = "NAME")]
        region: Option<String>,
        /// Write the catalog here instead of to standard output.
        #[arg(short, long, value_name = "FILE", alias = "output")]
        out: Option<PathBuf>,
    },
    /// Print a built-in catalog.
    Export {
        #[arg(value_parser = built_in())]
        cloud: String,
    },
}

/// Each built-in catalog, by its provider's name.
fn catalogs() -> impl Iterator<Item = (&'static str, &'static str)> {
    Provider::BUNDLED.into_iter().filter_map(|cloud| Some((cloud.id(), provider::of(cloud).catalog_text()?)))
}

fn built_in() -> clap::builder::PossibleValuesParser {
    catalogs().map(|(name, _)| name).into()
}

const EXAMPLE: &str = "Example:
  aws ec2 describe-instance-types --output json > types.json
  aws ec2 describe-instance-type-offerings --location-type availability-zone --output json > zones.json
  kubectl karp catalog import types.json zones.json --out catalog.tsv
  kubectl karp lint --instance-types catalog.tsv";

pub fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    match args.command {
        Command::Export { cloud } => {
            let (_, text) = catalogs().find(|(name, _)| *name == cloud).context("there is no such catalog")?;
            out.write_all(text.as_bytes())?;
        }
        Command::Import { files, region, out: path } => {
            let catalog = catalog::import(&Disk::default(), &files, region.as_deref())?;
            match path {
                Some(path) => write::output(&path, catalog)?,
                None => out.write_all(catalog.as_bytes())?,
            }
        }
    }
    Ok(Outcome::Clean)
}
