//! What changed in a Terraform module, by the addresses that expressions use for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::Block;

use crate::base::paths::parent;
use crate::load::Form;
use crate::load::revision::BothSides;

/// Each address, such as `data.aws_ami.node`, with the changed file that it goes back to.
#[derive(Default)]
pub(super) struct ChangedInputs(BTreeMap<String, PathBuf>);

impl ChangedInputs {
    pub fn used_by(&self, expression: &str) -> Option<(&str, &Path)> {
        let addresses = references(expression).flat_map(|reference| {
            let ends = reference.match_indices('.').map(|(at, _)| at).chain([reference.len()]);
            ends.map(move |end| &reference[..end])
        });
        let (address, path) = addresses.into_iter().find_map(|address| self.0.get_key_value(address))?;
        Some((address, path))
    }
}

/// The parts of an expression that could each be a reference.
pub(super) fn references(expression: &str) -> impl Iterator<Item = &str> {
    expression.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
}

/// The blocks and locals of the module in `folder` that changed, and those that use them.
pub(super) fn changed_in(folder: &Path, sides: &BothSides) -> ChangedInputs {
    let is_code = |path: &&PathBuf| parent(path) == folder && Form::of(path) == Some(Form::Terraform);
    let edited: Vec<_> = sides.changed.iter().filter(is_code).filter(|path| !sides.is_moved(path)).collect();
    let given = changed_variables(folder, sides);
    if edited.is_empty() && given.is_empty() {
        return ChangedInputs::default();
    }
    let (mut before, mut after, mut homes) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for &path in &edited {
        let [old, new] = sides.texts(path).map(|text| definitions(&text));
        homes.extend(old.keys().chain(new.keys()).map(|address| (address.clone(), path.clone())));
        before.extend(old);
        after.extend(new);
    }
    homes.retain(|address, _| before.get(address) != after.get(address));
    homes.extend(given);
    let mut changed = ChangedInputs(homes);
    for path in sides.request.host.children(folder).iter().filter(is_code).filter(|path| !edited.contains(path)) {
        after.extend(definitions(&sides.request.host.text(path).unwrap_or_default()));
    }
    loop {
        let unchanged = after.iter().filter(|(address, _)| !changed.0.contains_key(*address));
        let users: Vec<_> = unchanged
            .filter_map(|(address, code)| Some((address.clone(), changed.used_by(code)?.1.to_owned())))
            .collect();
        if users.is_empty() {
            return changed;
        }
        changed.0.extend(users);
    }
}

/// The variables that a `.tfvars` file in the folder gives another value.
fn changed_variables(folder: &Path, sides: &BothSides) -> BTreeMap<String, PathBuf> {
    let is_given = |path: &&PathBuf| parent(path) == folder && Form::of(path) == Some(Form::Variables);
    let mut changed = BTreeMap::new();
    for path in sides.changed.iter().filter(is_given).filter(|path| !sides.is_moved(path)) {
        let [before, after] = sides.texts(path).map(|text| -> BTreeSet<_> {
            let attributes = crate::load::parse_hcl(&text).into_iter().flat_map(|body| body.into_attributes());
            attributes.map(|it| (format!("var.{}", it.key.as_str()), code_at(&text, it.value.span()))).collect()
        });
        changed.extend(before.symmetric_difference(&after).map(|(address, _)| (address.clone(), path.clone())));
    }
    changed
}

/// Without its layout.
fn code_at(text: &str, span: Option<std::ops::Range<usize>>) -> String {
    let written = span.and_then(|span| text.get(span)).unwrap_or_default();
    code_of(written).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// As Terraform's own messages spell it.
pub(super) fn address(block: &Block) -> String {
    let kind = match block.ident.as_str() {
        "resource" => None,
        "variable" => Some("var"),
        kind => Some(kind),
    };
    kind.into_iter().chain(block.labels.iter().map(|label| label.as_str())).collect::<Vec<_>>().join(".")
}

/// The address of the block that has this line, which is counted from 1.
pub(super) fn address_at(text: &str, line: usize) -> Option<String> {
    let line_of = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    let has_line =
        |block: &&Block| block.span().is_some_and(|span| (line_of(span.start)..=line_of(span.end)).contains(&line));
    crate::load::parse_hcl(text)?.blocks().find(has_line).map(address)
}

/// The code of each block and local, without its layout.
fn definitions(text: &str) -> BTreeMap<String, String> {
    let code = |span| code_at(text, span);
    let mut definitions = BTreeMap::new();
    for block in crate::load::parse_hcl(text).iter().flat_map(|body| body.blocks()) {
        if block.ident.as_str() == "locals" {
            let locals = block.body.attributes();
            definitions.extend(locals.map(|local| (format!("local.{}", local.key.as_str()), code(local.span()))));
        } else {
            definitions.insert(address(block), code(block.span()));
        }
    }
    definitions
}

/// Without blank lines and whole lines of comment.
pub(super) fn code_of(text: &str) -> impl Iterator<Item = &str> {
    let is_remark = |line: &str| line.is_empty() || line.starts_with("# ") || line.starts_with("//");
    text.lines().map(str::trim_end).filter(move |line| !is_remark(line.trim_start()))
}
