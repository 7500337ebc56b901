//! SARIF 2.1.0, as code scanning services take it.

use std::io::{self, Write};

use serde_json::{Value as Json, json};

use super::{Report, write_json};
use crate::base::source::Span;
use crate::base::text::printable;
use crate::diagnostic::rule::Rule;
use crate::edit::{Edit, Fix};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut rules: Vec<&Rule> = report.findings.iter().map(|finding| finding.rule).collect();
    rules.sort_by_key(|rule| rule.id);
    rules.dedup_by_key(|rule| rule.id);

    let results = report.findings.iter().zip(report.fingerprints()).map(|(finding, fingerprint)| {
        let related = finding.related.iter().enumerate().map(|(id, related)| {
            json!({"id": id, "physicalLocation": location(report, related.span), "message": message(&printable(&related.message))})
        });
        let mut result = json!({ "ruleId": finding.rule.id,
            "ruleIndex": rules.partition_point(|rule| rule.id < finding.rule.id),
            "level": finding.severity.name(),
            "message": message(&report.describe(finding)),
            "locations": [{"physicalLocation": location(report, finding.span)}],
            "relatedLocations": related.collect::<Vec<_>>(),
            "partialFingerprints": {"kubectl-karp/v1": fingerprint},
            "properties": {"stage": finding.stage},
        });
        if let Some(fix) = finding.fix.as_ref().filter(|_| !finding.concealed) {
            result["fixes"] = json!([describe_fix(report, fix)]);
        }
        result
    });
    let skips = report.summed_up_skips().into_iter().map(|skip| {
        let place = json!({"artifactLocation": {"uri": uri(&report.path_in_repository(&skip.file))}, "region": {"startLine": skip.line.unwrap_or(1)}});
        json!({"level": "note", "message": message(&printable(&skip.reason)), "locations": [{"physicalLocation": place}]})
    });
    let run = json!({
        "tool": {"driver": {
            "name": "kubectl-karp",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules.iter().map(|rule| describe(rule)).collect::<Vec<_>>(),
        }},
        "columnKind": "unicodeCodePoints",
        "results": results.collect::<Vec<_>>(),
        "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": skips.collect::<Vec<_>>()}],
    });
    write_json(
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
        out,
    )
}

fn describe(rule: &Rule) -> Json {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.explanation().trim().replace('\n', " ")},
        "help": {"text": rule.explanation(), "markdown": rule.markdown()},
        "defaultConfiguration": {"level": rule.severity.name()},
        "properties": {"tags": [rule.category()]},
    })
}

fn describe_fix(report: &Report, fix: &Fix) -> Json {
    let change = |edit: &Edit| {
        let place = location(report, edit.span);
        let text = edit.replacement(&report.sources.file(edit.span.file).text);
        let replacement = json!({"deletedRegion": place["region"], "insertedContent": {"text": text}});
        json!({"artifactLocation": place["artifactLocation"], "replacements": [replacement]})
    };
    json!({"description": message(&fix.title), "artifactChanges": fix.edits.iter().map(change).collect::<Vec<_>>()})
}

/// Viewers read `[text](target)` in a message as a link.
fn message(text: &str) -> Json {
    json!({"text": text.replace("](", "\\](")})
}

fn location(report: &Report, span: Span) -> Json {
    let (start, end) = (report.place(span), report.place(Span { start: span.end, ..span }));
    json!({
        "artifactLocation": {"uri": uri(&report.path_in_repository(start.file))},
        "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    let encoded: String = path.replace(std::path::MAIN_SEPARATOR, "/").bytes().map(encode).collect();
    if path.starts_with('/') { format!("file://{encoded}") } else { encoded }
}
