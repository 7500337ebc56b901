//! The scopes of the config. Each takes the units that its paths match, and the found clusters that those belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::found::without_tfvars;
use super::group::{Basis, Group, conflicting};
use crate::load::declared::Declared;
use crate::load::deploy::{Destination, SourceKind, Unit};
use crate::load::discover::Files;
use crate::model::Certainty;

/// For one scope of the config: each path that it matches, and the found groups and their units that have it.
type Hits<'a> = BTreeMap<&'a Path, Vec<(usize, &'a Unit)>>;

pub fn declared(found: &mut Vec<Group>, loose: &mut Vec<Unit>, files: &Files) -> Vec<Group> {
    let (config, index) = (&files.request.config, Declared::new(&files.request.config.scopes));
    if config.scopes.is_empty() {
        return Vec::new();
    }
    let mut claimed = vec![Vec::new(); config.scopes.len()];
    for unit in std::mem::take(loose) {
        let takers: BTreeSet<_> = paths_of(&unit, files).flat_map(|path| index.claiming(path)).collect();
        for &position in &takers {
            claimed[position].push(unit.clone());
        }
        loose.extend(takers.is_empty().then_some(unit));
    }
    let mut hits = vec![Hits::new(); config.scopes.len()];
    for (at, unit) in found.iter().enumerate().flat_map(|(at, group)| group.units.iter().map(move |unit| (at, unit))) {
        for path in paths_of(unit, files) {
            for position in index.claiming(path) {
                hits[position].entry(path).or_default().push((at, unit));
            }
        }
    }

    let by_name: FxHashMap<_, _> = found.iter().enumerate().map(|(at, group)| (group.name.as_str(), at)).collect();
    let (mut groups, mut taken) = (Vec::new(), BTreeSet::new());
    for (position, (units, hits)) in claimed.into_iter().zip(hits).enumerate() {
        let name = &config.scopes[position].name;
        let as_module = without_tfvars(Path::new(name));
        let namesake = by_name.get(name.as_str()).or_else(|| by_name.get(as_module.to_str()?));
        let clusters = namesake.map_or_else(|| clusters_meant(&hits), |&at| BTreeSet::from([at]));
        let folder = config.folder.as_deref().unwrap_or(&files.request.cwd);
        let empty = Group {
            basis: Basis::Declared(position),
            is_cluster: true,
            ..Group::of(name.clone(), folder, units, Certainty::Known)
        };
        if conflicting(clusters.iter().map(|&at| &found[at].units[..])).is_empty() {
            groups.push(joined(empty, clusters.iter().map(|&at| &found[at]), &hits));
        } else {
            // They cannot be one cluster, so each keeps its name and takes the scope's settings.
            let each = clusters
                .iter()
                .map(|&at| joined(Group { name: found[at].name.clone(), ..empty.clone() }, [&found[at]], &Hits::new()));
            groups.extend(each);
        }
        taken.extend(clusters);
    }
    *found = std::mem::take(found)
        .into_iter()
        .enumerate()
        .filter(|(at, _)| !taken.contains(at))
        .map(|(_, group)| group)
        .collect();
    groups
}

/// The paths by which a scope can claim a unit. Each release of a chart is told apart by its values.
fn paths_of<'a>(unit: &'a Unit, files: &'a Files) -> impl Iterator<Item = &'a Path> {
    let deployer = match (&unit.destination, &unit.deployer) {
        (Some(Destination::Local(_)), Some(deployer)) => files.path_of(deployer.span),
        _ => None,
    };
    let manifests = if unit.kind == SourceKind::Directory { &unit.reads.files[..] } else { &[] };
    let manifests = manifests.iter().filter(|path| path.starts_with(&unit.path));
    let source = (unit.kind != SourceKind::RemoteChart).then_some(&unit.path);
    source.into_iter().chain(&unit.values_files).chain(manifests).map(AsRef::as_ref).chain(deployer)
}

/// The clusters to which a matched path alone goes. If each goes to several, all that get a pool from one.
fn clusters_meant(hits: &Hits) -> BTreeSet<usize> {
    let sole = hits.values().filter(|users| users.iter().all(|(at, _)| *at == users[0].0)).map(|users| users[0].0);
    let sole: BTreeSet<_> = sole.collect();
    if !sole.is_empty() {
        return sole;
    }
    hits.values().flatten().filter(|(_, unit)| unit.content.has_provisioning()).map(|(at, _)| *at).collect()
}

fn joined<'a>(mut group: Group, clusters: impl IntoIterator<Item = &'a Group>, hits: &Hits) -> Group {
    group.units.extend(clusters.into_iter().flat_map(|cluster| &cluster.units).cloned());
    // A source that the config gives this cluster, and that deployers send only to others.
    for (_, unit) in hits.values().flatten() {
        if !group.units.iter().any(|present| present.path == unit.path && present.kind == unit.kind) {
            group.units.push((*unit).clone());
        }
    }
    group
}

/// A scope of the config with the name of one that the layout gives adds to it.
pub fn join_namesakes(declared: &mut [Group], others: &mut Vec<Group>, files: &Files) {
    let positions: FxHashMap<_, _> = declared.iter().enumerate().map(|(at, group)| (group.name.clone(), at)).collect();
    for other in others.extract_if(.., |other| positions.contains_key(&other.name)) {
        let group = &mut declared[positions[&other.name]];
        tracing::info!("the config adds to the scope in {:?}", files.name(&other.folder));
        group.units.extend(other.units);
        group.borrowed.extend(other.borrowed);
        let present: Vec<_> = group.objects().map(|object| object.id.clone()).collect();
        group.borrowed.retain(|object| !present.contains(&object.id));
    }
}
