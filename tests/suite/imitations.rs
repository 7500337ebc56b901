//! Each evaluator against the tool that it imitates, on seeded input. An answer is equal or unknown, and never different.

mod envsubst;
mod go_template;
mod shell;
mod terraform;

use std::collections::BTreeMap;

use kubectl_karp::internals::source::Sources;
use kubectl_karp::internals::yaml::{Node, placeholder};
use kubectl_karp::internals::{Request, load};
use serde_json::Value as Json;

use crate::support::Folder;
use crate::support::random::{Random, scaled};

/// For each letter, the forms that `<letter>` may take: first those that end the text, then those that nest.
type Grammar<'a> = &'a [(char, &'a [&'a str], &'a [&'a str])];

fn generate(grammar: Grammar, start: &str, count: usize) -> Vec<String> {
    fn fill(grammar: Grammar, form: &str, depth: usize, random: &mut Random) -> String {
        let hole = |&(letter, leaves, branches)| Some((form.find(&format!("<{letter}>"))?, leaves, branches));
        let Some((at, leaves, branches)): Option<(usize, &[&str], &[&str])> = grammar.iter().filter_map(hole).min()
        else {
            return form.into();
        };
        let nests = leaves.is_empty() || !branches.is_empty() && random.below(3) >= depth;
        let chosen = *random.pick(if nests { branches } else { leaves });
        let inner = fill(grammar, chosen, depth + usize::from(!leaves.is_empty()), random);
        format!("{}{inner}{}", &form[..at], fill(grammar, &form[at + 3..], depth, random))
    }
    let mut random = Random::new();
    (0..scaled(count)).map(|_| fill(grammar, start, 0, &mut random)).collect()
}

/// The `spec.answer` of each pool in the folder, by the number that is its name.
fn our_answers(folder: &Folder) -> BTreeMap<usize, Node> {
    let request = Request { cwd: folder.path().into(), paths: vec![".".into()], ..Request::default() };
    let input = load(&request, &[], &[], &Sources::default()).unwrap();
    let objects = input.scopes.iter().flat_map(|scope| &scope.objects);
    let answers = objects
        .filter_map(|it| Some((it.id.name.strip_prefix('n')?.parse().ok()?, it.root.at("spec.answer")?.clone())));
    let answers: BTreeMap<_, _> = answers.collect();
    assert!(!answers.is_empty(), "{:?}", input.findings);
    answers
}

/// A pool in YAML's flow style.
fn pool(number: usize, answer: &str) -> String {
    format!(
        "{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: n{number}}}, spec: {{answer: {answer}}}}}"
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Equal,
    /// In part at least, and the rest is equal.
    Unknown,
    Different,
}

fn judge(ours: &Node, theirs: &Json) -> Verdict {
    let worst = |verdicts: Vec<Verdict>| verdicts.into_iter().max().unwrap_or(Verdict::Equal);
    let of = |is_equal| if is_equal { Verdict::Equal } else { Verdict::Different };
    match theirs {
        _ if ours.is_unknown() => Verdict::Unknown,
        // Each item that is said to be known is there.
        Json::Array(items) if ours.is_list() && ours.is_open() => {
            let is_there =
                |item: &Node| item.is_unknown() || items.iter().any(|it| judge(item, it) != Verdict::Different);
            of(ours.items().iter().all(is_there)).max(Verdict::Unknown)
        }
        Json::Array(items) if ours.is_list() && items.len() == ours.items().len() => {
            worst(ours.items().iter().zip(items).map(|(ours, theirs)| judge(ours, theirs)).collect())
        }
        // A null and a missing entry are the same to a provider.
        Json::Object(entries) if ours.is_map() => {
            let extra =
                ours.entries().map(|entry| judge(&entry.value, entries.get(&*entry.key).unwrap_or(&Json::Null)));
            let missing =
                entries.iter().map(|(key, value)| ours.get(key).map_or(of(value.is_null()), |it| judge(it, value)));
            worst(extra.chain(missing).chain(ours.is_open().then_some(Verdict::Unknown)).collect())
        }
        _ if ours.to_json() == *theirs => Verdict::Equal,
        _ if ours.as_str().is_some_and(placeholder::contains) => Verdict::Unknown,
        _ => Verdict::Different,
    }
}

/// `theirs` is `None` for an input that the real tool refuses. At least `least_equal` percent of the others must be equal,
/// so that answering unknown to everything does not pass.
#[track_caller]
fn compare(tool: &str, inputs: &[String], ours: &BTreeMap<usize, Node>, theirs: &[Option<Json>], least_equal: usize) {
    let (mut counts, mut differences) = ([0; 3], String::new());
    for (number, theirs) in theirs.iter().enumerate().filter_map(|(number, it)| Some((number, it.as_ref()?))) {
        let verdict = ours.get(&number).map_or(Verdict::Different, |ours| judge(ours, theirs));
        counts[verdict as usize] += 1;
        if verdict == Verdict::Different {
            let ours = ours.get(&number).map_or("nothing".into(), |ours| ours.to_json().to_string());
            differences += &format!("{}\n  ours:   {ours}\n  theirs: {theirs}\n", inputs[number]);
        }
    }
    let [equal, unknown, different] = counts;
    let accepted = equal + unknown + different;
    println!("{tool}: {equal} equal, {unknown} unknown, {different} different, {} refused", inputs.len() - accepted);
    assert!(differences.is_empty(), "\n{differences}");
    assert!(2 * accepted >= inputs.len() && 100 * equal >= least_equal * accepted);
}
