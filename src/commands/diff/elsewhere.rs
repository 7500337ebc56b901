//! Changes made elsewhere that may reach a pool: in another scope, in the cloud, or in a file that nothing ties to a cluster.

use rustc_hash::FxHashMap;

use super::controllers::controller_of;
use super::surroundings::{Pair, Subject, Surrounding};
use super::uncompared::Uncompared;
use super::upgrades::{Component, Upgrade};
use super::{Action, Change, Plan, cloud, foreign, identity};
use crate::base::paths::relative;
use crate::load::project::Project;
use crate::load::revision::BothSides;
use crate::load::versions;
use crate::model::{Cluster, Pool};
use crate::simulate::drift::{self, Replaces};

/// Notes that each pool for which there is a reason may be replaced.
fn doubt(plan: &mut Plan, project: &Project, reason_for: impl Fn(&Cluster, &Pool) -> Option<String>) {
    for admitted in &project.scopes {
        let cluster = project.cluster(admitted);
        let scope = if plan.is_one_cluster { "" } else { &admitted.scope.name };
        for pool in cluster.pools.iter().filter(|pool| !pool.object.context) {
            let Some(reason) = reason_for(&cluster, pool) else { continue };
            let key = identity(&pool.object.id);
            match plan.changes.iter_mut().find(|change| change.key == key && change.scope == scope) {
                Some(change) if change.action == Action::Update => change.add_reason(Replaces::Unknown, reason),
                Some(_) => {}
                None => {
                    let mut change = Change::new(pool.object, Action::Update, scope);
                    change.add_reason(Replaces::Unknown, reason);
                    plan.changes.push(change);
                }
            }
        }
    }
}

/// A class that no pool of its scope uses may be that of another scope's pools, which borrow it or have none.
pub(super) fn of_classes(plan: &mut Plan, project: &Project) {
    let unused = plan.changes.iter().filter(|it| it.role.is_class() && it.node_pools.is_empty() && it.may_replace());
    let unused: FxHashMap<_, _> = unused.map(|class| (class.name.clone(), class.scope.clone())).collect();
    if unused.is_empty() {
        return;
    }
    doubt(plan, project, |cluster, pool| {
        let (class, home) = unused.get_key_value(pool.class_ref?.name?.value)?;
        let is_its_own = cluster.class_of(pool).is_some_and(|class| !class.object.context);
        (!is_its_own).then(|| format!("its class may be the \"{class}\" that changes in {home}"))
    });
}

/// A node drifts when its class selects other security groups than it has, or no longer selects its subnet.
/// Which of them exist is the cloud's to tell: one that is only written under another address is the same.
pub(super) fn of_selection(plan: &mut Plan, project: &Project, pair: &Pair, changed: &[Surrounding]) {
    for Surrounding { kind, name, fields, .. } in changed {
        for field in fields.iter().filter(|field| *kind == Subject::SecurityGroup || field.to.is_null()) {
            let Some(class) = field.key_under(cloud::SELECTED_BY) else { continue };
            let verb = if field.to.is_null() { "no longer selects" } else { "now selects" };
            doubt(plan, project, |cluster, pool| {
                let is_here = std::ptr::eq(cluster.objects, pair.new.objects);
                let uses_it = cluster.class_of(pool).is_some_and(|it| it.object.id.name == class);
                (is_here && uses_it).then(|| format!("its class \"{class}\" {verb} {kind}/{name}"))
            });
        }
    }
}

/// An upgrade in a scope without pools may be that of the pools whose own scope does not tell their release.
pub(super) fn of_upgrade(plan: &mut Plan, project: &Project, pair: &Pair, upgrade: &Upgrade) {
    if !pair.new.pools.is_empty() {
        return;
    }
    let home = &project.scopes[pair.position].scope.name;
    if upgrade.component == Component::Kubernetes {
        return of_kubernetes(plan, project, home, &upgrade.to);
    }
    let [Some(from), Some(to)] = [&pair.old, &pair.new].map(controller_of) else { return };
    let Some((before, after)) = from.release.zip(to.release) else { return };
    for cause in drift::of_releases(to.provider, before.value, after.value) {
        doubt(plan, project, |cluster, pool| {
            // Where the repo's one pin decides the pool's release, the comparison of the pool has told it.
            let target = pool.object.target;
            let is_open = controller_of(cluster).is_none() && target.provider == to.provider && !target.pinned;
            is_open.then(|| format!("its controller may be the one in {home}, and {}", cause.reason))
        });
    }
}

fn of_kubernetes(plan: &mut Plan, project: &Project, home: &str, version: &str) {
    doubt(plan, project, |cluster, pool| {
        let (why, _) = drift::of_kubernetes(cluster, pool).filter(|_| cluster.kubernetes_version().is_none())?;
        Some(format!("its cluster may be the one that {home} takes to Kubernetes {version}, and {why}"))
    });
}

/// The versions that change in a file, and that no upgrade of the plan accounts for.
pub(super) fn of_versions(plan: &mut Plan, sides: &BothSides) {
    let project = &sides.now.project;
    let is_told = |plan: &Plan, component, to: &str| {
        plan.with_switched_on()
            .flat_map(|it| &it.upgrades)
            .any(|it| it.component == component && it.to.trim_start_matches('v') == to)
    };
    // It may be the version of a chart that wraps Karpenter's.
    let is_installed = |version: &str| {
        let releases = project.scopes.iter().flat_map(|admitted| &admitted.scope.releases);
        let mut wrappers = releases.filter(|release| release.values.has(foreign::WRAPPED));
        wrappers.any(|release| release.version.as_ref().is_some_and(|it| it.value == version))
    };
    for path in sides.changed.iter().filter(|path| versions::may_count_in(&relative(&sides.request.cwd, path))) {
        let (file, texts) = (sides.name_of(path), sides.texts(path));
        if let Some([from, to]) = versions::of_kubernetes(&texts)
            && !is_told(plan, Component::Kubernetes, &to)
        {
            of_kubernetes(plan, project, &file, &to);
            let component = Component::Kubernetes;
            plan.upgrades.push(Upgrade { scope: String::new(), component, from, to, steps: Vec::new() });
        }
        if let Some([from, to]) = versions::of_karpenter(&texts)
            && !is_told(plan, Component::Karpenter, &to)
            && sides.base.pins.is_empty()
            && !is_installed(&to)
        {
            let reason = format!(
                "it seems to take Karpenter from {from} to {to}, and no release that is followed has that version; \
                 `--upgrade-karpenter {to}` plans it"
            );
            plan.uncompared.push(Uncompared { scope: String::new(), file, reason });
        }
    }
}
