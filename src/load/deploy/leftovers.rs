//! Accounts for each file that no deployment reads: it is checked as it stands, or is a skip.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::unit::{SourceKind, Unit};
use crate::base::paths::parent;
use crate::base::source::SpanSet;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Findings;
use crate::load::discover::{File, kustomization_in, written};
use crate::load::guess::{Form, names};
use crate::load::memo::Memo;
use crate::load::render::helm::Chart;
use crate::load::render::terraform::heredocs;
use crate::load::render::{Repo, shell};
use crate::load::{Role, Roles};
use crate::yaml::Node;

pub struct Leftovers<'a> {
    pub repo: &'a Repo<'a>,
    /// The files that some deployment reads.
    pub read: &'a FxHashSet<PathBuf>,
    pub roles: &'a Roles,
    /// The places in Terraform files that were evaluated.
    pub covered: &'a SpanSet,
    /// Which folders hold a kustomization.
    pub overlays: Memo<PathBuf, bool>,
}

impl Leftovers<'_> {
    /// The units that a file is. What is wrong with its text goes to `findings`.
    pub fn units_of(&self, path: &Path, file: &File, findings: &mut Findings) -> Vec<Unit> {
        let files = self.repo.files;
        let heredoc = |content| Unit::new(path, SourceKind::Heredoc, content);
        match file.form {
            Form::Manifest => self.manifest(path, file, findings).into_iter().collect(),
            Form::Shell => shell::read(file.id, self.repo).into_iter().map(|built| heredoc(built.content)).collect(),
            Form::Terraform => vec![heredoc(heredocs::read(files.sorter, file.id, self.covered))],
            Form::Program => {
                let reason = "it is a program that builds manifests, and is never run; pipe its output to `lint -`";
                findings.skip(SkipKind::Unsupported.file(files.name(path), reason));
                Vec::new()
            }
            Form::Kustomization | Form::Helmfile | Form::Variables => Vec::new(),
        }
    }

    fn manifest(&self, path: &Path, file: &File, findings: &mut Findings) -> Option<Unit> {
        let files = self.repo.files;
        let is_read = self.read.contains(path);
        let is_in_chart = || path.ancestors().any(|folder| files.charts.contains(folder));
        // It was never meant to be read as it stands.
        if is_read && self.roles.is_only_input(file.id)
            || !is_read && self.roles.has(file.id, Role::Template) && is_in_chart()
        {
            return None;
        }
        let mut found = file.content.findings.clone();
        if self.roles.has(file.id, Role::Patch) {
            found.skips.retain(|skip| skip.kind != SkipKind::Unsupported);
        }
        findings.append(found);
        if is_read {
            return None;
        }
        let mut content = file.content.clone();
        content.findings = Findings::default();
        // Values among examples and tests are for no cluster.
        if files.layout().as_example(path).is_some() {
            content.what_ifs.clear();
        }
        content.what_ifs.extend(written::branches_of(file.id, files.sources(), |_| true));
        if content.has_provisioning() && (names::is_patch(path) || self.is_in_overlay(path)) {
            for object in &mut content.objects {
                allow_omissions(&mut object.root);
                object.partial = true;
            }
            let reason = "it may be a patch, and no overlay uses it, so missing fields are not checked";
            findings.skip(SkipKind::Unrendered.file(files.name(path), reason));
        }
        Some(Unit::new(path, SourceKind::Plain, content))
    }

    fn is_in_overlay(&self, file: &Path) -> bool {
        let folder = parent(file);
        self.overlays.get_or_make(folder.to_owned(), || kustomization_in(folder, self.repo.files.host()).is_some())
    }

    /// The values files of a chart with pools that its deployers do not use.
    pub fn unused_values(&self, units: &[Unit], findings: &mut Findings) {
        let charts: FxHashSet<_> = units
            .iter()
            .filter(|unit| unit.kind == SourceKind::Helm && unit.content.has_provisioning())
            .map(|unit| &unit.path)
            .collect();
        for chart in charts.into_iter().filter_map(|folder| Chart::at(folder, self.repo)) {
            let is_unused = |path: &&PathBuf| !self.read.contains(*path) && !names::is_sample_values(path);
            for path in chart.values_beside(self.repo).iter().filter(is_unused) {
                let name = self.repo.files.name(path);
                findings.skips.retain(|skip| skip.file != name);
                let reason =
                    "nothing in the repo deploys the chart with these values; name them under `charts` in .karp.yaml";
                findings.skip(SkipKind::Unrendered.file(name, reason));
            }
        }
    }
}

fn allow_omissions(node: &mut Node) {
    // A patch replaces a list whole, so the items are complete.
    if node.is_map() {
        for child in node.children_mut() {
            allow_omissions(child);
        }
        node.allow_omissions();
    }
}
