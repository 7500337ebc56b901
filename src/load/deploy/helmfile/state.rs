//! Reads a helmfile for one environment. Nothing is run: `exec`, `env` and secrets give unknown values.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::layers::{Failure, Layers, append_lists, is_error_if_missing};
use crate::base::paths::{normalize, parent};
use crate::base::source::{FileId, Span};
use crate::load::git::Repository;
use crate::load::render::Repo;
use crate::load::render::helm::merge;
use crate::yaml::{Entry, Node, Placeholders, Reader, Value};

/// How deep helmfiles may include one another. It also ends a loop.
const MAX_DEPTH: usize = 8;
/// How many files one helmfile may include, all told.
const MAX_FILES: usize = 2_000;

pub const DEFAULT: &str = "default";

pub struct State<'a> {
    repo: &'a Repo<'a>,
    environment: &'a str,
    pub folder: PathBuf,
    /// All its parts and bases, merged.
    pub root: Node,
    /// From its own `values`, from its environment, and from its includer. A later one wins.
    defaults: Node,
    environment_values: Node,
    overrides: Node,
    /// Some of those are encrypted or elsewhere.
    pub is_partial: bool,
    pub reads: Vec<PathBuf>,
    /// Where reading stopped. What was read until then is there.
    pub failure: Option<Failure>,
    /// helmfile stops there too: a values file is missing, and git would track it.
    pub cannot_run: bool,
}

impl<'a> State<'a> {
    /// The helmfile and those that it includes.
    pub fn read_all(path: &Path, environment: &'a str, repo: &'a Repo<'a>) -> Vec<Self> {
        let mut all = Vec::new();
        let mut pending = vec![(path.to_owned(), None, 0)];
        while let Some((path, overrides, depth)) = pending.pop() {
            let Some(id) = repo.files.open(&path) else { continue };
            let span = repo.files.sources().whole(id);
            let mut state = Self {
                repo,
                environment,
                folder: parent(&path).to_owned(),
                root: Node::empty_map(span),
                defaults: Node::empty_map(span),
                environment_values: Node::empty_map(span),
                overrides: overrides.unwrap_or(Node::empty_map(span)),
                is_partial: false,
                reads: Vec::new(),
                failure: None,
                cannot_run: false,
            };
            if depth > MAX_DEPTH || all.len() > MAX_FILES {
                state.failure =
                    Some((span, format!("its includes form a loop, or nest past the limit of {MAX_DEPTH}")));
                all.push(state);
                break;
            }
            match state.read_file(id, 0).and_then(|()| state.included()) {
                Ok(included) => {
                    pending.extend(included.into_iter().map(|(path, given)| (path, Some(given), depth + 1)))
                }
                Err(failure) => state.failure = Some(failure),
            }
            all.push(state);
        }
        all
    }

    /// The files under `helmfiles`, each with the values that it is given.
    fn included(&mut self) -> Result<Vec<(PathBuf, Node)>, Failure> {
        let host = self.repo.files.host();
        let mut included = Vec::new();
        for item in self.root.items_at("helmfiles").to_vec() {
            let mut given = Node::empty_map(item.span);
            self.add_layers(item.items_at("values"), true, &mut given)?;
            let pattern = item.get("path").unwrap_or(&item).written().unwrap_or_default();
            let found = host.glob(&self.folder, pattern).into_iter().filter(|path| host.is_file(path));
            included.extend(found.map(|path| (path, given.clone())));
        }
        Ok(included)
    }

    /// Each part between `---` lines is a template that sees the values of those before it.
    fn read_file(&mut self, id: FileId, depth: usize) -> Result<(), Failure> {
        let files = self.repo.files;
        let text = files.text(id);
        self.reads.extend(files.sources().file(id).path.clone());
        let mut reader = Reader::new(id, text, Placeholders::Unknown);
        let mut earlier_parts = std::mem::replace(&mut self.root, Node::empty_map(files.sources().whole(id)));
        let read = reader.split(0..text.len()).into_iter().try_for_each(|range| {
            // Before release 1, a part also saw the environments that it defines itself.
            if text[range.clone()].contains("{{")
                && let Some(unfilled) = reader.document(range.clone()).root
            {
                self.add_values(&unfilled).ok();
            }
            let parts = self.layers(None).part(Span::new(id, range));
            parts?.iter().try_for_each(|part| self.add_part(part, depth))
        });
        append_lists(&mut earlier_parts, &self.root);
        self.root = earlier_parts;
        read
    }

    /// The lists of a part follow those of its bases, and replace those of the parts before it.
    fn add_part(&mut self, part: &Node, depth: usize) -> Result<(), Failure> {
        let earlier_parts = std::mem::replace(&mut self.root, Node::empty_map(part.span));
        let read = self.add_bases(part, depth).and_then(|()| self.add_values(part));
        append_lists(&mut self.root, part);
        let with_bases = std::mem::replace(&mut self.root, earlier_parts);
        merge(&mut self.root, &with_bases);
        read
    }

    fn add_bases(&mut self, part: &Node, depth: usize) -> Result<(), Failure> {
        for base in part.items_at("bases") {
            if depth >= MAX_DEPTH || self.reads.len() >= MAX_FILES {
                return Err((
                    base.span,
                    format!("its `bases` go past the limit of {MAX_DEPTH} levels or {MAX_FILES} files"),
                ));
            }
            let path = normalize(&self.folder, base.written().unwrap_or_default());
            match self.repo.files.open(&path) {
                Some(id) => self.read_file(id, depth + 1)?,
                None => return Err((base.span, "this base is not in the repo".into())),
            }
        }
        Ok(())
    }

    fn add_values(&mut self, part: &Node) -> Result<(), Failure> {
        if let Some(environment) = part.get("environments").and_then(|all| all.entry(self.environment)) {
            let environment = &environment.value;
            let must_exist = is_error_if_missing(environment) && is_error_if_missing(part);
            let mut values = self.environment_values.clone();
            self.add_layers(environment.items_at("values"), must_exist, &mut values)?;
            // SOPS leaves the keys readable, so the values that a secret replaces are known to be unknown.
            self.add_layers(environment.items_at("secrets"), false, &mut values)?;
            self.environment_values = values;
        }
        let mut defaults = self.defaults.clone();
        self.add_layers(part.items_at("values"), is_error_if_missing(part), &mut defaults)?;
        self.defaults = defaults;
        Ok(())
    }

    fn add_layers(&mut self, items: &[Node], must_exist: bool, values: &mut Node) -> Result<(), Failure> {
        let mut layers = self.layers(None);
        for item in items {
            for tree in layers.trees_of(item)? {
                merge(values, &layers.as_helmfile_reads(tree));
            }
        }
        self.is_partial |= layers.is_partial;
        self.reads.append(&mut layers.reads);
        match layers.missing.first() {
            Some(missing) if must_exist => {
                let path = normalize(&self.folder, missing.written().unwrap_or_default());
                let git = Repository::around(&self.folder, &self.repo.files.request.host);
                self.cannot_run = git.is_ok_and(|git| !git.ignores(&path));
                Err((missing.span, format!("a values file of the environment `{}` does not exist", self.environment)))
            }
            _ => Ok(()),
        }
    }

    /// What its templates know as `.Values`.
    pub fn values(&self) -> Node {
        let mut values = self.defaults.clone();
        merge(&mut values, &self.environment_values);
        merge(&mut values, &self.overrides);
        if self.is_partial {
            values.allow_omissions();
        }
        values
    }

    /// The environments that it names, and whether each is given values.
    fn environments(&self) -> impl Iterator<Item = (&str, bool)> {
        let entries = self.root.get("environments").into_iter().flat_map(Node::entries);
        entries.map(|entry| (entry.key.as_str(), entry.value.has("values")))
    }

    /// helmfile passes over a file that defines environments, and not this one.
    pub fn is_for_environment(&self) -> bool {
        self.environment == DEFAULT
            || self.environments().next().is_none()
            || self.environments().any(|(name, _)| name == self.environment)
    }

    /// Outside a release, `.Release` stays as it is written, for a second pass.
    pub fn layers(&self, release: Option<&Node>) -> Layers<'a> {
        let span = self.root.span;
        let map = |entries: Vec<(&str, Node)>| {
            Node::new(Value::Map(entries.into_iter().map(|(key, value)| Entry::new(key, span, value)).collect()), span)
        };
        let field = |(name, key): (&'static str, &str)| {
            let later = Node::text(&format!("{{{{ .Release.{name} }}}}"), span);
            (name, release.map_or(later, |release| release.get(key).cloned().unwrap_or(Node::text("", span))))
        };
        let fields = [
            ("Name", "name"),
            ("Namespace", "namespace"),
            ("Chart", "chart"),
            ("ChartVersion", "version"),
            ("KubeContext", "kubeContext"),
        ];
        let mut about_release: Vec<_> = fields.into_iter().map(field).collect();
        let labels = release.map(|release| release.get("labels").cloned().unwrap_or(Node::empty_map(span)));
        about_release.push(("Labels", labels.unwrap_or(Node::unknown(span))));
        let environment = vec![
            ("Name", Node::text(self.environment, span)),
            ("Values", self.values()),
            ("KubeContext", Node::unknown(span)),
        ];
        let parameters = map(vec![
            ("Environment", map(environment)),
            ("Values", self.values()),
            ("StateValues", self.values()),
            ("Namespace", Node::text("", span)),
            ("KubeContext", Node::text("", span)),
            ("Release", map(about_release)),
        ]);
        Layers::new(self.repo, self.folder.clone(), parameters)
    }
}

/// The environments that a helmfile, its bases and those that it includes define.
pub fn environments(path: &Path, repo: &Repo) -> BTreeSet<String> {
    let states = State::read_all(path, DEFAULT, repo);
    let mut names: BTreeSet<_> = states
        .iter()
        .flat_map(State::environments)
        .filter(|&(name, has_values)| name != DEFAULT || has_values)
        .map(|(name, _)| name.to_owned())
        .collect();
    // A part that needs an environment's values fails without them, and may still name the environments.
    for id in states.iter().filter_map(|state| state.failure.as_ref()).map(|(span, _)| span.file) {
        let trees = repo.trees(id);
        let entries = trees.iter().filter_map(|part| part.get("environments")).flat_map(Node::entries);
        names.extend(entries.map(|entry| entry.key.to_string()).filter(|name| name != DEFAULT));
    }
    if names.is_empty() {
        names.insert(DEFAULT.into());
    }
    names
}
