//! The files to convert, and the YAML in each.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rustc_hash::FxHashSet;

use super::Note;
use crate::base::heredoc::Dialect;
use crate::base::paths::{file_name, normalize, parent, relative};
use crate::base::source::{self, Sources};
use crate::base::text;
use crate::host::{Host, PathKind};
use crate::load::{Form, Request, kustomization_in, list_files};
use crate::yaml::{self, Placeholders};

/// A file with none of these words has nothing to convert.
const SIGNS: [&str; 5] = ["karpenter", "NodePool", "NodeClass", "NodeTemplate", "Provisioner"];

pub(super) struct File {
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// A stretch of a file that is YAML: all of it, or a heredoc.
pub(super) struct Part {
    pub range: Range<usize>,
    /// The lines of the file above it.
    pub lines_above: usize,
    margin: usize,
    uses_crlf: bool,
    /// Without its margin, and with plain line feeds.
    pub yaml: String,
}

impl Part {
    fn new(text: &str, range: Range<usize>, lines_above: usize, is_heredoc: bool) -> Self {
        let written = &text[range.clone()];
        let indents = written.lines().filter(|line| !line.trim().is_empty()).map(text::indent);
        let margin = if is_heredoc { indents.min().unwrap_or(0) } else { 0 };
        let yaml = written.lines().flat_map(|line| [&line[text::indent(line).min(margin)..], "\n"]).collect();
        Self { lines_above, range, margin, uses_crlf: written.contains("\r\n"), yaml }
    }

    /// YAML in the form that this part is written in.
    pub fn embed(&self, yaml: &str) -> String {
        let ending = if self.uses_crlf { "\r\n" } else { "\n" };
        yaml.lines()
            .map(|line| format!("{:1$}{line}{ending}", "", if line.is_empty() { 0 } else { self.margin }))
            .collect()
    }
}

impl File {
    /// Standard input, and a named file with an ending of its own, are taken for manifests.
    pub fn form(&self) -> Form {
        self.path.as_deref().and_then(Form::of).unwrap_or(Form::Manifest)
    }

    pub fn is_kustomization(&self) -> bool {
        self.form() == Form::Kustomization
    }

    pub fn parts(&self) -> Vec<Part> {
        let dialect = match self.form() {
            Form::Manifest | Form::Kustomization | Form::Helmfile => {
                return vec![Part::new(&self.text, 0..self.text.len(), 0, false)];
            }
            Form::Program => return Vec::new(),
            Form::Terraform | Form::Variables => Dialect::Hcl,
            Form::Shell => Dialect::Shell,
        };
        let (mut parts, mut lines_above, mut counted_to) = (Vec::new(), 0, 0);
        for heredoc in dialect.heredocs(&self.text) {
            lines_above += self.text[counted_to..heredoc.body.start].matches('\n').count();
            counted_to = heredoc.body.start;
            parts.push(Part::new(&self.text, heredoc.body, lines_above, true));
        }
        parts
    }
}

#[derive(Default)]
pub(super) struct Found {
    /// Those that speak of Karpenter.
    pub files: Vec<File>,
    /// A note for each that cannot be read.
    pub unread: Vec<Note>,
}

pub(super) fn find(request: &Request) -> anyhow::Result<Found> {
    let (mut found, mut seen) = (Found::default(), FxHashSet::default());
    let name_of = |path: &Path| relative(&request.cwd, path).display().to_string();
    let unread = |path: &Path, text| Note { file: name_of(path), line: None, text, needs_decision: true };
    for typed in &request.paths {
        if typed == Path::new("-") {
            let bytes = crate::host::read_stream(Path::new("-")).context("cannot read standard input")?;
            found.files.push(File { name: "<stdin>".into(), path: None, text: source::decode(bytes).0 });
            continue;
        }
        let root = normalize(&request.cwd, typed);
        let mut paths = vec![root.clone()];
        if request.host.kind(&root).with_context(|| format!("cannot read {}", typed.display()))? == PathKind::Folder {
            let listing = list_files(&root, None, request);
            found.unread.extend(listing.failures.into_iter().map(|(path, cause)| unread(&path, cause)));
            paths = listing.entries.into_iter().map(|entry| entry.path).collect();
            paths.sort();
        }
        for path in paths {
            // A link and its target are one file, which must be converted once.
            if !seen.insert(request.host.resolve(&path).unwrap_or(path.clone())) {
                continue;
            }
            match request.host.text(&path) {
                Ok(text) if !SIGNS.iter().any(|word| text.contains(word)) => {}
                Ok(text) if text.contains('\r') && !text.contains('\n') => {
                    found.unread.push(unread(&path, "its lines end in CR alone; change that to LF".into()));
                }

                Ok(text) => found.files.push(File { name: name_of(&path), path: Some(path), text }),
                Err(error) => found.unread.push(unread(&path, format!("it cannot be read: {error}"))),
            }
        }
    }
    Ok(found)
}

/// The files that the nearest kustomization at or just above a patch builds on.
pub(super) fn patched_by(patch: &Path, host: &dyn Host) -> Vec<PathBuf> {
    let lists_it = |path: &PathBuf| path == patch || host.text(path).is_ok_and(|text| text.contains(file_name(patch)));
    let mut pending: Vec<_> = parent(patch)
        .ancestors()
        .take(3)
        .filter_map(|folder| kustomization_in(folder, host))
        .find(lists_it)
        .into_iter()
        .collect();
    let mut reached = Vec::new();
    while let Some(path) = pending.pop() {
        if reached.contains(&path) {
            continue;
        }
        if Form::of(&path) == Some(Form::Kustomization) {
            let (sources, text) = (Sources::default(), host.text(&path).unwrap_or_default());
            let documents = yaml::parse(sources.add("", None, String::new()), &text, Placeholders::Literal);
            let roots = documents.iter().filter_map(|document| document.root.as_ref());
            let listed =
                roots.flat_map(|root| ["resources", "bases", "components"].map(|key| root.items_at(key))).flatten();
            for entry in listed.filter_map(|entry| Some(normalize(parent(&path), entry.as_str()?))) {
                pending.push(kustomization_in(&entry, host).unwrap_or(entry));
            }
        }
        reached.push(path);
    }
    reached
}
