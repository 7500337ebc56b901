//! Names the clusters that deployers know only by their server.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::deployment::{Deployment, Destination};
use crate::load::render::Repo;

/// Words that say what is deployed, and never to where.
const GENERIC: [&str; 9] = ["apps", "charts", "clusters", "karpenter", "pools", "nodepools", "nodes", "values", "yaml"];

#[derive(Default)]
struct Word {
    /// How many of the cluster's Applications, paths and host have it.
    count: usize,
    is_in_host: bool,
    /// It is all of a folder's name or of a label of the host.
    is_whole: bool,
}

/// By server: the word that its Applications, paths and host share, and that no other cluster has. Or else its host.
pub fn names<'a>(deployments: impl Iterator<Item = &'a Deployment>, repo: &Repo<'a>) -> FxHashMap<String, String> {
    let mut clusters = BTreeMap::<&str, BTreeMap<String, Word>>::new();
    for deployment in deployments {
        let Some(Destination::Server(url)) = &deployment.destination else { continue };
        let words = clusters.entry(url).or_default();
        let paths = deployment.values_files().iter().map(AsRef::as_ref).chain([deployment.path(repo)]);
        for path in paths.map(|path| crate::base::paths::relative(&repo.files.request.cwd, path)) {
            count(words, &path.to_string_lossy(), true);
        }
        if let Some(deployer) = &deployment.deployer {
            count(words, &deployer.name, false);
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
        let own = words.iter().filter(|(text, word)| word.count > 1 && clusters_with[*text] == 1 && is_telling(text));
        let best = own.max_by_key(|(text, word)| (word.is_whole, word.is_in_host, word.count, text.len()));
        best.map_or(url.rsplit("://").next().unwrap_or(url).to_owned(), |(text, _)| text.clone())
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
