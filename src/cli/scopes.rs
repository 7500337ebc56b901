//! `scopes`: the clusters that a repo deploys to.

use std::collections::BTreeMap;
use std::io::Write;

use super::Outcome;
use super::input::InputArgs;
use crate::base::text::{count, printable};
use crate::commands::scopes::{self, Listed};
use crate::load::ScopeSource;
use crate::report::write_json;

/// How many lines the sources of one kind may take.
const MOST_SOURCES: usize = 4;

/// List the clusters that the repo deploys to, and what each is made of.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The output format.
    #[arg(short, long, value_enum, default_value_t, value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
}

pub fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    let listing = scopes::run(args.input.request()?)?;
    if let Some(warning) = &listing.warning {
        super::warn(warning);
    }
    match args.output {
        Format::Json => write_json(&listing, out)?,
        Format::Human if listing.scopes.is_empty() => {
            writeln!(out, "No scope: the inputs hold no pool, class or InstanceGroup.")?
        }
        Format::Human => {
            for scope in &listing.scopes {
                write_scope(scope, out)?;
            }
        }
    }
    Ok(Outcome::Clean)
}

fn write_scope(scope: &Listed, out: &mut dyn Write) -> std::io::Result<()> {
    let certainty = if scope.known { "known" } else { "guessed" };
    let release = scope.release.as_ref().map(|release| format!(", {release}")).unwrap_or_default();
    writeln!(out, "{} ({certainty}, {}{release})", printable(&scope.name), count(scope.objects, "object"))?;
    let mut alike = BTreeMap::<_, Vec<&ScopeSource>>::new();
    for source in &scope.sources {
        alike.entry(source.kind).or_default().push(source);
    }
    for (kind, sources) in alike {
        let shown = if sources.len() > MOST_SOURCES { MOST_SOURCES - 1 } else { MOST_SOURCES };
        for source in sources.iter().take(shown) {
            let mut line = format!("{:<12} {}", kind.to_string(), source.path);
            if !source.values.is_empty() {
                line += &format!(" with {}", source.values.join(", "));
            }
            if let Some(file) = &source.deployed_by {
                line += &format!(", deployed by {file}");
            }
            writeln!(out, "  {}", printable(&line))?;
        }
        if sources.len() > shown {
            writeln!(out, "  {:<12} and {} more, which `-o json` lists", kind.to_string(), sources.len() - shown)?;
        }
    }
    for source in &scope.cloud {
        writeln!(out, "  {:<12} {}, since {}", "cloud", printable(&source.path), printable(&source.why))?;
    }
    for guess in &scope.guesses {
        writeln!(out, "  {:<12} {}", "guess", printable(guess))?;
    }
    Ok(())
}
