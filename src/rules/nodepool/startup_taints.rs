//! Startup taints that the pool does not declare, and those that nothing lifts.

use crate::base::source::{Span, Spanned};
use crate::base::suggest;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::addon::{self, Addon, CILIUM_TAINT, EBS_TAINT, ISTIO_TAINT};
use crate::k8s::names;
use crate::k8s::object::Kind;
use crate::k8s::provider::{Provider, Release};
use crate::model::addon::{CiliumConfig, Install};
use crate::model::userdata::text::code_lines;
use crate::model::{AmiFamily, Cluster, Pool, Setting};
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::Surroundings;
use crate::simulate::workload::{NodeClaimTemplate, Pod, Scheduler};

rules! {
    /// Something taints each new node, and the pool does not list that taint under `startupTaints`.
    ///
    /// Karpenter then concludes that the pods do not fit the new node, and launches another for them. Cilium does this by
    /// default from 1.14, and so does the userData of a Custom image with `--register-with-taints`.
    UNDECLARED_STARTUP_TAINT = "nodepool/undeclared-startup-taint", Warning, Runtime,
    bad: concat!(pool!(), release!("cilium", "1.18.3", "")),
    good: concat!(pool!("startupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]"), release!("cilium", "1.18.3", ""));

    /// The add-on that should lift one of the pool's `startupTaints` does not, so no node ever takes a pod.
    ///
    /// Its agent is kept off the pool's nodes, the key is misspelt, or the part that lifts the taint is off, as istiod's
    /// is by default. A key that is spelt right is not reported for an add-on that is not in the scope, unless
    /// its domain starts with the name of a chart that the repo installs only in other clusters.
    STARTUP_TAINT_STAYS = "nodepool/startup-taint-stays", Warning, Runtime,
    bad: concat!(pool!("startupTaints: [{key: cni.istio.io/not-ready, effect: NoSchedule}]"), release!("istiod", "1.26.2", "")),
    good: concat!(pool!("startupTaints: [{key: cni.istio.io/not-ready, effect: NoSchedule}]"), release!("istiod", "1.26.2", "taint: {enabled: true}"));
}

/// The key of a startup taint that is nearly an add-on's, and that add-on's key.
fn slips<'a>(pool: &Pool<'a>) -> impl Iterator<Item = (Spanned<&'a str>, &'static str)> {
    let keys = pool.startup_taints().iter().filter_map(|taint| taint.key().get());
    keys.filter(|key| addon::startup_taints().all(|known| known != key.value)).filter_map(|key| {
        let by_domain = addon::startup_taints().find(|known| names::domain(known) == names::domain(key.value));
        Some((key, by_domain.or_else(|| suggest::within(key.value, addon::startup_taints(), 2))?))
    })
}

pub(super) fn misspelt<'a>(around: &Surroundings<'a>, pool: &Pool<'a>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (key, meant) in slips(pool) {
        let may_be_configured =
            |cilium| cilium_key(around.cluster, cilium).is_none_or(|configured| configured == key.value);
        if meant == CILIUM_TAINT && around.installs_of(Addon::Cilium).any(may_be_configured) {
            continue;
        }
        let message = format!(
            "no add-on lifts the startup taint `{}`, so no node of {} ever takes a pod",
            key.value, pool.object
        );
        findings.push(STARTUP_TAINT_STAYS.at(key.span, message).suggest(Some(meant)));
    }
    findings
}

/// The taint of an add-on whose agent does not run on this kind of node.
pub(super) fn of_other_nodes(cluster: &Cluster, pool: &Pool) -> Option<Finding> {
    let family = cluster.class_of(pool).and_then(|class| class.ami_family());
    let (key, cause) = if pool.object.target.provider == Provider::EksAuto {
        (pool.startup_taint(EBS_TAINT)?.key().get()?, "the EBS driver does not run on EKS Auto Mode's nodes")
    } else if family.is_some_and(|family| family.value.is_windows()) {
        let is_for_linux = |key: &str| key != EBS_TAINT && addon::startup_taints().any(|known| known == key);
        let mut keys = pool.startup_taints().iter().filter_map(|taint| taint.key().get());
        (keys.find(|key| is_for_linux(key.value))?, "its agent does not run on Windows")
    } else {
        return None;
    };
    let message = format!(
        "nothing lifts the startup taint `{}`, because {cause}, so no node of {} ever takes a pod",
        key.value, pool.object
    );
    Some(STARTUP_TAINT_STAYS.at(key.span, message).help("remove it from this pool"))
}

/// A taint such as `nidhogg.uswitch.com/…`, whose chart the repo gives to other clusters and not to this one.
pub(super) fn of_chart_elsewhere(cluster: &Cluster, pool: &Pool) -> Option<Finding> {
    let keys = pool.startup_taints().iter().filter_map(|taint| taint.key().get());
    let (key, chart) = keys.into_iter().find_map(|key| {
        let owner = names::domain(key.value).split('.').next()?;
        Some((key, cluster.charts_of_repo.iter().find(|chart| chart.value == owner)?))
    })?;
    let is_here = cluster.releases.iter().any(|release| release.chart.value.contains(&chart.value))
        || cluster.workloads().any(|workload| workload.object.id.name.contains(&chart.value));
    if is_here {
        return None;
    }
    let message = format!(
        "`{}` lifts the startup taint `{}` and is not installed in this cluster, so no node of {} ever takes a pod",
        chart.value, key.value, pool.object
    );
    let finding = STARTUP_TAINT_STAYS.at(key.span, message).related(chart.span, "other clusters get it");
    Some(finding.help("install it here too, or leave the taint out here").rests_on(Evidence::WholeCluster))
}

/// A team's own startup taint. The DaemonSet that names it in a toleration is taken to be the one that lifts it.
pub(super) fn of_own_agents<'a>(scheduler: &Scheduler<'a>, template: &NodeClaimTemplate<'a>) -> Option<Finding> {
    let pool = template.pool;
    pool.startup_taints().iter().find_map(|startup| {
        let key = startup.key().get().filter(|key| addon::startup_taints().all(|known| known != key.value))?;
        let daemons = scheduler.cluster.of_kind(Kind::DaemonSet).filter_map(|object| Some((object, scheduler.pod(object)?)));
        let able: Vec<_> = daemons.filter(|(_, pod)| pod.tolerates(startup)).collect();
        let names_it = |pod: &Pod| pod.spec.tolerations().iter().any(|toleration| toleration.key().is(key.value));
        let (agent, pod) = able.iter().find(|(_, pod)| names_it(pod) && template.has_labels_for(pod))?;
        if agent.partial || able.iter().any(|(_, pod)| template.is_selected_by(pod)) {
            return None;
        }
        let taint = pool.taints().iter().find(|taint| taint.is_binding() && !pod.tolerates(*taint))?;
        let message = format!(
            "{agent} does not tolerate the taint `{}` of {}, so it cannot lift the startup taint `{}` and no node takes a pod",
            taint.describe(),
            pool.object,
            key.value
        );
        let blocking = taint.key().get()?;
        let finding = STARTUP_TAINT_STAYS.at(blocking.span, message).related(key.span, "the startup taint");
        let finding = finding.related_all(pod.spec.tolerations().key_span(), "its tolerations");
        Some(finding.help(format!("give it the toleration `{{key: {}, operator: Exists}}`", blocking.value)))
    })
}

fn undeclared(pool: &Pool, who: &str, key: &str, cause: Span) -> Finding {
    let message = format!(
        "{who} puts the taint `{key}` on each new node of {}, and `startupTaints` does not list it, so Karpenter launches a second node for the same pods",
        pool.object
    );
    let place = pool.startup_taints().key_span().unwrap_or(pool.object.name_span());
    UNDECLARED_STARTUP_TAINT.at(place, message).related(cause, "this sets the taint")
}

/// Only with the Custom family does userData decide which taints a node registers with.
pub(super) fn of_user_data(cluster: &Cluster, pool: &Pool) -> Option<Finding> {
    let class = cluster
        .class_of(pool)
        .filter(|class| class.ami_family().is_some_and(|family| family.value == AmiFamily::Custom))?;
    let user_data = class.ec2()?.user_data();
    let text = user_data.value()?;
    let lists = code_lines(text, 0..text.len()).filter_map(|line| {
        let (_, rest) = line.text.split_once("--register-with-taints")?;
        rest.trim_start_matches(['=', ' ', '"', '\'']).split([' ', '"', '\'']).next()
    });
    let binding = lists.flat_map(|list| list.split(',')).filter_map(|taint| {
        let key_and_value = taint.strip_suffix(":NoSchedule").or(taint.strip_suffix(":NoExecute"))?;
        key_and_value.split('=').next()
    });
    let is_expected = |key: &str| {
        matches!(names::domain(key), "karpenter.sh" | "node.kubernetes.io" | "node.cloudprovider.kubernetes.io")
    };
    let mut unexpected = binding.filter(|key| names::qualified_name(key).is_ok() && !is_expected(key));
    let key = unexpected.find(|key| !pool.may_declare_taint(key))?;
    let help = "list it under `startupTaints` if something lifts it, and under `taints` if not";
    Some(
        undeclared(pool, "the class's userData", key, user_data.key_span()?).help(help).rests_on(Evidence::SameCluster),
    )
}

/// The key of this Cilium's startup taint. `None` where that is not known.
fn cilium_key<'a>(cluster: &Cluster<'a>, cilium: Install<'a>) -> Option<&'a str> {
    let written = match cilium.object() {
        Some(_) => CiliumConfig::of(cluster.config_map(CiliumConfig::NAME)?).not_ready_taint(),
        None => cilium.values().not_ready_taint(),
    };
    written.setting().or(CILIUM_TAINT)
}

/// The place that has Cilium's operator taint new nodes.
fn cilium_sets_taint(cluster: &Cluster, cilium: Install) -> Option<Span> {
    if cilium.object().is_some() {
        return CiliumConfig::of(cluster.config_map(CiliumConfig::NAME)?).sets_node_taints().span_if("true");
    }
    let values = cilium.values();
    let by_default =
        cilium.is_complete() && cilium.release().is_some_and(|release| release.value >= Release::new(1, 14));
    let default = || Some(values.removes_node_taints().setting().or(true)? && by_default);
    values.sets_node_taints().setting().or_else(default)?.then(|| cilium.span())
}

pub(super) fn of_cilium<'a>(cluster: &Cluster<'a>, pool: &Pool<'a>, cilium: Install<'a>) -> Option<Finding> {
    let key = cilium_key(cluster, cilium)?;
    if let Some(declared) = pool.startup_taint(key) {
        let off = cilium.values().removes_node_taints().span_if(false)?;
        let message = format!(
            "Cilium is told not to lift the startup taint `{key}`, so no node of {} ever takes a pod",
            pool.object
        );
        let finding = STARTUP_TAINT_STAYS.at(declared.key().span()?, message).related(off, "turned off here");
        return Some(finding.help("give Cilium `operator.removeNodeTaints: true`"));
    }
    if pool.may_declare_taint(key) || slips(pool).any(|(_, meant)| meant == key) {
        return None;
    }
    let finding = undeclared(pool, "Cilium", key, cilium_sets_taint(cluster, cilium)?);
    Some(finding.help(format!("add `{{key: {key}, effect: NoExecute}}` to `startupTaints`")))
}

pub(super) fn of_istio(around: &Surroundings, pool: &Pool) -> Option<Finding> {
    let taint = pool.startup_taint(ISTIO_TAINT)?;
    let is_off = |istiod: Install| {
        let switches = [istiod.values().untaints(), istiod.values().pilot().untaints()];
        istiod.switch("PILOT_ENABLE_NODE_UNTAINT_CONTROLLERS") == Some(false)
            && switches.iter().all(|switch| matches!(switch.setting(), Setting::Unset | Setting::Set(false)))
    };
    let istiod = around.installs_of(Addon::Istiod).next()?;
    if !around.installs_of(Addon::Istiod).all(is_off) {
        return None;
    }
    let message = format!(
        "istiod is not set to lift the startup taint `{ISTIO_TAINT}`, so no node of {} ever takes a pod",
        pool.object
    );
    let help = "give istiod `taint.enabled: true` and the variable `PILOT_ENABLE_NODE_UNTAINT_CONTROLLERS=true`";
    Some(STARTUP_TAINT_STAYS.at(taint.key().span()?, message).related(istiod.span(), "it is off by default").help(help))
}
