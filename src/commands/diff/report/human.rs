//! A plan for a terminal.

use std::io::{self, Write};

use owo_colors::Style;

use super::edits::Edit;
use super::outline::Outline;
use crate::base::text;
use crate::commands::wording;
use crate::report::{Report, Terminal, write_finding};
use crate::simulate::pack::ASSUMPTIONS;

pub(super) fn write(outline: &Outline, report: &Report, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", terminal.bold(terminal.wrap(&outline.verdict, 0, 0)))?;
    if let Some(tally) = &outline.tally {
        writeln!(out, "{}", terminal.wrap(tally, 0, 0))?;
    }
    if let Some(names) = outline.cluster_names() {
        writeln!(out, "{}", terminal.dim(terminal.wrap(&format!("Clusters: {names}"), 0, 2)))?;
    }
    if !report.findings.is_empty() {
        writeln!(out)?;
    }
    let mut findings = Vec::new();
    for finding in report.worst_first() {
        write_finding(report.sources, finding, terminal, &mut findings)?;
    }
    // The next part brings its own blank line.
    out.write_all(findings.strip_suffix(b"\n").unwrap_or_default())?;

    write_list("Changed, and not followed", &outline.uncompared, terminal, out)?;
    for (title, steps) in &outline.upgrades {
        write_list(&text::printable(title), steps, terminal, out)?;
    }
    write_list("Held back by", &outline.blockers, terminal, out)?;
    for edit in &outline.edits {
        write_edit(edit, terminal, out)?;
    }
    write_list("Workloads that move", &outline.moves, terminal, out)?;
    if !outline.forecast.is_empty() {
        writeln!(out, "\n{}", terminal.bold("Forecast"))?;
        for line in wording::table(&outline.forecast) {
            writeln!(out, "  {line}")?;
        }
        writeln!(out, "  {}", terminal.dim(terminal.wrap(&format!("It assumes {ASSUMPTIONS}."), 2, 2)))?;
    }
    write_list("Not compared", &outline.skips, terminal, out)?;
    match &outline.standing {
        Some(note) => writeln!(out, "\n{}", terminal.dim(terminal.wrap(note, 0, 0))),
        None => Ok(()),
    }
}

fn write_list(title: &str, lines: &[String], terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    if !lines.is_empty() {
        writeln!(out, "\n{}", terminal.bold(title))?;
    }
    for line in lines {
        writeln!(out, "  {}", terminal.wrap(line, 2, 4))?;
    }
    Ok(())
}

fn write_edit(edit: &Edit, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
    let signed = |sign, text: &str| {
        let style = match sign {
            '+' => Style::new().green(),
            '-' => Style::new().red(),
            '~' => Style::new().yellow(),
            _ => Style::new().dimmed(),
        };
        terminal.paint(format!("{sign} {}", text::printable(text)), style)
    };
    let effect = text::printable(&edit.effect);
    let effect = if edit.may_replace { terminal.bold(effect) } else { terminal.dim(effect) };
    writeln!(out, "\n{}: {effect}", signed(edit.sign, &edit.title))?;
    for (sign, line) in &edit.lines {
        writeln!(out, "    {}", signed(*sign, line))?;
    }
    for (label, detail) in &edit.details {
        writeln!(out, "    {}{}", terminal.dim(format!("{:7}", label.label())), terminal.wrap(detail, 11, 11))?;
    }
    Ok(())
}
