//! Nodes that launch and never become ready or useful, because of the agents that must run on them.

use super::startup_taints::{self, STARTUP_TAINT_STAYS};
use crate::base::source::Span;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::facts::addon::{Addon, Agent, Duty};
use crate::k8s::provider::Provider;
use crate::k8s::resource::Resource;
use crate::model::addon::{CniConfig, Install};
use crate::model::storage::StorageClass;
use crate::model::{AmiFamily, Pool, Taint, Workload};
use crate::rules::examples::{pool, release};
use crate::rules::surroundings::Surroundings;
use crate::simulate::workload::{NodeClaimTemplate, Pod, Scheduler};

rules! {
    /// An agent that the pool's nodes need does not tolerate one of its taints, or selects only other nodes.
    ///
    /// Without the CNI a node never becomes ready. Without a device plugin it never offers the device. Without a volume
    /// driver its pods cannot mount their volumes. Bottlerocket and EKS Auto Mode bring their own device plugins.
    AGENT_KEPT_OFF = "nodepool/agent-kept-off", Warning, Runtime,
    bad: concat!(
        pool!("requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g6]}]", "taints: [{key: example.com/gpu, effect: NoSchedule}]"),
        release!("nvidia-device-plugin", "0.17.1", "")
    ),
    good: concat!(
        pool!("requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g6]}]", "taints: [{key: nvidia.com/gpu, effect: NoSchedule}]"),
        release!("nvidia-device-plugin", "0.17.1", "")
    );

    /// A pool launches Windows nodes, and the VPC CNI in the scope gives Windows pods no address.
    ///
    /// Its `enable-windows-ipam` is off by default, and the pods stay in `ContainerCreating`.
    WINDOWS_SUPPORT_OFF = "nodepool/windows-support-off", Warning, Runtime,
    bad: concat!("# EC2NodeClass spec\namiSelectorTerms: [{alias: windows2022@latest}]\n", release!("aws-vpc-cni", "1.20.1", "")),
    good: concat!("# EC2NodeClass spec\namiSelectorTerms: [{alias: windows2022@latest}]\n", release!("aws-vpc-cni", "1.20.1", "enableWindowsIpam: \"true\""));
}

pub(in crate::rules) fn check(around: &Surroundings) -> Findings {
    let mut out = Findings::default();
    for pool in &around.cluster.pools {
        out.add_all(pool.object, windows_support_off(around, pool));
        out.add_all(pool.object, startup_taints::misspelt(around, pool));
        out.add_all(pool.object, startup_taints::of_other_nodes(around.cluster, pool));
        out.add_all(pool.object, startup_taints::of_chart_elsewhere(around.cluster, pool));
        out.add_all(pool.object, startup_taints::of_user_data(around.cluster, pool));
    }
    let Some(scheduler) = &around.scheduler else { return out };
    let mut agents: Vec<_> = around
        .installs
        .iter()
        .filter_map(|install| Some((install.facts.addon, install.facts.agent.as_ref()?)))
        .collect();
    agents.sort_by_key(|(addon, _)| *addon as u8);
    agents.dedup_by_key(|(addon, _)| *addon);
    for template in &scheduler.templates {
        let pool = template.pool;
        let family = around.cluster.class_of(pool).and_then(|class| class.ami_family()).map(|family| family.value);
        // These agents run on Linux, and neither on Auto Mode's nodes nor on simulated ones.
        if matches!(pool.object.target.provider, Provider::EksAuto | Provider::Kwok)
            || family.is_some_and(AmiFamily::is_windows)
        {
            continue;
        }
        let node = Node { around, scheduler, template, pool, family };
        let mut findings: Vec<_> =
            agents.iter().filter_map(|(addon, agent)| node.agent_kept_off(*addon, agent)).collect();
        let cilium = around.installs_of(Addon::Cilium).find(|cilium| node.is_selected_by(*cilium));
        findings.extend(cilium.and_then(|cilium| startup_taints::of_cilium(around.cluster, pool, cilium)));
        findings.extend(startup_taints::of_istio(around, pool));
        findings.extend(startup_taints::of_own_agents(scheduler, template));
        out.add_all(pool.object, findings.into_iter().map(|finding| finding.rests_on(Evidence::SameCluster)));
    }
    out
}

fn windows_support_off(around: &Surroundings, pool: &Pool) -> Option<Finding> {
    let family = around.cluster.class_of(pool)?.ami_family().filter(|family| family.value.is_windows())?;
    let (switch, holder) = match around.cluster.config_map(CniConfig::NAME) {
        Some(map) if map.partial => return None,
        Some(map) => (CniConfig::of(map).serves_windows(), map.name_span()),
        None => {
            let is_whole_chart = |cni: &Install| cni.object().is_none() && cni.is_complete();
            let cni = around.installs_of(Addon::VpcCni).find(is_whole_chart)?;
            (cni.values().serves_windows(), cni.span())
        }
    };
    if !switch.is_unset() && switch.written().is_none_or(|text| text.value != "false") {
        return None;
    }
    let message = format!("the VPC CNI gives Windows pods no address, so none starts on the nodes of {}", pool.object);
    let finding =
        WINDOWS_SUPPORT_OFF.at(pool.object.name_span(), message).related(family.span, "its nodes run Windows");
    let finding = finding.related(switch.span().unwrap_or(holder), "Windows support is off");
    Some(finding.help(format!("set the CNI's `{}` to \"true\"", switch.field_name())).rests_on(Evidence::SameCluster))
}

/// What keeps an agent off a node.
#[derive(Clone, Copy)]
enum Obstacle<'a> {
    Taint(Taint<'a>),
    /// The part of its selector or affinity that the node does not fit.
    Selector(Span),
}

/// A node of one pool, among the add-ons of the scope.
struct Node<'n, 'a> {
    around: &'n Surroundings<'a>,
    scheduler: &'n Scheduler<'a>,
    template: &'n NodeClaimTemplate<'a>,
    pool: &'a Pool<'a>,
    family: Option<AmiFamily>,
}

impl<'a> Node<'_, 'a> {
    fn is_selected_by(&self, install: Install<'a>) -> bool {
        self.template.has_labels_for(&self.scheduler.pod_from(install.pod()))
    }

    /// Whether some workload that may land on the node passes the test.
    fn may_run(&self, test: impl Fn(Workload<'a>, &Pod<'a>) -> bool) -> bool {
        self.around.cluster.workloads().any(|workload| {
            let pod = self.scheduler.pod(workload.object);
            pod.is_some_and(|pod| test(workload, &pod) && self.template.is_selected_by(&pod))
        })
    }

    /// Whether the node is meant to offer the device, and nothing else brings a plugin for it.
    fn needs_plugin(&self, install: Install, device: &str, obstacle: Obstacle) -> bool {
        let resource = Resource::named(device);
        let has_other_plugin = match install.facts.addon {
            Addon::NvidiaPlugin => self.around.has(Addon::GpuOperator),
            Addon::GpuOperator => {
                self.around.has(Addon::NvidiaPlugin) || install.values().has_device_plugin().is(false)
            }
            _ => false,
        };
        let image_may_have_one = self.pool.object.target.provider == Provider::Aws
            && !matches!(self.family, Some(AmiFamily::Al2 | AmiFamily::Al2023));
        if has_other_plugin || image_may_have_one {
            return false;
        }
        // Many large types have EFA, and few pods use it. A selector may leave a pool out on purpose.
        let is_evident = !install.is(Addon::EfaPlugin) && matches!(obstacle, Obstacle::Taint(_));
        let comes_for_it = |workload, pod: &Pod<'a>| {
            pod.requests.iter().any(|request| request.resource == resource)
                && self.scheduler.first_pool_of(workload).is_some_and(|first| std::ptr::eq(first, self.pool))
        };
        is_evident && self.template.always_has(&resource) || self.may_run(comes_for_it)
    }

    fn needs_driver(&self, provisioner: &str) -> bool {
        let is_its_class = |class: &StorageClass| class.provisioner().is(provisioner);
        self.may_run(|workload, _| self.around.storage.classes_of(workload).iter().any(is_its_class))
    }

    fn obstacle(&self, install: Install<'a>, own_taint: Option<Taint<'a>>) -> Option<Obstacle<'a>> {
        if let Some(span) = self.template.never_fits(&self.scheduler.pod_from(install.pod())) {
            return Some(Obstacle::Selector(span));
        }
        // Kubernetes lets every DaemonSet past its own taints.
        let keeps_off = |taint: &Taint| {
            taint.is_binding() && !taint.key().value().unwrap_or_default().starts_with("node.kubernetes.io/")
        };
        let mut taints = self.pool.taints().iter().chain(own_taint).filter(keeps_off);
        taints.find(|taint| !install.tolerates(*taint)).map(Obstacle::Taint)
    }

    /// What keeps the add-on off, if none of its DaemonSets gets onto the node.
    fn kept_off(&self, addon: Addon, own_taint: Option<Taint<'a>>) -> Option<(Install<'a>, Obstacle<'a>)> {
        let obstructed = |install| Some((install, self.obstacle(install, own_taint)?));
        let all: Vec<_> = self.around.installs_of(addon).map(obstructed).collect::<Option<_>>()?;
        let meant_for_it = all.iter().find(|(install, _)| self.is_selected_by(*install));
        let is_for_others = all.iter().all(|(_, obstacle)| matches!(obstacle, Obstacle::Selector(_)));
        if is_for_others { all.first().copied() } else { meant_for_it.copied() }
    }

    fn agent_kept_off(&self, addon: Addon, agent: &Agent) -> Option<Finding> {
        let own_taint = agent.lifts.and_then(|key| self.pool.startup_taint(key));
        let (install, obstacle) = self.kept_off(addon, own_taint)?;
        let (rule, outcome) = match (own_taint, agent.duty) {
            (Some(taint), _) => {
                (&STARTUP_TAINT_STAYS, format!("it never lifts `{}` and no node takes a pod", taint.key().value()?))
            }
            // A selector is the usual way to make room for another CNI.
            (None, Duty::Network) if matches!(obstacle, Obstacle::Taint(_)) => {
                (&AGENT_KEPT_OFF, "the nodes never become ready".to_owned())
            }
            (None, Duty::Device(device)) if self.needs_plugin(install, device, obstacle) => {
                (&AGENT_KEPT_OFF, format!("the nodes never offer `{device}`"))
            }
            (None, Duty::Volumes(provisioner)) if self.needs_driver(provisioner) => {
                (&AGENT_KEPT_OFF, format!("pods there cannot mount their volumes of `{provisioner}`"))
            }
            (None, _) => return None,
        };
        let (name, pool) = (install.facts.name, self.pool.object);
        Some(match obstacle {
            Obstacle::Taint(taint) => {
                let key = taint.key().get()?;
                let message =
                    format!("{name} does not tolerate the taint `{}` of {pool}, so {outcome}", taint.describe());
                rule.at(key.span, message)
                    .related(install.pod().tolerations().key_span().unwrap_or(install.span()), "its tolerations")
                    .help(format!("give it the toleration `{{key: {}, operator: Exists}}`", key.value))
            }
            Obstacle::Selector(span) => {
                let place = own_taint.and_then(|taint| taint.key().span()).unwrap_or(pool.name_span());
                rule.at(place, format!("{name} does not select the nodes of {pool}, so {outcome}"))
                    .related(span, "this keeps it on other nodes")
                    .help("widen its `nodeSelector` or its affinity")
            }
        })
    }
}
