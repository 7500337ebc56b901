//! Kubelet reservations that leave no room for pods.

use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::k8s::resource::Resource;
use crate::model::{Cluster, Pool};
use crate::rules::candidates::{Candidates, unsatisfiable_headline};

rules! {
    /// The kubelet's reservations and eviction threshold exceed every type that the pool allows.
    ///
    /// Karpenter subtracts `kubeReserved`, `systemReserved` and `evictionHard` from a type's capacity, and
    /// skips the type if any resource falls below zero. Tens of whole CPUs that leave only the largest types are a warning.
    NO_ROOM = "nodeclass/no-room", Error, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        # EC2NodeClass spec
        kubelet:
          systemReserved: {cpu: "100"}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
        # EC2NodeClass spec
        kubelet:
          systemReserved: {cpu: 100m}
    "#;
}

const IMPLAUSIBLE_CPUS: i64 = 20;

/// Whether no type is left.
pub(in crate::rules) fn check(cluster: &Cluster, candidates: &Candidates, out: &mut Findings) -> bool {
    let (launch, pool) = (candidates.launch, candidates.launch.pool);
    if launch.catalog().rows(&candidates.types).any(|instance| launch.overdrawn(instance).is_none()) {
        check_cpu_unit(cluster, candidates, out);
        return false;
    }
    let largest = launch.catalog().rows(&candidates.types).max_by_key(|instance| instance.memory_mib());
    let Some((instance, resource)) = largest.and_then(|largest| Some((largest, launch.overdrawn(largest)?))) else {
        return false;
    };
    let capacity = launch.sizing.capacity(instance, &resource).unwrap_or_default();
    let held = capacity - launch.sizing.allocatable(instance, &resource).unwrap_or_default();
    let kubelet = cluster.kubelet_of(pool);
    let reserved = kubelet.reservations(&resource);
    let amounts = [
        (reserved.kube.span(), reserved.kube.value()),
        (reserved.system.span(), reserved.system.value()),
        (reserved.eviction.span(), reserved.eviction.value().map(|threshold| threshold.of(capacity))),
    ];
    let written = amounts.into_iter().filter_map(|(span, amount)| Some((span?, amount.unwrap_or(capacity))));
    let setting = written.max_by_key(|(_, amount)| *amount).map(|(span, _)| span).or(kubelet.max_pods().span());
    let message = format!(
        "{}: the kubelet reserves {} of {resource}, but {}, {}, has only {} of {resource}",
        unsatisfiable_headline(pool.object),
        resource.show(held),
        instance.name(),
        match launch.catalog().count(&candidates.types) {
            1 => "its only instance type".to_owned(),
            count => format!("the largest of its {}", text::count(count, "instance type")),
        },
        resource.show(capacity),
    );
    let finding = NO_ROOM.at(setting.unwrap_or(pool.object.name_span()), message);
    let finding = finding.help("check the unit, reserve less, or allow larger types");
    let narrowing = candidates.filters.iter().filter_map(|filter| filter.requirement());
    let finding = finding.related_all(narrowing.map(|requirement| requirement.span), "this narrows the types");
    match setting {
        Some(_) => add_to_holder(cluster, pool, finding, out),
        None => out.add(pool.object, finding),
    }
    true
}

/// `cpu: "100"` for `100m` still fits the largest machines, so the pool launches only those.
fn check_cpu_unit(cluster: &Cluster, candidates: &Candidates, out: &mut Findings) {
    let pool = candidates.launch.pool;
    let reserved = cluster.kubelet_of(pool).reservations(&Resource::Cpu);
    for written in [reserved.kube, reserved.system].into_iter().filter_map(|setting| setting.written()) {
        let Some(cpus) = written.value.parse::<i64>().ok().filter(|&cpus| cpus >= IMPLAUSIBLE_CPUS) else { continue };
        let message =
            format!("the kubelet reserves {cpus} whole CPUs, so Karpenter launches only types with more than that");
        let finding = NO_ROOM.at(written.span, message).severity(Severity::Warning);
        add_to_holder(cluster, pool, finding.suggest(Some(&format!("{cpus}m"))), out);
    }
}

/// Reports on the object that holds the pool's kubelet settings.
fn add_to_holder(cluster: &Cluster, pool: &Pool, finding: Finding, out: &mut Findings) {
    let holder = cluster.kubelet_holder(pool);
    out.add(holder, if holder.kind.is_class() { finding.rests_on(Evidence::SameCluster) } else { finding });
}
