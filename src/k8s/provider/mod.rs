//! Providers and their releases.

mod range;
mod release;

use std::fmt;

pub use release::{Release, Releases};
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Aws,
    Azure,
    Kwok,
    EksAuto,
    // One that is not bundled, or not known: only core Karpenter's facts apply.
    #[default]
    #[value(skip)]
    #[serde(skip_deserializing)]
    Other,
}

/// What every folder may know of a provider. The rest is in the files that bear its name.
struct Row {
    id: &'static str,
    title: &'static str,
    domain: Option<&'static str>,
    /// The version in which its node class is served today.
    class_version: Option<&'static str>,
    /// Its disk driver's alias for the zone label.
    zone_alias: Option<&'static str>,
}

impl Provider {
    pub const BUNDLED: [Self; 4] = [Self::Aws, Self::Azure, Self::Kwok, Self::EksAuto];

    fn row(self) -> Row {
        const EBS_ZONE: Option<&str> = Some("topology.ebs.csi.aws.com/zone");
        let (id, title, domain, class_version, zone_alias) = match self {
            Self::Aws => ("aws", "AWS", Some("karpenter.k8s.aws"), Some("v1"), EBS_ZONE),
            Self::Azure => (
                "azure",
                "Azure",
                Some("karpenter.azure.com"),
                Some("v1beta1"),
                Some("topology.disk.csi.azure.com/zone"),
            ),
            Self::Kwok => ("kwok", "KWOK", Some("karpenter.kwok.sh"), None, None),
            Self::EksAuto => ("eks-auto", "EKS Auto Mode", Some("eks.amazonaws.com"), None, EBS_ZONE),
            Self::Other => ("other", "core", None, None, None),
        };
        Row { id, title, domain, class_version, zone_alias }
    }

    /// The key under which its disk driver labels the zone.
    pub fn zone_alias(self) -> Option<&'static str> {
        self.row().zone_alias
    }

    /// The API group of its node class, which is also the domain of its label keys.
    pub fn domain(self) -> Option<&'static str> {
        self.row().domain
    }

    /// The name that `--provider` takes.
    pub fn id(self) -> &'static str {
        self.row().id
    }

    /// The `apiVersion` of its node class, for a provider that users install in a real cluster.
    pub fn class_api_version(self) -> Option<String> {
        Some(format!("{}/{}", self.domain()?, self.row().class_version?))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.row().title)
    }
}

/// The controller that an object is judged against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub provider: Provider,
    pub release: Release,
    /// Whether the user or the repo named the release. Otherwise it is the newest that serves the API version.
    pub pinned: bool,
    /// The release is newer than the bundled facts, so a field or label that they lack may exist.
    pub ahead: bool,
}

/// The stable key that a beta or CSI key is an alias of.
pub fn canonical_key(provider: Provider, key: &str) -> &str {
    match key {
        "beta.kubernetes.io/arch" => "kubernetes.io/arch",
        "beta.kubernetes.io/os" => "kubernetes.io/os",
        "beta.kubernetes.io/instance-type" => "node.kubernetes.io/instance-type",
        "failure-domain.beta.kubernetes.io/region" => "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone" => "topology.kubernetes.io/zone",
        _ if provider.row().zone_alias == Some(key) => "topology.kubernetes.io/zone",
        _ => key,
    }
}
