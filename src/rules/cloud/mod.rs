//! The pools, the classes and the controller, against the cloud resources that the repo defines.

mod auto_mode;
mod credentials;
mod examples;
mod network;
mod node_role;
mod permissions;
mod placement;
mod volume_key;

use super::surroundings::{Surroundings, add_for};
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::diagnostic::{Dependence, Evidence};
use crate::k8s::object::Kind;
use crate::k8s::provider::Provider;

pub(super) static CATEGORY: &[&[&Rule]] = &[
    node_role::RULES,
    credentials::RULES,
    permissions::RULES,
    volume_key::RULES,
    network::RULES,
    placement::RULES,
    auto_mode::RULES,
];

pub(super) fn check(around: &Surroundings) -> Findings {
    let (cluster, mut out) = (around.cluster, Findings::default());
    if cluster.cloud.joined.is_empty() {
        return out;
    }
    let controller = around.sole_controller().filter(|controller| controller.provider == Provider::Aws);
    let identity = cluster.cloud.controller_role(controller);
    for class in &cluster.classes {
        let Some(spec) = class.as_aws() else { continue };
        let is_auto = class.object.kind == Kind::AutoNodeClass;
        if let Some(finding) = auto_mode::off_for_class(class, cluster.cloud) {
            out.add(class.object, finding);
            continue;
        }
        // A role that is wrong cannot be passed either, and one finding says enough.
        let of_role = node_role::check(class, spec, cluster);
        let passing = || permissions::cannot_pass(spec, identity.filter(|_| !is_auto)?, cluster.cloud);
        out.add_all(class.object, of_role.or_else(passing));
        out.add_all(class.object, network::check(spec, around));
        out.add_all(
            class.object,
            identity.filter(|_| !is_auto).and_then(|role| volume_key::check(spec, role, cluster.cloud)),
        );
    }
    for pool in &cluster.pools {
        out.add_all(pool.object, placement::other_region(pool, cluster.cloud));
        out.add_all(pool.object, auto_mode::check_pool(pool, cluster));
    }
    if let Some(controller) = controller {
        let findings = [
            credentials::check(controller, around),
            permissions::wrong_queue(controller, cluster.cloud),
            permissions::silent_queue(controller, cluster.cloud),
            placement::no_node(controller, cluster),
        ];
        let has_wrong_queue = findings[1].is_some();
        let lacking = identity.and_then(|role| permissions::missing(controller, role, has_wrong_queue, cluster));
        add_for(&mut out, controller.install, findings.into_iter().chain([lacking]).flatten());
    }
    for finding in &mut out.findings {
        finding.evidence = finding.evidence.max(Evidence::SameCluster);
    }
    out.depending_on(Dependence::PoolsAndClasses)
}
