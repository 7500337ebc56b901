//! A folder of Terraform files, parsed, with its override files merged in.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Structure};
use rustc_hash::FxHashMap;

use crate::base::paths::{file_name, normalize, parent};
use crate::base::source::{FileId, Span};
use crate::load::discover::Files;
use crate::load::memo::Memo;

/// How many repeated keys of objects one file may have. Each costs another parse.
const MAX_REPEATED_KEYS: usize = 20;

pub type Modules = Memo<PathBuf, Arc<Module>>;

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    /// Those that parse.
    pub files: Vec<FileId>,
    pub broken: Vec<Unparsed>,
    /// What stands outside any block, as in Terragrunt's files.
    pub attributes: Vec<Attribute>,
    pub locals: FxHashMap<String, Attribute>,
    blocks: Vec<Arc<Block>>,
    /// The position of each block by its kind and labels, joined by dots.
    positions: FxHashMap<String, usize>,
}

#[derive(Clone)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub span: Span,
    /// The last label, or else the kind.
    pub name_span: Span,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    pub name_span: Span,
    pub expression: Expression,
}

/// Where a file stops being HCL, and why.
#[derive(Clone)]
pub struct Unparsed {
    pub span: Span,
    pub cause: String,
}

pub fn span_in(file: FileId, range: Option<Range<usize>>) -> Span {
    Span::new(file, range.unwrap_or_default())
}

pub fn is_code(name: &str) -> bool {
    name.ends_with(".tf") || name.ends_with(".tofu")
}

fn is_override(path: &Path) -> bool {
    path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|it| it == "override" || it.ends_with("_override"))
}

/// The files of a module, in order.
pub fn code_in(folder: &Path, files: &Files) -> Vec<PathBuf> {
    let mut paths = files.host().children(folder);
    paths.retain(|path| is_code(file_name(path)) && files.host().is_file(path));
    paths
}

pub fn read_once(path: &Path, modules: &Modules, files: &Files) -> Arc<Module> {
    modules.get_or_make(path.to_owned(), || Arc::new(Module::read(path, files)))
}

/// A file as a block with no kind.
/// For a text that is none of the run's files, such as one of another revision.
pub fn parse_hcl(text: &str) -> Option<hcl_edit::structure::Body> {
    hcl_edit::parser::parse_body(text).ok()
}

pub fn parse(id: FileId, files: &Files) -> Result<Block, Unparsed> {
    let mut text = files.text(id).to_owned();
    let mut repeats = 0;
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Ok(body) => return Ok(Block::of_body(body, files.sources().whole(id))),
            Err(error) => error,
        };
        let at = error.location().offset();
        repeats += 1;
        let is_repeat = error.message().contains("redefined object key") && repeats <= MAX_REPEATED_KEYS;
        if !is_repeat || disguise_key(&mut text, at, repeats).is_none() {
            return Err(Unparsed { span: Span::new(id, at..at), cause: error.message().to_owned() });
        }
    }
}

/// Terraform takes the last of two equal keys, and the parser refuses them. So the parser sees another first letter,
/// and the evaluator reads plain keys from the file's own text.
fn disguise_key(text: &mut String, key: usize, repeat: usize) -> Option<()> {
    let letter = key + text.get(key..)?.find(|c: char| c.is_ascii_alphanumeric())?;
    let disguise = ('A'..='Z').rev().filter(|&other| !text[letter..].starts_with(other)).nth(repeat)?;
    text.replace_range(letter..=letter, disguise.encode_utf8(&mut [0; 1]));
    Some(())
}

impl Module {
    /// `path` is a module's folder, or one of Terragrunt's files, which stands alone.
    fn read(path: &Path, files: &Files) -> Self {
        let (folder, mut paths) = match files.host().is_file(path) {
            true => (parent(path), vec![path.to_owned()]),
            false => (path, code_in(path, files)),
        };
        // OpenTofu takes `a.tofu` in place of `a.tf`.
        let for_tofu: Vec<_> = paths.iter().filter(|path| file_name(path).ends_with(".tofu")).cloned().collect();
        paths.retain(|path| for_tofu.contains(path) || !for_tofu.contains(&path.with_extension("tofu")));
        paths.sort_by_key(|path| is_override(path));
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        for path in paths {
            let Some(id) = files.open(&path) else { continue };
            match parse(id, files) {
                Ok(file) => module.add_file(file, is_override(&path)),
                Err(unparsed) => module.broken.push(unparsed),
            }
        }
        module
    }

    fn add_file(&mut self, file: Block, is_override: bool) {
        self.files.push(file.span.file);
        self.attributes.extend(file.attributes);
        for block in file.blocks {
            if block.kind == "locals" {
                self.locals.extend(block.attributes.into_iter().map(|local| (local.name.clone(), local)));
                continue;
            }
            let position = *self.positions.entry(block.address()).or_insert(self.blocks.len());
            match self.blocks.get_mut(position).filter(|_| is_override) {
                Some(base) => Arc::make_mut(base).override_with(block),
                None => self.blocks.push(Arc::new(block)),
            }
        }
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Arc<Block>> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// By its kind and labels.
    pub fn block(&self, header: &[&str]) -> Option<&Arc<Block>> {
        self.blocks.get(*self.positions.get(&header.join("."))?)
    }

    /// The folder that a `module` block calls, if it is in the repo.
    pub fn called_by(&self, block: &Block, files: &Files) -> Option<PathBuf> {
        let source = block.literal("source").filter(|source| source.starts_with('.'))?;
        Some(normalize(&self.folder, source.replace("//", "/"))).filter(|folder| files.host().is_dir(folder))
    }
}

impl Block {
    fn of_body(body: structure::Body, span: Span) -> Self {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        for part in body {
            match part {
                Structure::Block(block) => blocks.push(Self::of(block, span.file)),
                Structure::Attribute(attribute) => attributes.push(Attribute {
                    name: attribute.key.as_str().into(),
                    name_span: span_in(span.file, attribute.key.span()),
                    expression: attribute.value,
                }),
            }
        }
        Self { kind: String::new(), labels: Vec::new(), span, name_span: span, attributes, blocks }
    }

    fn of(block: structure::Block, file: FileId) -> Self {
        let span = span_in(file, block.span());
        Self {
            kind: block.ident.as_str().into(),
            labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
            name_span: span_in(file, block.labels.last().map_or(block.ident.span(), |label| label.span())),
            ..Self::of_body(block.body, span)
        }
    }

    /// Each attribute replaces the one of its name, and nested blocks replace all those of their kind.
    fn override_with(&mut self, other: Self) {
        self.attributes.retain(|attribute| other.attribute(&attribute.name).is_none());
        self.attributes.extend(other.attributes);
        self.blocks.retain(|block| other.blocks.iter().all(|new| new.generated_kind() != block.generated_kind()));
        self.blocks.extend(other.blocks);
    }

    fn address(&self) -> String {
        [std::slice::from_ref(&self.kind), &self.labels].concat().join(".")
    }

    /// The kind of the nested blocks that this one is, or makes by `dynamic`.
    pub fn generated_kind(&self) -> &str {
        if self.kind == "dynamic" { self.label(0) } else { &self.kind }
    }

    pub fn label(&self, position: usize) -> &str {
        self.labels.get(position).map_or("", String::as_str)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// An attribute that is a plain string.
    pub fn literal(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.expression.as_str()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.attribute(name)?.expression.as_bool()
    }

    /// Its `count` or its `for_each`.
    pub fn repetition(&self) -> Option<&Attribute> {
        self.attribute("for_each").or(self.attribute("count"))
    }
}
