//! The NodeClass of EKS Auto Mode. Its CRD is not public, so what the EKS user guide states is at most a warning.

mod fields;
mod kubelet;

use rustc_hash::FxHashSet;

use super::volumes::performance;
use super::{identity, selectors, tags};
use crate::base::source::Spanned;
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider;
use crate::k8s::provider::Provider;
use crate::model::class::auto_mode::{AutoModeClass, CertificateBundle};
use crate::model::class::ec2::Ec2Class;
use crate::model::{Class, Field};

macro_rules! node_class {
    ($spec:literal) => {
        concat!(
            "apiVersion: eks.amazonaws.com/v1\nkind: NodeClass\nmetadata: {name: private}\nspec:\n  role: node\n",
            "  subnetSelectorTerms: [{id: subnet-0a1}]\n  securityGroupSelectorTerms: [{id: sg-0a1}]\n",
            $spec
        )
    };
}

rules! {
    /// An EKS Auto Mode NodeClass breaks a rule of the EKS user guide.
    ///
    /// A value is out of range, a tag is reserved, one of the two pod selectors is missing, a certificate bundle is
    /// incomplete, or a field is unknown, has the wrong type or belongs to an EC2NodeClass: Auto Mode chooses the image and the bootstrap
    /// itself. The kubelet settings and the name of an instance profile are checked too. A missing role or selector is a
    /// note, and so is a class named `default`.
    AUTO_MODE = "nodeclass/auto-mode", Warning, Runtime,
    bad: node_class!("  amiSelectorTerms: [{alias: bottlerocket@latest}]\n"),
    good: node_class!("  ephemeralStorage: {size: 160Gi}\n");
}

pub(super) fn check(class: &Class) -> Vec<Finding> {
    let Some(spec) = class.auto_mode() else { return Vec::new() };
    let mut findings = ec2_only(class, spec.as_ec2());
    findings.extend(spec.certificate_bundles().iter().filter_map(certificate_bundle));
    findings.extend(too_many_proxy_exceptions(spec));
    findings.extend(missing(class, spec.as_ec2()));
    if let Some((role, profile)) = spec.as_ec2().role().key_span().zip(spec.as_ec2().instance_profile().key_span()) {
        let finding = AUTO_MODE.at(profile, "Auto Mode takes `role` or `instanceProfile`, and not both");
        findings.push(finding.related(role, "the role").help("keep one"));
    }
    findings.extend(choices(spec));
    findings.extend(storage(spec));
    findings.extend(kubelet::check(spec));
    findings.extend(profile_name(spec.as_ec2()));
    findings.extend(built_in_name(class));
    findings.extend(lone_pod_selector(spec));
    for (key, _) in class.tags().iter().filter(|(key, _)| is_restricted_tag(key.value)) {
        findings.push(
            AUTO_MODE
                .at(key.span, format!("Auto Mode sets the tag `{}` itself, and refuses a class that has it", key.value))
                .help("remove it"),
        );
    }
    findings.extend(identity::check(class, spec.as_ec2()));
    findings.extend(selectors::check(spec.as_ec2()));
    findings.extend(selectors::check_subnets(spec.pod_subnet_terms()));
    findings.extend(selectors::check_security_groups(spec.pod_security_group_terms()));
    findings.extend(tags::check_ec2(class));
    // The checks above know more about the fields that they report.
    let reported: FxHashSet<_> = findings.iter().map(|finding| finding.span).collect();
    findings.extend(fields::check(class).into_iter().filter(|finding| !reported.contains(&finding.span)));
    findings
}

fn ec2_only(class: &Class, spec: Ec2Class) -> Vec<Finding> {
    const REMOVE: &str = "remove it, or run Karpenter yourself";
    let mut findings = Vec::new();
    for (field, help) in [
        (*spec.ami_family(), REMOVE),
        (*spec.ami_terms(), REMOVE),
        (*spec.user_data(), REMOVE),
        (*spec.block_device_mappings(), "use `ephemeralStorage`"),
        (*spec.instance_store_policy(), REMOVE),
        (*spec.metadata_options(), REMOVE),
        (*class.kubelet(), "use `advancedCompute.kubelet`, which has fewer settings"),
        (spec.public_address(), "move it under `advancedNetworking`"),
        (*spec.network_interfaces(), "move it under `advancedNetworking`"),
    ] {
        if !field.is_unknown()
            && let Some(key) = field.key_span()
        {
            let message =
                format!("`{}` is a field of an EC2NodeClass, which Auto Mode does not have", field.field_name());
            findings.push(AUTO_MODE.at(key, message).help(help));
        }
    }
    findings
}

fn profile_name(spec: Ec2Class) -> Option<Finding> {
    // An ARN or a path has a finding of its own.
    let name = spec.instance_profile().get().filter(|name| !name.value.contains('/'))?;
    if name.value.starts_with("eks") || !spec.role().is_unset() {
        return None;
    }
    let message = "Auto Mode takes only an `instanceProfile` whose name starts with `eks`";
    Some(AUTO_MODE.at(name.span, message).help("rename the profile, or give its role in `role` instead"))
}

fn built_in_name(class: &Class) -> Option<Finding> {
    let name = class.object.name().filter(|name| provider::of(Provider::EksAuto).built_in_classes().contains(name))?;
    let message = format!("Auto Mode manages its own class named `{name}` while one of its built-in pools is on");
    Some(AUTO_MODE.at(class.object.name_span(), message).advice().help("give this class another name"))
}

fn certificate_bundle(bundle: CertificateBundle) -> Option<Finding> {
    if let Some(lacking) = [bundle.name(), *bundle.data()].into_iter().find(|field| field.is_blank()) {
        let message = format!("this certificate bundle has no `{}`, which Auto Mode needs", lacking.field_name());
        return Some(AUTO_MODE.at(bundle.start()?, message).help("give each bundle a `name` and its `data`"));
    }
    let data = bundle.data().get().filter(|data| data.value.contains("-----BEGIN"))?;
    let message = "Auto Mode takes a certificate bundle's `data` as base64, and this is plain PEM";
    Some(AUTO_MODE.at(data.span, message).help("encode the whole file, as `base64 -w0` does").conceal())
}

fn too_many_proxy_exceptions(spec: AutoModeClass) -> Option<Finding> {
    const MOST: usize = 50;
    let (key, count) = (spec.proxy_exceptions().key_span()?, spec.proxy_exceptions().iter().len());
    let message = format!("`noProxy` has {count} entries, and Auto Mode takes at most {MOST}");
    (count > MOST).then(|| AUTO_MODE.at(key, message).help("merge entries into domain suffixes or CIDR ranges"))
}

fn size_out_of_range(spec: AutoModeClass) -> Option<Finding> {
    const RANGES: [(&str, u32); 4] = [("Gi", 59_000), ("G", 64_000), ("Ti", 58), ("T", 64)];
    let size = spec.storage_size().written()?;
    let number = |unit| size.value.strip_suffix(unit)?.parse::<u32>().ok();
    if RANGES.into_iter().any(|(unit, most)| number(unit).is_some_and(|number| (1..=most).contains(&number))) {
        return None;
    }
    let message = format!("Auto Mode takes no `ephemeralStorage` of size `{}`", text::excerpt(&size.value));
    Some(
        AUTO_MODE.at(size.span, message).help("write a whole number from 1 up to `59000Gi`, `64000G`, `58Ti` or `64T`"),
    )
}

/// The user guide lists these as required, and AWS's own samples leave them out.
fn missing(class: &Class, spec: Ec2Class) -> Option<Finding> {
    let mut required = vec![*spec.subnet_terms(), *spec.security_group_terms()];
    if spec.instance_profile().is_unset() {
        required.push(*spec.role());
    }
    required.retain(|field| field.is_unset());
    if required.is_empty() {
        return None;
    }
    let names = text::code_list(required.iter().map(|field| field.field_name()), "or");
    let message = format!("{} has no {names}, which the EKS user guide lists as required", class.object);
    Some(AUTO_MODE.at(class.object.name_span(), message).advice().help("add what is missing"))
}

fn choices(spec: AutoModeClass) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (field, words) in [
        (spec.snat_policy(), ["Random", "Disabled"]),
        (spec.network_policy(), ["DefaultAllow", "DefaultDeny"]),
        (spec.network_policy_event_logs(), ["Enabled", "Disabled"]),
        (spec.ipv4_prefix_size(), ["Auto", "32"]),
    ] {
        let Some(value) = field.get().filter(|value| !words.contains(&value.value)) else { continue };
        let message = format!(
            "Auto Mode refuses this class, because `{}` cannot be `{}`",
            field.field_name(),
            text::excerpt(value.value)
        );
        findings.push(AUTO_MODE.at(value.span, message).offer(value.value, &words));
    }
    findings
}

fn is_restricted_tag(key: &str) -> bool {
    key.starts_with("kubernetes.io/cluster/")
        || matches!(
            key,
            "karpenter.sh/provisioner-name"
                | "karpenter.sh/nodepool"
                | "karpenter.sh/nodeclaim"
                | "karpenter.sh/managed-by"
                | "eks.amazonaws.com/nodeclass"
        )
}

fn lone_pod_selector(spec: AutoModeClass) -> Option<Finding> {
    let (subnets, groups) = (spec.pod_subnet_terms(), spec.pod_security_group_terms());
    let (written, missing) = if groups.is_unset() { (subnets, groups) } else { (groups, subnets) };
    if !written.is_set() || !missing.is_unset() {
        return None;
    }
    let message = format!("Auto Mode takes `{}` only together with `{}`", written.field_name(), missing.field_name());
    Some(AUTO_MODE.at(written.key_span()?, message).help(format!("add `{}`", missing.field_name())))
}

fn out_of_range(field: Field<i64>, least: i64, most: i64) -> Option<Finding> {
    let value = field.get().filter(|value| !(least..=most).contains(&value.value))?;
    let message =
        format!("Auto Mode refuses this class, because `{}` is not from {least} to {most}", field.field_name());
    Some(AUTO_MODE.at(value.span, message).help("use a value in that range"))
}

fn storage(spec: AutoModeClass) -> Vec<Finding> {
    let (volume, mut findings) = (spec.storage(), Vec::new());
    findings.extend(out_of_range(volume.iops(), 3_000, 16_000));
    findings.extend(out_of_range(volume.throughput(), 125, 1_000));
    findings.extend(size_out_of_range(spec));
    if findings.is_empty()
        && let Some(span) = volume.span()
    {
        let by_type = performance(volume, Spanned { value: "gp3", span }, spec.storage_size().gibibytes());
        findings.extend(by_type.into_iter().map(|finding| finding.severity(Severity::Warning)));
    }
    findings
}
