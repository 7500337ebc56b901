//! Every rule's bad example raises it, and its good example is clean.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Folder, example, faults, findings};

/// The tests of `diff` run its examples.
fn lint_rules() -> Vec<Value> {
    let rules = Folder::new(&[]).run(&["rules", "-o", "json"]).json();
    rules
        .as_array()
        .unwrap()
        .iter()
        .filter(|rule| !rule["bad"].as_str().unwrap().starts_with("# diff:"))
        .cloned()
        .collect()
}

/// What a person reads for each bad example. After a change of wording, review and accept the new snapshots.
#[test]
fn wording() {
    let mut by_category = BTreeMap::<String, String>::new();
    for rule in lint_rules() {
        let id = rule["id"].as_str().unwrap();
        let (folder, args) = example::stage(rule["bad"].as_str().unwrap());
        let printed = folder.run(&[&["lint", "--notes"], &args[..]].concat()).stdout;
        let is_own = |block: &&str| block.lines().next().is_some_and(|first| first.contains(&format!("[{id}]")));
        let blocks: Vec<_> = printed.split("\n\n").filter(is_own).collect();
        assert!(!blocks.is_empty(), "{id}: {printed}");
        let page = by_category.entry(id.split('/').next().unwrap().to_owned()).or_default();
        page.extend(blocks.into_iter().flat_map(|block| [block, "\n\n"]));
    }
    for (category, page) in by_category {
        insta::with_settings!({omit_expression => true}, {insta::assert_snapshot!(category, page)});
    }
}

#[test]
fn examples_say_what_they_claim() {
    let mut problems = Vec::new();
    for rule in lint_rules() {
        let id = &rule["id"];
        let [bad, good] = ["bad", "good"].map(|side| example::lint(rule[side].as_str().unwrap()));
        let raises = |report| findings(report).iter().any(|finding| finding["rule"] == *id);
        if !raises(&bad) {
            problems.push(format!("{id}: the bad example gives {:?}", faults(&bad)));
        }
        if findings(&bad).iter().any(|finding| finding["rule"] == *id && finding["help"] == "") {
            problems.push(format!("{id}: the finding offers no way out"));
        }
        if raises(&good) || !faults(&good).is_empty() {
            problems.push(format!("{id}: the good example gives {}", good["findings"]));
        }
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
