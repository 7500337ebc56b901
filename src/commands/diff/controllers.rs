//! Karpenter's controller on both sides: its settings, and where it comes or goes.

use super::change::Action;
use super::surroundings::{Pair, Subject, Surrounding};
use crate::base::sole;
use crate::facts::addon::Addon;
use crate::facts::provider::controller::reads;
use crate::load::project::{AdmittedScope, Project};
use crate::model::Cluster;
use crate::model::addon::Install;
use crate::model::controller::Controller;
use crate::simulate::drift::fields::{FieldChange, compare_trees};

/// Those of any provider. A release of the chart counts before a Deployment, which is then most likely a copy of its output.
fn installs<'c>(cluster: &'c Cluster) -> Vec<Install<'c>> {
    let mut all = cluster.installs();
    all.retain(|install| install.is(Addon::Karpenter));
    if !all.iter().all(is_wrapper) {
        all.retain(|install| !is_wrapper(install));
    }
    if all.iter().any(|install| install.object().is_none()) {
        all.retain(|install| install.object().is_none());
    }
    all
}

/// A chart of that name that has Karpenter's own as a dependency, and a version of its own.
fn is_wrapper(install: &Install) -> bool {
    !install.values().wrapped_karpenter().is_unset()
}

pub(super) fn install_of<'c>(cluster: &'c Cluster) -> Option<Install<'c>> {
    sole(installs(cluster)).filter(|install| !is_wrapper(install))
}

/// The only one, if it is a bundled provider's.
pub(super) fn controller_of<'c>(cluster: &'c Cluster) -> Option<Controller<'c>> {
    sole(cluster.controllers(&installs(cluster)))
}

fn has_controller(cluster: &Cluster) -> bool {
    !installs(cluster).is_empty()
}

/// The scopes with a controller that is not in the scope of that name on the other side.
fn unpaired(side: &Project, is_paired: impl Fn(usize) -> bool) -> Vec<(usize, &AdmittedScope)> {
    let scopes = side.scopes.iter().enumerate();
    scopes.filter(|(position, admitted)| !is_paired(*position) && has_controller(&side.cluster(admitted))).collect()
}

/// The changes to controllers, and a pair for each one that has moved to a scope of another name.
pub(super) fn compare<'p>([base, project]: [&'p Project; 2], pairs: &[Pair]) -> (Vec<Surrounding>, Vec<Pair<'p>>) {
    let lasting: Vec<_> = pairs.iter().filter(|pair| has_controller(&pair.old) && has_controller(&pair.new)).collect();
    let mut gone = unpaired(base, |position| lasting.iter().any(|pair| pair.base_position == position));
    let come = unpaired(project, |position| lasting.iter().any(|pair| pair.position == position));
    let (is_one_for_one, mut moved, mut found) = (gone.len() == 1 && come.len() == 1, Vec::new(), Vec::new());
    for (position, now) in come {
        let cluster = project.cluster(now);
        let name = cluster.name_in_controller();
        let is_same = |(_, was): &(usize, &AdmittedScope)| {
            is_one_for_one || name.is_some() && base.cluster(was).name_in_controller() == name
        };
        match gone.iter().position(is_same).map(|index| gone.remove(index)) {
            Some((base_position, _)) => moved.push(Pair::new([base, project], [base_position, position])),
            None => found.push(whole(Action::Create, now, &cluster)),
        }
    }
    for (position, was) in gone {
        let leaves_pools = pairs.iter().any(|pair| pair.base_position == position && !pair.new.pools.is_empty());
        found.push(Surrounding { is_loss: leaves_pools, ..whole(Action::Delete, was, &base.cluster(was)) });
    }
    let edits = lasting.into_iter().map(edit).chain(moved.iter().map(edit));
    found.extend(edits.filter(|edit| !edit.fields.is_empty()));
    (found, moved)
}

fn whole(action: Action, admitted: &AdmittedScope, cluster: &Cluster) -> Surrounding {
    let all = install_of(cluster).and_then(|install| install.settings().node());
    let fields = if action == Action::Create { compare_trees(None, all) } else { compare_trees(all, None) };
    let scope = Some(admitted.scope.name.as_str()).filter(|name| *name != ".").unwrap_or_default();
    Surrounding { action, ..Surrounding::new(scope, Subject::Controller, "karpenter", fields) }
}

fn edit(pair: &Pair) -> Surrounding {
    let [old, new] = [&pair.old, &pair.new].map(installs);
    let mut fields = Vec::new();
    if old.len() != new.len() {
        fields.push(FieldChange::of_key("releases", old.len().into(), new.len().into()));
    } else {
        // Several in one scope are for clusters that were not told apart, and keep their order.
        let is_only = old.len() == 1;
        for sides in old.into_iter().zip(new).map(<[Install; 2]>::from) {
            let [from, to] = sides.map(|install| install.version().map(|version| version.value));
            // Any other new version is an upgrade.
            if from != to
                && !(is_only && sides.iter().all(|install| install.release().is_some() && !is_wrapper(install)))
            {
                fields.push(FieldChange::of_key("version", from.into(), to.into()));
            }
            fields.extend(compare_trees(sides[0].settings().node(), sides[1].settings().node()));
        }
    }
    let charts = [&pair.old, &pair.new].map(controller_of);
    let is_read = |key: &str| ["releases", "version"].contains(&key) || charts.iter().any(|it| may_read(*it, key));
    fields.retain(|field| field.keys().next().is_none_or(is_read));
    Surrounding::new(pair.name, Subject::Controller, "karpenter", fields)
}

/// A file of values may be shared with another chart, such as the one that makes the pools.
fn may_read(controller: Option<Controller>, key: &str) -> bool {
    let Some(controller) = controller else { return true };
    let is_known_chart = controller.install.object().is_none()
        && controller.release.is_none_or(|release| controller.facts.releases.contains(release.value))
        && (controller.is_official() || controller.install.address().is_none());
    !is_known_chart || reads(controller.facts.top_keys, key).is_some()
}
