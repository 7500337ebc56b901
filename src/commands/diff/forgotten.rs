//! The objects that a `removed` block takes out of Terraform's state and leaves in the cluster.

use std::ops::Range;
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::Block;

use super::terraform_blocks::source_of;
use super::terraform_inputs::address;
use crate::base::paths::{is_named_in, normalize, parent};
use crate::k8s::object::Object;
use crate::load::revision::BothSides;
use crate::load::{Form, parse_hcl};

/// A block of the base that is forgotten, and not destroyed.
pub(super) struct Forgotten {
    /// As the base's sources name it.
    file: String,
    range: Range<usize>,
    text: String,
    /// The folder of the module that it calls, if that is in the repo.
    module: Option<PathBuf>,
}

pub(super) fn find(sides: &BothSides) -> Vec<Forgotten> {
    let paths = sides.changed.iter().filter(|path| Form::of(path) == Some(Form::Terraform));
    let files: Vec<_> = paths.map(|path| (path, sides.texts(path))).collect();
    let mut kept = Vec::new();
    for (path, [_, text]) in files.iter().filter(|(_, [_, text])| text.contains("removed")) {
        let blocks = parse_hcl(text).into_iter().flat_map(|body| body.into_blocks());
        kept.extend(blocks.filter_map(|block| Some((parent(path), kept_by(&block)?))));
    }
    let mut forgotten = Vec::new();
    for (path, [text, _]) in files.iter().filter(|(path, _)| kept.iter().any(|(folder, _)| *folder == parent(path))) {
        for block in parse_hcl(text).iter().flat_map(|body| body.blocks()) {
            let Some(range) = block.span().filter(|_| kept.contains(&(parent(path), address(block)))) else { continue };
            let source = Some(source_of(block));
            forgotten.push(Forgotten {
                file: sides.name_of(path),
                text: text.get(range.clone()).unwrap_or_default().to_owned(),
                range,
                module: source.filter(|source| source.starts_with('.')).map(|source| normalize(parent(path), source)),
            });
        }
    }
    forgotten
}

/// The address in a `removed` block that does not destroy.
fn kept_by(block: &Block) -> Option<String> {
    let lifecycle = block.body.get_blocks("lifecycle").next().filter(|_| block.ident.as_str() == "removed")?;
    let destroys = lifecycle.body.get_attribute("destroy")?.value.as_bool()?;
    (!destroys).then_some(block.body.get_attribute("from")?.value.to_string().trim().to_owned())
}

impl Forgotten {
    /// Whether the base's object is written in the block, in a file that it names, or in the module that it calls.
    pub fn applied(&self, object: &Object, sides: &BothSides) -> bool {
        let span = object.root.span;
        let name = &sides.base.project.sources.file(span.file).name;
        *name == self.file && self.range.contains(&span.range().start)
            || *name != self.file && is_named_in(Path::new(name), &self.text)
            || self.module.as_ref().is_some_and(|folder| normalize(&sides.request.cwd, name).starts_with(folder))
    }
}
