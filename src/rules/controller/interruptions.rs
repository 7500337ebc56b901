//! Who drains a node before EC2 takes it: Karpenter, the node termination handler, both or neither.

use crate::base::source::Span;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::facts::addon::Addon;
use crate::facts::catalog::header;
use crate::facts::provider::controller::INTERRUPTION_QUEUE;
use crate::model::addon::Install;
use crate::model::controller::Controller;
use crate::model::{Pool, Setting};
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::{Surroundings, add_for};

rules! {
    /// Spot nodes are drained for no reason, or not drained before EC2 takes them.
    ///
    /// The node termination handler drains on a rebalance recommendation, and Karpenter, not knowing why, launches the
    /// same type again. Or both read one queue, so each misses the events that the other takes.
    /// As a note: a pool allows spot, and the controller has no interruption queue.
    INTERRUPTIONS = "controller/interruptions", Warning, Runtime,
    bad: concat!(
        pool!("requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]"),
        release!("karpenter", "1.8.2", "settings: {clusterName: demo, interruptionQueue: demo}"),
        release!("aws-node-termination-handler", "0.27.2", "enableRebalanceDraining: true")
    ),
    good: concat!(
        pool!("requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]"),
        release!("karpenter", "1.8.2", "settings: {clusterName: demo, interruptionQueue: demo}")
    );
}

pub(super) fn check(around: &Surroundings, controller: Controller, pools: &[&Pool], out: &mut Findings) {
    let mut requirements = pools.iter().flat_map(|pool| &pool.requirements);
    let spot =
        requirements.find(|required| required.key == header::CAPACITY_TYPE && required.allowed().contains("spot"));
    for handler in around.installs_of(Addon::TerminationHandler) {
        let finding = shared_queue(controller, handler).or_else(|| rebalance_loop(handler, spot?.span));
        add_for(out, handler, finding.map(|finding| finding.rests_on(Evidence::SameCluster)));
    }
    if !around.has(Addon::TerminationHandler) {
        add_for(out, controller.install, spot.and_then(|spot| no_queue(controller, spot.span)));
    }
}

fn shared_queue(controller: Controller, handler: Install) -> Option<Finding> {
    let Setting::Set(queue) = controller.setting(INTERRUPTION_QUEUE) else { return None };
    let url = handler.values().queue_url().get().filter(|url| url.value.rsplit('/').next() == Some(&queue.value))?;
    let message =
        "the node termination handler reads Karpenter's queue, so each misses the events that the other takes";
    let finding = INTERRUPTIONS.at(url.span, message).related(queue.span, "Karpenter's queue");
    Some(finding.help("remove the handler, or give it a queue of its own"))
}

fn rebalance_loop(handler: Install, spot: Span) -> Option<Finding> {
    let span = match handler.env("ENABLE_REBALANCE_DRAINING") {
        Setting::Set(switch) if switch.value == "true" => switch.span,
        _ => handler.values().drains_on_rebalance().span_if(true)?,
    };
    let message = "the node termination handler drains a spot node when EC2 advises it, and Karpenter may launch the same type again, so nodes are replaced in a loop";
    let finding = INTERRUPTIONS.at(span, message).related(spot, "this pool allows spot");
    Some(finding.help("give the termination handler `enableRebalanceDraining: false`"))
}

fn no_queue(controller: Controller, spot: Span) -> Option<Finding> {
    if !matches!(controller.setting(INTERRUPTION_QUEUE), Setting::Unset) || !controller.install.is_complete() {
        return None;
    }
    let message = "Karpenter has no interruption queue, so it does not drain a spot node before EC2 takes it";
    let finding = INTERRUPTIONS.at(controller.install.span(), message).advice().related(spot, "this pool allows spot");
    Some(finding.help(format!("name an SQS queue for EC2's events in `{}`", controller.name_of(INTERRUPTION_QUEUE))))
}
