//! Which kustomization uses which files and which other kustomizations.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::reference::{Reference, Referent, Use, visit_references};
use crate::load::discover::kustomization_in;
use crate::load::render::Repo;
use crate::yaml::{self, Node, Placeholders, Problem};

#[derive(Clone, Debug)]
pub struct Kustomization {
    pub folder: PathBuf,
    /// `None` for one that a deployer makes up.
    pub file: Option<PathBuf>,
    pub root: Node,
    /// It is not on disk as it stands here.
    pub is_edited: bool,
    /// Why it does not parse.
    pub problem: Option<Problem>,
    pub references: Vec<Reference>,
}

impl Kustomization {
    /// The one in a folder.
    pub fn at(folder: &Path, repo: &Repo) -> Option<Arc<Self>> {
        repo.kustomizations.get_or_make(folder.to_owned(), || Self::read(folder, repo).map(Arc::new))
    }

    fn read(folder: &Path, repo: &Repo) -> Option<Self> {
        let file = kustomization_in(folder, repo.files.host())?;
        let (id, sources) = (repo.files.open(&file)?, repo.files.sources());
        let (root, problems) = match yaml::parse(id, repo.files.text(id), Placeholders::Literal).into_iter().next() {
            Some(document) => (document.root, document.problems),
            None => (None, Vec::new()),
        };
        let root = root.unwrap_or(Node::empty_map(sources.whole(id)));
        if root.str_at("apiVersion").is_some_and(|version| version.value.contains("fluxcd")) {
            return None;
        }
        let problem = problems.into_iter().find(Problem::stops_tools);
        let is_edited = repo.files.host().is_unsaved(&file);
        Some(Self { file: Some(file), is_edited, problem, ..Self::made_up(folder, root, repo) })
    }

    /// One that exists only in memory, with paths that are relative to `folder`.
    pub fn made_up(folder: &Path, mut root: Node, repo: &Repo) -> Self {
        let mut references = Vec::new();
        visit_references(&mut root, |node, used_as| {
            references.push(Reference::new(node, used_as, folder, repo.files.host()))
        });
        Self { folder: folder.to_owned(), file: None, root, is_edited: true, problem: None, references }
    }

    /// With a deployer's additions, which are in the form of a kustomization. Lists grow, and the rest is replaced.
    pub fn with(&self, additions: &Node, repo: &Repo) -> Self {
        let mut root = self.root.clone();
        for addition in additions.entries() {
            let mut entry = addition.clone();
            if let yaml::Value::List(items) = &mut entry.value.value {
                items.splice(..0, root.items_at(&addition.key).iter().cloned());
            }
            root.insert(entry);
        }
        Self { file: self.file.clone(), problem: self.problem.clone(), ..Self::made_up(&self.folder, root, repo) }
    }

    pub fn is_component(&self) -> bool {
        self.root.str_at("kind").is_some_and(|kind| kind.value == "Component")
    }

    fn paths(&self, referent: Referent) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(move |reference| reference.referent == referent)
    }

    /// Its bases and components.
    pub fn children(&self) -> impl Iterator<Item = &Path> {
        self.paths(Referent::Folder).map(|reference| reference.path.as_path())
    }

    pub fn files_used_as(&self, used_as: Use) -> impl Iterator<Item = &Path> {
        let named = self.paths(Referent::File).filter(move |reference| reference.used_as == used_as);
        named.map(|reference| reference.path.as_path())
    }

    /// Its own file and those that it names, whether they are there or not.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let named = self.paths(Referent::File).chain(self.paths(Referent::Missing));
        self.file.as_deref().into_iter().chain(named.map(|reference| reference.path.as_path()))
    }
}

/// A kustomization and all that it uses, the last applied first.
#[derive(Clone, Debug)]
pub struct Overlay {
    pub top: Arc<Kustomization>,
    pub all: Vec<Arc<Kustomization>>,
    /// One of them leads back to the top.
    pub is_cyclic: bool,
    /// Its deployer says so, which counts where its own files cannot.
    pub is_meant_for_pools: bool,
}

impl Overlay {
    pub fn new(top: Arc<Kustomization>, repo: &Repo) -> Self {
        let (mut all, mut pending, mut is_cyclic) = (Vec::new(), vec![top.clone()], false);
        let mut seen = FxHashSet::from_iter([top.folder.clone()]);
        while let Some(kustomization) = pending.pop() {
            for child in kustomization.children() {
                is_cyclic |= child == top.folder;
                if seen.insert(child.to_owned()) {
                    pending.extend(Kustomization::at(child, repo));
                }
            }
            all.push(kustomization);
        }
        Self { top, all, is_cyclic, is_meant_for_pools: false }
    }

    pub fn at(folder: &Path, repo: &Repo) -> Option<Self> {
        Some(Self::new(Kustomization::at(folder, repo)?, repo))
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.all.iter().flat_map(|kustomization| kustomization.files())
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.all.iter().flat_map(|kustomization| &kustomization.references)
    }

    /// The manifests, bases and components that it names, and that are not there.
    pub fn missing_parts(&self) -> impl Iterator<Item = &Reference> {
        let parts = self.references().filter(|reference| matches!(reference.used_as, Use::Resource | Use::Component));
        parts.filter(|reference| reference.referent == Referent::Missing)
    }

    /// Whether some of what it is made of cannot be seen.
    pub fn is_broken(&self) -> bool {
        self.missing_parts().next().is_some() || self.all.iter().any(|part| part.problem.is_some())
    }

    /// Whether any file that it uses passes `test`.
    pub fn uses(&self, repo: &Repo, test: &dyn Fn(&str) -> bool) -> bool {
        self.files().filter_map(|path| repo.files.text_that_matters(path)).any(test)
    }
}
