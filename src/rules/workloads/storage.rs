//! A workload's volumes, against the zones and the kind of its pools.

use super::spread::reachable;
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::facts::provider::is_zonal_provisioner;
use crate::k8s::provider::{Provider, canonical_key};
use crate::model::Workload;
use crate::model::storage::{StorageClass, Topology};
use crate::model::volumes::{Storage, VolumeSpec};
use crate::model::workload::NodeSelectorTerm;
use crate::rules::examples::{deployment, pool};
use crate::simulate::workload::{NodeClaimTemplate, Pod, Scheduler};

macro_rules! with_volume {
    ($zone:literal) => {
        concat!(
            pool!("requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}]"),
            deployment!([], ["volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: gp3}}}}]"]),
            "---\napiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: gp3}\nprovisioner: ebs.csi.aws.com\n",
            "volumeBindingMode: WaitForFirstConsumer\n",
            "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [", $zone, "]}]}]\n"
        )
    };
}

rules! {
    /// A workload's volume is made where its pools launch no node, or by a driver that their nodes do not run.
    ///
    /// The storage class allows only other zones, or binds at once in any zone while the pool has fewer than the cluster.
    /// Or the claim names a PersistentVolume in another zone. It is a note where the pods may run on other nodes too.
    /// EKS Auto Mode nodes mount only volumes of `ebs.csi.eks.amazonaws.com`, and no other nodes mount those.
    UNREACHABLE_VOLUME = "workloads/unreachable-volume", Warning, Runtime,
    bad: with_volume!("us-east-1b"),
    good: with_volume!("us-east-1a");
}

const AUTO_MODE_DRIVER: &str = "ebs.csi.eks.amazonaws.com";
const OTHER_EBS_DRIVERS: [&str; 2] = ["ebs.csi.aws.com", "kubernetes.io/aws-ebs"];

pub(super) fn check<'a>(
    storage: &Storage<'a>,
    scheduler: &Scheduler<'a>,
    workload: Workload<'a>,
    pod: &Pod<'a>,
) -> Option<Finding> {
    let (classes, volumes) = (storage.classes_of(workload), storage.volumes_of(workload));
    if classes.is_empty() && volumes.is_empty() {
        return None;
    }
    let hosts = scheduler.hosts_of(pod);
    let pool = hosts.first()?.pool.object;
    let fault =
        |class| wrong_driver(class, &hosts, workload).or_else(|| wrong_zone(class, scheduler, &hosts, workload, pod));
    let finding = classes.into_iter().find_map(fault);
    let finding =
        finding.or_else(|| volumes.into_iter().find_map(|volume| elsewhere(volume, &hosts, workload, pod)))?;
    let finding = finding.related(workload.object.name_span(), "the workload").related(pool.name_span(), "its pool");
    Some(finding.rests_on(Evidence::WholeCluster))
}

/// A volume that exists already, outside the zones of the pod's pools.
fn elsewhere<'a>(
    volume: VolumeSpec<'a>,
    hosts: &[&NodeClaimTemplate<'a>],
    workload: Workload,
    pod: &Pod<'a>,
) -> Option<Finding> {
    let (zones, provider) = (reachable(hosts, pod, header::ZONE)?, hosts.first()?.pool.object.target.provider);
    let excluding = |term: NodeSelectorTerm<'a>| {
        let mut on_zone = term.expressions().read(provider).filter(|required| required.key == header::ZONE);
        on_zone.find(|required| !zones.iter().any(|zone| required.allowed().contains(zone)))
    };
    let exclusions: Vec<_> = volume.node_terms().iter().map(excluding).collect::<Option<_>>()?;
    let required = exclusions.first()?;
    let message = format!(
        "this volume needs a node with `{required}`, and {} gets nodes only in {}, so its pods stay Pending",
        workload.object,
        text::code_list(&zones, "and")
    );
    Some(UNREACHABLE_VOLUME.at(required.span, message).help("add the volume's zone to the pool"))
}

fn wrong_driver(class: StorageClass, hosts: &[&NodeClaimTemplate], workload: Workload) -> Option<Finding> {
    let driver = class.provisioner().get()?;
    let all_are = |provider| hosts.iter().all(|template| template.pool.object.target.provider == provider);
    let (nodes, right) = if all_are(Provider::EksAuto) && OTHER_EBS_DRIVERS.contains(&driver.value) {
        ("EKS Auto Mode nodes, which mount no", AUTO_MODE_DRIVER)
    } else if all_are(Provider::Aws) && driver.value == AUTO_MODE_DRIVER {
        ("nodes outside EKS Auto Mode, which mount no", OTHER_EBS_DRIVERS[0])
    } else {
        return None;
    };
    let message = format!("{} runs on {nodes} volume of `{}`, so its pods stay Pending", workload.object, driver.value);
    Some(UNREACHABLE_VOLUME.at(driver.span, message).help(format!("use a storage class with `provisioner: {right}`")))
}

/// The zones that one of a class's `allowedTopologies` names. `None` where it leaves them open.
fn zones_of<'a>(topology: Topology<'a>, provider: Provider) -> Option<Vec<&'a str>> {
    let mut on_zone = topology
        .expressions()
        .iter()
        .filter(|term| term.key().value().is_some_and(|key| canonical_key(provider, key) == header::ZONE));
    let values = on_zone.next().filter(|term| !term.holds_unknown())?.values();
    Some(values.values().map(|zone| zone.value).collect())
}

fn wrong_zone<'a>(
    class: StorageClass<'a>,
    scheduler: &Scheduler<'a>,
    hosts: &[&NodeClaimTemplate<'a>],
    workload: Workload,
    pod: &Pod<'a>,
) -> Option<Finding> {
    let (zones, provider) = (reachable(hosts, pod, header::ZONE)?, hosts.first()?.pool.object.target.provider);
    let where_it_runs = format!("{} gets nodes only in {}", workload.object, text::code_list(&zones, "and"));
    let topologies = class.allowed_topologies();
    let allowed: Option<Vec<_>> = topologies.iter().map(|topology| zones_of(topology, provider)).collect();
    let allowed = allowed?.concat();
    if !allowed.is_empty() && !allowed.iter().any(|zone| zones.contains(zone)) {
        let message = format!(
            "this storage class makes volumes only in {}, and {where_it_runs}, so its pods stay Pending",
            text::code_list(&allowed, "and")
        );
        return Some(
            UNREACHABLE_VOLUME
                .at(topologies.key_span()?, message)
                .help("allow one of the pool's zones here, or add the zone to the pool"),
        );
    }
    let is_zonal = class.provisioner().value().is_some_and(is_zonal_provisioner);
    if !is_zonal || topologies.is_open() || class.binding_mode().setting().or("Immediate") != Some("Immediate") {
        return None;
    }
    let of_pools = scheduler
        .templates
        .iter()
        .flat_map(|template| template.allowed(header::ZONE).members().unwrap_or_default().to_vec());
    let candidates = if allowed.is_empty() { of_pools.collect() } else { allowed };
    let stray = candidates.into_iter().find(|zone| !zones.contains(zone))?;
    let message = format!(
        "this storage class makes a volume before its pod has a node, perhaps in `{stray}`, and {where_it_runs}, so a pod may never reach it"
    );
    let span = class.binding_mode().span().or(class.provisioner().span())?;
    Some(UNREACHABLE_VOLUME.at(span, message).help("set `volumeBindingMode: WaitForFirstConsumer`"))
}
