//! What each field is for, in the words of `schemas/descriptions.tsv`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

/// By the last steps of a path that starts at the kind and leaves out list items.
static DESCRIPTIONS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../../schemas/descriptions.tsv").lines();
    let rows = lines.filter_map(|line| line.split_once('\t'));
    rows.flat_map(|(endings, text)| endings.split(' ').map(move |ending| (ending, text))).collect()
});

/// The description under the longest ending of the path.
pub fn description(path: &str) -> Option<&'static str> {
    let shorter = path.match_indices('.').map(|(dot, _)| &path[dot + 1..]);
    [path].into_iter().chain(shorter).find_map(|ending| DESCRIPTIONS.get(ending).copied())
}

/// Gives a JSON Schema, and each field in it, a `description`. `path` starts as the kind.
pub fn describe(schema: &mut Json, path: &str) {
    if let Some(text) = description(path) {
        schema["description"] = text.into();
    }
    if let Some(items) = schema.get_mut("items") {
        describe(items, path);
    }
    for (name, field) in schema.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten() {
        describe(field, &format!("{path}.{name}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::bundle::Publisher;

    #[test]
    fn every_field_of_every_release_is_described() {
        let mut lacking = Vec::new();
        for section in Publisher::all().flat_map(|publisher| &publisher.table().sections) {
            for row in section.rows().filter(|row| !row.path.ends_with('*')) {
                let steps = row.path.split('.').filter(|step| !matches!(*step, "" | "[]"));
                let path = Vec::from_iter([section.kind].into_iter().chain(steps)).join(".");
                if description(&path).is_none() {
                    lacking.push(path);
                }
            }
        }
        assert!(lacking.is_empty(), "schemas/descriptions.tsv lacks {lacking:#?}");
    }

    #[test]
    fn the_longest_ending_wins() {
        assert!(description("NodePool.spec.weight").unwrap().contains("pool"));
        assert!(description("NodeOverlay.spec.weight").unwrap().contains("overlay"));
        assert_eq!(description("NodePool.spec.wieght"), None);
    }
}
