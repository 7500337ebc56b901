//! Turns what the clouds' own command lines print into a catalog.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::facts::catalog::{Catalog, Cloud, Row};
use crate::k8s::provider::Provider;

/// One file of JSON, with the name to blame.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{file}: {cause}")]
    Json { file: String, cause: serde_json::Error },
    #[error(
        "{0}: not the JSON of `aws ec2 describe-instance-types`, `describe-instance-type-offerings` or \
         `describe-spot-price-history`, of `aws pricing get-products`, or of `az vm list-skus`"
    )]
    Unrecognised(String),
    #[error("the files mix {0} and {1}; a catalog describes one cloud")]
    TwoClouds(Provider, Provider),
    #[error("the files cover several regions ({0}); import one, or choose it with --region")]
    SeveralRegions(String),
    #[error("the files describe no instance type{0}")]
    Empty(&'static str),
}

/// The instance types of one cloud.
pub struct Types {
    pub cloud: &'static Cloud,
    pub region: Option<String>,
    pub rows: Vec<Row>,
}

pub type Imported = Result<Option<Types>, ImportError>;

impl Listing<'_> {
    /// Takes out and reads the listings that have something at a JSON pointer.
    pub(super) fn take<T: DeserializeOwned>(listings: &mut Vec<Self>, pointer: &str) -> Result<Vec<T>, ImportError> {
        let has_it = |listing: &mut Self| listing.read::<Value>().is_ok_and(|json| json.pointer(pointer).is_some());
        listings.extract_if(.., has_it).map(|listing| listing.read()).collect()
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, ImportError> {
        serde_json::from_str(self.text.trim_start_matches('\u{feff}'))
            .map_err(|cause| ImportError::Json { file: self.name.to_owned(), cause })
    }
}

/// The text of a catalog for the listed types. `region` picks one region out of listings that cover several.
pub fn import(listings: &[Listing<'_>], date: &str, region: Option<&str>) -> Result<String, ImportError> {
    let mut unread = listings.to_vec();
    let mut clouds = Vec::new();
    for provider in Provider::BUNDLED {
        clouds.extend(super::of(provider).import(&mut unread, region)?);
    }
    if let Some(listing) = unread.first() {
        listing.read::<Value>()?;
        return Err(ImportError::Unrecognised(listing.name.to_owned()));
    }
    if let [first, second, ..] = &clouds[..] {
        return Err(ImportError::TwoClouds(first.cloud.provider, second.cloud.provider));
    }
    let Types { cloud, region, rows } =
        clouds.pop().filter(|types| !types.rows.is_empty()).ok_or(ImportError::Empty(""))?;
    let mut properties = vec![("date", date)];
    properties.extend(region.as_deref().map(|region| ("region", region)));
    Ok(Catalog::write(cloud, &properties, &rows))
}

pub(super) fn one_region<'a>(
    chosen: Option<&str>,
    found: impl Iterator<Item = &'a str>,
) -> Result<Option<String>, ImportError> {
    if let Some(chosen) = chosen {
        return Ok(Some(chosen.to_lowercase()));
    }
    let mut found: std::collections::BTreeSet<_> = found.map(str::to_lowercase).collect();
    if found.len() > 1 {
        return Err(ImportError::SeveralRegions(Vec::from_iter(found).join(", ")));
    }
    Ok(found.pop_first())
}
