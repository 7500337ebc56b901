//! A folder of Terraform files, parsed.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use rustc_hash::FxHashMap;

use crate::base::paths::{file_name, normalize, parent};
use crate::base::source::{FileId, Span};
use crate::load::discover::Files;

pub struct Module {
    pub folder: PathBuf,
    pub files: Vec<(FileId, Body)>,
    /// The files that do not parse, each with the cause.
    pub broken: Vec<Unparsed>,
}

/// A part of a file.
pub struct In<'a, T> {
    pub file: FileId,
    pub part: &'a T,
}

pub fn span_in(file: FileId, range: Option<Range<usize>>) -> Span {
    Span::new(file, range.unwrap_or_default())
}

/// The files of a folder, in order.
pub fn files_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.filter(|path| is_wanted(file_name(path)) && path.is_file()).collect();
    paths.sort();
    paths
}

/// Where a file stops being HCL, and why.
pub type Unparsed = (Span, String);

pub fn parse(id: FileId, files: &Files) -> Result<Body, Unparsed> {
    hcl_edit::parser::parse_body(files.text(id)).map_err(|error| {
        let at = error.location().offset();
        (Span::new(id, at..at), error.message().to_owned())
    })
}

pub fn is_code(name: &str) -> bool {
    name.ends_with(".tf") || name.ends_with(".tofu")
}

impl Module {
    /// `path` is a module's folder, or one of Terragrunt's files, which stands alone.
    pub fn read(path: &Path, files: &Files) -> Self {
        let (folder, paths) =
            if path.is_file() { (parent(path), vec![path.to_owned()]) } else { (path, files_in(path, is_code)) };
        let mut module = Self { folder: folder.to_owned(), files: Vec::new(), broken: Vec::new() };
        // OpenTofu takes `a.tofu` in place of `a.tf`.
        let is_replaced =
            |path: &&PathBuf| file_name(path).ends_with(".tf") && paths.contains(&path.with_extension("tofu"));
        for id in paths.iter().filter(|path| !is_replaced(path)).filter_map(|path| files.open(path)) {
            match parse(id, files) {
                Ok(body) => module.files.push((id, body)),
                Err(unparsed) => module.broken.push(unparsed),
            }
        }
        module
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = In<'a, Block>> {
        self.files.iter().flat_map(move |(file, body)| body.get_blocks(kind).map(|part| In { file: *file, part }))
    }

    pub fn block<'a>(&'a self, kind: &'a str, labels: &[&str]) -> Option<In<'a, Block>> {
        self.blocks(kind).find(|block| block.part.has_exact_labels(labels))
    }

    pub fn locals(&self) -> FxHashMap<&str, In<'_, Expression>> {
        let mut locals = FxHashMap::default();
        for In { file, part } in self.blocks("locals") {
            for attribute in part.body.attributes() {
                locals.insert(attribute.key.as_str(), In { file, part: &attribute.value });
            }
        }
        locals
    }

    /// The folder that a `module` block calls, if it is in the repo.
    pub fn called_by(&self, block: &Block) -> Option<PathBuf> {
        let source = attribute(block, "source")?.as_str()?;
        let folder = normalize(&self.folder, source.replace("//", "/"));
        (source.starts_with('.') && folder.is_dir()).then_some(folder)
    }
}

pub fn attribute<'a>(block: &'a Block, name: &str) -> Option<&'a Expression> {
    block.body.get_attribute(name).map(|attribute| &attribute.value)
}

pub fn label(block: &Block, index: usize) -> &str {
    block.labels.get(index).map_or("", |label| label.as_str())
}
