//! Findings in order, and the formats that they are written in.

mod conceal;
mod excerpt;
mod github;
mod gitlab;
mod human;
mod json;
mod junit;
mod sarif;
mod short;
mod statistics;
mod terminal;

use std::io::{self, Write};
use std::path::PathBuf;

pub use human::{summary_line, write_finding};
pub use json::{JsonFinding, write_json};
use rayon::prelude::*;
use serde::Serialize;
pub use terminal::{ColorChoice, Terminal};

use crate::base::paths::normalize;
use crate::base::secrets::Concealer;
use crate::base::source::{Sources, Span};
use crate::diagnostic::finding::{Finding, Findings, Skip};
use crate::diagnostic::rule::Severity;
use crate::host::SharedHost;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Short,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub files: usize,
    /// The objects that were checked.
    pub objects: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Findings that comments or the baseline hid, that `--fix` mended, and that it could.
    pub ignored: usize,
    pub baselined: usize,
    pub fixed: usize,
    pub fixable: usize,
    /// The skips, without those that are only placeholders.
    pub skipped: usize,
    /// The skips that the baseline holds.
    pub accepted: usize,
    /// Only what a change reaches was checked.
    #[serde(skip)]
    pub is_of_change: bool,
    /// What the objects were checked against.
    pub releases: Vec<String>,
}

pub struct Report<'a> {
    pub sources: &'a Sources,
    pub findings: Vec<Finding>,
    pub skips: Vec<Skip>,
    pub summary: Summary,
    /// Leave the summary out of the formats for people.
    quiet: bool,
    /// `-o human` shows each note in full.
    pub shows_notes: bool,
    /// The folder that files are named from.
    pub cwd: PathBuf,
    /// Tells where the repository is.
    pub host: SharedHost,
}

/// A span as people and other programs name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl<'a> Location<'a> {
    pub fn of(sources: &'a Sources, span: Span) -> Self {
        let position = sources.position(span);
        Self { file: &sources.file(span.file).name, line: position.line, column: position.column }
    }
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", crate::base::text::printable(self.file), self.line, self.column)
    }
}

impl<'a> Report<'a> {
    /// Conceals secrets, puts the findings in order, and counts them into `summary`.
    pub fn new(sources: &'a Sources, found: Findings, summary: Summary) -> Self {
        let Findings { mut findings, mut skips } = found;
        let concealer = Concealer::of([sources]);
        findings.par_iter_mut().for_each(|finding| conceal::conceal(finding, sources, &concealer));
        for skip in &mut skips {
            skip.reason = concealer.text(&skip.reason);
        }
        let place = |finding: &Finding| (&sources.file(finding.span.file).name, finding.span.start);
        findings.sort_by(|a, b| (place(a), a.rule.id, &a.message).cmp(&(place(b), b.rule.id, &b.message)));
        skips.sort();
        // A chart gives the same skip for each of its releases.
        skips.dedup_by(|later, first| first.absorb(later));
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, warnings, notes) = (count(Severity::Error), count(Severity::Warning), count(Severity::Note));
        let fixable = findings.iter().filter(|finding| finding.certain_fix().is_some()).count();
        let skipped = skips.iter().filter(|skip| !skip.is_placeholder()).count();
        Self {
            sources,
            findings,
            skips,
            summary: Summary { errors, warnings, notes, fixable, skipped, ..summary },
            quiet: false,
            shows_notes: false,
            cwd: PathBuf::new(),
            host: SharedHost::default(),
        }
    }

    /// Leaves out the notes, the placeholders and the summary. The counts stay.
    pub fn make_quiet(&mut self) {
        self.quiet = true;
        self.findings.retain(|finding| finding.severity > Severity::Note);
        self.skips.retain(|skip| !skip.is_placeholder());
    }

    pub fn write(&self, format: Format, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Human => human::write(self, terminal, out),
            Format::Short => short::write(self, terminal, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Gitlab => gitlab::write(self, out),
            Format::Junit => junit::write(self, out),
        }
    }

    /// Whether the run could not look at a pool, a class or a group.
    pub fn is_blind(&self) -> bool {
        self.skips.iter().any(|skip| skip.is_blind)
    }

    pub fn worst_first(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings
    }

    /// The skips as people read them: all the placeholders are one.
    pub fn summed_up_skips(&self) -> Vec<Skip> {
        let (placeholders, mut skips): (Vec<_>, Vec<_>) = self.skips.iter().cloned().partition(Skip::is_placeholder);
        let mut placeholders = placeholders.into_iter();
        if let Some(mut first) = placeholders.next() {
            if placeholders.len() > 0 {
                let others = crate::base::text::count(placeholders.len(), "more object");
                first.reason += &format!("; `-o json` lists {others} with placeholders");
            }
            skips.push(first);
        }
        skips
    }

    /// Forges match a report's paths against the repository, wherever the command ran.
    fn path_in_repository(&self, name: &str) -> String {
        let path = normalize(&self.cwd, name);
        let host = &self.host;
        let around_cwd = host.repository_root(&self.cwd).filter(|root| path.starts_with(root));
        match around_cwd.or_else(|| host.repository_root(&path)).and_then(|root| path.strip_prefix(root).ok()) {
            Some(inside) if host.exists(&path) && !inside.as_os_str().is_empty() => inside.display().to_string(),
            _ => name.to_owned(),
        }
    }

    /// A distinct fingerprint for each finding, in order, that survives moved lines.
    fn fingerprints(&self) -> Vec<String> {
        let mut seen = rustc_hash::FxHashMap::<u64, usize>::default();
        let numbered = |finding: &Finding| {
            let hash = finding.fingerprint(self.sources, &self.path_in_repository(self.place(finding.span).file));
            format!("{hash:016x}:{}", seen.entry(hash).and_modify(|repeats| *repeats += 1).or_insert(1))
        };
        self.findings.iter().map(numbered).collect()
    }

    /// The message, the related places and the help as printable lines, for formats that have just one text.
    fn describe(&self, finding: &Finding) -> String {
        let related = finding.related.iter().map(|related| {
            let place = self.place(related.span);
            format!("{}: {}", Location { file: &self.path_in_repository(place.file), ..place }, related.message)
        });
        let scopes =
            (!finding.scopes.is_empty()).then(|| format!("in: {}", crate::base::text::list(&finding.scopes, "and")));
        let help = finding.help.iter().map(|help| format!("help: {help}"));
        let lines = std::iter::once(finding.message.clone()).chain(related).chain(scopes).chain(help);
        lines.map(|line| crate::base::text::printable(&line).into_owned()).collect::<Vec<_>>().join("\n")
    }

    fn place(&self, span: Span) -> Location<'a> {
        Location::of(self.sources, span)
    }
}
