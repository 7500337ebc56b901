//! Runs kustomize. A kustomization that differs from its file is written to a temporary folder first.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::{Kustomization, Overlay};
use super::reference::{Reference, Referent, Use, visit_references};
use crate::base::paths::{file_name, parent, relative};
use crate::host::{Host, RunError, Scratch, renderer};
use crate::load::git::HOOK_VARIABLES;
use crate::load::render::{Repo, digest};
use crate::yaml::{Node, Value};

/// The text that the overlay builds to. Overlays with equal inputs share one run.
pub fn render(overlay: &Overlay, repo: &Repo) -> Result<Arc<str>, RunError> {
    let request = repo.files.request;
    let run = || {
        let broke = |error: std::io::Error| RunError::Broke("kustomize".into(), error.to_string());
        let mut stage = Stage { overlay, repo, scratch: None, staged: FxHashMap::default() };
        let folder = stage.folder_of(&overlay.top).map_err(broke)?;
        build(&folder, request.remote_bases, repo.files.host()).map(Arc::from)
    };
    let mut is_own = false;
    let key = digest(("kustomize", inputs(&overlay.top, repo, &mut FxHashMap::default())));
    let result = request.renderings.get_or_make(key, || {
        is_own = true;
        run()
    });
    match result {
        // Its words name another overlay's files.
        Err(RunError::Refused(..)) if !is_own => run(),
        result => result,
    }
}

/// A hash of what a kustomization is made of, wherever its files lie.
fn inputs(kustomization: &Kustomization, repo: &Repo, known: &mut FxHashMap<PathBuf, u64>) -> u64 {
    // A cycle finds this, and kustomize refuses it anyway.
    known.insert(kustomization.folder.clone(), 0);
    let mut parts = Vec::new();
    for reference in &kustomization.references {
        let path = &reference.path;
        parts.push(match reference.referent {
            // A plugin's settings may name files that are not seen here.
            _ if reference.used_as == Use::Plugin => digest(path),
            Referent::File => {
                let key = if reference.used_as.may_have_key() { reference.written.as_str() } else { "" };
                digest((key, repo.files.open(path).map(|id| repo.files.text(id))))
            }
            Referent::Folder => match (known.get(path), Kustomization::at(path, repo)) {
                (Some(&hash), _) => hash,
                (None, Some(child)) => inputs(&child, repo, known),
                (None, None) => digest(path),
            },
            Referent::Remote | Referent::Outside | Referent::Missing => digest(&reference.written),
        });
    }
    let mut root = kustomization.root.clone();
    visit_references(&mut root, |node, _| node.value = Value::Null);
    let broken = kustomization.problem.as_ref().map(|_| &kustomization.folder);
    let hash = digest((root.to_json().to_string(), parts, broken));
    known.insert(kustomization.folder.clone(), hash);
    hash
}

/// Whether kustomize is not shown it: it is not in the repo, or it only makes a Secret that cannot be made here.
pub fn is_left_out(reference: &Reference, repo: &Repo) -> bool {
    match (reference.used_as, reference.referent) {
        (Use::Resource, Referent::Remote) => !repo.files.request.remote_bases,
        (Use::Resource, Referent::Outside) | (Use::Secret, Referent::Missing | Referent::Outside) => true,
        (Use::Plugin, Referent::File) => {
            repo.files.open(&reference.path).is_some_and(|id| repo.files.text(id).contains("kind: ksops"))
        }
        _ => false,
    }
}

struct Stage<'a> {
    overlay: &'a Overlay,
    repo: &'a Repo<'a>,
    scratch: Option<Scratch>,
    /// What kustomize is given in place of each folder, and of each file that is not saved.
    staged: FxHashMap<PathBuf, PathBuf>,
}

impl Stage<'_> {
    fn folder_of(&mut self, kustomization: &Kustomization) -> std::io::Result<PathBuf> {
        let original = &kustomization.folder;
        if let Some(folder) = self.staged.get(original) {
            return Ok(folder.clone());
        }
        self.staged.insert(original.clone(), original.clone());
        if let (Some(_), Some(file)) = (&kustomization.problem, &kustomization.file) {
            // Kustomize refuses it before it follows any path, so it only has to see the text.
            return Ok(parent(&self.file_of(file)?).to_owned());
        }
        // The charts of `helmCharts` are deployments of their own.
        let mut differs = kustomization.is_edited || kustomization.root.has("helmCharts");
        for reference in &kustomization.references {
            differs |= is_left_out(reference, self.repo);
            if reference.referent == Referent::File {
                differs |= self.file_of(&reference.path)? != reference.path;
            } else if let Some(child) = self.overlay.all.iter().find(|other| other.folder == reference.path) {
                differs |= self.folder_of(child)? != child.folder;
            }
        }
        if !differs {
            return Ok(original.clone());
        }
        let folder = self.scratch()?.path().join(digest(original).to_string());
        let root = self.moved(kustomization, &folder);
        self.scratch()?.write(folder.join("kustomization.yaml"), root.to_json().to_string())?;
        self.staged.insert(original.clone(), folder.clone());
        Ok(folder)
    }

    /// A copy keeps the file's name, which a generator takes for a key.
    fn file_of(&mut self, original: &Path) -> std::io::Result<PathBuf> {
        let host = self.repo.files.host();
        if !host.is_unsaved(original) {
            return Ok(original.to_owned());
        }
        let bytes = host.bytes(original).map_err(std::io::Error::other)?;
        let copy = self.scratch()?.write(Path::new(&digest(original).to_string()).join(file_name(original)), bytes)?;
        self.staged.insert(original.to_owned(), copy.clone());
        Ok(copy)
    }

    /// Most overlays need none.
    fn scratch(&mut self) -> std::io::Result<&Scratch> {
        let scratch = self.scratch.take().map_or_else(Scratch::new, Ok)?;
        Ok(self.scratch.insert(scratch))
    }

    /// The kustomization as it must read in `folder`.
    fn moved(&self, kustomization: &Kustomization, folder: &Path) -> Node {
        let mut root = kustomization.root.clone();
        root.remove("helmCharts");
        visit_references(&mut root, |node, used_as| {
            let reference = Reference::new(node, used_as, &kustomization.folder, self.repo.files.host());
            if is_left_out(&reference, self.repo) {
                node.value = Value::Null;
                return;
            }
            if reference.referent == Referent::Remote {
                return;
            }
            let path = relative(folder, self.staged.get(&reference.path).unwrap_or(&reference.path));
            let key = reference.written.split_once('=').map_or(file_name(&reference.path), |(key, _)| key);
            let is_keyed = used_as.may_have_key() && reference.written.contains('=');
            let text = if is_keyed { format!("{key}={}", path.display()) } else { path.display().to_string() };
            node.value = Value::Str(text.into());
        });
        for list in ["resources", "bases", "generators", "secretGenerator"] {
            if let Some(Node { value: Value::List(items), .. }) = root.get_mut(list) {
                items.retain(|item| !holds_null(item));
            }
        }
        // Kustomize refuses one that has nothing left in it.
        if root.items_at("resources").is_empty() {
            let asked = Node::new(Value::List(vec![Node::text("originAnnotations", root.span)]), root.span);
            root.insert(crate::yaml::Entry::new("buildMetadata", root.span, asked));
        }
        root
    }
}

fn holds_null(node: &Node) -> bool {
    node.is_null() || node.children().any(holds_null)
}

/// Plugins and exec functions are off unless a flag turns them on. Flux lifts the load restrictions too.
pub fn build(folder: &Path, may_fetch: bool, host: &dyn Host) -> Result<String, RunError> {
    let run = |program, verb| {
        let mut command = renderer(program);
        command.args([verb, "--load-restrictor", "LoadRestrictionsNone"]).arg(folder).env("GIT_TERMINAL_PROMPT", "0");
        for name in HOOK_VARIABLES {
            command.env_remove(name);
        }
        if !may_fetch {
            command.env("GIT_ALLOW_PROTOCOL", "none");
        }
        host.output(&mut command)
    };
    match run("kustomize", "build") {
        Err(RunError::Missing(_)) => run("kubectl", "kustomize"),
        built => built,
    }
}
