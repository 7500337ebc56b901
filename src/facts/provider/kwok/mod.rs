//! Karpenter's KWOK provider, which fakes nodes from a file of instance types.

mod columns;
mod file;
mod read;

use std::sync::LazyLock;

pub use file::{KwokType, OfferingLabel, catalog_of, is_instance_types};
pub use read::{Flaw, read};

use super::ProviderFacts;
use super::keys::{KnownKey, keys};
use crate::facts::catalog::{Catalog, Cloud};
use crate::k8s::provider::{Provider, Releases};

pub(super) static CLOUD: Cloud = Cloud {
    provider: Provider::Kwok,
    family: columns::FAMILY,
    generation: None,
    cpu: None,
    memory: None,
    other_mebibytes: &[],
    name_parts: &[],
    least_memory: 0,
};

const KEYS: &[KnownKey] = keys! {
    "karpenter.kwok.sh" { "instance-size", "instance-family", "instance-cpu", "instance-memory" }
};

pub(super) struct Kwok;

impl ProviderFacts for Kwok {
    fn schemas(&self) -> Option<&'static str> {
        Some(include_str!("../../../../schemas/kwok.tsv"))
    }

    fn keys(&self) -> &'static [KnownKey] {
        KEYS
    }

    fn class_label(&self) -> Option<&'static str> {
        Some("karpenter.kwok.sh/kwoknodeclass")
    }

    /// What KWOK offers when it is given no file.
    fn catalog(&self) -> Option<&'static Catalog> {
        static GENERIC: LazyLock<Catalog> =
            LazyLock::new(|| Catalog::built_in(Catalog::write(&CLOUD, &[], &file::generic_rows()), &CLOUD));
        Some(&GENERIC)
    }

    /// A file can carry any cloud's labels.
    fn choices(&self, name: &str) -> Option<&'static [&'static str]> {
        let mut clouds = Provider::BUNDLED.into_iter().filter(|other| *other != Provider::Kwok);
        if name == "capacity-type" { None } else { clouds.find_map(|cloud| super::of(cloud).choices(name)) }
    }
}
