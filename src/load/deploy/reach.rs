//! Which clusters a change reaches, so that the others need not be rendered.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Tool;
use super::audience;
use super::engine::Job;
use crate::base::paths::is_named_in;
use crate::load::declared::Declared;
use crate::load::discover::Files;
use crate::load::guess::{Form, sniff};
use crate::load::request::{Audience, Change};

/// Empty if the change reaches nothing. With [`Audience::Shared`] it reaches everything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach(pub BTreeSet<Audience>);

impl Reach {
    pub fn everything() -> Self {
        Self(BTreeSet::from([Audience::Shared]))
    }

    pub fn of(change: &Change, jobs: &[Job], files: &Files) -> Self {
        let mut audiences = change.also.clone();
        let defines_cluster = LazyCell::new(|| {
            files.kept.values().any(|file| file.form == Form::Terraform && sniff::defines_cluster(files.text(file.id)))
        });
        // A helmfile's templates can read any file, and that is not among their job's reads.
        let of_helmfile =
            jobs.iter().filter(|job| job.deployment.deployer.as_ref().is_some_and(|by| by.tool == Tool::Helmfile));
        let reading = |job: &Job| -> Vec<_> {
            let texts = job.reads.files.iter().chain(&job.chain.files).filter_map(|path| files.host().text(path).ok());
            texts.filter(|text| text.contains("readFile")).collect()
        };
        let templated: Vec<_> =
            of_helmfile.map(|job| (job, reading(job))).filter(|(_, texts)| !texts.is_empty()).collect();
        for path in &change.paths {
            let is_in =
                |job: &&Job| job.reads.includes(path) || job.chain.files.iter().any(|file| file.starts_with(path));
            let mut readers: Vec<_> = jobs.iter().filter(is_in).collect();
            if readers.is_empty() {
                readers.extend(
                    templated
                        .iter()
                        .filter(|(_, texts)| texts.iter().any(|text| is_named_in(path, text)))
                        .map(|(job, _)| *job),
                );
            }
            audiences.extend(readers.iter().map(|job| job.audience.clone()));
            // What a deployer no longer deploys cannot be seen from here.
            let was_deployer = change.mattered.contains(path) && !readers.iter().any(|job| job.reads.includes(path));
            let is_loose = readers.is_empty()
                && (files.host().is_dir(path) || files.id_of(path).is_some() || is_unreadable(path, files));
            if was_deployer || is_loose {
                let is_deployed = jobs.iter().any(|job| {
                    job.chain.files.contains(path)
                        && !matches!(job.deployment.destination, Some(super::Destination::Local(_)))
                });
                audiences.insert(if is_deployed || files.host().is_dir(path) {
                    Audience::Shared
                } else {
                    audience::of(None, path, files)
                });
            }
            // Which scopes a cluster's definition is joined to shows only once they are rendered.
            let is_terraform = matches!(Form::of(path), Some(Form::Terraform | Form::Variables));
            if path.ends_with(crate::config::FILE_NAME) || is_terraform && *defines_cluster {
                audiences.insert(Audience::Shared);
            }
        }
        let mut reach = Self(audiences);
        reach.add_declared(change, jobs, files);
        reach
    }

    /// The clusters that the patterns of `--scope` could mean. All, if one means none that is known yet.
    pub fn of_names(patterns: &[String], jobs: &[Job], files: &Files) -> Self {
        let plain = files.kept.keys().map(|path| audience::of(None, path, files));
        let declared = files.request.config.scopes.iter().map(|scope| Audience::Cluster(scope.name.clone()));
        let known: BTreeSet<_> = jobs.iter().map(|job| job.audience.clone()).chain(plain).chain(declared).collect();
        let mut reach = Self(BTreeSet::new());
        for pattern in patterns {
            // Such a pattern could also mean a scope that has its name only after rendering.
            if pattern.starts_with('*') {
                return Self::everything();
            }
            let Ok(glob) = globset::Glob::new(pattern) else { return Self::everything() };
            let glob = glob.compile_matcher();
            let is_meant = |audience: &&Audience| matches!(audience, Audience::Cluster(name) if glob.is_match(name));
            if !known.iter().any(|audience| is_meant(&audience)) {
                return Self::everything();
            }
            reach.0.extend(known.iter().filter(is_meant).cloned());
        }
        reach.add_declared(&Change::default(), jobs, files);
        reach
    }

    /// A scope of the config may join what lies in several audiences.
    fn add_declared(&mut self, change: &Change, jobs: &[Job], files: &Files) {
        let scopes = &files.request.config.scopes;
        if scopes.is_empty() || self.is_everything() || self.0.is_empty() {
            return;
        }
        let mut audiences: Vec<_> =
            scopes.iter().map(|scope| BTreeSet::from([Audience::Cluster(scope.name.clone())])).collect();
        let declared = Declared::new(scopes);
        let rendered = jobs.iter().flat_map(|job| {
            let paths = job
                .deployment
                .overlays()
                .iter()
                .map(|it| &it.top.folder)
                .chain(&job.reads.folders)
                .chain(job.deployment.values_files());
            paths.map(|path| (path, job.audience.clone()))
        });
        let plain = files.kept.keys().map(|path| (path, audience::of(None, path, files)));
        let mut users = FxHashMap::<_, BTreeSet<Audience>>::default();
        for (path, audience) in rendered.chain(plain).filter(|(_, audience)| *audience != Audience::Shared) {
            users.entry(path).or_default().insert(audience);
        }
        // A path that goes to several clusters stands for them only where the scope has no path of its own.
        let mut shared = vec![BTreeSet::new(); scopes.len()];
        for (path, users) in users {
            for position in declared.claiming(path) {
                let side = if users.len() == 1 { &mut audiences } else { &mut shared };
                side[position].extend(users.iter().cloned());
            }
        }
        let named: BTreeSet<_> = jobs.iter().map(|job| &job.audience).collect();
        for (audiences, mut shared) in audiences.iter_mut().zip(shared) {
            if audiences.len() == 1 && !audiences.iter().any(|audience| named.contains(audience)) {
                audiences.append(&mut shared);
            }
        }
        let touched: BTreeSet<_> = change.paths.iter().flat_map(|path| declared.claiming(path)).collect();
        let reached = self.0.clone();
        for (position, mut audiences) in audiences.into_iter().enumerate() {
            if touched.contains(&position) || !audiences.is_disjoint(&reached) {
                self.0.append(&mut audiences);
            }
        }
    }

    pub fn is_everything(&self) -> bool {
        self.0.contains(&Audience::Shared)
    }

    /// What is shared is needed by any cluster that is.
    pub fn includes(&self, audience: &Audience) -> bool {
        self.is_everything() || self.0.contains(audience) || *audience == Audience::Shared && !self.0.is_empty()
    }
}

fn is_unreadable(path: &Path, files: &Files) -> bool {
    Form::of(path).is_some() && files.findings.skips.iter().any(|skip| skip.file == files.name(path))
}
