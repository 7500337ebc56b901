//! The whole of `lint`, on the rules' own examples once they are damaged or written another way.

use kubectl_karp::internals::Request;
use kubectl_karp::internals::all_rules;
use kubectl_karp::internals::lint::{self, Linted};
use kubectl_karp::internals::report::{Format, Report, Summary, Terminal};
use kubectl_karp::internals::source::Sources;
use kubectl_karp::internals::yaml::{self, Placeholders};
use serde_json::Value;

use crate::support::example::manifest;
use crate::support::random::{Random, scaled};
use crate::support::{BINARY, Folder, Run, checkout};

/// The bad examples that are one file and need no flag.
fn manifests() -> Vec<String> {
    let examples = all_rules().into_iter().map(|rule| rule.bad_example());
    examples.filter(|bad| !bad.contains("# args:") && !bad.contains("# file:")).map(|bad| manifest(&bad)).collect()
}

/// Checks the spans, writes the human report, and gives each finding's rule, severity and field.
fn verdicts(folder: &Folder, text: &str) -> Vec<String> {
    folder.write("a.yaml", text);
    let request = Request { cwd: folder.path().into(), paths: vec![".".into()], ..Request::default() };
    let Linted { project, found, .. } = lint::run(lint::Options { request, ..Default::default() }).unwrap();
    let report = Report::new(&project.sources, found, Summary::default());
    for finding in &report.findings {
        for span in finding.related.iter().map(|related| related.span).chain([finding.span]) {
            assert!(project.sources.file(span.file).text.get(span.range()).is_some(), "{finding:?}");
        }
    }
    report.write(Format::Human, Terminal::PLAIN, &mut Vec::new()).unwrap();
    let verdicts =
        report.findings.iter().map(|found| format!("{} {:?} {:?}", found.rule.id, found.severity, found.field));
    let mut verdicts: Vec<_> = verdicts.collect();
    verdicts.sort();
    verdicts
}

fn damage(text: &str, random: &mut Random, others: &[String]) -> String {
    const VALUES: &str = "null~[]~{}~''~[null]~[[]]~[{}]~-1~0~1e99~9223372036854775807~'-9223372036854775808'~é~${A}~\
                          '100%'~true~'/'~'@'~[é, '']~{'': ''}~{{ a }}~'9999999999h'~999999999Ei";
    let values: Vec<_> = VALUES.split('~').collect();
    let (at, value) = (text.floor_char_boundary(random.below(text.len() + 1)), *random.pick(&values));
    let line = text[..at].rfind('\n').map_or(0, |at| at + 1)..text[at..].find('\n').map_or(text.len(), |end| at + end);
    let is_word = |c: char| !c.is_whitespace() && !"[]{},:\"".contains(c);
    let word = text[..at].trim_end_matches(is_word).len()..text.len() - text[at..].trim_start_matches(is_word).len();
    let other: Vec<_> = random.pick(others).lines().collect();
    let (range, new) = match random.below(8) {
        0 => (line, ""),
        1 => (line, *random.pick(&other)),
        2 => (at..text.ceil_char_boundary(at + 1), *random.pick(&["é", "", "\t", "\r", "🎉", "9"])),
        3 => (text[line.clone()].find(": ").map_or(at, |colon| line.start + colon + 2)..line.end, value),
        _ => (word, value),
    };
    [&text[..range.start], new, &text[range.end..]].concat()
}

#[test]
fn damaged_manifests_never_panic_and_spans_stay_inside() {
    let (folder, manifests, mut random) = (Folder::new(&[]), manifests(), Random::new());
    for _ in 0..scaled(400) {
        let original = random.pick(&manifests).clone();
        let text = (0..=random.below(3)).fold(original, |text, _| damage(&text, &mut random, &manifests));
        assert!(std::panic::catch_unwind(|| verdicts(&folder, &text)).is_ok(), "on this manifest:\n{text}");
    }
}

/// Block style with every key in reverse order, comments, and this much indentation.
fn block_style(value: &Value, indent: usize, step: usize) -> String {
    let line = |head: String, child| format!("\n{:indent$}{head}{}", "", block_style(child, indent + step, step));
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().rev().map(|(key, child)| line(format!("{key:?}:"), child)).collect()
        }
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| line("-".into(), item)).collect(),
        scalar => format!(" {scalar}  # kind: NodePool"),
    }
}

#[test]
fn reformatting_changes_no_finding() {
    let (folder, mut random, mut compared) = (Folder::new(&[]), Random::new(), 0);
    let file = Sources::default().add("a.yaml", None, String::new());
    for text in manifests().iter().filter(|text| !text.contains("karp: ")) {
        let documents = yaml::parse(file, text, Placeholders::Literal);
        if documents.iter().any(|document| !document.problems.is_empty()) {
            continue;
        }
        let objects: Vec<_> = documents.iter().map(|document| document.root.as_ref().unwrap().to_json()).collect();
        let step = 1 + random.below(4);
        let expected = verdicts(&folder, text);
        for reformatted in [
            objects.iter().map(|object| format!("{object:#}\n")).collect(),
            serde_json::json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
            objects.iter().map(|object| format!("---{}\n", block_style(object, 0, step))).collect(),
            text.replace('\n', "\r\n"),
        ] {
            assert_eq!(verdicts(&folder, &reformatted), expected, "{reformatted}");
        }
        compared += 1;
    }
    assert!(compared > 80, "{compared}");
}

#[test]
fn the_thread_count_changes_no_output() {
    let output = |threads| {
        let mut command = Folder::new(&[]).command(BINARY);
        command.current_dir(checkout("testdata/cases")).args(["lint", "-o", "json"]).env("RAYON_NUM_THREADS", threads);
        Run::of(&mut command, "").stdout
    };
    let alone = output("1");
    assert!(alone.len() > 50_000);
    assert!(alone == output("2") && alone == output("9"));
}
