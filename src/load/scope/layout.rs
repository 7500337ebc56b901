//! Guesses scopes from the folder layout.
//!
//! Going up the tree, neighbours merge unless they define the same object or are named like clusters or
//! examples. Those stay apart, and borrow what they lack from the neighbours that merged.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::borrow::{lend, pair_by_name};
use super::group::{Basis, Group, conflicting, installing_the_same};
use crate::base::paths::{inside, parent, shared_depth};
use crate::load::deploy::{Destination, SourceKind, Unit};
use crate::load::discover::Files;
use crate::load::guess::{folders, names};
use crate::model::{Certainty, ClassRef};

/// A file, or something that is known to be whole, such as an overlay.
enum Piece {
    File(Box<Unit>),
    Whole(Box<Group>),
}

struct Neighbour {
    group: Group,
    stands_apart: bool,
    /// The groups that stand apart within its folder.
    beneath: Range<usize>,
}

impl Piece {
    fn of(unit: Unit) -> Self {
        match unit.name.clone() {
            Some(name) => Self::Whole(Box::new(Group::of(name, &unit.path.clone(), vec![unit], Certainty::Known))),
            None => Self::File(Box::new(unit)),
        }
    }

    fn folder(&self) -> &Path {
        match self {
            Self::File(unit) => parent(&unit.path),
            Self::Whole(group) => &group.folder,
        }
    }
}

/// Adds the groups that stand apart to `apart`, and returns the one that all the rest merge into.
/// `seeds` are groups that deployers have formed.
pub fn group(units: Vec<Unit>, seeds: Vec<Group>, apart: &mut Vec<Group>, files: &Files) -> Option<Group> {
    let pieces: Vec<_> =
        units.into_iter().map(Piece::of).chain(seeds.into_iter().map(|seed| Piece::Whole(Box::new(seed)))).collect();
    let first = pieces.first()?.folder();
    let depth = pieces.iter().map(|piece| shared_depth(piece.folder(), first)).min()?;
    let mut root: PathBuf = first.components().take(depth).collect();
    // What lies in one cluster's folder is not shared with the clusters that deployers name.
    if !apart.is_empty()
        && let Some(folder) = files.layout().cluster_folder(&root)
    {
        root = parent(folder).to_owned();
    }
    merge(&root, pieces, apart, files)
}

fn merge(folder: &Path, pieces: Vec<Piece>, apart: &mut Vec<Group>, files: &Files) -> Option<Group> {
    let (mut plain, mut wholes, mut below) = (Vec::new(), Vec::new(), BTreeMap::<String, Vec<Piece>>::new());
    for piece in pieces {
        let step = inside(folder, piece.folder()).and_then(|rest| rest.split(MAIN_SEPARATOR).next());
        match (step.map(str::to_owned), piece) {
            (Some(child), piece) => below.entry(child).or_default().push(piece),
            (None, Piece::Whole(group)) => wholes.push(*group),
            (None, Piece::File(unit)) => plain.push(*unit),
        }
    }
    // Two renderings of one chart are for two clusters.
    let is_chart =
        |group: &Group| group.basis == Basis::Layout && group.units.iter().any(|unit| unit.kind == SourceKind::Helm);
    let is_repeated = wholes.iter().filter(|group| is_chart(group)).count() > 1;
    let mut neighbours: Vec<_> = wholes
        .into_iter()
        .map(|group| Neighbour { stands_apart: is_repeated && is_chart(&group), group, beneath: 0..0 })
        .collect();
    neighbours.extend(merge_files(folder, plain, apart, files).map(|group| Neighbour {
        group,
        stands_apart: false,
        beneath: 0..0,
    }));
    for (step, pieces) in below {
        let child = folder.join(step);
        let before = apart.len();
        if let Some(group) = merge(&child, pieces, apart, files) {
            neighbours.push(Neighbour {
                group,
                stands_apart: folders::stands_apart(&child),
                beneath: before..apart.len(),
            });
        }
    }

    let sets = neighbours.iter().map(|neighbour| &neighbour.group.units[..]);
    let mut conflicts = FxHashMap::default();
    if neighbours.len() > 1 {
        conflicts = conflicting(sets.clone());
        conflicts.extend(installing_the_same(sets));
    }
    let mut merged: Option<Group> = None;
    for (index, Neighbour { group, stands_apart, beneath }) in neighbours.into_iter().enumerate() {
        if stands_apart || conflicts.contains_key(&index) {
            lend(&group, &mut apart[beneath]);
            apart.push(group);
        } else if let Some(merged) = &mut merged {
            join(merged, group, folder, files);
        } else {
            merged = Some(group);
        }
    }
    merged
}

/// The result is named after the one that has pools, and is a guess if both have.
fn join(merged: &mut Group, mut other: Group, folder: &Path, files: &Files) {
    // Deployers anywhere in one cluster's folder are applied to that cluster.
    let is_local = |group: &Group| {
        matches!(group.basis, Basis::Deployed(Destination::Local(_))) && group.certainty == Certainty::Known
    };
    if is_local(merged) && is_local(&other) && files.layout().cluster_folder(folder).is_some() {
        (merged.name, merged.folder) = (files.name(folder), folder.to_owned());
        merged.guessed_files.append(&mut other.guessed_files);
        merged.units.append(&mut other.units);
        return;
    }
    if other.has_provisioning() && !merged.has_provisioning() {
        std::mem::swap(merged, &mut other);
    } else if other.has_provisioning() {
        (merged.name, merged.folder) = (files.name(folder), folder.to_owned());
        (merged.certainty, merged.basis, merged.is_cluster) = (Certainty::Guessed, Basis::Layout, false);
    } else if !merged.has_provisioning() && !merged.is_cluster {
        merged.name = files.name(folder);
    }
    merged.guessed_files.append(&mut other.guessed_files);
    if merged.basis == Basis::Layout {
        merged.units.append(&mut other.units);
    } else {
        merged.take_guessed(other.units);
    }
}

/// The files of one folder are one set, unless their repeats show them to be alternatives.
fn merge_files(folder: &Path, units: Vec<Unit>, apart: &mut Vec<Group>, files: &Files) -> Option<Group> {
    let conflicts = conflicting(units.iter().map(std::slice::from_ref));
    let is_whole = |unit: &Unit| {
        let objects = &unit.content.objects;
        objects.iter().any(|object| object.kind.is_pool()) && objects.iter().any(|object| object.kind.is_class())
    };
    let is_alternative = |(&index, &copies): (&usize, &usize)| {
        let unit = &units[index];
        copies > 2
            || unit.kind == SourceKind::Heredoc
            || unit.content.objects.iter().any(|object| object.partial || object.root.holds_unknown())
            || names::is_alternative(&unit.path)
    };
    // A cluster is on one cloud.
    let pools = conflicts.keys().flat_map(|&index| &units[index].content.objects);
    let class_kinds: BTreeSet<_> = pools.filter_map(|pool| Some(ClassRef::of(pool)?.kind?.value)).collect();
    let are_alternatives = conflicts.iter().any(is_alternative)
        || class_kinds.len() > 1
        || conflicts.keys().all(|&index| is_whole(&units[index]))
        || files.layout().as_example(folder).is_some();

    let alone = |unit: Unit| Group::of(files.name(&unit.path), &unit.path.clone(), vec![unit], Certainty::Guessed);
    let (mut rest, before) = (Vec::new(), apart.len());
    for (index, unit) in units.into_iter().enumerate() {
        if are_alternatives && conflicts.contains_key(&index) {
            apart.push(alone(unit));
        } else {
            rest.push(unit);
        }
    }
    pair_by_name(&mut apart[before..]);
    let group = (!rest.is_empty()).then(|| Group::of(files.name(folder), folder, rest, Certainty::Guessed))?;
    if apart.len() == before {
        return Some(group);
    }
    // What is left beside alternatives is no whole cluster either: each file stands alone, and they lend to each other.
    apart.extend(group.provisioning_units().cloned().map(alone));
    lend(&group, &mut apart[before..]);
    None
}
