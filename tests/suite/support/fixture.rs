//! A whole repo as one text, with each verdict on its line. `testdata/README.md` gives the format.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Folder, example, faults};

pub struct Fixture {
    folder: Folder,
    /// By file.
    marks: BTreeMap<String, Marks>,
}

#[derive(Default)]
struct Marks {
    /// As [`faults`] words them.
    faults: Vec<String>,
    /// As `file kind`.
    skips: Vec<String>,
}

impl std::ops::Deref for Fixture {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Fixture {
    pub fn new(text: &str) -> Self {
        Self { folder: Folder::new(&[]), marks: BTreeMap::new() }.with(text)
    }

    /// With more files. Each replaces any of its name, and that one's marks.
    pub fn with(mut self, text: &str) -> Self {
        for file in format!("\n{}", dedent(text)).split("\n# file: ").skip(1) {
            let (name, body) = file.split_once('\n').unwrap_or((file, ""));
            let (unmarked, marks) = read_marks(name, &expand_examples(body));
            self.folder.write(name, unmarked);
            self.marks.insert(name.into(), marks);
        }
        self
    }

    /// Fails unless `lint` gives exactly the marked warnings, errors and skips. Skips of placeholders are free.
    #[track_caller]
    pub fn check(&self) -> Value {
        let report = self.lint(&[]);
        let sorted = |mut lines: Vec<String>| {
            lines.sort();
            lines
        };
        let marked_faults = self.marks.values().flat_map(|marks| marks.faults.clone()).collect();
        let marked_skips = self.marks.values().flat_map(|marks| marks.skips.clone()).collect();
        let found = (sorted(faults(&report)), sorted(skips(&report)));
        assert_eq!(found, (sorted(marked_faults), sorted(marked_skips)), "{report:#}");
        report
    }
}

/// Each skip but the placeholders, as `file kind`.
pub fn skips(report: &Value) -> Vec<String> {
    let all = report["skipped"].as_array().unwrap().iter().filter(|skip| skip["kind"] != "placeholder");
    all.map(|skip| format!("{} {}", skip["file"].as_str().unwrap(), skip["kind"].as_str().unwrap())).collect()
}

fn dedent(text: &str) -> String {
    let text = text.trim_start_matches('\n').trim_end();
    let margin = &text[..text.len() - text.trim_start_matches(' ').len()];
    text.lines().flat_map(|line| [line.strip_prefix(margin).unwrap_or(line), "\n"]).collect()
}

/// Puts a whole pool and class in place of each short example, at its indentation.
fn expand_examples(body: &str) -> String {
    let mut expanded = String::new();
    let mut lines = body.trim_end().lines();
    while let Some(line) = lines.next() {
        let content = line.trim_start();
        if !content.starts_with("# NodePool spec") && !content.starts_with("# EC2NodeClass spec") {
            expanded.extend([line, "\n"]);
            continue;
        }
        let margin = &line[..line.len() - content.len()];
        let rest = lines.by_ref().take_while(|line| line.trim() != "# end");
        let short: Vec<_> = [line].into_iter().chain(rest).map(|it| it.strip_prefix(margin).unwrap_or(it)).collect();
        let whole = example::manifest(&short.join("\n"));
        expanded.extend(whole.trim_end().lines().flat_map(|line| [margin, line, "\n"]));
    }
    expanded
}

fn read_marks(name: &str, body: &str) -> (String, Marks) {
    let mut unmarked = String::new();
    let mut marks = Marks::default();
    for (mut line, number) in body.lines().zip(1..) {
        if let Some((code, kind)) = line.split_once("  # skip: ") {
            marks.skips.push(format!("{name} {kind}"));
            line = code;
        }
        if let Some((code, verdicts)) = line.split_once("  # fault: ") {
            for (rule, severity) in verdicts.split(", ").map(|verdict| verdict.split_once(' ').unwrap()) {
                marks.faults.push(format!("{name}:{number} {severity} {rule}"));
            }
            line = code;
        }
        unmarked.extend([line, "\n"]);
    }
    (unmarked, marks)
}
