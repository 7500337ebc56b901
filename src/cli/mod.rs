//! The command line. Input and output stay here, at the edge.

mod catalog;
mod cluster;
mod completion;
mod diff;
mod explain;
mod input;
mod kwok;
mod lint;
mod migrate;
mod report_file;
mod rules;
mod schema;
mod scopes;
mod verbose;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::progress;
use crate::base::secrets::Concealer;
use crate::base::text::printable;
use crate::report::{ColorChoice, Terminal};

/// Tells you before the merge what the API server, Karpenter and instance-manager will do with your manifests.
#[derive(Parser)]
#[command(name = "kubectl-karp", bin_name = "kubectl karp", version, max_term_width = 120, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour. `auto` honours NO_COLOR.
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    color: ColorChoice,
    /// Say on standard error which files are read or left, which programs run, and how scopes are formed.
    #[arg(short, long, global = true)]
    verbose: bool,
}

const EXAMPLES: &str = "Examples:
  kubectl karp lint ./manifests
  kubectl karp explain ./manifests --name NodePool/gpu
  kubectl karp diff ./manifests --base origin/main
  kubectl karp rules requirements/contradiction";

#[derive(Subcommand)]
enum Command {
    Lint(lint::Args),
    Explain(explain::Args),
    Diff(diff::Args),
    Scopes(scopes::Args),
    Migrate(migrate::Args),
    Kwok(kwok::Args),
    Rules(rules::Args),
    Schema(schema::Args),
    Catalog(catalog::Args),
    Completion(completion::Args),
    /// Serve findings, completion and hints to an editor, by the Language Server Protocol on standard input and output.
    Lsp,
}

/// How a command that did its job ends. One that could not returns an error, and exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Clean,
    Findings,
}

impl Outcome {
    fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Findings } else { Self::Clean }
    }
}

/// Standard output. Once its reader has gone it drops the rest, so that the exit code still tells the result.
struct Output(io::StdoutLock<'static>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::end();
        self.0.write(bytes).or_else(|error| unless_closed(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(unless_closed)
    }
}

fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

/// A line on standard error. There is nowhere to report that it is closed.
fn tell(message: &str) {
    progress::end();
    let _ = writeln!(io::stderr(), "{}", printable(&Concealer::default().text(message)));
}

fn warn(message: &str) {
    tell(&format!("warning: {message}"));
}

pub fn run() -> ExitCode {
    if let Some(words) = completion::words_to_complete() {
        let _ = completion::complete(&words, &mut io::stdout());
        return ExitCode::SUCCESS;
    }
    let cli = Cli::parse();
    if cli.verbose {
        verbose::start();
    }
    let threads = rayon::ThreadPoolBuilder::new().stack_size(16 << 20);
    let is_server = matches!(cli.command, Command::Lsp);
    if !is_server && !cli.verbose {
        progress::start();
    }
    // The main thread works too, which spares a small run its hand-overs. A server's would leave work lying while it
    // waits for the editor. Failing that, the default pool will do.
    let _ = if is_server { threads } else { threads.use_current_thread() }.build_global();
    let terminal = Terminal::detect(cli.color);
    let out = &mut BufWriter::with_capacity(1 << 16, Output(io::stdout().lock()));
    let outcome = match cli.command {
        Command::Lint(args) => lint::run(args, terminal, out),
        Command::Explain(args) => explain::run(args, terminal, out),
        Command::Diff(args) => diff::run(args, terminal, out),
        Command::Scopes(args) => scopes::run(args, out),
        Command::Completion(args) => completion::run(args, out),
        Command::Migrate(args) => migrate::run(args, out),
        Command::Kwok(args) => kwok::run(args, terminal, out),
        Command::Rules(args) => rules::run(args, terminal, out),
        Command::Schema(args) => schema::run(args, out),
        Command::Catalog(args) => catalog::run(args, out),
        // The protocol wants exit code 1 from a server that was not shut down first.
        Command::Lsp => crate::lsp::serve().map(|was_shut_down| Outcome::failed_if(!was_shut_down)).map_err(Into::into),
    };
    progress::end();
    let flushed = out.flush();
    match outcome.and_then(|outcome| Ok(flushed.map(|()| outcome)?)) {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            let message = Concealer::default().text(&format!("{error:#}"));
            let lines: Vec<_> = message.lines().map(printable).collect();
            // There is nowhere left to report a closed standard error.
            let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
            ExitCode::from(2)
        }
    }
}
