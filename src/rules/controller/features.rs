//! What the manifests and other add-ons rely on, and the controller's settings do not give.

use super::interruptions;
use crate::base::source::Span;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::facts::addon::Addon;
use crate::facts::catalog::header;
use crate::facts::provider::controller;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::{Provider, Releases};
use crate::model::controller::Addressing;
use crate::model::controller::{Controller, parse_bool};
use crate::model::{Pool, Setting};
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::{Surroundings, add_for};
use crate::simulate::launch::allowed_on;
use crate::simulate::workload::Targeting;

rules! {
    /// A manifest uses a feature whose gate is off in the controller.
    ///
    /// The API server admits it all the same. A NodeOverlay then changes nothing, a pool with `replicas` launches no
    /// node, and `capacityReservationSelectorTerms` selects no reservation. `ReservedCapacity` is on by default from 1.6.
    /// From 1.7 Karpenter also launches no node for a pod with `resourceClaims`, unless it is told to heed them.
    /// As a note: a pool of spot nodes asks for consolidation, and `SpotToSpotConsolidation` is off.
    GATE_OFF = "controller/gate-off", Warning, Runtime,
    bad: concat!("# NodePool spec\nreplicas: 3\n", release!("karpenter", "1.8.2", "settings: {clusterName: demo}")),
    good: concat!("# NodePool spec\nreplicas: 3\n", release!("karpenter", "1.8.2", "settings: {clusterName: demo, featureGates: {staticCapacity: true}}"));

    /// The VPC CNI keeps one of each node's interfaces from pods, and Karpenter still counts pods on it.
    ///
    /// Custom networking does that, and so do security groups for pods. Karpenter then packs more pods on a node than
    /// get an address, and the last stay in `ContainerCreating`. Prefix delegation, or a `maxPods` on every pool, makes the setting needless.
    RESERVED_ENIS = "controller/reserved-enis", Warning, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo}"), release!("aws-vpc-cni", "1.20.1", "env: {AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: \"true\"}")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, reservedENIs: \"1\"}"), release!("aws-vpc-cni", "1.20.1", "env: {AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: \"true\"}"));

    /// A class has `role`, and the controller is told that its VPC is isolated.
    ///
    /// Karpenter makes the role's instance profile through IAM. If the VPC has no way out, the class is never ready. It
    /// is a note, since `isolatedVPC` is also set only to turn off price look-ups.
    ISOLATED_ROLE = "controller/role-in-isolated-vpc", Note, Runtime,
    bad: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo, isolatedVPC: true}")),
    good: concat!(pool!(), release!("karpenter", "1.8.2", "settings: {clusterName: demo}"));
}

pub(super) fn check(around: &Surroundings, controller: Controller, out: &mut Findings) {
    let cluster = around.cluster;
    let pools: Vec<_> =
        cluster.pools.iter().filter(|pool| pool.object.target.provider == controller.provider).collect();
    let mut needs = |object: &Object, span: Option<Span>, gate: &str, outcome: &str| {
        out.add_all(object, span.and_then(|span| gate_off(controller, span, gate, &format!("{object} {outcome}"))));
    };
    for overlay in cluster.of_kind(Kind::NodeOverlay) {
        needs(overlay, Some(overlay.name_span()), "NodeOverlay", "changes no price or capacity");
    }
    for pool in pools.iter().filter(|pool| pool.replicas().is_set()) {
        needs(pool.object, pool.replicas().span(), "StaticCapacity", "has `replicas` and launches no node");
    }
    for class in &cluster.classes {
        let terms = class.ec2().unwrap_or_default().reservation_terms();
        if !terms.is_blank() {
            needs(class.object, terms.key_span(), "ReservedCapacity", "uses none of the reservations that it selects");
        }
    }
    ignored_claims(around, controller, out);
    if controller.provider == Provider::Aws {
        add_for(out, controller.install, reserved_interface(around, controller, &pools));
        interruptions::check(around, controller, &pools, out);
        roles_without_iam(around, controller, out);
        add_for(out, controller.install, spot_never_replaced(controller, &pools));
    }
}

fn gate_off(controller: Controller, span: Span, name: &str, outcome: &str) -> Option<Finding> {
    let gate = controller.gate(name).filter(|gate| !gate.is_on)?;
    let facts = controller.facts.gates.iter().find(|facts| facts.name == name)?;
    let help = match controller.setting(controller::FEATURE_GATES) {
        Setting::Unset if controller.install.object().is_none() => {
            format!("set `settings.featureGates.{}: true` in Karpenter's values", facts.key())
        }
        _ => format!("put `{name}=true` in the controller's FEATURE_GATES"),
    };
    let finding = GATE_OFF.at(span, format!("{outcome}, because Karpenter's {name} feature gate is off"));
    let finding = match gate.span {
        Some(span) => finding.related(span, "turned off here"),
        None => finding.related(controller.install.span(), "it is off by default in this release"),
    };
    Some(finding.help(help).rests_on(Evidence::SameCluster))
}

fn spot_never_replaced(controller: Controller, pools: &[&Pool]) -> Option<Finding> {
    let asks_for_it = |pool: &&&Pool| {
        let policy = pool.consolidation_policy();
        allowed_on(&pool.requirements, header::CAPACITY_TYPE).members() == Some(&["spot"])
            && policy.value().is_some_and(|policy| policy.ends_with("Underutilized"))
            && !policy.is_defaulted()
    };
    let pool = pools.iter().find(asks_for_it)?;
    let outcome = format!("a spot node of {} is never replaced with a cheaper one", pool.object);
    Some(gate_off(controller, pool.consolidation_policy().span()?, "SpotToSpotConsolidation", &outcome)?.advice())
}

fn roles_without_iam(around: &Surroundings, controller: Controller, out: &mut Findings) {
    let Setting::Set(switch) = controller.setting(controller::ISOLATED_VPC) else { return };
    if parse_bool(&switch.value) != Some(true) {
        return;
    }
    for class in &around.cluster.classes {
        let Some(role) = class.ec2().and_then(|spec| spec.role().key_span()) else { continue };
        let message = format!(
            "Karpenter needs IAM to make an instance profile for `role`, so {} is never ready if the VPC has no way out",
            class.object
        );
        let finding = ISOLATED_ROLE.at(role, message).related(switch.span, "this says that the VPC is isolated");
        let help = "make the profile yourself, and name it in `instanceProfile` in place of `role`";
        out.add(class.object, finding.help(help).rests_on(Evidence::SameCluster));
    }
}

fn ignored_claims(around: &Surroundings, controller: Controller, out: &mut Findings) {
    let Some(scheduler) = &around.scheduler else { return };
    let is_ignoring = match controller.setting(controller::IGNORE_DRA) {
        Setting::Set(switch) => parse_bool(&switch.value) == Some(true),
        Setting::Unset => controller.install.is_complete(),
        Setting::Unknown => false,
    };
    // A pool with `replicas` has its nodes whatever the pods ask for.
    let has_static_pool = around.cluster.pools.iter().any(|pool| !pool.replicas().is_unset());
    if !is_ignoring || has_static_pool || !controller.is_in(Releases::since(1, 7)) {
        return;
    }
    for workload in around.cluster.workloads().filter(|workload| !workload.is_daemon()) {
        let claims = workload.pod().resource_claims();
        let (Some(span), false) = (claims.key_span(), claims.is_blank() || claims.is_unknown()) else { continue };
        if scheduler.pod(workload.object).is_none_or(|pod| scheduler.targeting(&pod) < Targeting::Karpenter) {
            continue;
        }
        let message = format!(
            "Karpenter launches no node for {}, because it ignores pods with `resourceClaims`",
            workload.object
        );
        let help = if controller.is_in(Releases::since(1, 14)) {
            format!("set `{}` to false", controller.name_of(controller::IGNORE_DRA))
        } else {
            "request the device under `resources`, or run the pods on a pool with `replicas`".to_owned()
        };
        let finding = GATE_OFF.at(span, message).related(controller.install.span(), "the controller");
        out.add(workload.object, finding.help(help).rests_on(Evidence::SameCluster));
    }
}

/// The CNI's switches that take an interface from a node's pods.
const TAKE_AN_INTERFACE: [(&str, &str); 2] =
    [("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", "custom networking"), ("ENABLE_POD_ENI", "security groups for pods")];

fn reserved_interface(around: &Surroundings, controller: Controller, pools: &[&Pool]) -> Option<Finding> {
    let cni = around.installs_of(Addon::VpcCni).find(|cni| cni.switch("ENABLE_PREFIX_DELEGATION") == Some(false))?;
    let (switch, feature) = TAKE_AN_INTERFACE.into_iter().find_map(|(variable, feature)| match cni.env(variable) {
        Setting::Set(switch) if switch.value == "true" => Some((switch, feature)),
        _ => None,
    })?;
    let span = match controller.setting(controller::RESERVED_ENIS) {
        Setting::Set(count) if count.value == "0" => count.span,
        Setting::Unset if controller.install.is_complete() => controller.install.span(),
        _ => return None,
    };
    if around.cluster.tuning().addressing > Addressing::Interfaces {
        return None;
    }
    let pool = pools.iter().find(|pool| around.cluster.kubelet_of(pool).max_pods().is_unset())?;
    let message = format!(
        "the VPC CNI keeps one network interface of each node for {feature}, and Karpenter still counts its addresses, so the last pods on a full node of {} never start",
        pool.object
    );
    let help = format!("set `{}` to \"1\"", controller.name_of(controller::RESERVED_ENIS));
    Some(
        RESERVED_ENIS
            .at(span, message)
            .related(switch.span, "turned on here")
            .help(help)
            .rests_on(Evidence::SameCluster),
    )
}
