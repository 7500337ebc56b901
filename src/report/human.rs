//! The default output. What matters most comes last, where a terminal and a log stop: notes, skips, warnings, errors.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::{Location, Report, Terminal, conceal, excerpt};
use crate::base::source::Sources;
use crate::base::text::{count, list, printable};
use crate::diagnostic::finding::{Finding, Skip};
use crate::diagnostic::rule::Severity;

/// How many more places of an equal finding are named.
const MOST_PLACES: usize = 6;

pub(super) fn write(report: &Report, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let of = |severity| report.findings.iter().filter(move |finding| finding.severity == severity);
    let (blind, skips): (Vec<_>, Vec<_>) = report.summed_up_skips().into_iter().partition(|skip| skip.is_blind);
    let skips = with_repeats_counted(skips);
    let mut has_lines = !skips.is_empty();
    if report.shows_notes {
        of(Severity::Note).try_for_each(|note| write_finding(report.sources, note, terminal, out))?;
    } else {
        for notes in grouped(of(Severity::Note), |note| note.rule.id) {
            write_notes(report.sources, &notes, terminal, out)?;
            has_lines = true;
        }
    }
    write_skips(&skips, terminal, out)?;
    if has_lines && !(report.quiet && report.findings.is_empty()) {
        writeln!(out)?;
    }
    for equal in [Severity::Warning, Severity::Error].into_iter().flat_map(|severity| grouped(of(severity), gist)) {
        let [first, others @ ..] = &equal[..] else { continue };
        write_body(report.sources, first, terminal, out)?;
        write_other_places(report.sources, others, terminal, out)?;
        writeln!(out)?;
    }
    write_skips(&blind, terminal, out)?;
    let has_hidden_notes = !report.shows_notes && report.summary.notes > 0;
    write_summary(report, if has_hidden_notes { " `--notes` shows the notes in full." } else { "" }, terminal, out)
}

/// In the order of each group's first.
fn grouped<'a, K: Eq + Hash>(
    findings: impl Iterator<Item = &'a Finding>,
    key: impl Fn(&'a Finding) -> K,
) -> Vec<Vec<&'a Finding>> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), FxHashMap::<K, usize>::default());
    for finding in findings {
        match positions.entry(key(finding)) {
            Entry::Occupied(position) => groups[*position.get()].push(finding),
            Entry::Vacant(position) => {
                position.insert(groups.len());
                groups.push(vec![finding]);
            }
        }
    }
    groups
}

/// Findings are equal if they differ in no more than their place and the name of their object.
fn gist(finding: &Finding) -> (&str, String, Option<&str>) {
    let name = finding.object.as_ref().map(|object| format!("\"{}\"", object.name));
    let message = name.map_or_else(|| finding.message.clone(), |name| finding.message.replace(&name, ""));
    (finding.rule.id, message, finding.help.as_deref())
}

/// The notes of one rule, on a line that is never wrapped.
fn write_notes(sources: &Sources, notes: &[&Finding], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let [first, others @ ..] = notes else { return Ok(()) };
    let title = terminal.severity(format!("note[{}]", first.rule.id), Severity::Note);
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    writeln!(out, "{title}: {}{more}: {}", Location::of(sources, first.span), printable(&first.message))
}

fn write_other_places(
    sources: &Sources,
    others: &[&Finding],
    terminal: Terminal,
    out: &mut dyn Write,
) -> io::Result<()> {
    if others.is_empty() {
        return Ok(());
    }
    let places = others.iter().take(MOST_PLACES).map(|finding| Location::of(sources, finding.span).to_string());
    let mut text = format!("{}: {}", count(others.len(), "more place"), Vec::from_iter(places).join(", "));
    if others.len() > MOST_PLACES {
        text += ", …; `-o short` lists them all";
    }
    writeln!(out, "  {} {}", terminal.bold("also:"), terminal.wrap(&text, 8, 8))
}

pub fn write_finding(sources: &Sources, finding: &Finding, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    write_body(sources, finding, terminal, out)?;
    writeln!(out)
}

fn write_body(sources: &Sources, finding: &Finding, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let title = format!("{}[{}]", finding.severity.name(), finding.rule.id);
    let message = terminal.wrap(&finding.message, title.len() + 2, 2);
    write!(out, "{}: {}", terminal.severity(title, finding.severity), terminal.bold(message))?;

    let related = finding.related.iter().map(|related| (related.span, Some(related.message.as_str())));
    let labels = std::iter::once((finding.span, finding.label.as_deref())).chain(related);
    let (concealed, shown): (Vec<_>, Vec<_>) =
        labels.partition(|&(span, _)| finding.concealed || conceal::is_line_sensitive(sources, span));
    for (span, label) in concealed {
        let label = label.map(|label| format!(": {}", printable(label)));
        write!(out, "\n  at {}{}", Location::of(sources, span), label.unwrap_or_default())?;
    }
    out.write_all(excerpt::draw(sources, &shown, finding.severity, terminal).as_bytes())?;
    if !finding.scopes.is_empty() {
        writeln!(out, "  {} {}", terminal.bold("in:"), terminal.wrap(&list(&finding.scopes, "and"), 6, 6))?;
    }
    if let Some(help) = &finding.help {
        writeln!(out, "  {} {}", terminal.bold("help:"), terminal.wrap(help, 8, 8))?;
    }
    Ok(())
}

/// The skips and the summary, for `short`.
pub(super) fn write_ending(report: &Report, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    write_skips(&report.summed_up_skips(), terminal, out)?;
    write_summary(report, "", terminal, out)
}

fn write_skips(skips: &[Skip], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    for skip in skips {
        let line = skip.line.map(|line| format!(":{line}")).unwrap_or_default();
        let text = terminal.wrap(&format!("{}{line}: {}", skip.file, skip.reason), 9, 2);
        writeln!(
            out,
            "{} {text}",
            if skip.is_blind { terminal.severity("skipped:", Severity::Error) } else { terminal.dim("skipped:") }
        )?;
    }
    Ok(())
}

fn write_summary(report: &Report, hint: &str, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if report.quiet {
        return Ok(());
    }
    writeln!(out, "{}", terminal.wrap(&(summary_line(report) + hint), 0, 0))
}

pub fn summary_line(report: &Report) -> String {
    let mut kinds = BTreeMap::<_, usize>::new();
    for skip in report.skips.iter().filter(|skip| !skip.is_placeholder()) {
        *kinds.entry(skip.kind).or_default() += 1;
    }
    let mut checked = what_was_checked(report);
    if report.summary.accepted > 0 {
        checked += &format!(" The baseline accepts {} as not checked.", count(report.summary.accepted, "part"));
    }
    if kinds.is_empty() {
        return checked;
    }
    let kinds: Vec<_> = kinds.iter().map(|(kind, number)| format!("{number} {}", kind.describe())).collect();
    let blind = if report.is_blind() { " The run could not look at every pool, class and group." } else { "" };
    format!("{checked} Not checked: {} ({}).{blind}", count(report.summary.skipped, "part"), kinds.join(", "))
}

fn what_was_checked(report: &Report) -> String {
    let summary = &report.summary;
    let counts = [(summary.errors, "error"), (summary.warnings, "warning"), (summary.notes, "note")];
    let found: Vec<_> =
        counts.iter().filter(|(number, _)| *number > 0).map(|&(number, noun)| count(number, noun)).collect();
    let files = count(summary.files, "file");
    if summary.objects == 0 {
        let found = if found.is_empty() { String::new() } else { format!(" {}.", found.join(", ")) };
        if summary.is_of_change {
            let but = if summary.skipped > 0 { " that could be read" } else { "" };
            return format!("The change reaches no Karpenter or instance-manager object{but}.{found}");
        }
        if !found.is_empty() {
            return format!("No whole Karpenter or instance-manager object was read from {files}.{found}");
        }
        return format!("Nothing was checked: no Karpenter or instance-manager object was read from {files}.");
    }
    let against = if summary.releases.is_empty() {
        String::new()
    } else {
        format!(" against {}", list(&summary.releases, "and"))
    };
    let found = if found.is_empty() { "no findings".into() } else { found.join(", ") };
    let hidden = [
        (summary.ignored, "ignored by comments"),
        (summary.baselined, "in the baseline"),
        (summary.fixed, "fixed"),
        (summary.fixable, "fixable with `--fix`"),
    ];
    let hidden: Vec<_> =
        hidden.iter().filter(|(number, _)| *number > 0).map(|(number, how)| format!("{number} {how}")).collect();
    let hidden = if hidden.is_empty() { String::new() } else { format!(" ({})", hidden.join(", ")) };
    format!("Checked {} from {files}{against}: {found}{hidden}.", count(summary.objects, "object"))
}

/// Many skips with one cause would bury the findings, so the first stands for them all.
fn with_repeats_counted(mut skips: Vec<Skip>) -> Vec<Skip> {
    const MOST_LISTED: usize = 5;
    let mut counts = BTreeMap::<String, usize>::new();
    for skip in &skips {
        *counts.entry(skip.reason.clone()).or_default() += 1;
    }
    skips.retain_mut(|skip| match counts.get(&skip.reason).copied() {
        Some(count) if count > MOST_LISTED => {
            counts.remove(&skip.reason);
            skip.reason += &format!("; `-o json` lists {} more with this cause", count - 1);
            true
        }
        count => count.is_some(),
    });
    skips
}
