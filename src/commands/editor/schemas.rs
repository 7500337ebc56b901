//! JSON Schemas for editors, which describe each field and offer the known label keys and their values.

use serde_json::{Map, Value as Json, json};

use crate::admission::Validator;
use crate::config;
use crate::facts::bundle::Publisher;
use crate::facts::provider::{self, known_keys};
use crate::facts::schema::export::{self, Dialect};
use crate::facts::schema::{Field, FieldType, describe};
use crate::k8s::provider::{Provider, Release};
use crate::simulate::launch::values::choices;

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

/// Each schema with its file name.
pub fn schemas(provider: Provider, release: Option<Release>) -> Vec<(String, Json)> {
    let mut config = config::json_schema(&crate::check::rule_names());
    config["$schema"] = DRAFT.into();
    let mut schemas = vec![("karp-config.json".into(), config)];
    for (publisher, release) in
        [(Publisher::of(provider).unwrap_or(Publisher::KWOK), release), (Publisher::InstanceManager, None)]
    {
        let table = publisher.table();
        let release = table.nearest(release.unwrap_or(table.newest()));
        let is_wanted = |group: &str| provider != Provider::EksAuto || Provider::Kwok.domain() != Some(group);
        for section in
            table.sections.iter().filter(|section| section.is_served_in(release) && is_wanted(section.group()))
        {
            let finish = |field: &Field, schema: &mut Map<String, Json>| adapt(field, schema, provider, release);
            let mut schema =
                export::schema(Validator::new(section.field(release)).schema(), Dialect::JsonSchema, &finish);
            schema["properties"]["apiVersion"] = json!({"const": section.api_version});
            schema["properties"]["kind"] = json!({"const": section.kind});
            describe(&mut schema, section.kind);
            schema["title"] = format!("{} ({publisher} {release})", section.kind).into();
            schema["$schema"] = DRAFT.into();
            let version = section.api_version.rsplit('/').next().unwrap_or_default();
            schemas.push((format!("{}_{version}.json", section.kind.to_lowercase()), schema));
        }
    }
    schemas
}

fn adapt(field: &Field, schema: &mut Map<String, Json>, provider: Provider, release: Release) {
    schema.remove("format");
    // JavaScript has no inline flags.
    if schema.get("pattern").and_then(Json::as_str).is_some_and(|pattern| pattern.starts_with("(?")) {
        schema.remove("pattern");
    }
    if field.facts.kind == Some(FieldType::Object) && field.values.is_none() && !field.facts.open {
        schema.insert("additionalProperties".into(), false.into());
    }
    if let Some(Json::Array(required)) = schema.get_mut("required") {
        required.retain(|name| {
            name.as_str().and_then(|name| field.property(name)).is_none_or(|child| child.facts.default.is_none())
        });
    }
    if ["key", "operator", "values"].iter().all(|name| field.property(name).is_some()) {
        let keys: Vec<_> =
            known_keys(provider).filter(|known| known.releases.contains(release)).map(|known| known.key).collect();
        let offer = |key: &&str| {
            let values = known_values(provider, key);
            (!values.is_empty()).then(|| {
                json!({"if": {"properties": {"key": {"const": key}}, "required": ["key"]}, "then": {"properties": {"values": {"items": offering(&values)}}}})
            })
        };
        schema.insert("allOf".into(), keys.iter().filter_map(offer).collect());
        schema["properties"]["key"]["anyOf"] = offering(&keys)["anyOf"].take();
    }
}

/// Any string is valid, since labels may be custom and catalogs age. The listed ones are offered.
fn offering(values: &[&str]) -> Json {
    json!({"anyOf": [{"enum": values}, {"type": "string"}]})
}

pub(super) fn known_values(provider: Provider, key: &str) -> Vec<&'static str> {
    // A simulation mostly copies AWS's types.
    let facts =
        provider::of(if matches!(provider, Provider::Kwok | Provider::Other) { Provider::Aws } else { provider });
    let in_catalog = || {
        let catalog = facts.catalog()?;
        Some(catalog.column(facts.header(catalog, key)?)?.values().collect())
    };
    choices(provider, key).map(<[_]>::to_vec).or_else(in_catalog).unwrap_or_default()
}
