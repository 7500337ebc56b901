//! The schema and the description of the field at a place in a text.

use std::ops::Range;

use crate::facts::bundle::Publisher;
use crate::facts::schema::{Field, description};
use crate::load::project::Project;
use crate::yaml::outline::{Branch, ITEM, Outline};

/// The key at the offset, and what its field is for.
pub fn description_at(text: &str, offset: usize) -> Option<(Range<usize>, &'static str)> {
    let outline = Outline::of(text);
    let branch = outline.at(offset)?;
    let key = branch.key_range().filter(|key| key.contains(&offset))?;
    let object = branch.object()?;
    let path = branch.path_from(Some(object));
    field_at(&schema_of(object, None)?, &path)?;
    Some((key, describe(object, &path)?))
}

pub(super) fn describe(object: Branch, path: &[&str]) -> Option<&'static str> {
    let names = path.iter().copied().filter(|step| *step != ITEM);
    description(&Vec::from_iter(object.scalar_at("kind").into_iter().chain(names)).join("."))
}

/// That of the release which the project's objects of this kind are checked against, or else that of the newest.
pub(super) fn schema_of(object: Branch, project: Option<&Project>) -> Option<Field> {
    let (api_version, kind) = (object.scalar_at("apiVersion")?, object.scalar_at("kind")?);
    for admitted in project.iter().flat_map(|project| &project.scopes) {
        let alike = admitted.scope.objects.iter().find(|it| it.id.kind == kind && it.id.api_version == api_version);
        if let Some(validator) = alike.and_then(|alike| admitted.validator_of(alike)) {
            return Some(validator.schema().clone());
        }
    }
    Publisher::all().map(Publisher::table).find_map(|table| {
        let section = table.section(api_version, kind)?;
        Some(section.field(table.serving(section).into_iter().max()?))
    })
}

pub(super) fn field_at<'a>(root: &'a Field, path: &[&str]) -> Option<&'a Field> {
    path.iter().try_fold(root, |field, &step| if step == ITEM { field.items.as_deref() } else { field.child(step) })
}
