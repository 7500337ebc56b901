//! The modules of the repo and their calls, found without parsing any.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::heredoc::Dialect;
use crate::base::paths::{file_name, normalize, parent};
use crate::load::eval::hcl::module::{code_in, is_code};
use crate::load::guess::Form;
use crate::load::memo::Memo;
use crate::load::render::Repo;

pub struct Survey<'a> {
    repo: &'a Repo<'a>,
    /// Whether the text of a file makes its module relevant.
    matters: fn(&str) -> bool,
    /// The modules that each module calls.
    calls: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    relevance: Memo<PathBuf, bool>,
}

impl<'a> Survey<'a> {
    pub fn of(repo: &'a Repo<'a>, matters: fn(&str) -> bool) -> Self {
        let mut calls = BTreeMap::<PathBuf, BTreeSet<PathBuf>>::new();
        for (path, file) in &repo.files.kept {
            if file.form == Form::Terraform && is_code(file_name(path)) {
                calls
                    .entry(parent(path).to_owned())
                    .or_default()
                    .extend(calls_in(repo.files.text(file.id), parent(path)));
            }
        }
        Self { repo, matters, calls, relevance: Memo::default() }
    }

    /// A module that only its examples and tests call is for other repos, and those get its defaults.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        let is_example = |folder: &Path| self.repo.files.layout().as_example(folder).is_some();
        let mut called = BTreeSet::new();
        for (caller, modules) in &self.calls {
            called.extend(modules.iter().filter(|module| !is_example(caller) || is_example(module)));
        }
        self.calls.keys().filter(move |folder| !called.contains(folder)).map(PathBuf::as_path)
    }

    /// Whether the module, or one that it calls, has a file that matters.
    pub fn is_relevant(&self, folder: &Path) -> bool {
        self.relevance.get_or_make(folder.to_owned(), || {
            let files = self.repo.files;
            let (mut pending, mut seen) = (vec![folder.to_owned()], BTreeSet::new());
            while let Some(folder) = pending.pop() {
                for text in code_in(&folder, files).iter().filter_map(|path| files.text_that_matters(path)) {
                    if (self.matters)(text) {
                        return true;
                    }
                    pending.extend(calls_in(text, &folder).filter(|called| seen.insert(called.clone())));
                }
            }
            false
        })
    }
}

fn calls_in<'a>(text: &'a str, folder: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let source_in = |line: &'a str| {
        let value = line.split_once("source")?.1.trim_start().strip_prefix('=')?;
        value.trim_start().strip_prefix('"')?.split('"').next().filter(|path| path.starts_with('.'))
    };
    let sources = text.lines().filter(|line| !Dialect::Hcl.is_comment(line)).filter_map(source_in);
    sources.map(|path| normalize(folder, path.replace("//", "/"))).filter(move |called| called != folder)
}
