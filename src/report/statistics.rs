//! `--statistics`: how often each rule fired.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Report, Terminal};

impl Report<'_> {
    /// The most severe first, and of those the most frequent.
    pub fn write_statistics(&self, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        let mut counts = BTreeMap::<_, usize>::new();
        for finding in &self.findings {
            *counts.entry((finding.severity, finding.rule.id)).or_default() += 1;
        }
        let mut rows = Vec::from_iter(counts);
        rows.sort_by_key(|&((severity, _), count)| Reverse((severity, count)));
        let width = rows.iter().map(|(_, count)| count.to_string().len()).max().unwrap_or(0);
        for ((severity, rule), count) in rows {
            writeln!(out, "{count:width$}  {}  {rule}", terminal.severity(format!("{:7}", severity.name()), severity))?;
        }
        Ok(())
    }
}
