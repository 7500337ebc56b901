//! What a label key that a provider does not know was meant to be.

use std::fmt;

use super::keys::KnownKey;
use super::known_keys;
use crate::base::suggest;
use crate::k8s::names;
use crate::k8s::provider::{Provider, Release, Releases};

#[derive(Clone, Copy, Debug)]
pub enum KeyHint {
    /// The provider knows it, but not in every release.
    OtherRelease(&'static KnownKey),
    /// It was renamed, or belongs to managed node groups.
    Replaced(&'static str),
    /// Another provider's key, and this provider's counterpart.
    Foreign(Provider, Option<&'static str>),
    Misspelt(&'static str),
}

/// Keys that people carry over from elsewhere, and the well-known key that does their job.
const REPLACED: &[(&str, &str)] = &[
    ("karpenter.sh/provisioner-name", "karpenter.sh/nodepool"),
    ("eks.amazonaws.com/capacityType", "karpenter.sh/capacity-type"),
    ("cloud.google.com/gke-spot", "karpenter.sh/capacity-type"),
    ("karpenter.k8s.aws/instance-type", "node.kubernetes.io/instance-type"),
    ("karpenter.k8s.aws/instance-arch", "kubernetes.io/arch"),
    ("karpenter.k8s.aws/instance-architecture", "kubernetes.io/arch"),
    ("kubernetes.io/architecture", "kubernetes.io/arch"),
    ("topology.kubernetes.io/availability-zone", "topology.kubernetes.io/zone"),
];

/// The part of a key after its domain, in a form that providers share: `instance-cpu` and `sku-cpu` are both `cpu`.
fn stem(key: &str) -> &str {
    let name = key.rsplit('/').next().unwrap_or(key);
    name.strip_prefix("instance-").or_else(|| name.strip_prefix("sku-")).unwrap_or(name)
}

/// `None` when the key looks like an ordinary custom label.
pub fn hint_for_key(provider: Provider, key: &str) -> Option<KeyHint> {
    let keys = || known_keys(provider).map(|known| known.key);
    if let Some(&(_, successor)) = REPLACED.iter().find(|(old, _)| *old == key) {
        return Some(KeyHint::Replaced(successor));
    }
    if let Some(known) = known_keys(provider).find(|known| known.key == key) {
        return Some(KeyHint::OtherRelease(known));
    }
    if let Some(owner) = Provider::BUNDLED.into_iter().find(|&other| known_keys(other).any(|known| known.key == key)) {
        return Some(KeyHint::Foreign(owner, keys().find(|known| stem(known) == stem(key))));
    }
    misspelling(key, keys).map(KeyHint::Misspelt)
}

fn misspelling<I: Iterator<Item = &'static str>>(key: &str, keys: impl Fn() -> I) -> Option<&'static str> {
    let name_of = |key: &'static str| key.rsplit('/').next().unwrap_or(key);
    let Some((domain, name)) = key.split_once('/') else {
        // `zone` or `instance-type` alone may well be a team's own label. A dot in place of the slash is not.
        return suggest::within(key, keys(), 2);
    };
    let in_domain = || keys().filter(|known| names::domain(known) == domain);
    if in_domain().next().is_some() {
        // Kubernetes' own domains hold many keys that Karpenter does not know, so only a close name counts.
        let by_name = suggest::nearest(name, in_domain().map(name_of))
            .and_then(|near| in_domain().find(|known| name_of(known) == near));
        let by_stem = || in_domain().find(|known| domain.contains("karpenter") && stem(known) == stem(key));
        // `instance-gpu` is the start of `instance-gpu-name`, and no misspelling of `instance-cpu`.
        let unfinished = in_domain().find(|known| known.strip_suffix("-name") == Some(key));
        return unfinished.or(by_name).or_else(|| keys().find(|known| name_of(known) == name)).or_else(by_stem);
    }
    let lower = domain.to_lowercase();
    // `karpenter.example.com` is a team's own domain.
    let is_official_label = |label: &str| {
        label.len() <= 3
            || official_labels().any(|word| word == label)
            || suggest::within(label, official_labels(), 2).is_some()
    };
    if !lower.split('.').all(is_official_label) {
        return None;
    }
    let is_official = lower.split('.').any(|label| label == "karpenter" || label == "kubernetes")
        && !lower.starts_with("node-r")
        || lower.ends_with("k8s.aws")
        || lower.starts_with("topology.k8s")
        || lower.starts_with("node.k8s")
        || lower == "k8s.io"
        || suggest::within(domain, keys().map(names::domain), 2).is_some();
    if !is_official {
        return None;
    }
    keys().find(|known| name_of(known) == name).or_else(|| {
        let near = suggest::nearest(name, keys().map(name_of))?;
        keys().find(|known| name_of(known) == near)
    })
}

/// The longer words of which the official domains are made.
fn official_labels() -> impl Iterator<Item = &'static str> {
    let of_providers = Provider::BUNDLED.into_iter().filter_map(Provider::domain).flat_map(|domain| domain.split('.'));
    of_providers.filter(|word| word.len() > 3).chain(["kubernetes", "topology", "node", "beta", "amazon"])
}

impl KeyHint {
    /// The key to write instead.
    pub fn meant(self) -> Option<&'static str> {
        match self {
            Self::OtherRelease(_) => None,
            Self::Foreign(_, key) => key,
            Self::Replaced(key) | Self::Misspelt(key) => Some(key),
        }
    }
}

impl fmt::Display for KeyHint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherRelease(known) if known.releases.first > Release::default() => {
                write!(f, "upgrade Karpenter to {} or later, which knows this key", known.releases.first)
            }
            Self::OtherRelease(known) if known.releases != Releases::ALL => {
                write!(f, "remove it: the last release that knew this key was {}", known.releases.last)
            }
            Self::OtherRelease(_) => f.write_str("this kind does not take the key: delete it"),
            Self::Replaced(key) => write!(f, "use `{key}`"),
            Self::Foreign(owner, Some(key)) => write!(f, "it is a key of {owner}: use `{key}`"),
            Self::Foreign(owner, None) => write!(f, "it is a key of {owner}, with no counterpart here: delete it"),
            Self::Misspelt(key) => write!(f, "did you mean `{key}`?"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(key: &str) -> String {
        hint_for_key(Provider::Aws, key).map(|hint| hint.to_string()).unwrap_or_default()
    }

    #[test]
    fn slips_lead_to_the_known_key() {
        for (key, meant) in [
            ("karpenter.k8s.io/instance-family", "karpenter.k8s.aws/instance-family"),
            ("karpenter.aws/instance-size", "karpenter.k8s.aws/instance-size"),
            ("karpenter.k8s.aws/family", "karpenter.k8s.aws/instance-family"),
            ("karpeter.sh/capacity-type", "karpenter.sh/capacity-type"),
            ("karpenter.sh/capacityType", "karpenter.sh/capacity-type"),
            ("kuberentes.io/arch", "kubernetes.io/arch"),
            ("kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
            ("topology.kubernetes.io/zones", "topology.kubernetes.io/zone"),
            ("kubernetes.io.arch", "kubernetes.io/arch"),
            ("karpenter.azure.com/sku-cpu", "karpenter.k8s.aws/instance-cpu"),
        ] {
            assert!(hint(key).contains(meant), "{key}: {}", hint(key));
        }
    }

    #[test]
    fn custom_labels_get_no_hint() {
        for key in [
            "team",
            "zone",
            "instance-type",
            "example.com/zone",
            "karpenter.example.com/nodepool",
            "node-restriction.kubernetes.io/zone",
            "node.kubernetes.io/lifecycle",
            "app.kubernetes.io/name",
            "node-role.kubernetes.io/worker",
            "kops.k8s.io/instancegroup",
        ] {
            assert_eq!(hint(key), "", "{key}");
        }
    }
}
