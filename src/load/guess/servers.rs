//! Names the clusters that deployers know only by their server.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Clue, Guess};

/// Words that say what is deployed, and never to where.
const GENERIC: [&str; 9] = ["apps", "charts", "clusters", "karpenter", "pools", "nodepools", "nodes", "values", "yaml"];

/// One deployment to a server.
pub struct Mention<'a> {
    pub server: &'a str,
    /// The folder and the values files that it deploys.
    pub paths: Vec<String>,
    pub deployer_name: Option<&'a str>,
}

#[derive(Default)]
struct Word {
    /// How many of the cluster's Applications, paths and host have it.
    count: usize,
    is_in_host: bool,
    /// It is all of a folder's name or of a label of the host.
    is_whole: bool,
}

/// By server: the word that its Applications, paths and host share, and that no other cluster has. Or else its host.
pub fn names<'a>(mentions: impl Iterator<Item = Mention<'a>>) -> FxHashMap<String, Guess<String>> {
    let mut clusters = BTreeMap::<&str, BTreeMap<String, Word>>::new();
    for mention in mentions {
        let words = clusters.entry(mention.server).or_default();
        for path in &mention.paths {
            count(words, path, true);
        }
        if let Some(name) = mention.deployer_name {
            count(words, name, false);
        }
    }
    let mut clusters_with = FxHashMap::<String, usize>::default();
    for (url, words) in &mut clusters {
        count(words, host_of(url), true);
        for run in runs_of_words(host_of(url)) {
            words.entry(run.into()).or_default().is_in_host = true;
        }
        for word in words.keys() {
            *clusters_with.entry(word.clone()).or_default() += 1;
        }
    }
    let name = |url: &str, words: &BTreeMap<String, Word>| {
        let is_telling =
            |text: &str| text.contains(char::is_alphabetic) && !text.split('-').any(|part| GENERIC.contains(&part));
        let unique =
            words.iter().filter(|(text, word)| word.count > 1 && clusters_with[*text] == 1 && is_telling(text));
        let best = unique.max_by_key(|(text, word)| (word.is_whole, word.is_in_host, word.count, text.len()));
        match best {
            Some((text, _)) => Guess { value: text.clone(), clue: Clue::SharedName },
            None => Guess { value: url.rsplit("://").next().unwrap_or(url).to_owned(), clue: Clue::Address },
        }
    };
    clusters.iter().map(|(url, words)| ((*url).to_owned(), name(url, words))).collect()
}

fn host_of(url: &str) -> &str {
    url.rsplit("://").next().and_then(|rest| rest.split([':', '/']).next()).unwrap_or(url)
}

fn count(words: &mut BTreeMap<String, Word>, text: &str, has_parts: bool) {
    for run in runs_of_words(text) {
        let word = words.entry(run.into()).or_default();
        word.count += 1;
        word.is_whole |= has_parts && text.split(['/', '.']).any(|part| part == run);
    }
}

/// `a`, `a-b` and `b` for `a-b`, within each part of a path or a host.
fn runs_of_words(text: &str) -> BTreeSet<&str> {
    let mut runs = BTreeSet::new();
    for part in text.split(['/', '.']).filter(|part| part.len() < 100) {
        let dashes = || part.match_indices('-').map(|(at, _)| at);
        for start in std::iter::once(0).chain(dashes().map(|at| at + 1)) {
            runs.extend(dashes().chain([part.len()]).filter(|&end| end > start).map(|end| &part[start..end]));
        }
    }
    runs
}
