//! The objects that one side of a comparison has for one cluster.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{identity, is_compared};
use crate::admission::policy::Policies;
use crate::base::source::{FileId, Sources};
use crate::config::Settings;
use crate::diagnostic::finding::Skip;
use crate::diagnostic::rule::Severity;
use crate::k8s::object::Object;

use crate::load::project::Project;
use crate::model::{Certainty, ChartRelease, Cluster};

#[derive(Clone, Default)]
pub struct DiffSide {
    pub name: String,
    pub objects: Vec<Object>,
    /// Something that may hold more objects could not be read, so an object that is missing may not be deleted.
    pub is_incomplete: bool,
    pub is_cluster: bool,
    /// The position of the config's entry for it.
    pub declared: Option<usize>,
    /// The position of its scope among the project's.
    pub position: Option<usize>,
    settings: Settings,
    releases: Vec<ChartRelease>,
    given_policies: Vec<Object>,
    parameters: Vec<Object>,
    instance_types: Option<FileId>,
}

impl DiffSide {
    /// One for each scope that has something to compare.
    pub fn each(project: &Project) -> Vec<Self> {
        let objects = project.scopes.iter().map(|admitted| admitted.scope.objects.clone()).collect();
        Self::split(project, objects).0
    }

    /// The scopes that have something to compare, and the others. `objects` are those of each.
    pub fn split(project: &Project, objects: Vec<Vec<Object>>) -> (Vec<Self>, Vec<Self>) {
        let is_broken = project.read_faults().findings.iter().any(|finding| finding.severity == Severity::Error);
        let (mut sides, mut others) = (Vec::new(), Vec::new());
        for (position, (admitted, objects)) in project.scopes.iter().zip(objects).enumerate() {
            let scope = &admitted.scope;
            let kubernetes_version = project.cluster(admitted).kubernetes_version().map(|version| version.release);
            let list = if scope.incomplete || objects.iter().any(is_compared) { &mut sides } else { &mut others };
            list.push(Self {
                name: scope.name.clone(),
                objects,
                is_incomplete: scope.incomplete || is_broken,
                is_cluster: scope.is_cluster,
                declared: scope.declared,
                position: Some(position),
                settings: Settings { kubernetes_version, ..scope.settings.clone() },
                releases: scope.releases.clone(),
                given_policies: scope.given_policies.clone(),
                parameters: scope.parameters.clone(),
                instance_types: scope.instance_types,
            });
        }
        if sides.is_empty() && !others.iter().any(|side| side.is_cluster) {
            sides.push(Self { is_incomplete: is_broken, ..Self::merge(std::mem::take(&mut others)) });
        } else if sides.is_empty() {
            sides.push(Self { is_incomplete: is_broken, ..Self::default() });
        }
        (sides, others)
    }

    /// For a scope that only `base` has. It may be in a part that could be read there, and cannot in `project`.
    pub fn absent(base: &Project, project: &Project) -> Self {
        let (before, now) = (base.read_faults(), project.read_faults());
        let is_new = |skip: &Skip| {
            !skip.is_placeholder() && !skip.is_switched_off && before.skips.iter().all(|old| old.reason != skip.reason)
        };
        let is_broken = now.findings.iter().any(|finding| finding.severity == Severity::Error);
        Self { is_incomplete: is_broken || now.skips.iter().any(is_new), ..Self::default() }
    }

    /// An object that two of the sides both define, which shows that they are different clusters.
    pub fn clash(sides: &[Self]) -> Option<&Object> {
        let mut seen = FxHashSet::default();
        let objects = sides.iter().flat_map(|side| &side.objects);
        objects
            .filter(|object| is_compared(object) && !object.context)
            .find(|object| !seen.insert(identity(&object.id)))
    }

    /// The sides as one cluster. Copies that one borrowed from another are dropped.
    pub fn merge(sides: Vec<Self>) -> Self {
        let merged = sides.into_iter().reduce(|mut all, side| {
            all.objects.extend(side.objects);
            all.parameters.extend(side.parameters);
            all.releases.extend(side.releases);
            Self { is_incomplete: all.is_incomplete || side.is_incomplete, ..all }
        });
        let mut merged = Self { name: String::new(), ..merged.unwrap_or_default() };
        merged.objects.sort_by_key(|object| object.context);
        let mut seen = FxHashSet::default();
        merged.objects.retain(|object| !is_compared(object) || seen.insert(identity(&object.id)) || !object.context);
        merged
    }

    /// Keeps one definition of each object. Either of two may be applied last, so one that `other` lacks comes first.
    pub fn drop_repeats(&mut self, other: &[Object]) {
        let mut positions = FxHashMap::<_, Vec<_>>::default();
        for (position, object) in self.objects.iter().enumerate().filter(|(_, it)| is_compared(it) && !it.context) {
            positions.entry(identity(&object.id)).or_default().push(position);
        }
        let mut dropped = FxHashSet::<usize>::default();
        for (key, repeats) in positions.into_iter().filter(|(_, positions)| positions.len() > 1) {
            let is_edited = |position: &&usize| {
                let mut namesakes = other.iter().filter(|object| identity(&object.id) == key);
                !namesakes.any(|object| object.root.same_value(&self.objects[**position].root))
            };
            let kept = repeats.iter().find(is_edited).or(repeats.first());
            dropped.extend(repeats.iter().filter(|position| Some(*position) != kept));
        }
        let objects = std::mem::take(&mut self.objects).into_iter().enumerate();
        self.objects = objects.filter(|(position, _)| !dropped.contains(position)).map(|(_, object)| object).collect();
    }

    pub fn or_incomplete(self, is_incomplete: bool) -> Self {
        Self { is_incomplete: self.is_incomplete || is_incomplete, ..self }
    }

    pub fn with_objects(&self, objects: Vec<Object>) -> Self {
        Self {
            objects,
            name: self.name.clone(),
            settings: self.settings.clone(),
            releases: self.releases.clone(),
            instance_types: self.instance_types,
            ..Self::default()
        }
    }

    pub fn policies(&self) -> Policies<'_> {
        Policies { given: &self.given_policies, objects: &self.objects, parameters: &self.parameters }
    }

    pub fn cluster<'a>(&'a self, sources: &'a Sources) -> Cluster<'a> {
        let mut cluster = Cluster::new(sources, &self.settings, Certainty::Known, self.instance_types, &self.objects);
        cluster.releases = &self.releases;
        cluster
    }
}
