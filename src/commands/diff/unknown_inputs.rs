//! Whether what an unknown value of Terraform's is made from has changed. Its placeholder names where it comes from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::terraform_inputs::{self, ChangedInputs, GENERATED_NAMES};
use crate::base::paths::normalize;
use crate::load::revision::BothSides;
use crate::yaml::placeholder;

/// An address that changes, with the file in which it does.
pub(super) type Cause = (String, PathBuf);

/// It also ends a loop of modules that call each other.
const MAX_DEPTH: usize = 16;

pub(super) struct Modules<'s> {
    sides: &'s BothSides,
    by_folder: FxHashMap<PathBuf, ChangedInputs>,
}

impl<'s> Modules<'s> {
    pub fn new(sides: &'s BothSides) -> Self {
        Self { sides, by_folder: FxHashMap::default() }
    }

    fn at(&mut self, folder: &Path) -> &ChangedInputs {
        self.by_folder.entry(folder.to_owned()).or_insert_with(|| terraform_inputs::changed_in(folder, self.sides))
    }

    fn used_by(&mut self, folder: &Path, expression: &str) -> Option<Cause> {
        self.at(folder).used_by(expression).map(|(address, path)| (address.to_owned(), path.to_owned()))
    }

    /// `folders` are those of a root module and of all that it calls. `code` is what the value is written as.
    pub fn cause(&mut self, folders: &BTreeSet<&Path>, value: &str, code: &str) -> Option<Cause> {
        let mut roots = folders.clone();
        for folder in folders {
            for source in self.at(folder).local_sources() {
                roots.remove(normalize(folder, source).as_path());
            }
        }
        let names: Vec<_> = placeholder::find(value).map(|it| value[it.range].trim_matches(['$', '{', '}'])).collect();
        // One that a function has made names nothing, so any module may have a say in it.
        if names.is_empty() || roots.is_empty() || placeholder::has_made_up(value) {
            return folders
                .iter()
                .find_map(|folder| self.used_by(folder, value).or_else(|| self.used_by(folder, code)));
        }
        roots.iter().find_map(|root| names.iter().find_map(|name| self.of_address(root, name, 0)))
    }

    fn of_address(&mut self, folder: &Path, address: &str, depth: usize) -> Option<Cause> {
        // A variable that nothing in the repo sets is the same on both sides.
        if address.starts_with("var.") {
            return None;
        }
        let Some((name, rest)) = address.strip_prefix("module.").and_then(|rest| rest.split_once('.')) else {
            return self.used_by(folder, address);
        };
        let call = format!("module.{name}");
        let Some(source) = self.at(folder).local_source(&call).filter(|_| depth < MAX_DEPTH) else {
            let is_generated = GENERATED_NAMES.iter().any(|attribute| rest.rsplit('.').next() == Some(attribute));
            return if is_generated {
                self.used_by(folder, &terraform_inputs::naming_of(&call))
            } else {
                self.used_by(folder, address)
            };
        };
        let called = normalize(folder, source);
        // An instance's key may stand before the rest.
        let mut inner = [rest].into_iter().chain(rest.split_once('.').map(|(_, after_key)| after_key));
        let Some(inner) = inner.find(|inner| self.at(&called).defines(inner)) else {
            return self.used_by(folder, &call);
        };
        self.of_address(&called, inner, depth + 1).or_else(|| {
            let variables = self.at(&called).variables_behind(inner);
            variables.iter().find_map(|name| self.used_by(folder, &terraform_inputs::argument_of(&call, name)))
        })
    }
}
