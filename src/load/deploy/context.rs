//! A Flux or Argo CD object in the cluster that it is applied to.

use super::deployment::{Deployer, Deployment, Destination, Expansion, Source, Tool};
use super::locate::base_of;
use super::registered::RegisteredCluster;
use super::store::Store;
use super::unfollowed;
use crate::base::paths::relative;
use crate::base::source::{Span, Spanned};
use crate::base::text::excerpt;
use crate::diagnostic::SkipKind;
use crate::diagnostic::rule::Severity;
use crate::k8s::object::Object;
use crate::load::discover::pool_settings_in;
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::guess::relevance::{self, Relevance, SourceShows};
use crate::load::guess::{Clue, RepoUrls, sniff};
use crate::load::render::Repo;
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy)]
pub struct DeployerContext<'a> {
    pub object: &'a Object,
    pub home: &'a Destination,
    pub repo: &'a Repo<'a>,
    pub store: &'a Store,
    pub urls: &'a RepoUrls,
    /// Argo CD's cluster Secrets, from the whole repo.
    pub clusters: &'a [RegisteredCluster],
    /// Other Applications of the same ApplicationSet deploy pools.
    pub is_meant_for_pools: bool,
}

impl<'a> DeployerContext<'a> {
    pub fn find(&self, reference: &Node) -> Option<&'a Object> {
        self.store.find(self.home, reference, self.object, self.repo)
    }

    /// Accounts for a source that cannot be followed. `source` is the part of the object that says what it is.
    pub fn give_up(&self, kind: SkipKind, source: &Node, span: Span, why: &str) -> Expansion {
        let mut expansion = Expansion::default();
        let relevance = match self.is_meant_for_pools || kind == SkipKind::Limit {
            true => Relevance::Ours(Clue::Source),
            false => {
                relevance::of(self.source_shows(source), &format!("{} {}", self.object.id.name, self.describe(source)))
            }
        };
        tracing::info!("not followed: {:?}, since {why:?} ({relevance})", self.object.to_string());
        match relevance {
            Relevance::Ours(_) => {
                let reason =
                    format!("what {} deploys is not checked: {why}; pipe its rendering to `lint -`", self.object);
                let source =
                    Source::Unknown(kind.at(self.repo.files.sources(), span, reason).blind_if(kind == SkipKind::Limit));
                let tool = if self.object.id.group().contains("fluxcd") { Tool::Flux } else { Tool::Argo };
                expansion.deployments.push(Deployment::by(Deployer::of(self.object, tool), source, self.home.clone()));
            }
            Relevance::Unknown => expansion.unfollowed.push(self.object.root.span),
            Relevance::Unrelated => {}
        }
        expansion
    }

    /// The same for a path that should be in this repo, and is not.
    pub fn give_up_on_path(&self, source: &Node, path: Spanned<&str>) -> Expansion {
        let (repo, why) = (self.repo, "its path is not in this repo");
        let top = base_of("", self.object.root.span, repo.files);
        let Some((top, meant)) = top.and_then(|top| Some((top, unfollowed::folder_meant(top, path.value, repo)?)))
        else {
            return self.give_up(SkipKind::Unrendered, source, path.span, why);
        };
        let for_pools = Self { is_meant_for_pools: true, ..*self };
        let mut expansion = for_pools.give_up(SkipKind::Unrendered, source, path.span, why);
        // Another branch may have the folder, so it is not proven.
        let message = format!("{} deploys nothing: there is no folder `{}`", self.object, excerpt(path.value));
        let finding = RENDER_FAILURE.at(path.span, message).severity(Severity::Warning);
        expansion.findings.push(finding.suggest(relative(top, &meant).to_str()));
        expansion
    }

    fn source_shows(&self, source: &Node) -> SourceShows {
        let text = source.to_json().to_string();
        if sniff::defines_object(&text) || pool_settings_in(source).is_some() {
            return SourceShows::Pools;
        }
        let is_elsewhere = |url: &&str| !self.urls.may_be_ours(url);
        let top = base_of("", self.object.root.span, self.repo.files);
        let Some(top) = top.filter(|_| !values_at(source, "repoURL").iter().any(is_elsewhere)) else {
            return SourceShows::Nothing;
        };
        let shown = values_at(source, "path").into_iter().map(|path| unfollowed::source_shows(top, path, self.repo));
        // A generator's folders say nothing of a chart from a registry.
        let of_charts = values_at(source, "chart").first().map(|_| SourceShows::Nothing);
        shown.chain(of_charts).max().unwrap_or(SourceShows::Nothing)
    }

    /// The words that tell what the source is. This repo's own address does not, nor what the deployer waits for.
    fn describe(&self, node: &Node) -> String {
        let tells = |entry: &&Entry| match entry.key.as_str() {
            "repoURL" => entry.value.written().is_some_and(|url| !self.urls.may_be_ours(url)),
            "dependsOn" | "healthChecks" | "postBuild" => false,
            _ => true,
        };
        let children = node.entries().filter(tells).map(|entry| &entry.value).chain(node.items());
        node.written().map_or_else(|| children.map(|child| self.describe(child) + " ").collect(), str::to_owned)
    }
}

/// Those of a deployer's fields that a kustomization takes under the same name. `None` if it has none.
pub fn kustomize_fields(fields: &Node, keys: &[&str]) -> Option<Node> {
    let mut additions = Node::empty_map(fields.span);
    let is_set = |entry: &&Entry| {
        entry.value.as_str().is_some_and(|text| !text.is_empty()) || entry.value.children().next().is_some()
    };
    for entry in keys.iter().filter_map(|key| fields.entry(key)).filter(is_set) {
        additions.insert(entry.clone());
    }
    additions.children().next().is_some().then_some(additions.clone())
}

/// The strings under a key, at any depth.
fn values_at<'a>(node: &'a Node, key: &str) -> Vec<&'a str> {
    let here = node.entry(key).and_then(|entry| entry.value.written());
    here.into_iter().chain(node.children().flat_map(|child| values_at(child, key))).collect()
}
