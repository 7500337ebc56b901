//! The parts of a helmfile, and the items of its lists of values, as trees.

use std::path::PathBuf;

use crate::base::paths::{file_name, normalize};
use crate::base::source::{Sources, Span};
use crate::load::eval::Traces;
use crate::load::eval::go_template::{Filler, Syntax};
use crate::load::render::Repo;
use crate::yaml::{self, Document, Node, Placeholders, Reader, Value};

pub type Failure = (Span, String);

/// Reads with one set of template parameters, and keeps what it meets on the way.
pub struct Layers<'a> {
    repo: &'a Repo<'a>,
    folder: PathBuf,
    parameters: Node,
    /// The files that were read, or would have been if they were there.
    pub reads: Vec<PathBuf>,
    /// The items that name no file.
    pub missing: Vec<Node>,
    /// Some item is elsewhere, or its name is not known.
    pub is_partial: bool,
}

impl<'a> Layers<'a> {
    pub fn new(repo: &'a Repo<'a>, folder: PathBuf, parameters: Node) -> Self {
        Self { repo, folder, parameters, reads: Vec::new(), missing: Vec::new(), is_partial: false }
    }

    pub fn fill(&self, tree: &mut Node) -> Result<(), Failure> {
        let traces = Traces::new(self.repo.files.sources());
        let filler = Filler { parameters: &self.parameters, syntax: Syntax::Helmfile, traces: &traces };
        filler.fill_tree(tree).map_err(|why| (tree.span, why.to_string()))
    }

    /// From release 1 on only a `.gotmpl` file is a template. A plain one that needs to be is for an older release.
    pub fn part(&self, span: Span) -> Result<Vec<Node>, Failure> {
        let file = self.repo.files.sources().file(span.file);
        let as_written = Reader::new(span.file, &file.text, Placeholders::Literal).document(span.range());
        let trees = match as_written.root {
            Some(root) if !file.name.ends_with(".gotmpl") && as_written.problems.is_empty() => vec![root],
            _ => self.filled(span)?,
        };
        Ok(trees.into_iter().map(|tree| self.as_helmfile_reads(tree)).collect())
    }

    /// The values that an item of a `values` list stands for: itself, or what its files hold.
    pub fn trees_of(&mut self, item: &Node) -> Result<Vec<Node>, Failure> {
        if item.written().is_none() {
            return Ok(vec![item.clone()]);
        }
        let mut filled = item.clone();
        self.fill(&mut filled)?;
        let files = self.repo.files;
        let path = normalize(&self.folder, filled.written().unwrap_or_default());
        let is_here = |name: &&str| {
            !name.contains("://") && !yaml::placeholder::contains(name) && !files.host().is_outside(&path)
        };
        let Some(name) = filled.as_str().filter(is_here) else {
            self.is_partial = true;
            return Ok(Vec::new());
        };
        let found = files.host().glob(&self.folder, name);
        if found.is_empty() {
            self.missing.push(item.clone());
            self.reads.push(path);
        }
        let mut trees = Vec::new();
        for path in found {
            let Some(id) = files.open(&path) else { continue };
            match file_name(&path).rsplit('.').next() {
                Some("gotmpl") => trees.extend(self.filled(files.sources().whole(id))?),
                Some("hcl") => self.is_partial = true,
                _ => trees.extend(roots(yaml::parse(id, files.text(id), Placeholders::Literal))?),
            }
            self.reads.push(path);
        }
        for tree in &mut trees {
            // SOPS takes its own key out again when it decrypts.
            if tree.has("sops.mac") {
                tree.remove("sops");
                forget_scalars(tree, &|text| text.starts_with("ENC["));
            }
        }
        Ok(trees)
    }

    fn filled(&self, template: Span) -> Result<Vec<Node>, Failure> {
        let traces = Traces::new(self.repo.files.sources());
        let node = Node::new(Value::Str(traces.sources.text(template).into()), template);
        let filler = Filler { parameters: &self.parameters, syntax: Syntax::Helmfile, traces: &traces };
        let filled = filler.fill(&node).map_err(|why| (template, why.to_string()))?;
        let documents = filled.documents(template, Placeholders::Unknown);
        // A line that is only a placeholder makes no document, though it stands for one.
        if documents.is_empty() && filled.is_partial() {
            return Ok(vec![Node::unknown(template)]);
        }
        roots(documents)
    }

    /// helmfile reads YAML 1.2, where `yes` and `on` are strings. It hands a release's values files to Helm unread.
    pub fn as_helmfile_reads(&self, mut tree: Node) -> Node {
        fn visit(node: &mut Node, sources: &Sources) {
            let word_at = |span| {
                let written = sources.text(span);
                let words = ["y", "n", "yes", "no", "on", "off"];
                words.iter().any(|word| written.eq_ignore_ascii_case(word)).then_some(written)
            };
            if let Some(word) = word_at(node.span).filter(|_| node.as_bool().is_some()) {
                node.value = Value::Str(word.into());
            }
            if let Value::Map(entries) = &mut node.value {
                for entry in entries {
                    if let Some(word) = word_at(entry.key_span) {
                        entry.key = word.into();
                    }
                }
            }
            for child in node.children_mut() {
                visit(child, sources);
            }
        }
        visit(&mut tree, self.repo.files.sources());
        tree
    }
}

fn roots(documents: Vec<Document>) -> Result<Vec<Node>, Failure> {
    let root = |document: Document| {
        let cause = document.problems.first().map(|problem| (problem.span, problem.to_string()));
        document.root.ok_or(cause.unwrap_or((document.span, "it is empty".into())))
    };
    documents.into_iter().map(root).collect()
}

pub fn forget_scalars(node: &mut Node, is_unknown: &dyn Fn(&str) -> bool) {
    if node.as_str().is_some_and(is_unknown) {
        *node = Node::unknown(node.span);
    }
    for child in node.children_mut() {
        forget_scalars(child, is_unknown);
    }
}

/// Maps merge key by key, lists are joined, and anything else replaces what was there.
pub fn append_lists(base: &mut Node, over: &Node) {
    for entry in over.all_entries() {
        match base.get_mut(&entry.key) {
            Some(Node { value: Value::List(items), .. }) if entry.value.is_list() => {
                items.extend_from_slice(entry.value.items())
            }
            Some(existing) if existing.is_map() && entry.value.is_map() => append_lists(existing, &entry.value),
            Some(_) if entry.value.is_null() => {}
            _ => base.insert(entry.clone()),
        }
    }
}

/// Whether a release, an environment or a helmfile leaves a missing file an error.
pub fn is_error_if_missing(settings: &Node) -> bool {
    settings.get("missingFileHandler").is_none_or(|handler| handler.as_str() == Some("Error"))
}
