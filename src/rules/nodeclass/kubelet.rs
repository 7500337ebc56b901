//! Kubelet settings, wherever the API version keeps them.

use std::net::IpAddr;

use crate::base::source::{Span, Spanned};
use crate::base::text;
use crate::diagnostic::finding::Finding;
use crate::diagnostic::rule::rules;
use crate::k8s::duration::Duration;
use crate::k8s::provider::{Release, Target};
use crate::k8s::quantity::Quantity;
use crate::model::{AmiFamily, EVICTION_SIGNALS, Field, Kubelet, Place, Threshold};

rules! {
    /// Karpenter or the kubelet cannot use a kubelet setting that the CRD admits.
    ///
    /// An empty threshold makes the controller panic, a grace period that is not a duration keeps it from decoding
    /// the object, and `maxPods: 0` leaves no room for any pod.
    INVALID_KUBELET = "nodeclass/invalid-kubelet", Error, Runtime,
    bad: "# EC2NodeClass spec\nkubelet: {clusterDNS: [kube-dns.kube-system]}\n",
    good: "# EC2NodeClass spec\nkubelet: {clusterDNS: [10.100.0.10]}\n";

    /// A kubelet setting is valid but does not do what it appears to.
    ///
    /// A soft threshold is reached only after the hard one, an amount of memory has the wrong unit (`100m` is a tenth
    /// of a byte), one image GC threshold crosses the other's default, or the family ignores the setting.
    KUBELET_SETTING = "nodeclass/kubelet-setting", Warning, Runtime,
    bad: "# EC2NodeClass spec\nkubelet: {systemReserved: {memory: 500m}}\n",
    good: "# EC2NodeClass spec\nkubelet: {systemReserved: {memory: 500Mi}}\n";
}

const RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", "pid"];

pub(in crate::rules) fn check(kubelet: Kubelet, family: Option<Spanned<AmiFamily>>, target: Target) -> Vec<Finding> {
    if kubelet.is_unset() {
        return Vec::new();
    }
    let mut findings = amounts(kubelet);
    for (signal, soft) in kubelet.eviction_soft().iter().filter(|(signal, _)| EVICTION_SIGNALS.contains(&signal.value))
    {
        findings.extend(soft_threshold(kubelet, signal, soft));
    }
    for (signal, period) in kubelet.eviction_soft_grace_period().iter() {
        findings.extend(grace_period(kubelet, signal, period));
    }
    findings.extend(image_collection(kubelet));
    findings.extend(too_few_pods(kubelet));
    for address in kubelet.cluster_dns().values().filter(|address| address.value.parse::<IpAddr>().is_err()) {
        let message = format!("`{}` is not an IP address, so pods get no cluster DNS", text::excerpt(address.value));
        findings.push(invalid(address.span, message).help("write one address in each item"));
    }
    if let Some(family) = family {
        findings.extend(ignored_by(family, kubelet, target.release));
    }
    findings
}

fn invalid(span: Span, message: impl Into<String>) -> Finding {
    INVALID_KUBELET.at(span, message)
}

/// The keys and values of the reservations and thresholds.
fn amounts(kubelet: Kubelet) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |map: Place, key: Spanned<&str>, keys: &[&str], value: Place, amount, wanted| {
        if value.is_unknown() {
            return;
        }
        if keys.contains(&key.value) {
            findings.extend(bad_amount(map.field_name(), value, amount, wanted));
        } else {
            let message = format!("Karpenter refuses `{}` as a key of `{}`", key.value, map.field_name());
            findings.push(invalid(key.span, message).offer(key.value, keys));
        }
    };
    for map in [kubelet.kube_reserved(), kubelet.system_reserved()] {
        for (key, value) in map.iter() {
            let wanted = "a quantity such as `100m` or `500Mi`";
            check(*map, key, &RESOURCES, *value, value.value().map(Threshold::Amount), wanted);
        }
    }
    for map in [kubelet.eviction_hard(), kubelet.eviction_soft()] {
        for (key, value) in map.iter() {
            let wanted = "a quantity such as `500Mi`, or a percentage up to `100%`";
            check(*map, key, &EVICTION_SIGNALS, *value, value.value(), wanted);
        }
    }
    findings
}

fn bad_amount(map: &str, value: Place, amount: Option<Threshold>, wanted: &str) -> Option<Finding> {
    let (Spanned { value: written, span }, key) = (value.written()?, value.field_name());
    let in_bytes =
        matches!(key, "memory" | "ephemeral-storage") || key.ends_with(".available") && key != "pid.available";
    match amount.filter(|amount| amount.is_valid()) {
        Some(Threshold::Amount(size)) if in_bytes && size > Quantity::ZERO && size < Quantity::units(100_000) => {
            let message = format!("`{written}` means {} bytes, so `{map}` keeps next to nothing free", size.as_f64());
            let number = written.trim_end_matches(char::is_alphabetic);
            Some(KUBELET_SETTING.at(span, message).suggest(Some(&format!("{number}Mi"))))
        }
        Some(_) => None,
        None => {
            let message =
                format!("`{}` is not a valid amount in `{map}`, so no node comes up", text::excerpt(&written));
            Some(invalid(span, message).help(format!("write {wanted}")))
        }
    }
}

fn soft_threshold(kubelet: Kubelet, signal: Spanned<&str>, soft: Field<Threshold>) -> Option<Finding> {
    let name = signal.value;
    if soft.is_unknown() {
        return None;
    }
    if kubelet.eviction_soft_grace_period().get(name).is_unset() {
        let message = format!(
            "`{name}` is in `evictionSoft` and not in `evictionSoftGracePeriod`, so Karpenter refuses the settings"
        );
        return Some(invalid(signal.span, message).help("add the signal to `evictionSoftGracePeriod`"));
    }
    let (soft, hard) = (soft.get()?, kubelet.eviction_hard().get(name).get()?);
    if !soft.value.comes_after(hard.value) {
        return None;
    }
    let message = format!(
        "`evictionHard` triggers before `evictionSoft` for `{name}`, so pods are evicted without their grace period"
    );
    let finding = KUBELET_SETTING.at(soft.span, message).related(hard.span, "the hard threshold");
    Some(finding.help("a threshold is how much must stay free: make the soft one the larger"))
}

fn grace_period(kubelet: Kubelet, signal: Spanned<&str>, period: Field<Duration>) -> Option<Finding> {
    if period.is_unknown() {
        return None;
    }
    if kubelet.eviction_soft().get(signal.value).is_unset() {
        let message = format!(
            "`{}` is in `evictionSoftGracePeriod` and not in `evictionSoft`, so Karpenter refuses the settings",
            signal.value
        );
        return Some(invalid(signal.span, message).help("add the signal to `evictionSoft`, or remove it here"));
    }
    let fault = match period.error() {
        Some(error) => {
            format!("the grace period is not a duration, so Karpenter cannot decode the object: {}", error.value)
        }
        None if period.value()? < Duration::ZERO => {
            "the grace period is negative, so the kubelet does not start".into()
        }
        None => return None,
    };
    Some(invalid(period.span()?, fault).help("write it like `90s` or `1m30s`"))
}

fn image_collection(kubelet: Kubelet) -> Option<Finding> {
    let (high, low) = (kubelet.image_gc_high(), kubelet.image_gc_low());
    let crosses = |span, other: Field<i64>, default: i64| {
        let other = other.field_name();
        let message = format!(
            "`{other}` defaults to {default}, and the kubelet starts only if the low threshold is below the high one"
        );
        KUBELET_SETTING.at(span, message).help(format!("set `{other}` too"))
    };
    match (high.get(), low.get()) {
        (Some(high), Some(low)) if high.value <= low.value => {
            let message = "`imageGCHighThresholdPercent` is not above `imageGCLowThresholdPercent`, so the kubelet does not start";
            Some(invalid(high.span, message).related(low.span, "the low threshold").help("swap them"))
        }
        (Some(set), None) if set.value <= 80 && low.is_unset() => Some(crosses(set.span, low, 80)),
        (None, Some(set)) if set.value >= 85 && high.is_unset() => Some(crosses(set.span, high, 85)),
        _ => None,
    }
}

fn too_few_pods(kubelet: Kubelet) -> Option<Finding> {
    let pods = kubelet.max_pods().get()?;
    let finding = match pods.value {
        ..=0 => invalid(pods.span, "`maxPods` is 0, so no pod fits on any node"),
        1 | 2 => KUBELET_SETTING
            .at(pods.span, "`maxPods` leaves no room for workloads: the CNI and kube-proxy take two pods"),
        _ => return None,
    };
    Some(finding.help("raise it, or remove it to use each type's own limit"))
}

fn ignored_by(family: Spanned<AmiFamily>, kubelet: Kubelet, release: Release) -> Vec<Finding> {
    let ignored = |span, what: &str| {
        let message = format!("Karpenter {release} does not pass {what} on to {} nodes", family.value);
        KUBELET_SETTING.at(span, message).related(family.span, "the family")
    };
    let mut findings = Vec::new();
    if family.value == AmiFamily::Bottlerocket {
        if let Some(pods) = kubelet.pods_per_core().get().filter(|pods| pods.value > 0) {
            findings.push(ignored(pods.span, "`podsPerCore`").help("use `maxPods`"));
        }
        if release < Release::new(1, 5)
            && let Some(key) = kubelet.eviction_soft().key_span()
        {
            findings.push(ignored(key, "`evictionSoft`").help("upgrade to 1.5 or later"));
        }
    }
    let takes_several = matches!(family.value, AmiFamily::Al2023 | AmiFamily::Custom);
    if !takes_several && let Some(second) = kubelet.cluster_dns().iter().nth(1).and_then(|address| address.span()) {
        findings.push(ignored(second, "a second DNS address").advice().help("only AL2023 takes more than one"));
    }
    findings
}
