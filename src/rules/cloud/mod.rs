//! The pools, the classes and the controller, against the cloud resources that the repo defines.

mod auto_mode;
mod credentials;
mod examples;
mod network;
mod node_role;
mod permissions;
mod placement;
mod queue;
mod reach;
mod requests;
mod volume_key;

use requests::Caller;

use super::surroundings::{Surroundings, add_for};
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::diagnostic::{Dependence, Evidence};
use crate::k8s::object::Kind;
use crate::k8s::provider::Provider;
use crate::model::class::ec2::Ec2Class;
use crate::model::cloud::{ControllerPlace, Name};

pub(super) static CATEGORY: &[&[&Rule]] = &[
    node_role::RULES,
    credentials::RULES,
    permissions::RULES,
    queue::RULES,
    volume_key::RULES,
    network::RULES,
    reach::RULES,
    placement::RULES,
    auto_mode::RULES,
];

pub(super) fn check(around: &Surroundings) -> Findings {
    let (cluster, mut out) = (around.cluster, Findings::default());
    if cluster.cloud.joined.is_empty() || matches!(cluster.cloud.controller, ControllerPlace::Lent) {
        return out;
    }
    let controller =
        if around.controllers.is_empty() { cluster.cloud.borrowed_controller() } else { around.sole_controller() };
    let controller = controller.filter(|controller| controller.provider == Provider::Aws);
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
    let wrong_queue = controller.and_then(|controller| queue::wrong_queue(controller, cluster.cloud));
    let lacking = identity.and_then(|role| {
        let caller = Caller::of(controller, role, cluster)?;
        Some(permissions::missing(&caller, role, wrong_queue.is_some(), cluster.cloud))
    });
    let lacking = lacking.unwrap_or_default();
    if cluster.classes.is_empty() && cluster.pools.is_empty() {
        out.findings.extend(network::check_discovery_tags(cluster.cloud));
    }
    match controller {
        Some(controller) => {
            let findings = [
                credentials::check(controller, around),
                wrong_queue,
                queue::silent_queue(controller, cluster.cloud),
                placement::no_node(controller, cluster),
            ];
            add_for(&mut out, controller.install, findings.into_iter().flatten().chain(lacking));
        }
        None => out.findings.extend(lacking),
    }
    for finding in &mut out.findings {
        finding.evidence = finding.evidence.max(Evidence::SameCluster);
    }
    out.depending_on(Dependence::PoolsAndClasses)
}

/// The name that a class gives as its role or its instance profile, unless that is left to be filled in.
fn role_or_profile(spec: Ec2Class) -> Option<Name> {
    let written = [spec.role(), spec.instance_profile()].into_iter().filter_map(|field| field.template());
    written.map(Name::from).find(|name| !name.text.is_empty()).filter(|name| !name.is_stand_in())
}
