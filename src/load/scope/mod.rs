//! Scopes: the units that go to one cluster, as the config declares, deployers say, or the layout suggests.

mod borrow;
mod claims;
pub mod cloud;
mod found;
mod group;
mod layout;
mod pin;
mod select;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use group::{Basis, Group};
pub use pin::Pin;
use pin::Pins;
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
pub use select::select;
use serde::Serialize;

use super::deploy::{Deployer, Destination, Reads, SourceKind, Tool, Unit};
use super::discover::{Files, WhatIf, parse_workload};
use crate::base::paths::{normalize, parent};
use crate::base::source::{FileId, Span, Spanned};
use crate::config::Settings;
use crate::diagnostic::finding::Skip;
use crate::facts::schema::Crd;
use crate::k8s::object::{Kind, Object, ObjectId};
use crate::load::guess::{CONTROLLER_IMAGE, Clue, sniff};
use crate::model::cloud::Cloud;
use crate::model::{Certainty, ChartRelease};

/// The objects that go to one cluster.
#[derive(Debug)]
pub struct Scope {
    /// Its cluster's name, or the overlay, chart, folder or file that it stands for.
    pub name: String,
    pub folder: PathBuf,
    pub certainty: Certainty,
    /// The config, a deployer or a folder's name says that it is a cluster of its own.
    pub is_cluster: bool,
    /// The position of the config's entry for it.
    pub declared: Option<usize>,
    /// Something that may hold more of its objects could not be read or rendered.
    pub incomplete: bool,
    /// It is among examples, which count on a cluster that is not described, and seldom go together.
    pub is_example: bool,
    /// What was guessed about it and why, in words.
    pub guesses: Vec<String>,
    pub settings: Settings,
    pub objects: Vec<Object>,
    pub what_ifs: Vec<WhatIf>,
    pub releases: Vec<ChartRelease>,
    /// The charts from outside that any cluster of the repo installs, each once.
    pub charts_of_repo: Arc<[Spanned<String>]>,
    pub cloud: Cloud,
    pub cloud_sources: Vec<CloudSource>,
    /// The root modules that apply some of it, each by its folder or its file of variables.
    pub(super) modules: FxHashSet<PathBuf>,
    /// Its ConfigMaps and Namespaces, where an admission policy may look one up.
    pub parameters: Vec<Object>,
    /// Admission policies, their bindings and their parameters, from the config or the live cluster.
    pub given_policies: Vec<Object>,
    /// Files that are only guessed to belong here, even if the scope itself is known.
    pub guessed_files: FxHashSet<FileId>,
    /// Templates that were read as they stand. Nothing that they show is proven.
    pub unrendered: FxHashSet<FileId>,
    pub sources: Vec<ScopeSource>,
    pub renderings: Vec<Rendering>,
    pub crds: Vec<Arc<Crd>>,
    pub pin: Option<Pin>,
    /// Whether the CRDs and the pin are surely this cluster's, and not just the nearest in the repo.
    pub is_release_known: bool,
    /// A KWOK instance-types file among its inputs.
    pub instance_types: Option<FileId>,
    /// Objects whose scalars Terraform converts to the types that the CRD gives them.
    pub(super) converted: FxHashSet<Span>,
    /// The kinds in the named files, when more was read than was named.
    pub(super) named_kinds: FxHashSet<Kind>,
    pub(super) unread_workloads: Vec<Skip>,
}

/// One of the things that a scope is made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScopeSource {
    pub path: String,
    pub kind: SourceKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<String>,
}

/// What defines cloud resources of a scope's cluster, and why it is taken to.
#[derive(Clone, Debug, Serialize)]
pub struct CloudSource {
    pub path: String,
    pub why: String,
}

/// A deployment, and what it yielded.
#[derive(Debug)]
pub struct Rendering {
    pub name: String,
    pub kind: SourceKind,
    /// Helm itself sends its objects to the cluster, and not kubectl or Argo CD.
    pub is_installed_by_helm: bool,
    /// What asks for it. Without one it is taken to be applied by hand, as it stands.
    pub deployer: Option<Deployer>,
    /// It was given values files beside its chart's own.
    pub has_values: bool,
    /// A part of it that may hold more objects could not be read or rendered.
    pub is_incomplete: bool,
    pub reads: Reads,
    pub objects: Vec<ObjectId>,
}

/// What the scopes are formed in.
pub struct Setting<'a> {
    pub files: &'a Files<'a>,
    pub has_live_pools: bool,
    /// No cluster was left out for being beyond a change's reach.
    pub is_whole: bool,
    /// The names that were made up for the clusters of deployers.
    pub guessed_names: FxHashMap<String, Clue>,
}

pub fn infer(mut units: Vec<Unit>, setting: &Setting) -> Vec<Scope> {
    let files = setting.files;
    let (all_crds, pins) = (sole_crds(&units), Pins::of(files, &units));
    read_parameters(&mut units, files);
    units.retain(|unit| unit.deployer.is_some() || !group::is_empty(unit, files));

    let mut found = found::by_destination(&mut units, files);
    let mut groups = claims::declared(&mut found, &mut units, files);
    let streams: Vec<_> = units.extract_if(.., |unit| unit.kind == SourceKind::Stdin).collect();
    let (mut apart, seeds) = found::take_neighbours(found, &mut units, files);
    let mut shared = layout::group(units, seeds, &mut apart, files);
    if !streams.is_empty() {
        let mut stream = Group::of("<stdin>".into(), &files.request.cwd, streams, Certainty::Known);
        stream.units.extend(shared.take().into_iter().flat_map(|group| group.units));
        shared = Some(stream);
    }
    borrow::lend_to_all(&mut apart, &mut shared);
    apart.extend(shared);
    let named: FxHashSet<PathBuf> =
        files.request.paths.iter().map(|path| normalize(&files.request.cwd, path)).collect();
    borrow::lend_between_named(&mut apart, &named);
    found::name_after_clusters(&mut apart, files);
    found::join_modules(&mut apart);
    claims::join_namesakes(&mut groups, &mut apart, files);
    groups.retain(|group| group.is_worth_checking(setting));
    apart.retain(|group| group.is_worth_checking(setting));

    let is_only = setting.is_whole && apart.len() + groups.len() == 1;
    for group in apart.iter_mut().filter(|group| group.basis == Basis::Layout) {
        if is_beyond_doubt(group, &named, is_only) {
            group.certainty = Certainty::Known;
        }
    }
    groups.extend(apart);
    found::make_names_unique(&mut groups, files);
    let repo_wide = RepoWide::of(&groups, pins, all_crds, is_only, files);
    let mut scopes: Vec<_> = groups.into_par_iter().map(|group| finish(group, &repo_wide, setting)).collect();
    scopes.sort_by(|a, b| a.name.cmp(&b.name));
    scopes
}

/// Parses the ConfigMaps and Namespaces if there is an admission policy to use them, and otherwise drops them.
fn read_parameters(units: &mut [Unit], files: &Files) {
    let is_declared = files.request.config.all_settings().any(|settings| !settings.policies.is_empty());
    let mut objects = units.iter().flat_map(|unit| &unit.content.objects);
    let is_needed = is_declared || objects.any(|object| object.id.kind == "ValidatingAdmissionPolicyBinding");
    for content in units.iter_mut().map(|unit| &mut unit.content) {
        if !is_needed {
            content.parameters.clear();
            continue;
        }
        let parsed = content.data.iter().filter_map(|data| data.object(files.sources()));
        content.parameters.extend(parsed.filter(|object| object.id.kind != "Secret"));
    }
}

/// Guessing starts where there is more than one way to read the layout.
fn is_beyond_doubt(group: &Group, named: &FxHashSet<PathBuf>, is_only: bool) -> bool {
    let is_named = |unit: &Unit| {
        named.contains(&unit.path) || named.contains(parent(&unit.path)) && group.folder == parent(&unit.path)
    };
    group.is_flat() && (is_only || group.provisioning_units().all(is_named))
        || group.provisioning_units().all(|unit| named.contains(&unit.path) && unit.kind == SourceKind::Plain)
}

/// The CRDs of which the inputs hold just one copy, or only equal ones.
fn sole_crds(units: &[Unit]) -> Vec<Arc<Crd>> {
    let mut by_kind = BTreeMap::<_, Vec<&Arc<Crd>>>::new();
    for crd in units.iter().flat_map(|unit| &unit.content.crds) {
        by_kind.entry((&crd.group, &crd.kind)).or_default().push(crd);
    }
    let shape = |crd: &Crd| format!("{:?}", crd.versions);
    let are_equal = |copies: &Vec<&Arc<Crd>>| copies.windows(2).all(|pair| shape(pair[0]) == shape(pair[1]));
    by_kind.into_values().filter(are_equal).filter_map(|copies| copies.first().copied().cloned()).collect()
}

/// What a scope may take from the rest of the repo, or must leave to it.
struct RepoWide {
    pins: Pins,
    /// Those that no deployed cluster with pools installs for itself.
    free_pins: Pins,
    crds: Vec<Arc<Crd>>,
    /// There is one scope.
    is_only: bool,
    /// The names and label values of all pools.
    pool_marks: FxHashSet<String>,
    charts: Arc<[Spanned<String>]>,
}

impl RepoWide {
    fn of(groups: &[Group], pins: Pins, crds: Vec<Arc<Crd>>, is_only: bool, files: &Files) -> Self {
        let clusters = groups.iter().filter(|group| group.basis != Basis::Layout && group.has_provisioning());
        let taken = clusters.filter_map(|group| pins.within(&group.units, files)).map(|pin| pin.span).collect();
        let pools = groups.iter().flat_map(Group::objects).filter(|object| object.kind.is_pool());
        let pool_marks = pools.flat_map(borrow::marks_of).map(str::to_owned).collect();
        let units = groups.iter().filter(|group| group.has_provisioning()).flat_map(|group| &group.units);
        let releases = units.flat_map(|unit| &unit.content.releases);
        let by_name: BTreeMap<_, _> = releases.map(|release| (&release.chart.value, &release.chart)).collect();
        let charts = by_name.into_values().cloned().collect();
        Self { free_pins: pins.without(&taken), pins, crds, is_only, pool_marks, charts }
    }
}

fn finish(group: Group, repo_wide: &RepoWide, setting: &Setting) -> Scope {
    let (files, request) = (setting.files, setting.files.request);
    let declared = if let Basis::Declared(position) = group.basis { Some(position) } else { None };
    let declared_settings =
        declared.map(|position| request.config.scopes[position].settings.clone()).unwrap_or_default();
    let pin = repo_wide.pins.within(&group.units, files);
    tracing::info!("scope {:?}: {}", group.name, group.reason());
    let is_guessed = group.certainty == Certainty::Guessed;
    let example_clue = if is_guessed { files.layout().as_example(&group.folder) } else { None };
    let name_clue = group.name_clue.as_ref().or(setting.guessed_names.get(&group.name));
    let guesses = [
        is_guessed.then(|| format!("its sources are taken to go to one cluster, since {}", group.basis)),
        name_clue.map(|clue| format!("it is called `{}`, since {clue}", group.name)),
        example_clue.as_ref().map(|clue| format!("it is taken for an example, since {clue}")),
    ];
    let mut scope = Scope {
        is_example: example_clue.is_some(),
        guesses: guesses.into_iter().flatten().collect(),
        settings: request.flags.clone().or(&declared_settings).or(&request.config.settings),
        guessed_files: group.borrowed.iter().map(|object| object.root.span.file).chain(group.guessed_files).collect(),
        name: group.name,
        folder: group.folder,
        certainty: group.certainty,
        is_cluster: group.is_cluster,
        declared,
        incomplete: false,
        objects: Vec::new(),
        what_ifs: Vec::new(),
        releases: Vec::new(),
        charts_of_repo: repo_wide.charts.clone(),
        cloud: Cloud::default(),
        cloud_sources: Vec::new(),
        modules: FxHashSet::default(),
        parameters: Vec::new(),
        given_policies: Vec::new(),
        unrendered: FxHashSet::default(),
        sources: Vec::new(),
        renderings: Vec::new(),
        crds: Vec::new(),
        pin,
        is_release_known: true,
        instance_types: None,
        converted: FxHashSet::default(),
        named_kinds: FxHashSet::default(),
        unread_workloads: Vec::new(),
    };
    let mut workloads = Vec::new();
    for mut unit in group.units {
        let is_placed = declared.is_some() || unit.destination.is_some() && group.basis != Basis::Layout;
        if !unit.content.has_provisioning() && !is_placed && parent(&unit.path) != scope.folder {
            scope.guessed_files.extend(group::files_of(&unit));
        }
        if let Some(Destination::Module { path, repeat: 0 }) = &unit.destination {
            scope.modules.insert(path.clone());
        }
        workloads.append(&mut unit.content.workloads);
        scope.add(unit, files);
    }
    scope.sources.sort();
    scope.sources.dedup();
    scope.objects.extend(group.borrowed);
    scope.add_workloads(workloads, setting);
    scope.leave_strangers(&repo_wide.pool_marks);
    let is_deployed = matches!(group.basis, Basis::Deployed(_));
    scope.complete_release(
        if is_deployed { &repo_wide.free_pins } else { &repo_wide.pins },
        &repo_wide.crds,
        repo_wide.is_only,
    );
    scope
}

impl Scope {
    fn add(&mut self, unit: Unit, files: &Files) {
        let Unit { path, kind, name, deployer, reads, values_files, content, .. } = unit;
        let content = *content;
        let is_file = name.is_none() && kind != SourceKind::Stdin;
        self.sources.push(ScopeSource {
            path: match content.releases.first() {
                Some(release) if kind == SourceKind::RemoteChart => release.chart.value.clone(),
                _ => files.name(if is_file && path != self.folder { parent(&path) } else { &path }),
            },
            kind,
            values: values_files
                .iter()
                .filter(|path| files.id_of(path).is_some())
                .map(|path| files.name(path))
                .collect(),
            deployed_by: deployer.as_ref().map(|deployer| files.sources().file(deployer.span.file).name.clone()),
        });
        if let Some(name) = name {
            let is_applied =
                deployer.as_ref().is_some_and(|deployer| matches!(deployer.tool, Tool::Argo | Tool::Kustomize));
            let is_installed_by_helm = matches!(kind, SourceKind::Helm | SourceKind::RemoteChart) && !is_applied;
            let objects = content.objects.iter().map(|object| object.id.clone()).collect();
            self.renderings.push(Rendering {
                name,
                kind,
                is_installed_by_helm,
                deployer,
                has_values: !values_files.is_empty(),
                is_incomplete: content.incomplete,
                reads,
                objects,
            });
        }
        self.incomplete |= content.incomplete;
        self.instance_types = self.instance_types.or(content.instance_types);
        self.objects.extend(content.objects);
        self.what_ifs.extend(content.what_ifs);
        self.releases.extend(content.releases);
        self.parameters.extend(content.parameters);
        self.unrendered.extend(content.unrendered);
        self.converted.extend(content.converted);
        self.crds.extend(content.crds);
    }

    /// Workloads are parsed only where there are pools for them, or where one is Karpenter itself.
    fn add_workloads(&mut self, mut workloads: Vec<Span>, setting: &Setting) {
        let sources = setting.files.sources();
        if !setting.has_live_pools && !self.objects.iter().any(|object| object.kind.is_pool()) {
            workloads.retain(|&span| sources.text(span).contains(CONTROLLER_IMAGE));
            self.objects.retain(|object| !object.kind.has_pods() || pin::controller_image(&object.root).is_some());
        }
        // Parsing is most of the time that a large repo takes.
        let needs_all = setting.files.sorter.wanted.all_workloads
            || self.objects.iter().any(|object| object.kind == Kind::PodDisruptionBudget);
        let wanted =
            workloads.into_par_iter().filter(|&span| needs_all || sniff::is_workload_of_note(sources.text(span)));
        let parsed = wanted.filter_map(|span| parse_workload(sources, span));
        let (read, unread): (Vec<_>, _) =
            parsed.partition_map(|workload| workload.map_or_else(Either::Right, Either::Left));
        self.objects.extend(read);
        self.unread_workloads = unread;
    }

    /// A workload that is only guessed to be here, and asks for a pool that another scope has, is that scope's.
    fn leave_strangers(&mut self, pool_marks: &FxHashSet<String>) {
        if self.guessed_files.is_empty() {
            return;
        }
        let pools = self.objects.iter().filter(|object| object.kind.is_pool());
        let here: FxHashSet<_> = pools.flat_map(borrow::marks_of).map(str::to_owned).collect();
        if here.len() == pool_marks.len() {
            return;
        }
        let is_stranger = |object: &Object| {
            object.kind == Kind::Workload
                && self.guessed_files.contains(&object.root.span.file)
                && borrow::selected_values(object)
                    .iter()
                    .any(|value| pool_marks.contains(*value) && !here.contains(*value))
        };
        self.objects.retain(|object| !is_stranger(object));
    }

    /// Takes the CRDs and the pin from elsewhere in the repo, where it has none of its own.
    fn complete_release(&mut self, pins: &Pins, all_crds: &[Arc<Crd>], is_only: bool) {
        // Of several copies within one scope, none is known to be the one installed.
        if self.certainty == Certainty::Guessed {
            self.crds.clear();
        }
        let borrowed: Vec<_> =
            all_crds.iter().filter(|crd| self.crds.iter().all(|present| present.kind != crd.kind)).cloned().collect();
        self.is_release_known &= borrowed.is_empty() || is_only;
        self.crds.extend(borrowed);
        if self.pin.is_none()
            && let Some(newest) = self.releases.iter().find_map(pin::of_open_range)
        {
            self.pin = Some(newest);
            self.is_release_known = false;
        } else if self.pin.is_none() {
            self.pin = pins.nearest(&self.folder);
            // Its own releases disagree, or give no version. Another's pin says nothing of those.
            let installs_own = self.releases.iter().any(pin::is_karpenter);
            let is_its_pin = !installs_own && pins.all_agree() && (is_only || pins.has_one_under(&self.folder));
            self.is_release_known &= self.pin.is_none() || is_its_pin;
        }
    }
}
