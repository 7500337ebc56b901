//! The default output: each finding with its source lines, then what was skipped and a summary.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Location, Report, Terminal, conceal, excerpt};
use crate::base::source::Sources;
use crate::base::text::{count, list, printable};
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::Severity;

pub(super) fn write(report: &Report, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        write_finding(report.sources, finding, terminal, out)?;
    }
    write_ending(report, terminal, out)
}

pub fn write_finding(sources: &Sources, finding: &Finding, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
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
    writeln!(out)
}

/// The skips and the summary, which `short` shares.
pub(super) fn write_ending(report: &Report, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    for skip in report.summed_up_skips() {
        let line = skip.line.map(|line| format!(":{line}")).unwrap_or_default();
        let text = terminal.wrap(&format!("{}{line}: {}", skip.file, skip.reason), 9, 2);
        writeln!(
            out,
            "{} {text}",
            if skip.is_blind { terminal.severity("skipped:", Severity::Error) } else { terminal.dim("skipped:") }
        )?;
    }
    if report.quiet {
        return Ok(());
    }
    writeln!(out, "{}", terminal.wrap(&summary_line(report), 0, 0))
}

pub(super) fn summary_line(report: &Report) -> String {
    let mut kinds = BTreeMap::<_, usize>::new();
    for skip in report.skips.iter().filter(|skip| !skip.is_placeholder()) {
        *kinds.entry(skip.kind).or_default() += 1;
    }
    if kinds.is_empty() {
        return what_was_checked(report);
    }
    let kinds: Vec<_> = kinds.iter().map(|(kind, number)| format!("{number} {}", kind.describe())).collect();
    let blind = if report.is_blind() { " The run could not look at every pool, class and group." } else { "" };
    format!(
        "{} Not checked: {} ({}).{blind}",
        what_was_checked(report),
        count(report.summary.skipped, "part"),
        kinds.join(", ")
    )
}

fn what_was_checked(report: &Report) -> String {
    let summary = &report.summary;
    let counts = [(summary.errors, "error"), (summary.warnings, "warning"), (summary.notes, "note")];
    let found: Vec<_> =
        counts.iter().filter(|(number, _)| *number > 0).map(|&(number, noun)| count(number, noun)).collect();
    let files = count(summary.files, "file");
    if summary.objects == 0 {
        let found = if found.is_empty() { String::new() } else { format!(" {}.", found.join(", ")) };
        return format!("Nothing was checked: no Karpenter or instance-manager object was read from {files}.{found}");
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
