//! Reads a helmfile for one environment. Nothing is run: `exec`, `env` and secrets give unknown values.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::paths::{file_name, normalize, parent};
use crate::base::source::{FileId, Span};
use crate::load::eval::Traces;
use crate::load::eval::go_template::{Filler, Syntax};
use crate::load::render::Repo;
use crate::load::render::helm::merge;
use crate::yaml::{self, Document, Entry, Node, Placeholders, Reader, Value};

/// How deep helmfiles may include one another. It also ends a loop.
const MAX_DEPTH: usize = 8;
/// How many files one helmfile may include, all told.
const MAX_FILES: usize = 2_000;

#[derive(Clone)]
pub struct State<'a> {
    pub repo: &'a Repo<'a>,
    pub environment: &'a str,
    pub folder: PathBuf,
    /// All its parts and bases, merged.
    pub root: Node,
    /// What its templates know as `.Values`.
    pub values: Node,
    /// Some of those are encrypted or elsewhere.
    pub is_partial: bool,
    pub reads: Vec<PathBuf>,
    /// What its includer gives it, which wins over its own values.
    overrides: Node,
}

pub type Failure = (Span, String);

impl<'a> State<'a> {
    /// The helmfile and those that it includes.
    pub fn read_all(path: &Path, environment: &'a str, repo: &'a Repo<'a>) -> Result<Vec<Self>, Failure> {
        let (mut all, mut pending) = (Vec::<Self>::new(), vec![(path.to_owned(), None, 0)]);
        while let Some((path, overrides, depth)) = pending.pop() {
            let Some(id) = repo.files.open(&path) else { continue };
            let span = repo.files.sources().whole(id);
            if depth > MAX_DEPTH || all.len() > MAX_FILES {
                return Err((span, format!("its includes form a loop, or nest past the limit of {MAX_DEPTH}")));
            }
            let (root, overrides) = (Node::empty_map(span), overrides.unwrap_or(Node::empty_map(span)));
            let (folder, values) = (parent(&path).to_owned(), overrides.clone());
            let mut state =
                Self { repo, environment, folder, root, values, is_partial: false, reads: Vec::new(), overrides };
            state.add_file(id, 0)?;
            for item in state.root.items_at("helmfiles").to_vec() {
                let mut given = Node::empty_map(item.span);
                state.add_layers(item.items_at("values"), &mut given)?;
                let pattern = item.get("path").unwrap_or(&item).written().unwrap_or_default();
                let found = repo
                    .files
                    .host()
                    .glob(&state.folder, pattern)
                    .into_iter()
                    .filter(|path| repo.files.host().is_file(path));
                pending.extend(found.map(|path| (path, Some(given.clone()), depth + 1)));
            }
            all.push(state);
        }
        Ok(all)
    }

    /// Each part between `---` lines is a template that sees the values of those before it.
    fn add_file(&mut self, id: FileId, depth: usize) -> Result<(), Failure> {
        let (sources, text) = (self.repo.files.sources(), self.repo.files.text(id));
        self.reads.extend(sources.file(id).path.clone());
        let mut reader = Reader::new(id, text, Placeholders::Unknown);
        for range in reader.split(0..text.len()) {
            // Before release 1, a part also saw the environments that it defines itself.
            if text[range.clone()].contains("{{")
                && let Some(unfilled) = reader.document(range.clone()).root
            {
                self.add_values(&unfilled).ok();
            }
            for part in self.parse(Span::new(id, range), &self.parameters(None))? {
                for base in part.items_at("bases") {
                    if depth >= MAX_DEPTH || self.reads.len() >= MAX_FILES {
                        let reason =
                            format!("its `bases` go past the limit of {MAX_DEPTH} levels or {MAX_FILES} files");
                        return Err((base.span, reason));
                    }
                    let path = normalize(&self.folder, base.written().unwrap_or_default());
                    if let Some(id) = self.repo.files.open(&path) {
                        self.add_file(id, depth + 1)?;
                    }
                }
                self.add_values(&part)?;
                let earlier = self.root.items_at("releases").to_vec();
                merge(&mut self.root, &part);
                if let (true, Some(Node { value: Value::List(releases), .. })) =
                    (part.has("releases"), self.root.get_mut("releases"))
                {
                    releases.splice(..0, earlier);
                }
            }
        }
        Ok(())
    }

    fn add_values(&mut self, part: &Node) -> Result<(), Failure> {
        let environment =
            part.get("environments").and_then(|all| all.entry(self.environment)).map(|entry| &entry.value);
        let mut values = Node::empty_map(part.span);
        self.add_layers(part.items_at("values"), &mut values)?;
        merge(&mut values, &self.values);
        if let Some(environment) = environment {
            self.add_layers(environment.items_at("values"), &mut values)?;
            self.is_partial |= environment.has("secrets");
        }
        merge(&mut values, &self.overrides);
        self.values = values;
        Ok(())
    }

    fn add_layers(&mut self, layers: &[Node], values: &mut Node) -> Result<(), Failure> {
        for layer in layers {
            for tree in self.layer(layer, None)? {
                merge(values, &tree);
            }
        }
        Ok(())
    }

    /// The values that an item of a `values` list stands for: itself, or what its files hold.
    pub fn layer(&mut self, item: &Node, release: Option<&Node>) -> Result<Vec<Node>, Failure> {
        let Some(name) = item.written() else { return Ok(vec![item.clone()]) };
        self.is_partial |= item.is_unknown() || name.contains("://");
        self.reads.push(normalize(&self.folder, name));
        let mut trees = Vec::new();
        for path in self.repo.files.host().glob(&self.folder, name) {
            let Some(id) = self.repo.files.open(&path) else { continue };
            let sources = self.repo.files.sources();
            if file_name(&path).ends_with(".gotmpl") {
                trees.extend(self.parse(sources.whole(id), &self.parameters(release))?);
            } else {
                trees.extend(roots(yaml::parse(id, self.repo.files.text(id), Placeholders::Literal))?);
            }
            self.reads.push(path);
        }
        Ok(trees)
    }

    fn parse(&self, template: Span, parameters: &Node) -> Result<Vec<Node>, Failure> {
        let traces = Traces::new(self.repo.files.sources());
        let node = Node::new(Value::Str(traces.sources.text(template).into()), template);
        let filled =
            Filler { parameters, syntax: Syntax::Go, traces: &traces }.fill(&node).map_err(|why| (template, why))?;
        let documents = filled.documents(template, Placeholders::Unknown);
        // A line that is only a placeholder makes no document, though it stands for one.
        if documents.is_empty() && filled.text.contains(yaml::UNKNOWN) {
            return Ok(vec![Node::unknown(template)]);
        }
        roots(documents)
    }

    /// What a template sees. Outside a release, `.Release` stays as it is written, for a second pass.
    pub fn parameters(&self, release: Option<&Node>) -> Node {
        let span = self.root.span;
        let map = |entries: Vec<(&str, Node)>| {
            Node::new(Value::Map(entries.into_iter().map(|(key, value)| Entry::new(key, span, value)).collect()), span)
        };
        let field = |(name, key): (&'static str, &str)| {
            let later = Node::text(&format!("{{{{ .Release.{name} }}}}"), span);
            (name, release.map_or(later, |release| release.get(key).cloned().unwrap_or(Node::text("", span))))
        };
        let fields = [("Name", "name"), ("Namespace", "namespace"), ("Chart", "chart"), ("Labels", "labels")];
        map(vec![
            ("Environment", map(vec![("Name", Node::text(self.environment, span)), ("Values", self.values.clone())])),
            ("Values", self.values.clone()),
            ("StateValues", self.values.clone()),
            ("Namespace", Node::text("", span)),
            (
                "Release",
                map(fields.into_iter().filter(|(name, _)| release.is_some() || *name != "Labels").map(field).collect()),
            ),
        ])
    }
}

fn roots(documents: Vec<Document>) -> Result<Vec<Node>, Failure> {
    let root = |document: Document| {
        let cause = document.problems.first().map(|problem| (problem.span, problem.to_string()));
        document.root.ok_or(cause.unwrap_or((document.span, "it is empty".into())))
    };
    documents.into_iter().map(root).collect()
}

/// The environments that a helmfile and its bases define.
pub fn environments(path: &Path, repo: &Repo) -> BTreeSet<String> {
    let trees = |path: &Path| repo.files.open(path).map(|id| repo.trees(id).to_vec()).unwrap_or_default();
    let mut parts = trees(path);
    let bases: Vec<_> = parts
        .iter()
        .flat_map(|part| part.items_at("bases"))
        .filter_map(Node::as_str)
        .map(|name| normalize(parent(path), name))
        .collect();
    parts.extend(bases.iter().flat_map(|base| trees(base)));
    let entries = parts.iter().filter_map(|part| part.get("environments")).flat_map(Node::entries);
    let mut names: BTreeSet<_> = entries
        .filter(|entry| entry.key != "default" || entry.value.has("values"))
        .map(|entry| entry.key.to_string())
        .collect();
    if names.is_empty() {
        names.insert("default".into());
    }
    names
}
