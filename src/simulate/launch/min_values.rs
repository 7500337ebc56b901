//! `minValues`: how many values of a label the instance types that are left must have between them.

use super::{CatalogSource, Launch, values};
use crate::base::source::Spanned;
use crate::facts::catalog::{TypeSet, header};
use crate::facts::provider::{is_restricted, is_well_known};
use crate::k8s::requirement::Requirement;

pub struct Shortfall<'a> {
    pub requirement: &'a Requirement<'a>,
    pub least: Spanned<i64>,
    /// The values that are left. `None` for a custom label, which no type has.
    pub values: Option<Vec<&'a str>>,
}

impl<'a> Launch<'a> {
    pub fn has_min_values(&self) -> bool {
        self.enforces_min_values && self.pool.requirements.iter().any(|requirement| requirement.min_values.is_some())
    }

    /// Each `minValues` that these types are known to miss.
    pub fn shortfalls(&self, types: &TypeSet) -> impl Iterator<Item = Shortfall<'a>> {
        let requirements = if self.enforces_min_values { &self.pool.requirements[..] } else { &[] };
        requirements.iter().filter_map(move |requirement| self.shortfall(requirement, types))
    }

    /// Karpenter counts all of a type's values, such as its zones, and not only those that the pool allows.
    fn shortfall(&self, requirement: &'a Requirement<'a>, types: &TypeSet) -> Option<Shortfall<'a>> {
        let (key, least, target) = (requirement.key, requirement.min_values?, self.provider_catalog.target);
        let needed = usize::try_from(least.value).ok()?;
        let values = if let Some(fixed) = self.fixed(key) {
            fixed.values.to_vec()
        } else if let Some(column) = self.provider_catalog.column(key) {
            let mut counted = types.clone();
            counted.add(&self.without_image);
            if column.unknown().overlaps(&counted) {
                return None;
            }
            column.values_among(&counted).take(needed).collect()
        } else if matches!(key, header::CAPACITY_TYPE | header::OS) {
            values::choices(target.provider, key)?.to_vec()
        } else {
            // A key that looks like a provider's is reported as misspelt or refused.
            let is_custom = !is_well_known(target, key) && !is_restricted(target, key) && !key.contains("instance");
            let is_sure = is_custom && self.provider_catalog.origin == CatalogSource::BuiltIn;
            return is_sure.then_some(Shortfall { requirement, least, values: None });
        };
        (values.len() < needed).then_some(Shortfall { requirement, least, values: Some(values) })
    }
}
