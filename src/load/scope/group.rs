//! Units on their way to becoming a scope.

use std::fmt;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Setting, pin};
use crate::base::paths::parent;
use crate::base::source::FileId;
use crate::k8s::object::{Kind, Object};
use crate::load::deploy::{Destination, SourceKind, Tool, Unit};
use crate::load::discover::Files;
use crate::load::guess::{CONTROLLER_IMAGE, Clue};
use crate::model::Certainty;

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub folder: PathBuf,
    pub units: Vec<Unit>,
    pub certainty: Certainty,
    pub basis: Basis,
    /// It is a cluster of its own, whose name its findings carry.
    pub is_cluster: bool,
    /// Why it has its name, where that is a guess.
    pub name_clue: Option<Clue>,
    /// Copies of objects from folders that several clusters seem to share.
    pub borrowed: Vec<Object>,
    /// The files of units that are only guessed to belong here.
    pub guessed_files: Vec<FileId>,
}

/// Why the units are taken to go together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The position of an entry in the config.
    Declared(usize),
    Deployed(Destination),
    Layout,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Declared(_) => "the config declares it",
            Self::Deployed(Destination::Named(_) | Destination::Server(_)) => "its deployers name one destination",
            Self::Deployed(Destination::Local(_)) => "its deployers are applied to one cluster",
            Self::Deployed(Destination::Module { .. }) => "it is a Terraform root module",
            Self::Layout => "its files lie together",
        })
    }
}

type Identity<'a> = (Kind, &'a str, Option<&'a str>);

/// What makes two manifests the same object. Workloads have none here, since they never set clusters apart.
pub fn identity(object: &Object) -> Option<Identity<'_>> {
    let namespace = if object.kind == Kind::InstanceGroup { object.id.namespace.as_deref() } else { None };
    (object.kind.provisions_nodes() || object.kind == Kind::ConfigMap).then_some((
        object.kind,
        &object.id.name,
        namespace,
    ))
}

/// What a cluster holds only once. That includes Karpenter itself.
fn identities(unit: &Unit) -> impl Iterator<Item = Identity<'_>> {
    let controllers = unit.content.releases.iter().filter(|release| pin::is_karpenter(release));
    unit.content.objects.iter().filter_map(identity).chain(controllers.map(|_| (Kind::Other, "karpenter", None)))
}

/// For each set of units that defines an object that another set defines too, the most sets that share one.
pub fn conflicting<'a>(sets: impl Iterator<Item = &'a [Unit]>) -> FxHashMap<usize, usize> {
    sharing(sets, identities)
}

/// The same for the releases that Argo CD or Flux installs. Two folders that each install one are for two clusters.
pub fn installing_the_same<'a>(sets: impl Iterator<Item = &'a [Unit]>) -> FxHashMap<usize, usize> {
    sharing(sets, |unit| {
        let is_synced = unit.deployer.as_ref().is_some_and(|deployer| matches!(deployer.tool, Tool::Argo | Tool::Flux));
        let releases = unit.content.releases.iter().filter(move |_| is_synced);
        releases.map(|release| (&release.chart.value, &release.name, &release.namespace))
    })
}

fn sharing<'a, Keys: Iterator<Item: Hash + Eq>>(
    sets: impl Iterator<Item = &'a [Unit]>,
    keys_of: impl Fn(&'a Unit) -> Keys,
) -> FxHashMap<usize, usize> {
    let mut owners = FxHashMap::<_, Vec<usize>>::default();
    for (index, units) in sets.enumerate() {
        for id in units.iter().flat_map(&keys_of) {
            let known = owners.entry(id).or_default();
            known.extend((known.last() != Some(&index)).then_some(index));
        }
    }
    let mut conflicts = FxHashMap::<usize, usize>::default();
    for sets in owners.values().filter(|sets| sets.len() > 1) {
        for &set in sets {
            let most = conflicts.entry(set).or_default();
            *most = sets.len().max(*most);
        }
    }
    conflicts
}

/// Whether no rule has a use for it.
pub fn is_empty(unit: &Unit, files: &Files) -> bool {
    let content = &unit.content;
    !content.incomplete
        && content.objects.is_empty()
        && content.what_ifs.is_empty()
        && content.workloads.is_empty()
        && content.releases.is_empty()
        && content.parameters.is_empty()
        && content.instance_types.is_none()
        && content.crds.is_empty()
        && !installs_karpenter(unit, files)
}

fn installs_karpenter(unit: &Unit, files: &Files) -> bool {
    let content = &unit.content;
    content.releases.iter().any(pin::is_karpenter)
        || content.objects.iter().any(|object| pin::controller_image(&object.root).is_some())
        || content.deployers.iter().any(|deployer| files.sources().text(deployer.span()).contains(CONTROLLER_IMAGE))
}

/// The files that its objects stand in.
pub fn files_of(unit: &Unit) -> impl Iterator<Item = FileId> {
    unit.content
        .workloads
        .iter()
        .copied()
        .chain(unit.content.objects.iter().map(|object| object.root.span))
        .map(|span| span.file)
}

impl Group {
    pub fn of(name: String, folder: &Path, units: Vec<Unit>, certainty: Certainty) -> Self {
        Self {
            name,
            folder: folder.to_owned(),
            units,
            certainty,
            basis: Basis::Layout,
            is_cluster: false,
            name_clue: None,
            borrowed: Vec::new(),
            guessed_files: Vec::new(),
        }
    }

    pub fn provisioning_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.content.has_provisioning())
    }

    pub fn has_provisioning(&self) -> bool {
        self.provisioning_units().next().is_some()
            || self.units.iter().any(|unit| unit.content.instance_types.is_some())
    }

    /// Whether any rule could have something to say of it.
    pub fn is_worth_checking(&self, setting: &Setting) -> bool {
        let borrows_pools =
            matches!(self.basis, Basis::Deployed(_)) && self.borrowed.iter().any(|object| object.kind.is_pool());
        self.has_provisioning()
            || (setting.has_live_pools || borrows_pools) && self.has_workloads()
            || self
                .units
                .iter()
                .any(|unit| !unit.content.what_ifs.is_empty() || installs_karpenter(unit, setting.files))
    }

    pub fn has_workloads(&self) -> bool {
        self.objects().any(|object| object.kind == Kind::Workload)
            || self.units.iter().any(|unit| !unit.content.workloads.is_empty())
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.units.iter().flat_map(|unit| &unit.content.objects)
    }

    /// Whether its objects are plain manifests in one folder.
    pub fn is_flat(&self) -> bool {
        let first = self.provisioning_units().next().map(|unit| parent(&unit.path));
        self.provisioning_units().all(|unit| unit.kind == SourceKind::Plain && Some(parent(&unit.path)) == first)
    }

    /// Takes in units that are only guessed to belong here.
    pub fn take_guessed(&mut self, units: Vec<Unit>) {
        self.guessed_files.extend(units.iter().flat_map(files_of));
        self.units.extend(units);
    }

    /// For `--verbose`.
    pub fn reason(&self) -> String {
        let certainty = if self.certainty == Certainty::Known { "known" } else { "guessed" };
        format!("{certainty}, with {}, since {}", crate::base::text::count(self.units.len(), "source"), self.basis)
    }
}
