//! What each cluster receives, which a migration must leave as it is but for the conversion.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::meaning;
use crate::base::paths::{normalize, relative};
use crate::base::source::Sources;
use crate::base::text;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::k8s::provider::Release;
use crate::load::project::Project;
use crate::load::{Form, Request, context_of};
use crate::yaml::Node;

#[derive(Default)]
pub(super) struct Deployed {
    received: BTreeMap<Key, Vec<Received>>,
    /// For each file with a class, the newest release that the repo pins for it.
    releases: FxHashMap<PathBuf, Release>,
    /// What the command line or the config says of every cluster.
    release: Option<Release>,
    /// For each file with a pool, whether all of the kubelet settings in it are known.
    known_kubelets: FxHashMap<PathBuf, bool>,
    /// Where the run could not look.
    blind: Vec<Skip>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The overlay, release or file that yields it.
    source: String,
    noun: &'static str,
    name: String,
}

struct Received {
    meaning: Json,
    /// The files that its values, and those of its class, are written in.
    written_in: BTreeSet<PathBuf>,
    /// The files that its overlay or release reads.
    reads: std::sync::Arc<Vec<PathBuf>>,
}

/// A reason to leave some files alone.
pub(super) struct Objection {
    pub files: BTreeSet<PathBuf>,
    pub reason: String,
}

/// The request for the whole repo around the named paths, since an overlay anywhere in it may build on them.
pub(super) fn whole_repo(request: &Request) -> Request {
    let named = request.paths.iter().filter(|path| *path != Path::new("-")).map(|path| normalize(&request.cwd, path));
    let top = |path: PathBuf| {
        let inside = if request.host.is_dir(&path) { path.join("-") } else { path.clone() };
        let (top, most_depth) = context_of(&inside, request);
        if most_depth.is_none() && path.starts_with(&top) { top } else { path }
    };
    let paths: BTreeSet<_> = named.map(top).map(|path| relative(&request.cwd, &path)).collect();
    Request { paths: paths.into_iter().collect(), context: true, ..request.clone() }
}

impl Deployed {
    pub fn load(request: &Request, role: Option<&str>) -> anyhow::Result<Self> {
        let mut deployed = Self { release: request.settings().karpenter_version, ..Self::default() };
        if request.paths.is_empty() {
            return Ok(deployed);
        }
        let project = Project::load(request)?;
        let sources = &project.sources;
        let path_of = |object: &Object| sources.file(object.root.span.file).path.clone();
        for admitted in &project.scopes {
            let (cluster, mut renderings) = (project.cluster(admitted), FxHashMap::default());
            for rendering in &admitted.scope.renderings {
                let reads = std::sync::Arc::new(rendering.reads.files.to_vec());
                renderings.extend(rendering.objects.iter().map(|id| (id, (&rendering.name, reads.clone()))));
            }
            let mut add = |noun, object: &Object, class: Option<&Object>, meaning| {
                let of_file = || (&sources.file(object.root.span.file).name, Default::default());
                let (source, reads) = renderings.get(&object.id).cloned().unwrap_or_else(of_file);
                let mut written_in = BTreeSet::new();
                for object in class.into_iter().chain([object]) {
                    gather_files(&object.root, sources, &mut written_in);
                }
                let key = Key { source: source.clone(), noun, name: object.id.name.to_string() };
                deployed.received.entry(key).or_default().push(Received { meaning, written_in, reads });
            };
            for pool in cluster.pools.iter().filter(|pool| !pool.object.context) {
                let class = cluster.class_of(pool).map(|class| class.object);
                add("pool", pool.object, class, meaning::of_pool(pool.object, class, role));
                let is_known = !pool.kubelet().holds_unknown();
                if let Some(path) = path_of(pool.object) {
                    *deployed.known_kubelets.entry(path).or_insert(true) &= is_known;
                }
            }
            for class in cluster.classes.iter().map(|class| class.object) {
                add("class", class, None, meaning::of_class(class, role));
                if let Some(path) = path_of(class).filter(|_| class.target.pinned) {
                    let release = deployed.releases.entry(path).or_default();
                    *release = class.target.release.max(*release);
                }
            }
        }
        deployed.blind = project.findings.skips.into_iter().filter(|skip| skip.is_blind).collect();
        Ok(deployed)
    }

    pub fn release_of(&self, path: Option<&Path>) -> Option<Release> {
        path.and_then(|path| self.releases.get(path).copied()).or(self.release)
    }

    pub fn knows_kubelets_in(&self, path: &Path) -> bool {
        self.known_kubelets.get(path) == Some(&true)
    }

    /// Why the `changed` files, which make `after` of this, cannot be shown to leave every cluster as it is.
    pub fn objections(&self, after: &Self, changed: &FxHashSet<&Path>, cwd: &Path) -> Vec<Objection> {
        let changed_among = |paths: &mut dyn Iterator<Item = &PathBuf>| -> BTreeSet<_> {
            paths.filter(|path| changed.contains(path.as_path())).cloned().collect()
        };
        let mut objections = Vec::new();
        for skip in self.blind.iter().chain(&after.blind) {
            let unchecked: Vec<_> = skip.unchecked_files().map(|name| normalize(cwd, name)).collect();
            let reason = format!("the result cannot be checked: {}", skip.reason);
            objections.push(Objection { files: changed_among(&mut unchecked.iter()), reason });
        }
        objections.retain(|objection| !objection.files.is_empty());
        for (key, versions) in &self.received {
            let now = after.received.get(key).map_or(&[][..], Vec::as_slice);
            let Some((old, new)) = unmatched(versions, now) else { continue };
            let causes = || old.written_in.iter().chain(new.into_iter().flat_map(|new| &new.written_in));
            let mut files = changed_among(&mut causes());
            if files.is_empty() {
                files = changed_among(&mut old.reads.iter());
            }

            let overlays = old.reads.iter().filter(|path| Form::of(path) == Some(Form::Kustomization));
            let others: BTreeSet<_> = causes().chain(overlays).filter(|path| !files.contains(*path)).collect();
            let others = text::list(others.iter().map(|path| relative(cwd, path).display().to_string()), "and");
            let Key { source, noun, name } = key;
            let outcome = match new {
                Some(new) => format!("would differ in `{}`", meaning::first_difference(&old.meaning, &new.meaning)),
                None => "would no longer be rendered".to_owned(),
            };
            let see = if others.is_empty() { others } else { format!(", with {others}") };
            let reason = format!("the {noun} \"{name}\" of {source} {outcome}; convert it by hand{see}");
            objections.push(Objection { files, reason });
        }
        objections
    }
}

/// A meaning that one side has and the other lacks, as what it was and what it is.
fn unmatched<'r>(before: &'r [Received], after: &'r [Received]) -> Option<(&'r Received, Option<&'r Received>)> {
    let only_in = |side: &'r [Received], other: &[Received]| {
        side.iter().find(|received| other.iter().all(|candidate| candidate.meaning != received.meaning))
    };
    match (only_in(before, after), only_in(after, before)) {
        (None, None) => None,
        (lost, gained) => Some((lost.or(before.first())?, gained.or(after.first()))),
    }
}

fn gather_files(node: &Node, sources: &Sources, files: &mut BTreeSet<PathBuf>) {
    if let Some(path) = sources.file(node.span.file).path.as_ref().filter(|path| !files.contains(*path)) {
        files.insert(path.clone());
    }
    for child in node.children() {
        gather_files(child, sources, files);
    }
}
