//! Pods that must spread over more domains than their pools offer.

use std::collections::BTreeSet;

use crate::base::source::{Span, Spanned};
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::k8s::object::Object;
use crate::k8s::provider::canonical_key;
use crate::model::Workload;
use crate::model::workload::Spread;
use crate::rules::examples::{deployment, pool};
use crate::simulate::workload::{HOSTNAME, NodeClaimTemplate, Pod, Scheduler};

rules! {
    /// A workload's replicas must spread over a zone or another domain that none of its pools offers.
    ///
    /// Karpenter counts the domains of all pools, and not only of those that the pod selects, unless the pod's own
    /// affinity names the key. Once the others hold `maxSkew` pods each, the rest stay Pending. So do replicas beyond the
    /// number of domains under `minDomains` or a required anti-affinity. Where another pool lists no zones, a pod that has
    /// two zones gets a note, since the cluster may have no third.
    SPREAD = "workloads/unreachable-domain", Warning, Runtime,
    bad: concat!(
        pool!("requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b]}]"),
        deployment!([], ["topologySpreadConstraints:", "  - {maxSkew: 1, minDomains: 3, topologyKey: topology.kubernetes.io/zone,", "     whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: api}}}"])
    ),
    good: concat!(
        pool!("requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b]}]"),
        deployment!([], ["topologySpreadConstraints:", "  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone,", "     whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: api}}}"])
    );
}

/// The values that a pool's nodes have for a key, where the pool lists them.
fn domains<'a>(template: &NodeClaimTemplate<'a>, key: &str) -> Option<Vec<&'a str>> {
    let allowed = template.allowed(key);
    match allowed.members() {
        Some(members) => Some(members.to_vec()),
        None if key == header::CAPACITY_TYPE => {
            Some(["on-demand", "spot"].into_iter().filter(|capacity_type| allowed.contains(capacity_type)).collect())
        }
        None => None,
    }
}

/// The domains in which the pod can get a node. `None` unless all are known, and there is one.
pub(super) fn reachable<'a>(hosts: &[&NodeClaimTemplate<'a>], pod: &Pod<'a>, key: &str) -> Option<BTreeSet<&'a str>> {
    let of_hosts: Option<Vec<_>> = hosts.iter().map(|template| domains(template, key)).collect();
    let reachable: BTreeSet<_> = of_hosts?.into_iter().flatten().filter(|value| pod.allows(key, value)).collect();
    (!reachable.is_empty()).then_some(reachable)
}

pub(super) fn check<'a>(scheduler: &Scheduler<'a>, workload: Workload<'a>, pod: &Pod<'a>) -> Option<Finding> {
    let labels = workload.pod_metadata().labels();
    let is_wide = |key: Option<&str>| key.is_some_and(|key| key != HOSTNAME);
    let spreads =
        pod.spec.spreads().iter().filter(|spread| spread.is_binding() && is_wide(spread.topology_key().value()));
    let spreads: Vec<_> = spreads.filter(|spread| spread.selector().matches(labels) == Some(true)).collect();
    let repulsions = pod.spec.affinity().pod_anti_affinity().iter().filter(|term| is_wide(term.topology_key().value()));
    let repulsions: Vec<_> = repulsions.filter(|term| term.selector().matches(labels) == Some(true)).collect();
    if spreads.is_empty() && repulsions.is_empty() {
        return None;
    }
    let (replicas, hosts) = (scheduler.cluster.replicas(workload)?, scheduler.hosts_of(pod));
    let judge = Judge { scheduler, workload, pod, hosts: &hosts };
    let by_spread = spreads.into_iter().find_map(|spread| judge.spread(spread, replicas.most));
    let finding = by_spread.or_else(|| {
        repulsions.iter().find_map(|term| judge.anti_affinity(term.topology_key().get()?, replicas.least))
    })?;
    Some(
        finding
            .related_all(hosts.iter().take(3).map(|host| host.pool.object.name_span()), "its pool")
            .rests_on(Evidence::WholeCluster),
    )
}

struct Judge<'j, 'a> {
    scheduler: &'j Scheduler<'a>,
    workload: Workload<'a>,
    pod: &'j Pod<'a>,
    hosts: &'j [&'j NodeClaimTemplate<'a>],
}

impl<'a> Judge<'_, 'a> {
    fn spread(&self, spread: Spread<'a>, replicas: u64) -> Option<Finding> {
        let written = spread.topology_key().get()?;
        let key = canonical_key(self.hosts.first()?.pool.object.target.provider, written.value);
        let reachable = reachable(self.hosts, self.pod, key)?;
        let placed = u64::try_from(spread.max_skew().value()?).ok()?.saturating_mul(reachable.len() as u64);
        if replicas <= placed {
            return None;
        }
        let outcome = format!("so at most {placed} of the {replicas} replicas of {} get a node", self.workload.object);
        if let Some(least) = spread.min_domains().get().filter(|least| least.value > reachable.len() as i64) {
            let message = format!(
                "`minDomains` is {}, but the pod's pools offer only {}, {outcome}",
                least.value,
                text::code_list(&reachable, "and")
            );
            return Some(
                SPREAD.at(least.span, message).help("lower `minDomains`, or let the pool launch in more domains"),
            );
        }
        let honours_taints = spread.node_taints_policy().setting().or("Ignore")? == "Honor";
        let is_counted = |template: &&NodeClaimTemplate<'a>| {
            !honours_taints || template.pool.taints().iter().all(|taint| self.pod.tolerates(taint))
        };
        let is_beyond = |value: &&str| !reachable.contains(value) && self.pod.allows(key, value);
        let others = || self.scheduler.templates.iter().filter(is_counted);
        let listing = others()
            .find_map(|template| Some((template.pool.object, domains(template, key)?.into_iter().find(is_beyond)?)));
        let Some((other, domain)) = listing else {
            let open = others().find(|template| key == header::ZONE && domains(template, key).is_none())?;
            return self.unlisted_zones(written.span, open.pool.object, &reachable, &outcome);
        };
        let message = format!(
            "Karpenter also spreads over `{domain}`, which {other} offers and the pod's own pools do not, {outcome}"
        );
        let help = format!(
            "require {} in the pod's node affinity, or add `{domain}` to its pool",
            text::code_list(&reachable, "or")
        );
        Some(
            SPREAD
                .at(written.span, message)
                .related(other.name_span(), format!("this pool offers `{domain}`"))
                .help(help),
        )
    }

    /// Another pool launches in every zone of its subnets. A cluster has at least two zones, and mostly three.
    fn unlisted_zones(&self, span: Span, other: &Object, reachable: &BTreeSet<&str>, outcome: &str) -> Option<Finding> {
        const USUAL_ZONES: usize = 3;
        if reachable.len() >= USUAL_ZONES || self.pod.requirements().any(|asked| asked.key == header::ZONE) {
            return None;
        }
        let message = format!(
            "Karpenter spreads over every zone that {other} can launch in, and the pod's own pools offer only {}; \
             if there are more, pods wait for them, {outcome}",
            text::code_list(reachable, "and")
        );
        let finding = SPREAD.at(span, message).related(other.name_span(), "this pool lists no zones");
        let finding = finding.help(format!("require {} in the pod's node affinity", text::code_list(reachable, "or")));
        Some(if reachable.len() == 1 { finding } else { finding.advice() })
    }

    fn anti_affinity(&self, key: Spanned<&str>, replicas: u64) -> Option<Finding> {
        let reachable =
            reachable(self.hosts, self.pod, key.value).filter(|reachable| replicas > reachable.len() as u64)?;
        let message = format!(
            "each of the {replicas} replicas of {} needs its own value of `{}`, and its pools offer only {}, so the rest stay Pending",
            self.workload.object,
            key.value,
            text::code_list(&reachable, "and")
        );
        Some(
            SPREAD
                .at(key.span, message)
                .help("use a topology spread constraint, or make the anti-affinity a preference"),
        )
    }
}
