//! Which git addresses stand for this repo.

use std::collections::{BTreeMap, BTreeSet};

use crate::yaml::placeholder;

#[derive(Default)]
pub struct RepoUrls {
    /// The addresses that a deployer shows to be this repo's.
    shown: BTreeSet<String>,
    remotes: Vec<String>,
}

/// What a deployer in the repo shows about an address.
pub enum Sighting<'a> {
    /// Flux was bootstrapped from it, or an app of apps takes its Applications from a folder that is here.
    Bootstrap,
    /// A source names this path in it.
    Path { path: &'a str, is_here: bool },
}

impl RepoUrls {
    pub fn new(remotes: &[String], sightings: Vec<(&str, Sighting)>) -> Self {
        // A clone of a folder says nothing of the repo's address.
        let remotes = remotes.iter().filter(|url| url.contains(':') && !url.starts_with("file:"));
        let mut urls = Self { shown: BTreeSet::new(), remotes: remotes.map(|url| identity(url)).collect() };
        let mut paths = BTreeMap::<String, BTreeSet<(&str, bool)>>::new();
        for (url, sighting) in sightings {
            match sighting {
                Sighting::Bootstrap => urls.shown.insert(identity(url)),
                Sighting::Path { path, is_here } => paths.entry(identity(url)).or_default().insert((path, is_here)),
            };
        }
        for (url, paths) in paths {
            let here = paths.iter().filter(|(_, is_here)| *is_here).count();
            if urls.remotes.contains(&url) || here >= 2 && 2 * here > paths.len() {
                urls.shown.insert(url);
            }
        }
        urls
    }

    pub fn is_surely_ours(&self, url: &str) -> bool {
        self.shown.contains(&identity(url)) || self.remotes.contains(&identity(url))
    }

    /// With nothing to go by, any address is taken for this repo's, and the paths decide.
    pub fn may_be_ours(&self, url: &str) -> bool {
        let name = |url: &str| url.rsplit('/').next().unwrap_or_default().to_owned();
        let is_fork = self.remotes.iter().any(|remote| name(remote) == name(&identity(url)));
        self.is_surely_ours(url)
            || placeholder::contains(url)
            || self.shown.is_empty() && (self.remotes.is_empty() || is_fork)
    }
}

/// `owner/name`, which is the same over HTTPS and SSH.
fn identity(url: &str) -> String {
    let url = url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    let parts: Vec<_> = url.rsplit(['/', ':']).take(2).collect();
    parts.into_iter().rev().collect::<Vec<_>>().join("/")
}
