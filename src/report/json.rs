//! The JSON that scripts rely on. Fields are only ever added.

use std::io::{self, Write};

use serde::Serialize;

use super::{Location, Report, Summary};
use crate::base::source::Sources;
use crate::diagnostic::finding::{Finding, Skip};
use crate::diagnostic::rule::{Severity, Stage};
use crate::k8s::object::ObjectId;

#[derive(Serialize)]
struct JsonReport<'a> {
    version: u32,
    findings: Vec<JsonFinding<'a>>,
    skipped: &'a [Skip],
    summary: &'a Summary,
}

#[derive(Serialize)]
pub struct JsonFinding<'a> {
    rule: &'a str,
    severity: Severity,
    stage: Stage,
    message: &'a str,
    help: &'a str,
    #[serde(flatten)]
    place: Location<'a>,
    object: Option<&'a ObjectId>,
    field: Option<&'a str>,
    related: Vec<JsonRelated<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    scopes: &'a [String],
    fixable: bool,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    #[serde(flatten)]
    place: Location<'a>,
    message: &'a str,
}

impl<'a> JsonFinding<'a> {
    pub fn new(sources: &'a Sources, finding: &'a Finding) -> Self {
        let related = finding.related.iter();
        Self {
            rule: finding.rule.id,
            severity: finding.severity,
            stage: finding.stage,
            message: &finding.message,
            help: finding.help.as_deref().unwrap_or_default(),
            place: Location::of(sources, finding.span),
            object: finding.object.as_ref(),
            field: finding.field.as_deref(),
            related: related
                .map(|related| JsonRelated { place: Location::of(sources, related.span), message: &related.message })
                .collect(),
            scopes: &finding.scopes,
            fixable: finding.certain_fix().is_some(),
        }
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let findings = report.findings.iter().map(|finding| JsonFinding::new(report.sources, finding)).collect();
    write_json(&JsonReport { version: 1, findings, skipped: &report.skips, summary: &report.summary }, out)
}

/// Pretty JSON in which every character that a terminal would act on is escaped.
pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(out), value)?;
    writeln!(out)
}

/// The serializer writes whole characters at a time, and has escaped the controls of ASCII but for the last.
struct Escaping<'w>(&'w mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write(bytes);
        }
        for c in String::from_utf8_lossy(bytes).chars() {
            if crate::base::text::is_unprintable(c) {
                write!(self.0, "\\u{:04x}", c as u32)?;
            } else {
                write!(self.0, "{c}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
