//! A group that stands apart takes what it lacks from those that any cluster may share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::group::{Basis, Group, identity};
use crate::base::paths::file_name;
use crate::base::sole;
use crate::base::suggest::nearest;
use crate::k8s::object::{Kind, Object};
use crate::load::deploy::{Destination, SourceKind};
use crate::load::guess::names;
use crate::model::ClassRef;
use crate::yaml::Node;

/// A shared group's objects, indexed.
#[derive(Default)]
struct Lender<'a> {
    classes: FxHashMap<&'a str, Vec<(&'a Object, &'a Path)>>,
    pools: Vec<(&'a Object, &'a Path)>,
    defaults: Vec<(&'a Object, &'a Path)>,
}

pub fn lend<'a>(shared: &Group, borrowers: impl IntoIterator<Item = &'a mut Group>) {
    let mut lender = None;
    for group in borrowers {
        borrow(group, lender.get_or_insert_with(|| Lender::new(shared)));
    }
}

/// What the layout could not place, and what Terraform applies, may be in any cluster.
pub fn lend_to_all(apart: &mut [Group], shared: &mut Option<Group>) {
    let is_module = |group: &Group| matches!(group.basis, Basis::Deployed(Destination::Module { .. }));
    let (mut modules, mut others): (Vec<_>, Vec<_>) = apart.iter_mut().partition(|group| is_module(group));
    if let Some(shared) = shared {
        lend(shared, modules.iter_mut().chain(&mut others).map(|group| &mut **group));
    }
    for module in modules {
        let is_near = |group: &&mut Group| {
            !module.is_cluster || group.name == module.name || group.folder.starts_with(&module.folder)
        };
        let borrowers = others.iter_mut().map(|group| &mut **group).chain(shared.as_mut()).filter(is_near);
        lend(
            module,
            borrowers.filter(|group| group.basis != Basis::Layout || !group.has_provisioning() || lacks_classes(group)),
        );
    }
}

/// Paths that are named together go together, as far as one holds classes alone and another the pools for them.
pub fn lend_between_named(groups: &mut [Group], named: &FxHashSet<PathBuf>) {
    let in_named = groups.iter_mut().filter(|group| group.basis == Basis::Layout && named.contains(&group.folder));
    let (mut borrowers, lenders): (Vec<_>, Vec<_>) =
        in_named.partition(|group| group.objects().any(|object| object.kind.is_pool()));
    borrowers.retain(|group| !lenders.is_empty() && lacks_classes(group));
    for lender in lenders {
        lend(lender, borrowers.iter_mut().map(|group| &mut **group));
    }
}

/// Of a folder's alternative files, `pool-dev.yaml` takes its class from `class-dev.yaml`.
pub fn pair_by_name(alternatives: &mut [Group]) {
    let has_pools = |group: &Group| group.objects().any(|object| object.kind.is_pool());
    let (borrowers, lenders): (Vec<_>, Vec<_>) = alternatives.iter_mut().partition(|group| has_pools(group));
    let mut offers = FxHashMap::<_, BTreeMap<&str, Vec<&Object>>>::default();
    for lender in &lenders {
        let by_name = offers.entry(variant_of(&lender.folder)).or_default();
        for class in lender.objects().filter(|object| object.kind.is_class()) {
            by_name.entry(&class.id.name).or_default().push(class);
        }
    }
    for group in borrowers {
        let Some(by_name) = offers.get(&variant_of(&group.folder)) else { continue };
        if group.objects().any(|object| object.kind.is_class()) {
            continue;
        }
        // A near miss is taken too, so that a misspelt name is told as one.
        let meant = |name| {
            by_name.get_key_value(name).map(|(name, _)| *name).or_else(|| nearest(name, by_name.keys().copied()))
        };
        let wanted: BTreeSet<_> =
            group.objects().filter_map(|object| meant(ClassRef::of(object)?.name?.value)).collect();
        let classes = wanted.into_iter().filter_map(|name| sole(by_name[name].iter()));
        let copies: Vec<_> = classes.map(|&class| Object { context: true, ..class.clone() }).collect();
        group.borrowed.extend(copies);
    }
}

/// The environments that a file's name mentions, and its endings.
fn variant_of(file: &Path) -> (Vec<&'static str>, String) {
    let name = file_name(file);
    (names::environments_of(file), name.split_once('.').map_or("", |(_, endings)| endings).replace("yml", "yaml"))
}

fn lacks_classes(group: &Group) -> bool {
    let has = |name: &str| {
        group.objects().chain(&group.borrowed).any(|object| object.kind.is_class() && object.id.name == name)
    };
    group.objects().filter_map(|object| ClassRef::of(object)?.name).any(|name| !has(name.value))
}

impl<'a> Lender<'a> {
    fn new(group: &'a Group) -> Self {
        let mut lender = Self::default();
        for unit in &group.units {
            for object in &unit.content.objects {
                let offer = (object, unit.path.as_path());
                match object.kind {
                    kind if kind.is_class() => lender.classes.entry(&object.id.name).or_default().push(offer),
                    kind if kind.is_pool() => lender.pools.push(offer),
                    Kind::ConfigMap | Kind::Namespace => lender.defaults.push(offer),
                    _ => {}
                }
            }
        }
        lender
    }
}

/// Copies the classes that the group's pools name, the ConfigMap of its InstanceGroups, and pools for its workloads.
fn borrow(group: &mut Group, shared: &Lender) {
    let present: FxHashSet<_> = group.objects().chain(&group.borrowed).filter_map(identity).collect();
    let has = |kind| group.objects().any(|object| object.kind == kind);
    // What a deployer passes over in its own folder does not reach its cluster.
    let folders: Vec<_> =
        group.units.iter().filter(|unit| unit.kind == SourceKind::Directory).map(|unit| &unit.path).collect();
    let is_offered = |(_, path): &&(&Object, &Path)| !folders.iter().any(|folder| path.starts_with(folder));

    let mut pools: Vec<_> =
        if group.has_workloads() { shared.pools.iter().filter(is_offered).collect() } else { Vec::new() };
    // Where deployers say which pools a cluster has, another is taken only for a workload that asks for it.
    if group.basis != Basis::Layout && group.objects().any(|object| object.kind.is_pool()) && !pools.is_empty() {
        let asked = asked_for(group);
        pools.retain(|(pool, _)| marks_of(pool).any(|mark| asked.contains(mark)));
    }
    let named =
        group.objects().chain(pools.iter().map(|(pool, _)| *pool)).filter_map(|object| ClassRef::of(object)?.name);
    let classes = named.filter_map(|name| shared.classes.get(name.value)).flatten().filter(is_offered);
    let defaults = if has(Kind::InstanceGroup) && !has(Kind::ConfigMap) { &shared.defaults[..] } else { &[] };
    let mut seen = FxHashSet::default();
    let offers = classes.chain(pools.iter().copied()).chain(defaults).map(|(object, _)| *object);
    let wanted = offers.filter(|object| identity(object).is_none_or(|id| !present.contains(&id) && seen.insert(id)));
    let copies: Vec<_> = wanted.map(|object| Object { context: true, ..object.clone() }).collect();
    group.borrowed.extend(copies);
}

/// A pool's name, and the values of its labels.
pub fn marks_of(pool: &Object) -> impl Iterator<Item = &str> {
    let labels = pool.root.at("spec.template.metadata.labels").into_iter().flat_map(Node::children);
    labels.filter_map(Node::as_str).chain([pool.id.name.as_str()])
}

/// The values that a workload selects nodes by.
pub fn selected_values(workload: &Object) -> Vec<&str> {
    fn gather<'a>(node: &'a Node, is_selector: bool, found: &mut Vec<&'a str>) {
        if is_selector {
            found.extend(node.as_str());
        }
        for entry in node.entries() {
            gather(&entry.value, is_selector || entry.key == "nodeSelector" || entry.key == "nodeAffinity", found);
        }
        for item in node.items() {
            gather(item, is_selector, found);
        }
    }
    let mut values = Vec::new();
    gather(&workload.root, false, &mut values);
    values
}

/// The values that the group's workloads select nodes by, and that none of its own pools has.
fn asked_for(group: &Group) -> FxHashSet<&str> {
    let workloads = group.objects().filter(|object| object.kind == Kind::Workload);
    let mut asked: FxHashSet<_> = workloads.flat_map(selected_values).collect();
    for mark in group.objects().filter(|object| object.kind.is_pool()).flat_map(marks_of) {
        asked.remove(mark);
    }
    asked
}
