//! The schemas that are embedded in the binary.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use super::provider;
use super::schema::{Field, Table};
use crate::k8s::provider::Provider;

/// A project that releases CRDs, and has a file in `schemas/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Publisher {
    /// A provider with bundled schemas. [`Publisher::of`] tells which have them.
    Karpenter(Provider),
    InstanceManager,
}

impl Publisher {
    pub const AWS: Self = Self::Karpenter(Provider::Aws);
    pub const KWOK: Self = Self::Karpenter(Provider::Kwok);

    pub fn all() -> impl Iterator<Item = Self> {
        Provider::BUNDLED.into_iter().filter_map(Self::of).chain([Self::InstanceManager])
    }

    pub fn of(provider: Provider) -> Option<Self> {
        provider::of(provider).schemas().map(|_| Self::Karpenter(provider))
    }

    /// Its name on the command line, and that of its file.
    pub fn id(self) -> &'static str {
        match self {
            Self::Karpenter(provider) => provider.id(),
            Self::InstanceManager => "instance-manager",
        }
    }

    pub fn table(self) -> &'static Table<'static> {
        static TABLES: LazyLock<Vec<(Publisher, OnceLock<Table>)>> =
            LazyLock::new(|| Publisher::all().map(|publisher| (publisher, OnceLock::new())).collect());
        let text = match self {
            Self::Karpenter(provider) => provider::of(provider).schemas().unwrap_or_default(),
            Self::InstanceManager => include_str!("../../schemas/instance-manager.tsv"),
        };
        let position = TABLES.iter().position(|(publisher, _)| *publisher == self).unwrap_or_default();
        TABLES[position].1.get_or_init(|| Table::parse(text))
    }
}

impl std::str::FromStr for Publisher {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        let choices = || crate::base::text::code_list(Self::all().map(Self::id), "or");
        Self::all().find(|publisher| publisher.id() == id).ok_or_else(|| format!("use {}", choices()))
    }
}

impl fmt::Display for Publisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Karpenter(provider) => write!(f, "Karpenter {provider}"),
            Self::InstanceManager => f.write_str(self.id()),
        }
    }
}

/// The newest InstanceGroup schema, which the ConfigMap's defaults are judged by.
pub fn instance_group() -> &'static Field {
    static FIELD: LazyLock<Field> = LazyLock::new(|| {
        let table = Publisher::InstanceManager.table();
        let section = table.sections.iter().rfind(|section| section.kind == "InstanceGroup");
        section.map(|section| section.field(table.newest())).unwrap_or_default()
    });
    &FIELD
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::schema::{Constraint, Facts};

    #[test]
    fn every_row_parses_and_has_been_reviewed() {
        for table in Publisher::all().map(Publisher::table) {
            assert!(!table.sections.is_empty());
            for row in table.sections.iter().flat_map(|section| section.rows()) {
                let facts: Facts = serde_json::from_str(row.facts).unwrap();
                assert!(
                    !facts.checks.iter().any(|check| matches!(check, Constraint::Unreviewed { .. })),
                    "{}",
                    row.path
                );
            }
        }
    }
}
