//! A plan for a terminal, for a pull request, and for scripts.

mod edits;
mod fields;
mod human;
mod markdown;
mod outline;
mod verdict;

use std::io::{self, Write};

use outline::Outline;
use serde_json::{Value as Json, json};

use super::Plan;
use crate::report::{JsonFinding, Report, Terminal, write_json};
use crate::simulate::drift::fields::in_words;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Markdown,
}

impl Plan {
    pub fn write(&self, report: &Report, format: Format, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Human => human::write(&Outline::new(self, report), report, terminal, out),
            Format::Json => self.write_json(report, out),
            Format::Markdown => out.write_all(markdown::page(&Outline::new(self, report), report).as_bytes()),
        }
    }

    fn write_json(&self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let findings: Vec<_> =
            report.findings.iter().map(|finding| JsonFinding::new(report.sources, finding)).collect();
        let mut plan = json!({
            "version": 1, "changes": self.changes, "workloads": self.moves, "capacity": self.capacity,
            "surroundings": self.surroundings, "upgrades": self.upgrades, "uncompared": self.uncompared,
            "coverage": self.coverage, "findings": findings, "skipped": report.skips,
        });
        if let Some(on) = &self.switched_on {
            plan["switchedOn"] =
                json!({"changes": on.changes, "surroundings": on.surroundings, "upgrades": on.upgrades});
        }
        put_in_words(&mut plan);
        if self.concealer.knows_secrets() {
            self.concealer.texts_within(&mut plan);
        }
        write_json(&plan, out)
    }
}

/// A name can hold one of the placeholders that the evaluators make up.
fn put_in_words(value: &mut Json) {
    match value {
        Json::String(text) if text.contains("${") => *text = in_words(text),
        Json::Array(items) => items.iter_mut().for_each(put_in_words),
        Json::Object(map) => map.values_mut().for_each(put_in_words),
        _ => {}
    }
}
