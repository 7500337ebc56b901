//! The spec of the NodeClass of EKS Auto Mode.

use super::Class;
use super::ec2::{Ec2Class, Terms};
use super::volume::Volume;
use crate::k8s::object::Kind;
use crate::k8s::quantity::Quantity;
use crate::model::field::{Field, List, Map, Place, View, views};
use crate::model::kubelet::Threshold;

views! {
    AutoModeClass {
        pod_subnet_terms: Terms<'a> = "podSubnetSelectorTerms",
        pod_security_group_terms: Terms<'a> = "podSecurityGroupSelectorTerms",
        snat_policy: Field<'a, &'a str> = "snatPolicy",
        network_policy: Field<'a, &'a str> = "networkPolicy",
        network_policy_event_logs: Field<'a, &'a str> = "networkPolicyEventLogs",
        kubelet: AutoModeKubelet<'a> = "advancedCompute.kubelet",
        sysctls: Map<'a, Place<'a>> = "advancedCompute.kernel.sysctl",
        ipv4_prefix_size: Field<'a, &'a str> = "advancedNetworking.ipv4PrefixSize",
        storage: Volume<'a> = "ephemeralStorage",
        storage_size: Field<'a, Quantity> = "ephemeralStorage.size",
        proxy_exceptions: List<'a, Place<'a>> = "advancedNetworking.noProxy",
        certificate_bundles: List<'a, CertificateBundle<'a>> = "certificateBundles",
    }

    AutoModeKubelet {
        max_pods: Field<'a, i64> = "maxPods",
        pod_pids_limit: Field<'a, i64> = "podPidsLimit",
        ids_per_pod: Field<'a, i64> = "idsPerPod",
        eviction_hard: Map<'a, Field<'a, Threshold>> = "eviction.hard",
        eviction_soft: Map<'a, Field<'a, Threshold>> = "eviction.soft",
        soft_grace_period: Map<'a, Place<'a>> = "eviction.softGracePeriod",
        log_files: Field<'a, i64> = "logging.containerLogMaxFiles",
        allowed_unsafe_sysctls: List<'a, Field<'a, &'a str>> = "allowedUnsafeSysctls",
    }

    CertificateBundle {
        name: Place<'a> = "name",
        data: Field<'a, &'a str> = "data",
    }
}

impl<'a> Class<'a> {
    pub fn auto_mode(&self) -> Option<AutoModeClass<'a>> {
        self.spec_of(&[Kind::AutoNodeClass])
    }

    /// The role, the profile and the selector terms, of either kind of class on AWS.
    pub fn as_aws(&self) -> Option<Ec2Class<'a>> {
        self.ec2().or(self.auto_mode().map(AutoModeClass::as_ec2))
    }
}

impl<'a> AutoModeClass<'a> {
    /// It shares its role, profile and selector terms with an EC2NodeClass.
    pub fn as_ec2(self) -> Ec2Class<'a> {
        Ec2Class::at(*self)
    }
}
