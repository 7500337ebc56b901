//! What the Azure provider and an AKSNodeClass decide.

use super::{Constraints, Sizing, by_brackets};
use crate::facts::catalog::{InstanceType, header};
use crate::facts::provider::{azure, is_well_known};
use crate::k8s::provider::Release;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::controller::DEFAULT_VM_OVERHEAD;
use crate::model::{Class, Cluster, Pool, Setting};
use crate::simulate::launch::allowed_on;

const FIPS: &str = "kubernetes.azure.com/fips_enabled";
/// From this release the provider offers only the GPUs whose driver it installs, unless it is told to install none.
const GPU_MODE_SINCE: Release = Release::new(1, 12);

pub(super) fn fix_labels(constraints: &mut Constraints, class: Option<&Class>) {
    constraints.fix(header::OS, &["linux"], "the Azure provider launches only Linux nodes", None);
    let Some((class, spec)) = class.and_then(|class| Some((class, class.aks()?))) else { return };
    if let Some(mode) = spec.fips_mode().setting().or("Disabled")
        && is_well_known(constraints.types.target, FIPS)
    {
        let span = spec.fips_mode().span().or(Some(class.object.name_span()));
        if mode == "FIPS" {
            constraints.fix(FIPS, &["true"], "the class has `fipsMode: FIPS`", span);
        } else {
            constraints.fix(FIPS, &[], "only a class with `fipsMode: FIPS` gives its nodes this label", span);
        }
    }
    if let Some(image) = spec.image_family().get() {
        let sku: &[_] = if image.value.starts_with("Ubuntu") { &["Ubuntu"] } else { &["AzureLinux"] };
        if image.value.starts_with(sku[0]) {
            let reason = "the class's `imageFamily` decides the OS SKU";
            constraints.fix("kubernetes.azure.com/os-sku", sku, reason, Some(image.span));
        }
    }
}

pub(super) fn narrow(constraints: &mut Constraints, cluster: &Cluster, pool: &Pool) {
    let catalog = constraints.types.catalog;
    let supported = catalog.column(header::STATUS).map_or_else(|| catalog.all(), |status| status.absent().clone());
    let reason = "the provider skips sizes that are tiny, confidential or have constrained cores";
    if constraints.types.target.ahead {
        constraints.restrict_probably(supported, reason, None);
    } else {
        constraints.restrict(supported, reason, None);
    }
    let spec = cluster.class_of(pool).and_then(Class::aks).unwrap_or_default();
    if let Some(span) = spec.artifact_streaming().span_if(true) {
        constraints.restrict(constraints.amd64(), "artifact streaming needs amd64", Some(span));
    }
    if let Some(span) = spec.local_dns_mode().span_if("Required") {
        constraints.restrict(constraints.at_least(azure::CPU, 4), "LocalDNS needs four vCPUs", Some(span));
    }
    if let Some(class) = cluster.class_of(pool)
        && constraints.types.target.release >= GPU_MODE_SINCE
        && spec.gpu_mode().setting().or("Driver") == Some("Driver")
        && let Some(makers) = catalog.column(azure::GPU_MANUFACTURER)
    {
        let mut keeps = makers.with_any(["nvidia"]);
        keeps.add(makers.absent());
        // A size whose maker the provider does not list has no such label, so it is no way to get an AMD GPU.
        let allowed = allowed_on(&pool.requirements, azure::GPU_MANUFACTURER);
        if !allowed.contains("nvidia") && !allowed.allows_absent() {
            keeps.remove(makers.unknown());
        }
        let span = spec.gpu_mode().span().unwrap_or(class.object.name_span());
        constraints.restrict(keeps, "the provider offers AMD GPUs only to a class with `gpu.mode: None`", Some(span));
    }
    if let Some(span) = spec.image_family().span_if("AzureLinux") {
        let keeps = catalog.filter(&catalog.all(), |instance| !azure::needs_ubuntu(instance.name()));
        constraints.restrict_probably(keeps, "the provider offers these GPUs only with Ubuntu", Some(span));
    }
    constraints.sizing = Sizing::Aks(AksSizing {
        vm_overhead: cluster.tuning().vm_overhead,
        max_pods: spec.max_pods().value(),
        disk: spec.os_disk_gigabytes().value().map(|size| Quantity::units(size.saturating_mul(1_000_000_000))),
    });
}

#[derive(Clone, Debug, PartialEq)]
pub struct AksSizing {
    vm_overhead: Setting<f64>,
    /// The default depends on the cluster's network plugin.
    max_pods: Option<i64>,
    disk: Option<Quantity>,
}

impl AksSizing {
    pub(super) fn capacity(&self, instance: InstanceType<'_>, resource: &Resource) -> Option<Quantity> {
        match resource {
            Resource::Cpu => instance.vcpus().map(Quantity::units),
            Resource::Memory => {
                let memory = Quantity::gibibytes(instance.memory_mib()? / 1024);
                Some(memory - memory.percent(self.vm_overhead.or(DEFAULT_VM_OVERHEAD)? * 100.0))
            }
            Resource::Storage => self.disk,
            Resource::Pods => self.max_pods.map(Quantity::units),
            Resource::Extended(header) => instance.resource(header),
        }
    }
}

pub(super) fn overhead(instance: InstanceType<'_>, resource: &Resource) -> Option<Quantity> {
    Some(match resource {
        Resource::Cpu => {
            let brackets = [(1.0, 0.06), (2.0, 0.04), (4.0, 0.02), (f64::MAX, 0.01)];
            let cores: f64 = by_brackets(instance.vcpus()? as f64, &brackets).sum();
            Quantity::millis((cores * 1000.0) as i64)
        }
        Resource::Memory => {
            let brackets = [(4.0, 0.25), (8.0, 0.2), (16.0, 0.1), (128.0, 0.06), (f64::MAX, 0.02)];
            let gibibytes: f64 = by_brackets(instance.memory_mib()? as f64 / 1024.0, &brackets).sum();
            Quantity::mebibytes((gibibytes * 1024.0) as i64 + 750)
        }
        _ => Quantity::ZERO,
    })
}
