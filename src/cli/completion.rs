//! Shell completions, and the answers that kubectl asks `kubectl_complete-karp` for.

use std::io::{self, Write};

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Outcome};

/// Print a completion script for `kubectl-karp`.
///
/// `kubectl karp <TAB>` needs none: kubectl finds `kubectl_complete-karp` on PATH.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(kubectl karp completion bash)")]
pub struct Args {
    shell: Shell,
}

/// Cobra's directives, the last line of an answer.
const OFFER_FILES: &str = ":0";
const OFFER_NO_FILES: &str = ":4";

/// The command line, with rule ids as the values of the arguments that take them.
fn command() -> Command {
    let with_rules = |arg: Arg| match arg.get_id().as_str() {
        "select" | "ignore" => arg.value_parser(PossibleValuesParser::new(crate::check::rule_names())),
        "id" => arg.value_parser(PossibleValuesParser::new(crate::check::names_of(&super::rules::of_every_command()))),
        _ => arg,
    };
    Cli::command().mut_subcommands(|command| command.mut_args(with_rules))
}

pub fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Outcome> {
    // The generator for bash mislabels subcommands when the program's name has a hyphen.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut command(),
        if args.shell == Shell::Bash { "kubectlkarp" } else { "kubectl-karp" },
        &mut script,
    );
    out.write_all(String::from_utf8_lossy(&script).replace(" kubectlkarp\n", " kubectl-karp\n").as_bytes())?;
    Ok(Outcome::Clean)
}

/// The words after `__complete`, the last of which is being typed. It is kept out of the parser, and so of the help.
pub fn words_to_complete() -> Option<Vec<String>> {
    let mut args = std::env::args_os().skip(1);
    (args.next()? == "__complete").then(|| args.map(|word| word.to_string_lossy().into_owned()).collect())
}

pub fn complete(words: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut root = command();
    root.build();
    let (typed, before) = words.split_last().map_or(("", words), |(last, before)| (last, before));
    let command = before.iter().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
    let flag = |word: &str| {
        let is_named = |arg: &&Arg| {
            arg.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long))
                || arg.get_short().is_some_and(|short| word == format!("-{short}"))
        };
        command.get_arguments().find(is_named).filter(|arg| arg.get_action().takes_values())
    };
    let values =
        |arg: &Arg| arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect::<Vec<_>>();

    let attached = typed.split_once('=').and_then(|(name, value)| Some((flag(name)?, value)));
    let (candidates, typed) = match attached.or_else(|| Some((flag(before.last()?)?, typed))) {
        Some((arg, value)) => (values(arg), value),
        None if typed.starts_with('-') => {
            (command.get_arguments().filter_map(Arg::get_long).map(|long| format!("--{long}")).collect(), typed)
        }
        None if command.has_subcommands() => (
            command
                .get_subcommands()
                .filter(|command| !command.is_hide_set())
                .map(|command| command.get_name().to_owned())
                .collect(),
            typed,
        ),
        None => (command.get_positionals().flat_map(values).collect(), typed),
    };
    let (listed, last) = typed.split_at(typed.rfind(',').map_or(0, |at| at + 1));
    for candidate in candidates.iter().filter(|candidate| candidate.starts_with(last)) {
        writeln!(out, "{listed}{candidate}")?;
    }
    writeln!(out, "{}", if candidates.is_empty() { OFFER_FILES } else { OFFER_NO_FILES })
}
