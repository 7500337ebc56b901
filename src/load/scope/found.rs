//! The clusters that deployers show, and what each is called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::group::{Basis, Group, conflicting};
use crate::base::paths::{file_name, parent, shared_depth};
use crate::k8s::object::Kind;
use crate::load::deploy::{Destination, SourceKind, Tool, Unit};
use crate::load::discover::Files;
use crate::load::eval::hcl::terragrunt;
use crate::load::guess::folders;
use crate::model::Certainty;

/// Takes out the units that have a destination, as one group for each.
pub fn by_destination(units: &mut Vec<Unit>, files: &Files) -> Vec<Group> {
    let mut clusters = BTreeMap::<Destination, Vec<Unit>>::new();
    let mut seen = FxHashSet::default();
    for unit in units.extract_if(.., |unit| unit.destination.is_some()) {
        let Some(destination) = unit.destination.clone() else { continue };
        // Two Terraform modules may each have a release of one name.
        let resource = unit.deployer.as_ref().filter(|it| it.tool == Tool::Terraform).map(|it| it.span);
        let is_new = seen.insert((destination.clone(), unit.name.clone(), unit.values_files.clone(), resource));
        if is_new || unit.deployer.is_none() {
            clusters.entry(destination).or_default().push(unit);
        }
    }
    // The config's `charts` may repeat what a deployer says.
    let deployed_charts: FxHashSet<_> = clusters.values().flatten().filter_map(chart_and_values).collect();
    units.retain(|unit| chart_and_values(unit).is_none_or(|release| !deployed_charts.contains(&release)));

    let mut groups = Vec::new();
    for (destination, units) in clusters {
        let folder = folder_of(&destination, &units, files);
        let name = match &destination {
            Destination::Named(name) | Destination::Server(name) => name.clone(),
            Destination::Local(path) => files.name(path),
            Destination::Module { path, repeat: 0 } => files.name(&without_tfvars(path)),
            Destination::Module { path, repeat } => files.name(&without_tfvars(path).join(format!("#{}", repeat + 1))),
        };
        let is_named = matches!(destination, Destination::Named(_) | Destination::Server(_));
        let is_bootstrapped =
            units.iter().filter_map(|unit| unit.deployer.as_ref()).any(|deployer| deployer.name == "flux-system");
        let conflicts = conflicting(units.iter().map(std::slice::from_ref));
        let mut group = Group {
            basis: Basis::Deployed(destination),
            is_cluster: is_named || is_bootstrapped,
            ..Group::of(name, &folder, units, Certainty::Known)
        };
        if group.is_cluster && (!conflicts.is_empty() || files.layout().as_example(&folder).is_some()) {
            group.certainty = Certainty::Guessed;
        } else if !conflicts.is_empty() {
            // Deployers that lie together, and that cannot all be applied, are for several clusters.
            for (index, unit) in std::mem::take(&mut group.units).into_iter().enumerate() {
                if !conflicts.contains_key(&index) {
                    group.units.push(unit);
                    continue;
                }
                let by = unit
                    .deployer
                    .as_ref()
                    .map(|by| format!("{} \"{}\" in {}", by.kind, by.name, files.sources().file(by.span.file).name));
                groups.push(Group {
                    basis: group.basis.clone(),
                    ..Group::of(by.unwrap_or(files.name(&unit.path)), &folder, vec![unit], Certainty::Known)
                });
            }
            group.certainty = Certainty::Guessed;
        }
        groups.push(group);
    }
    groups
}

/// `infra/prod` for `infra/prod.tfvars`, and `envs/prod` for `envs/prod/terraform.tfvars` or `envs/prod/terragrunt.hcl`.
pub fn without_tfvars(path: &Path) -> PathBuf {
    if path.ends_with(terragrunt::FILE_NAME) {
        return parent(path).to_owned();
    }
    match file_name(path).split_once(".tfvars") {
        Some(("terraform" | "variables" | "", _)) => parent(path).to_owned(),
        Some((stem, _)) => path.with_file_name(stem),
        None => path.to_owned(),
    }
}

fn chart_and_values(unit: &Unit) -> Option<(&Path, &[PathBuf])> {
    (unit.kind == SourceKind::Helm).then_some((&unit.path, &unit.values_files))
}

/// The folder that a group stands for: where its deployers lie.
fn folder_of(destination: &Destination, units: &[Unit], files: &Files) -> PathBuf {
    if let Destination::Local(path) | Destination::Module { path, .. } = destination {
        return path.ancestors().find(|folder| files.host().is_dir(folder)).unwrap_or(path).to_owned();
    }
    let mut folders = units.iter().filter_map(|unit| files.path_of(unit.deployer.as_ref()?.span)).map(parent);
    let first = folders.next().unwrap_or(&files.request.cwd);
    first.components().take(folders.map(|folder| shared_depth(folder, first)).min().unwrap_or(usize::MAX)).collect()
}

/// Splits the groups into those that stand apart, and those that the layout may merge with their neighbours.
/// A Terraform root also takes the workloads that lie in its folder.
pub fn take_neighbours(found: Vec<Group>, units: &mut Vec<Unit>, files: &Files) -> (Vec<Group>, Vec<Group>) {
    let is_module =
        |group: &Group| matches!(group.basis, Basis::Deployed(Destination::Module { .. })) && group.has_provisioning();
    // The only cluster that is named gets its pools from somewhere, and the repo's are the likely ones.
    let is_sole = found.iter().filter(|group| group.is_cluster).count() == 1;
    let (mut apart, seeds): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|group| is_module(group) || group.is_cluster && (group.has_provisioning() || !is_sole));
    let folders: BTreeSet<_> =
        apart.iter().filter(|group| is_module(group)).map(|group| group.folder.clone()).collect();
    let module_of = |unit: &Unit| unit.path.ancestors().find(|folder| folders.contains(*folder)).map(Path::to_owned);
    let is_apart = |unit: &Unit| {
        files
            .layout()
            .cluster_folder(&unit.path)
            .is_some_and(|folder| module_of(unit).is_none_or(|module| !module.starts_with(folder)))
    };
    for unit in
        units.extract_if(.., |unit| !unit.content.has_provisioning() && module_of(unit).is_some() && !is_apart(unit))
    {
        for group in
            apart.iter_mut().filter(|group| is_module(group) && Some(&group.folder) == module_of(&unit).as_ref())
        {
            group.take_guessed(vec![unit.clone()]);
        }
    }
    (apart, seeds)
}

/// A group in a folder such as `clusters/prod` is called `prod`. One that a deployer names so takes it in.
pub fn name_after_clusters(groups: &mut Vec<Group>, files: &Files) {
    let is_named =
        |group: &Group| matches!(group.basis, Basis::Deployed(Destination::Named(_) | Destination::Server(_)));
    for group in groups.iter_mut().filter(|group| !is_named(group)) {
        let Some(top) = files.layout().cluster_folder(&group.folder) else { continue };
        let mut around = group.folder.ancestors().take_while(|folder| folder.starts_with(top));
        // An overlay is known by its path, and a group that stands for one file by that.
        let is_plain_name = group.name == files.name(&group.folder);
        if let Some((folder, clue)) = around.find_map(|folder| Some((folder, folders::as_cluster(folder)?)))
            && is_plain_name
            && !parent(folder).ends_with("overlays")
        {
            group.name = file_name(folder).into();
            group.name_clue = Some(clue);
            group.is_cluster = true;
        }
    }
    let named: FxHashMap<_, _> = groups
        .iter()
        .enumerate()
        .filter(|(_, group)| is_named(group))
        .map(|(at, group)| (group.name.clone(), at))
        .collect();
    for index in 0..groups.len() {
        let Some(&host) =
            named.get(&groups[index].name).filter(|&&host| host != index && groups[index].basis == Basis::Layout)
        else {
            continue;
        };
        if !conflicting([host, index].into_iter().map(|at| &groups[at].units[..])).is_empty() {
            continue;
        }
        let (units, borrowed) = (std::mem::take(&mut groups[index].units), std::mem::take(&mut groups[index].borrowed));
        if groups[host].has_provisioning() {
            groups[host].take_guessed(units);
        } else {
            (groups[host].certainty, groups[host].borrowed) = (groups[index].certainty, borrowed);
            groups[host].units.extend(units);
        }
    }
    groups.retain(|group| !group.units.is_empty());
}

/// A Terraform root with classes and no pool is part of the one other cluster of its name, unless they clash.
pub fn join_modules(groups: &mut Vec<Group>) {
    let is_module = |group: &Group| matches!(group.basis, Basis::Deployed(Destination::Module { .. }));
    let mut namesakes = FxHashMap::<String, Vec<usize>>::default();
    for (at, group) in groups.iter().enumerate().filter(|(_, group)| group.is_cluster && !is_module(group)) {
        namesakes.entry(group.name.clone()).or_default().push(at);
    }
    for index in 0..groups.len() {
        let module = &groups[index];
        let Some(&[host]) = namesakes.get(&module.name).map(Vec::as_slice) else { continue };
        let has = |test: fn(Kind) -> bool| module.objects().any(|object| test(object.kind));
        let only_serves = is_module(module) && has(Kind::is_class) && !has(Kind::is_pool);
        if !only_serves || !conflicting([host, index].into_iter().map(|at| &groups[at].units[..])).is_empty() {
            continue;
        }
        let given: Vec<_> = module.objects().map(|object| object.id.clone()).collect();
        let units = std::mem::take(&mut groups[index].units);
        groups[host].borrowed.retain(|object| !given.contains(&object.id));
        groups[host].take_guessed(units);
    }
    groups.retain(|group| !group.units.is_empty());
}

/// Groups that came to one name go by their folders instead.
pub fn make_names_unique(groups: &mut [Group], files: &Files) {
    let mut counts = FxHashMap::<String, usize>::default();
    for group in groups.iter() {
        *counts.entry(group.name.clone()).or_default() += 1;
    }
    for group in groups.iter_mut().filter(|group| counts[&group.name] > 1 && group.is_cluster) {
        if matches!(group.basis, Basis::Layout | Basis::Deployed(Destination::Local(_) | Destination::Module { .. })) {
            group.name = files.name(&group.folder);
        }
    }
}
