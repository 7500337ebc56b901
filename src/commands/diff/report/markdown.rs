//! A plan as a comment on a pull request. Values come from the change under review, so none can become markup.

use super::edits::{Detail, Edit};
use super::fields::Line;
use super::outline::Outline;
use crate::base::text;
use crate::commands::wording;
use crate::diagnostic::finding::Finding;
use crate::report::{Location, Report};
use crate::simulate::pack::ASSUMPTIONS;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for the closing lines, and for a marker.
const MOST_BYTES: usize = 62_000;
const LONGEST_LINE: usize = 600;
/// How many items of a list, edits, and lines of an edit show before a fold is opened.
const OPEN_ITEMS: usize = 5;
const OPEN_EDITS: usize = 4;
const OPEN_LINES: usize = 8;
const FOLDED_LINES: usize = 200;

pub(super) fn page(outline: &Outline, report: &Report) -> String {
    let mut page = Page::default();
    page.add("verdict", format!("### Karpenter plan\n\n**{}**\n\n", escape(&outline.verdict)));
    if let Some(tally) = &outline.tally {
        page.add("verdict", format!("{}\n\n", escape(tally)));
    }
    let bullets = |lines: &[String]| lines.iter().map(|line| format!("- {}\n", escape(line))).collect::<Vec<_>>();
    let findings: Vec<_> =
        report.worst_first().into_iter().map(|finding| finding_item(finding, outline, report)).collect();
    let blockers = bullets(&outline.blockers);
    let skips = bullets(&outline.skips);
    let edits: Vec<_> = outline.edits.iter().filter(|edit| !edit.is_indirect).map(edit_in_brief).collect();
    let rows: Vec<_> = outline.forecast.iter().map(|row| table_row(row)).collect();

    let more_findings = page.open("Findings", "finding", &findings, OPEN_ITEMS);
    let uncompared = bullets(&outline.uncompared);
    let more_uncompared = page.open("Changed, and not followed", "file", &uncompared, OPEN_ITEMS);
    for (title, steps) in &outline.upgrades {
        page.open(&escape(title), "step", &bullets(steps), usize::MAX);
    }
    let more_skips = if outline.is_partial { page.open("Not compared", "skip", &skips, OPEN_ITEMS) } else { &skips };
    let more_blockers = page.open("Held back by", "blocker", &blockers, OPEN_ITEMS);
    let more_edits = page.open("Changes", "change", &edits, OPEN_EDITS);
    let mut all_rows = Vec::new();
    if let Some((headings, rows)) = rows.split_first() {
        let head = format!("{headings}|{}\n", " --- |".repeat(outline.forecast[0].len()));
        let with_head = |rows: &[String]| [std::slice::from_ref(&head), rows].concat();
        page.open("Forecast", "row of the forecast", &with_head(&rows[..rows.len().min(OPEN_ITEMS)]), usize::MAX);
        page.add("note", format!("<sub>It assumes {}.</sub>\n\n", escape(ASSUMPTIONS)));
        if rows.len() > OPEN_ITEMS {
            all_rows = with_head(rows);
        }
    }

    page.fold(&text::count(more_findings.len(), "more finding"), "finding", more_findings);
    page.fold(&text::count(more_blockers.len(), "more blocker"), "blocker", more_blockers);
    page.fold(&text::count(more_uncompared.len(), "more file"), "file", more_uncompared);
    page.fold("Not compared", "skip", more_skips);
    // A name at the start of a line could be a list, a heading, or one of GitLab's quick actions.
    let clusters = outline.cluster_names().map(|names| format!("It reaches {}.\n", escape_whole(&names)));
    page.fold("Clusters", "list of clusters", clusters.as_slice());
    page.fold("The whole forecast", "row of the forecast", &all_rows);
    page.fold("Workloads that move", "move", &bullets(&outline.moves));
    let detail = |(position, edit): (usize, &Edit)| edit_in_detail(edit, !edit.is_indirect && position < OPEN_EDITS);
    let details: Vec<_> = outline.edits.iter().enumerate().filter_map(detail).collect();
    let title = match more_edits.len() {
        0 => "Each change in detail".to_owned(),
        more => format!("Each change in detail, with {more} not shown above"),
    };
    page.fold(&title, "change", &details);
    if let Some(note) = &outline.standing {
        page.add("note", format!("<sub>{}</sub>\n\n", escape(note)));
    }
    page.finish()
}

#[derive(Default)]
struct Page {
    text: String,
    /// What did not fit, and how many of each.
    left_out: Vec<(&'static str, usize)>,
}

impl Page {
    fn add(&mut self, noun: &'static str, part: String) {
        if self.text.len() + part.len() <= MOST_BYTES {
            self.text.push_str(&part);
            return;
        }
        match self.left_out.iter_mut().find(|(counted, _)| *counted == noun) {
            Some((_, count)) => *count += 1,
            None => self.left_out.push((noun, 1)),
        }
    }

    /// Shows the first items under a title, and gives back the rest.
    fn open<'i>(&mut self, title: &str, noun: &'static str, items: &'i [String], most: usize) -> &'i [String] {
        let (shown, rest) = items.split_at(items.len().min(most));
        self.section(&format!("#### {title}\n\n"), noun, shown, "\n");
        rest
    }

    fn fold(&mut self, title: &str, noun: &'static str, items: &[String]) {
        self.section(&format!("<details><summary>{title}</summary>\n\n"), noun, items, "\n</details>\n\n");
    }

    fn section(&mut self, start: &str, noun: &'static str, items: &[String], end: &str) {
        if items.is_empty() {
            return;
        }
        self.text += start;
        for item in items {
            self.add(noun, item.clone());
        }
        self.text += end;
    }

    fn finish(self) -> String {
        let page = self.text.trim_end().replace("\n\n\n", "\n\n");
        if self.left_out.is_empty() {
            return page + "\n";
        }
        let counts = self.left_out.iter().map(|&(noun, count)| match noun.split_once(" of ") {
            Some((noun, whole)) => format!("{} of {whole}", text::count(count, noun)),
            None => text::count(count, noun),
        });
        format!(
            "{page}\n\nLeft out for length: {}. Run `kubectl karp diff` to see it all.\n",
            text::list(counts, "and")
        )
    }
}

fn finding_item(finding: &Finding, outline: &Outline, report: &Report) -> String {
    let mut place = Location::of(report.sources, finding.span).to_string();
    if outline.clusters.len() > 1 && !finding.scopes.is_empty() {
        let scopes = finding.scopes.iter().map(String::as_str).collect();
        place += &format!(", in {}", wording::clusters(&scopes, &outline.clusters.union(&scopes).copied().collect()));
    }
    format!(
        "- **{}** {} ({}; `{}`)\n",
        finding.severity.name(),
        escape(&finding.message),
        escape(&place),
        finding.rule.id
    )
}

fn edit_item<'e>(edit: &Edit, lines: usize, details: impl Iterator<Item = &'e (Detail, String)>) -> String {
    let bold = if edit.may_replace { "**" } else { "" };
    let mut item = format!("{}: {bold}{}{bold}\n", escape(&edit.title), escape(&edit.effect));
    if lines > 0 {
        item += &fenced(&edit.lines, lines);
    }
    for (label, detail) in details {
        item += &format!("- {}: {}\n", label.label(), escape(detail));
    }
    item + "\n"
}

/// A change to the budgets is about nothing but the pace, so that shows at once. So does what a new pool is.
fn is_brief(edit: &Edit, detail: &Detail) -> bool {
    matches!(detail, Detail::Pool | Detail::PaceBefore | Detail::Pace) && !edit.may_replace
}

fn edit_in_brief(edit: &Edit) -> String {
    edit_item(edit, OPEN_LINES, edit.details.iter().filter(|(label, _)| is_brief(edit, label)))
}

/// What the open part of the comment has not told.
fn edit_in_detail(edit: &Edit, is_open: bool) -> Option<String> {
    let mut details = edit.details.iter().filter(|(label, _)| !is_open || !is_brief(edit, label)).peekable();
    let lines = if is_open && edit.lines.len() <= OPEN_LINES { 0 } else { FOLDED_LINES };
    (lines > 0 || details.peek().is_some()).then(|| edit_item(edit, lines, details))
}

fn fenced(lines: &[Line], most: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut body = String::new();
    for (sign, line) in lines.iter().take(most) {
        body += &format!("{} {}\n", if *sign == '~' { '!' } else { *sign }, shortened(&text::printable(line)));
    }
    if lines.len() > most {
        body += &format!("  … and {}\n", text::count(lines.len() - most, "more line"));
    }
    let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}diff\n{body}{fence}\n")
}

fn table_row(cells: &[String]) -> String {
    format!("| {} |\n", cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
}

fn shortened(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_LINE);
    if end < text.len() { format!("{}…", &text[..end]) } else { text.to_owned() }
}

fn escape(text: &str) -> String {
    escape_whole(&shortened(text))
}

/// Text in which nothing is markup, a link or a mention, but for the code between its own backticks.
fn escape_whole(text: &str) -> String {
    let text = text::printable(text).replace(" -> ", " → ");
    let parts: Vec<_> = text.split('`').collect();
    let mut escaped = String::new();
    for (position, part) in parts.iter().enumerate() {
        let is_quoted = position % 2 == 1;
        if is_quoted && position + 1 < parts.len() && !part.is_empty() && !part.contains('|') && !escaped.ends_with('`')
        {
            escaped += &format!("`{part}`");
            continue;
        }
        for c in part.chars() {
            match c {
                // A space of no width keeps a forge from seeing a user or an issue.
                '@' | '#' => escaped += &format!("&#{};&#8203;", c as u32),
                _ if "\\*_[]<>|&~$".contains(c) => escaped += &format!("&#{};", c as u32),
                _ => escaped.push(c),
            }
        }
    }
    escaped.replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}
