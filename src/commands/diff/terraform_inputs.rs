//! What changed in a Terraform module, by the addresses that expressions use for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::{Block, Structure};

use crate::base::paths::parent;
use crate::facts::provider::aws::modules::KnownModule;
use crate::load::Form;
use crate::load::revision::BothSides;

/// The attributes of the known modules that stand for the ending which AWS gives a name.
pub(super) const GENERATED_NAMES: [&str; 3] = ["node_role", "controller_role", "profile"];
/// These only tell Terraform when to act.
const ORDERING: [&str; 4] = ["depends_on", "provider", "providers", "lifecycle"];

/// The code of each argument and nested block, by its name.
pub(super) type Arguments = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct ChangedInputs {
    /// Each address, such as `data.aws_ami.node`, with the changed file that it goes back to.
    changed: BTreeMap<String, PathBuf>,
    /// The code of each address, as it is now.
    definitions: BTreeMap<String, String>,
}

/// The address under which one argument of a module's call is kept.
pub(super) fn argument_of(call: &str, name: &str) -> String {
    format!("argument.{call}.{name}")
}

/// The same for the arguments that make AWS name a role anew, though the start of its name stays.
pub(super) fn naming_of(call: &str) -> String {
    format!("naming.{call}")
}

/// Each address that a reference in the expression could start with.
fn addresses(expression: &str) -> impl Iterator<Item = &str> {
    references(expression).flat_map(|reference| {
        let ends = reference.match_indices('.').map(|(at, _)| at).chain([reference.len()]);
        ends.map(move |end| &reference[..end])
    })
}

impl ChangedInputs {
    pub fn used_by(&self, expression: &str) -> Option<(&str, &Path)> {
        let (address, path) = addresses(expression).find_map(|address| self.changed.get_key_value(address))?;
        Some((address.trim_start_matches("argument.").trim_start_matches("naming."), path))
    }

    pub fn defines(&self, reference: &str) -> bool {
        addresses(reference).any(|address| self.definitions.contains_key(address))
    }

    /// The path of the module that a call names, if that is in the repo.
    pub fn local_source(&self, call: &str) -> Option<&str> {
        local_path(self.definitions.get(&argument_of(call, "source"))?)
    }

    pub fn local_sources(&self) -> impl Iterator<Item = &str> {
        let sources = self.definitions.iter().filter(|(address, _)| address.ends_with(".source"));
        sources.filter_map(|(_, code)| local_path(code))
    }

    /// The names of the variables that what a reference stands for is made from.
    pub fn variables_behind(&self, reference: &str) -> Vec<String> {
        let start = match reference.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
            Some((name, _))
                if GENERATED_NAMES.iter().any(|it| reference.ends_with(it))
                    && self.local_source(&format!("module.{name}")).is_none() =>
            {
                naming_of(&format!("module.{name}"))
            }
            _ => reference.to_owned(),
        };
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start.as_str()]);
        while let Some(code) = pending.pop() {
            let used = addresses(code).filter_map(|address| self.definitions.get_key_value(address));
            pending.extend(used.filter(|(address, _)| seen.insert(*address)).map(|(_, code)| code.as_str()));
        }
        seen.into_iter().filter_map(|address| address.strip_prefix("var.")).map(str::to_owned).collect()
    }
}

fn local_path(code: &str) -> Option<&str> {
    Some(code.trim_matches('"')).filter(|source| source.starts_with('.'))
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
    let (mut before, mut after, mut homes) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for &path in &edited {
        let [old, new] = sides.texts(path).map(|text| definitions(&text));
        homes.extend(old.keys().chain(new.keys()).map(|address| (address.clone(), path.clone())));
        before.extend(old);
        after.extend(new);
    }
    homes.retain(|address, _| before.get(address) != after.get(address));
    homes.extend(given);
    for path in sides.request.host.children(folder).iter().filter(is_code).filter(|path| !edited.contains(path)) {
        after.extend(definitions(&sides.request.host.text(path).unwrap_or_default()));
    }
    let mut inputs = ChangedInputs { changed: homes, definitions: after };
    loop {
        let unchanged = inputs.definitions.iter().filter(|(address, _)| !inputs.changed.contains_key(*address));
        let users: Vec<_> = unchanged
            .filter_map(|(address, code)| Some((address.clone(), inputs.used_by(code)?.1.to_owned())))
            .collect();
        if users.is_empty() {
            return inputs;
        }
        inputs.changed.extend(users);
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

/// Without its comments and its layout, line by line.
fn code_at(text: &str, span: Option<std::ops::Range<usize>>) -> String {
    let written = span.and_then(|span| text.get(span)).unwrap_or_default();
    let lines = code_of(written).filter(|line| !line.trim_start().starts_with('#'));
    let spaced = |line: &str| match line.split_once('=') {
        Some((key, value)) if !key.contains(['"', '!', '<', '>']) && !value.starts_with(['=', '>']) => {
            format!("{key} = {value}")
        }
        _ => line.to_owned(),
    };
    lines.map(|line| spaced(line).split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("\n")
}

pub(super) fn arguments(block: &Block, text: &str) -> Arguments {
    let mut arguments = Arguments::new();
    for structure in block.body.iter() {
        let (name, span) = match structure {
            Structure::Attribute(attribute) => (attribute.key.as_str(), attribute.value.span()),
            Structure::Block(nested) => (nested.ident.as_str(), nested.span()),
        };
        let code = code_at(text, span);
        arguments.entry(name.to_owned()).and_modify(|earlier| *earlier += &format!("\n{code}")).or_insert(code);
    }
    arguments.retain(|name, _| !ORDERING.contains(&name.as_str()) && name != "description");
    arguments
}

/// As one text.
pub(super) fn joined<'a>(arguments: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    arguments.into_iter().map(|(name, code)| format!("{name} = {code}\n")).collect()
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
    let mut definitions = BTreeMap::new();
    for block in crate::load::parse_hcl(text).iter().flat_map(|body| body.blocks()) {
        if block.ident.as_str() == "locals" {
            let locals = block.body.attributes();
            definitions.extend(locals.map(|it| (format!("local.{}", it.key.as_str()), code_at(text, it.value.span()))));
            continue;
        }
        let (address, mut arguments) = (address(block), arguments(block, text));
        if block.ident.as_str() == "module" {
            definitions.extend(arguments.iter().map(|(name, code)| (argument_of(&address, name), code.clone())));
            definitions
                .insert(naming_of(&address), joined(arguments.iter().filter(|(name, _)| name.ends_with("role_path"))));
        }
        // The outputs of this module are worked out for its version, so a new one shows in them.
        let source = arguments.get("source").and_then(|code| KnownModule::of(code.trim_matches('"')));
        if source == Some(KnownModule::Karpenter) {
            arguments.retain(|name, _| name != "source" && name != "version");
        }
        definitions.insert(address, joined(&arguments));
    }
    definitions
}

/// Without blank lines and whole lines of comment.
pub(super) fn code_of(text: &str) -> impl Iterator<Item = &str> {
    let is_remark = |line: &str| line.is_empty() || line.starts_with("# ") || line.starts_with("//");
    text.lines().map(str::trim_end).filter(move |line| !is_remark(line.trim_start()))
}
