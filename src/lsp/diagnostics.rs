//! Findings and skips as diagnostics, by file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position, Range};

use super::places::{location_of, range_of};
use crate::base::paths::normalize;
use crate::base::source::Sources;
use crate::base::text;
use crate::commands::editor::View;
use crate::diagnostic::finding::{Finding, Related};
use crate::diagnostic::rule::Severity;

const SOURCE: &str = "karp";

pub type ByFile = BTreeMap<PathBuf, Vec<Diagnostic>>;

pub fn of(views: &[View]) -> ByFile {
    let mut files = ByFile::new();
    let mut add = |path: PathBuf, diagnostic| {
        let shown = files.entry(path).or_default();
        if views.len() == 1 || !shown.contains(&diagnostic) {
            shown.push(diagnostic);
        }
    };
    for view in views {
        for finding in &view.findings {
            let diagnostic = of_finding(finding, &view.project.sources);
            match view.path_of(finding.span) {
                Some(path) => add(path.to_owned(), diagnostic),
                // It is in what a renderer made of the open files, and no line of theirs is known to cause it.
                None => {
                    let message =
                        format!("{}: {}", view.project.sources.file(finding.span.file).name, diagnostic.message);
                    for path in view.files.iter().filter(|path| view.is_rendered(path)) {
                        add(
                            path.clone(),
                            Diagnostic { range: line(1), message: message.clone(), ..diagnostic.clone() },
                        );
                    }
                }
            }
        }
        for skip in view.skips.iter().filter(|skip| !skip.is_placeholder()) {
            for name in skip.unchecked_files() {
                let path = normalize(&view.folder, name);
                if !view.files.contains(&path) {
                    continue;
                }
                let (range, message) = match *name == skip.file {
                    true => (line(skip.line.unwrap_or(1)), format!("not checked: {}", skip.reason)),
                    false => (line(1), format!("not checked: {}: {}", skip.file, skip.reason)),
                };
                let (severity, source) = (Some(DiagnosticSeverity::INFORMATION), Some(SOURCE.into()));
                add(path, Diagnostic { range, severity, source, message, ..Diagnostic::default() });
            }
        }
    }
    files
}

fn line(number: usize) -> Range {
    let start = number.saturating_sub(1) as u32;
    Range::new(Position::new(start, 0), Position::new(start + 1, 0))
}

pub fn of_finding(finding: &Finding, sources: &Sources) -> Diagnostic {
    let mut message = finding.message.clone();
    if let Some(help) = &finding.help {
        message += &format!("\nhelp: {help}");
    }
    if !finding.scopes.is_empty() {
        message += &format!("\nin: {}", text::list(&finding.scopes, "and"));
    }
    let related = |Related { span, message }: &Related| {
        Some(DiagnosticRelatedInformation { location: location_of(*span, sources)?, message: message.clone() })
    };
    Diagnostic {
        range: range_of(finding.span, sources),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(finding.rule.id.into())),
        source: Some(SOURCE.into()),
        message,
        related_information: Some(finding.related.iter().filter_map(related).collect()),
        ..Diagnostic::default()
    }
}
