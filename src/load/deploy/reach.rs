//! Which clusters a change reaches, so that the others need not be rendered.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::engine::Job;
use super::place;
use crate::load::declared::Declared;
use crate::load::discover::{Files, Form};
use crate::load::request::{Change, Place};

/// Empty if the change reaches nothing. With [`Place::Shared`] it reaches everything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach(pub BTreeSet<Place>);

impl Reach {
    pub fn everything() -> Self {
        Self(BTreeSet::from([Place::Shared]))
    }

    pub fn of(change: &Change, jobs: &[Job], files: &Files) -> Self {
        let mut places = change.also.clone();
        for path in &change.paths {
            let is_in =
                |job: &&Job| job.reads.includes(path) || job.lineage.files.iter().any(|file| file.starts_with(path));
            let readers: Vec<_> = jobs.iter().filter(is_in).collect();
            places.extend(readers.iter().map(|job| job.place.clone()));
            // What a deployer no longer deploys cannot be seen from here.
            let was_deployer = change.mattered.contains(path) && !readers.iter().any(|job| job.reads.includes(path));
            let is_loose =
                readers.is_empty() && (files.host().is_dir(path) || files.id_of(path).is_some() || is_unreadable(path, files));
            if was_deployer || is_loose {
                let is_deployed = jobs.iter().any(|job| {
                    job.lineage.files.contains(path)
                        && !matches!(job.deployment.destination, Some(super::Destination::Local(_)))
                });
                places.insert(if is_deployed || files.host().is_dir(path) { Place::Shared } else { place::of(None, path, files) });
            }
            if path.ends_with(crate::config::FILE_NAME) {
                places.insert(Place::Shared);
            }
        }
        let mut reach = Self(places);
        reach.add_declared(change, jobs, files);
        reach
    }

    /// The clusters that the patterns of `--scope` could mean. All, if one means none that is known yet.
    pub fn of_names(patterns: &[String], jobs: &[Job], files: &Files) -> Self {
        let plain = files.kept.keys().map(|path| place::of(None, path, files));
        let declared = files.request.config.scopes.iter().map(|scope| Place::Cluster(scope.name.clone()));
        let known: BTreeSet<_> = jobs.iter().map(|job| job.place.clone()).chain(plain).chain(declared).collect();
        let mut reach = Self(BTreeSet::new());
        for pattern in patterns {
            // Such a pattern could also mean a scope that has its name only after rendering.
            if pattern.starts_with('*') {
                return Self::everything();
            }
            let Ok(glob) = globset::Glob::new(pattern) else { return Self::everything() };
            let glob = glob.compile_matcher();
            let is_meant = |place: &&Place| matches!(place, Place::Cluster(name) if glob.is_match(name));
            if !known.iter().any(|place| is_meant(&place)) {
                return Self::everything();
            }
            reach.0.extend(known.iter().filter(is_meant).cloned());
        }
        reach.add_declared(&Change::default(), jobs, files);
        reach
    }

    /// A scope of the config may join what lies in several places.
    fn add_declared(&mut self, change: &Change, jobs: &[Job], files: &Files) {
        if self.is_everything() || self.0.is_empty() {
            return;
        }
        let scopes = &files.request.config.scopes;
        let mut places: Vec<_> =
            scopes.iter().map(|scope| BTreeSet::from([Place::Cluster(scope.name.clone())])).collect();
        let declared = Declared::new(scopes);
        let rendered = jobs.iter().flat_map(|job| {
            let paths = job
                .deployment
                .overlays()
                .iter()
                .map(|it| &it.top.folder)
                .chain(&job.reads.folders)
                .chain(job.deployment.values_files());
            paths.map(|path| (path, job.place.clone()))
        });
        let plain = files
            .kept
            .keys()
            .take(if scopes.is_empty() { 0 } else { usize::MAX })
            .map(|path| (path, place::of(None, path, files)));
        let mut users = FxHashMap::<_, BTreeSet<Place>>::default();
        for (path, place) in rendered.chain(plain).filter(|(_, place)| *place != Place::Shared) {
            users.entry(path).or_default().insert(place);
        }
        // A path that goes to several clusters stands for them only where the scope has no path of its own.
        let mut shared = vec![BTreeSet::new(); scopes.len()];
        for (path, users) in users {
            for position in declared.claiming(path) {
                let side = if users.len() == 1 { &mut places } else { &mut shared };
                side[position].extend(users.iter().cloned());
            }
        }
        let named: BTreeSet<_> = jobs.iter().map(|job| &job.place).collect();
        for (places, mut shared) in places.iter_mut().zip(shared) {
            if places.len() == 1 && !places.iter().any(|place| named.contains(place)) {
                places.append(&mut shared);
            }
        }
        let touched: BTreeSet<_> = change.paths.iter().flat_map(|path| declared.claiming(path)).collect();
        let reached = self.0.clone();
        for (position, mut places) in places.into_iter().enumerate() {
            if touched.contains(&position) || !places.is_disjoint(&reached) {
                self.0.append(&mut places);
            }
        }
    }

    pub fn is_everything(&self) -> bool {
        self.0.contains(&Place::Shared)
    }

    /// What is shared is needed by any cluster that is.
    pub fn includes(&self, place: &Place) -> bool {
        self.is_everything() || self.0.contains(place) || *place == Place::Shared && !self.0.is_empty()
    }
}

fn is_unreadable(path: &Path, files: &Files) -> bool {
    Form::of(path).is_some() && files.findings.skips.iter().any(|skip| skip.file == files.name(path))
}
