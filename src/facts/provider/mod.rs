//! What is particular to each provider. Each has a folder here, and a line in [`of`].

pub mod aws;
pub mod azure;
pub mod controller;
pub mod eks_auto;
mod hint;
pub mod import;
mod keys;
pub mod kwok;
pub mod upgrade;
pub mod verdict;

use std::borrow::Cow;

pub use hint::{KeyHint, hint_for_key};
use keys::KnownKey;
use verdict::{Unlisted, Verdict};

use super::catalog::{Catalog, FormatError};
use crate::k8s::names;
use crate::k8s::provider::{Provider, Release, Target};

pub fn of(provider: Provider) -> &'static dyn ProviderFacts {
    match provider {
        Provider::Aws => &aws::Aws,
        Provider::Azure => &azure::Azure,
        Provider::Kwok => &kwok::Kwok,
        Provider::EksAuto => &eks_auto::EksAuto,
        Provider::Other => &Unbundled,
    }
}

/// Whose Karpenter a chart's or an image's address stands for.
pub fn publisher_in(address: &str) -> Provider {
    let is_named = |provider: &Provider| of(*provider).addresses().iter().any(|part| address.contains(part));
    Provider::BUNDLED.into_iter().find(is_named).unwrap_or(Provider::Aws)
}

/// Reads a catalog of any cloud.
pub fn parse_catalog(text: impl Into<Cow<'static, str>>) -> Result<Catalog, FormatError> {
    Catalog::parse(text, &[&aws::CLOUD, &azure::CLOUD, &kwok::CLOUD])
}

/// Opens the catalog that most runs need on an idle thread, while the first files are read.
pub fn open_catalog_ahead() {
    rayon::spawn(|| {
        aws::catalog();
    });
}

/// Each default is what holds for a provider of which nothing is known.
pub trait ProviderFacts {
    /// The label keys that it makes well known, beyond core Karpenter's.
    fn keys(&self) -> &'static [KnownKey] {
        &[]
    }

    /// Parts of the addresses at which its chart and its image are published.
    fn addresses(&self) -> &'static [&'static str] {
        &[]
    }

    /// The label that names a node's class.
    fn class_label(&self) -> Option<&'static str> {
        None
    }

    /// The classes that its managed service makes, which need no manifest.
    fn built_in_classes(&self) -> &'static [&'static str] {
        &[]
    }

    /// Its file in `schemas/`.
    fn schemas(&self) -> Option<&'static str> {
        None
    }

    fn catalog(&self) -> Option<&'static Catalog> {
        None
    }

    /// Its file in `catalogs/`.
    fn catalog_text(&self) -> Option<&'static str> {
        None
    }

    /// The catalog that its cloud's listings among `listings` make. `None` if there is none of its own.
    fn import(&self, _listings: &mut Vec<import::Listing>, _region: Option<&str>) -> import::Imported {
        Ok(None)
    }

    /// The fields of its class's `spec` that are left out of the hash. `None` where drift by hash is not known.
    fn unhashed_fields(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// The volume drivers whose disks exist in one zone.
    fn zonal_provisioners(&self) -> &'static [&'static str] {
        &[]
    }

    /// The column that one of its label keys selects on.
    fn header<'a>(&self, catalog: &'a Catalog, key: &str) -> Option<&'a str> {
        catalog.header(key)
    }

    /// Every value of a label that has a closed list of them. `name` is the key without its domain.
    fn choices(&self, _name: &str) -> Option<&'static [&'static str]> {
        None
    }

    /// What a label names, if its values are names of types or of groups of them. `name` is as for `choices`.
    fn names(&self, _name: &str) -> Option<Named> {
        None
    }

    /// Whether a type of this name runs on CPU credits, or is otherwise cheap for being weak.
    fn is_low_grade(&self, _name: &str) -> bool {
        false
    }

    fn region_of<'a>(&self, _zone: &'a str) -> Option<&'a str> {
        None
    }

    /// The verdict on a zone or a region whose form is wrong.
    fn judge_location(&self, _key: &str, _value: &str) -> Option<Verdict> {
        None
    }

    fn judge_name(&self, name: Unlisted) -> Verdict {
        name.verdict(None)
    }

    /// Whether the release hands the kubelet this label, although the kubelet may not set it.
    fn passes_to_kubelet(&self, _release: Release, _key: &str) -> bool {
        false
    }

    /// The extended resources that it computes itself, and that no NodeOverlay may set.
    fn reserved_resources(&self) -> &'static [&'static str] {
        &[]
    }

    /// `None` where users do not install the controller from a chart of the provider's.
    fn controller(&self) -> Option<&'static controller::ControllerFacts> {
        None
    }

    fn upgrade_steps(&self) -> &'static [upgrade::UpgradeStep] {
        &[]
    }

    fn tag_limits(&self) -> Option<TagLimits> {
        None
    }
}

/// What a label's values name, as opposed to spanning a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Type,
    Family,
    /// Several families, such as all that are made for compute.
    Category,
}

pub fn named_by(key: &str) -> Option<Named> {
    match names::short(key) {
        "instance-type" => Some(Named::Type),
        name => Provider::BUNDLED.into_iter().find_map(|provider| of(provider).names(name)),
    }
}

pub fn is_zonal_provisioner(driver: &str) -> bool {
    let mut providers = Provider::BUNDLED.into_iter().chain([Provider::Other]);
    providers.any(|provider| of(provider).zonal_provisioners().contains(&driver))
}

struct Unbundled;

impl ProviderFacts for Unbundled {
    fn zonal_provisioners(&self) -> &'static [&'static str] {
        &["pd.csi.storage.gke.io"]
    }
}

const BOOLEANS: &[&str] = &["true", "false"];

/// How many tags a machine can have.
#[derive(Clone, Copy)]
pub struct TagLimits {
    /// Who refuses more, for messages.
    pub cloud: &'static str,
    pub most: usize,
    /// How many Karpenter adds.
    pub added: usize,
    /// Those of Karpenter's that the class may set in its place.
    pub replaceable: &'static [&'static str],
}

/// Every key that some release of the provider knows.
pub fn known_keys(provider: Provider) -> impl Iterator<Item = &'static KnownKey> + Clone {
    keys::CORE.iter().chain(of(provider).keys())
}

pub fn is_well_known(target: Target, key: &str) -> bool {
    known_keys(target.provider).any(|known| known.key == key && known.releases.contains(target.release))
}

/// Whether the controller refuses `key` unless it is well known.
pub fn is_restricted(target: Target, key: &str) -> bool {
    let domain = names::domain(key);
    // Before 1.9 a domain matched as a bare suffix, and the Kubernetes domains were restricted too.
    let is_old = target.release < Release::new(1, 9);
    let under =
        |parent: &str| domain.strip_suffix(parent).is_some_and(|rest| is_old || rest.is_empty() || rest.ends_with('.'));
    if is_old && ["kops.k8s.io", "node.kubernetes.io", "node-restriction.kubernetes.io"].into_iter().any(under) {
        return false;
    }
    key == "kubernetes.io/hostname"
        || under("karpenter.sh")
        || target.provider != Provider::EksAuto && target.provider.domain().is_some_and(under)
        || is_old && (under("kubernetes.io") || under("k8s.io"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::catalog::{MAGIC, header};

    #[test]
    fn built_in_catalogs_answer_by_name() {
        let g5 = aws::catalog().get("g5.xlarge").unwrap();
        assert_eq!((g5.architecture(), g5.vcpus(), g5.memory_mib()), (Some("amd64"), Some(4), Some(16384)));
        assert_eq!(g5.network().map(|network| network.max_pods()), Some(58));
        assert!(aws::catalog().get("p3.2xlarge").unwrap().is_retired());
        assert!(aws::catalog().get("m5.xlarg").is_none());

        let d4 = azure::catalog().get("Standard_D4pls_v6").unwrap();
        assert_eq!((d4.architecture(), d4.vcpus(), d4.memory_mib()), (Some("arm64"), Some(4), Some(8192)));
    }

    #[test]
    fn a_broken_catalog_names_the_line() {
        let text = format!("{MAGIC}\r\n# cloud: aws\r\n{}\t:price\r\nm5.large\t1\r\nm5.xlarge", header::NAME);
        assert_eq!(parse_catalog(text).unwrap_err().to_string(), "line 5: 1 cells where the header has 2");
        assert_eq!(parse_catalog("").unwrap_err().line, 1);
        assert!(parse_catalog(MAGIC).is_err());
    }
}
