//! The controller's interruption queue, against the one that the repo makes.

use super::examples::{eks, karpenter, nodes, queue};
use super::requests::setting;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::provider::controller::INTERRUPTION_QUEUE;
use crate::model::cloud::{Cloud, Name};
use crate::model::controller::Controller;

rules! {
    /// The controller is told another interruption queue than the one that the repo makes.
    ///
    /// It then does not start, or drains no node before EC2 takes it away.
    WRONG_QUEUE = "cloud/wrong-queue", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: demo}"), eks!([], karpenter!("21.3.1"))),
    good: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: Karpenter-demo}"), eks!([], karpenter!("21.3.1")));

    /// The repo makes the controller's interruption queue, and EC2's notices do not reach it.
    ///
    /// That takes EventBridge rules, and a policy on the queue that lets them write. Without either the queue stays
    /// empty, so no node is drained before EC2 takes it away.
    SILENT_QUEUE = "cloud/silent-queue", Warning, Runtime,
    bad: concat!(nodes!("settings: {clusterName: demo, interruptionQueue: notices}"), eks!([], queue!())),
    good: concat!(
        nodes!("settings: {clusterName: demo, interruptionQueue: notices}"),
        eks!([], queue!(), "resource \"aws_cloudwatch_event_target\" \"spot\" {\n  arn = aws_sqs_queue.karpenter.arn\n}\n"),
        "resource \"aws_sqs_queue_policy\" \"karpenter\" {\n  policy = jsonencode({\n",
        "    Statement = [{ Effect = \"Allow\", Action = \"sqs:SendMessage\", Principal = { Service = \"events.amazonaws.com\" } }]\n  })\n}\n"
    );
}

pub(super) fn silent_queue(controller: Controller, cloud: &Cloud) -> Option<Finding> {
    let told = setting(controller, INTERRUPTION_QUEUE)?;
    let made = cloud.certain(|stack| &stack.queues).find(|queue| queue.text == told.text)?;
    if cloud.is_open() || cloud.is_given(&made.text) {
        return None;
    }
    if cloud.any(|stack| stack.routes_events) {
        return closed_queue(made, &told, cloud);
    }
    let message = format!("nothing sends EC2's notices to the queue `{made}`, so Karpenter handles no interruption");
    let help = "add EventBridge rules for spot interruptions, rebalance recommendations, state changes and health events, with the queue as their target";
    Some(SILENT_QUEUE.at(made.span, message).related(told.span, "the controller reads it").help(help))
}

fn closed_queue(made: &Name, told: &Name, cloud: &Cloud) -> Option<Finding> {
    if cloud.possible(|stack| &stack.queue_policies).any(|it| it.may_grant("sqs:SendMessage", "events.amazonaws.com")) {
        return None;
    }
    let message =
        format!("no policy lets EventBridge write to the queue `{made}`, so Karpenter handles no interruption");
    let help = "add an `aws_sqs_queue_policy` that allows `events.amazonaws.com` `sqs:SendMessage`";
    Some(SILENT_QUEUE.at(made.span, message).related(told.span, "the controller reads it").help(help))
}

pub(super) fn wrong_queue(controller: Controller, cloud: &Cloud) -> Option<Finding> {
    let (told, made) = (setting(controller, INTERRUPTION_QUEUE)?, cloud.certain(|stack| &stack.queues).next()?);
    if cloud.is_open()
        || told.is_stand_in()
        || cloud.possible(|stack| &stack.queues).any(|queue| queue.may_be(&told.text))
        || cloud.is_given(&told.text)
    {
        return None;
    }
    let message = format!("the repo makes no queue `{told}`, so Karpenter handles no interruption");
    Some(
        WRONG_QUEUE
            .at(told.span, message)
            .related(made.span, format!("this makes `{made}`"))
            .help(format!("write `{made}`")),
    )
}
