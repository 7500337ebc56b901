//! The keys of `.karp.yaml`, stated once for both reading it and its JSON Schema.

use crate::k8s::provider::Provider;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};

/// A value that can describe itself to an editor. `rules` are the rule ids and categories.
pub(super) trait Shape {
    fn schema(rules: &[&str]) -> Json;
}

/// Declares a map of keys. A key's doc comment is its description, and `#[serde(default)]` makes it optional.
macro_rules! section {
    ($name:ident { $(#[doc = $doc:literal] $(#[serde($optional:ident)])? $key:literal $field:ident: $shape:ty,)+ }) => {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a map")]
        pub(super) struct $name {
            $(#[serde(rename = $key $(, $optional)?)] pub $field: $shape,)+
        }

        impl Shape for $name {
            fn schema(rules: &[&str]) -> Json {
                let mut schema = json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
                let mut required = Vec::<&str>::new();
                $(
                    schema["properties"][$key] = <$shape>::schema(rules);
                    schema["properties"][$key]["description"] = $doc.trim().into();
                    if stringify!($($optional)?).is_empty() {
                        required.push($key);
                    }
                )+
                schema["required"] = required.into();
                schema
            }
        }
    };
}

/// A section that also has the keys of [`SettingsKeys`]. serde's `flatten` would let unknown keys through.
macro_rules! with_settings {
    ($name:ident { $($fields:tt)* }) => {
        section!($name {
            /// The provider. Default: from each object's node class.
            #[serde(default)] "provider" provider: Option<Provider>,
            /// The provider's release, such as "1.8".
            #[serde(default)] "karpenterVersion" karpenter_version: Option<Scalar>,
            /// The cluster's Kubernetes version, such as "1.33".
            #[serde(default)] "kubernetesVersion" kubernetes_version: Option<Scalar>,
            /// Files or folders of CRDs that take over from the bundled schemas.
            #[serde(default)] "crds" crds: Vec<String>,
            /// An imported catalog, or a KWOK instance-types file.
            #[serde(default)] "instanceTypes" instance_types: Option<String>,
            /// Label keys that are never reported as unknown.
            #[serde(default)] "knownLabels" known_labels: Vec<String>,
            /// The cluster has no other nodes, so every workload needs a pool.
            #[serde(default)] "onlyKarpenterNodes" only_karpenter_nodes: Option<Flag>,
            /// Guards for instance-manager's conditionals.
            #[serde(default)] "instanceGroups" instance_groups: GroupKeys,
            /// Values for placeholders such as ${CLUSTER_NAME}.
            #[serde(default)] "variables" variables: BTreeMap<String, Scalar>,
            /// Files or folders of ValidatingAdmissionPolicies that hold without being deployed.
            #[serde(default)] "policies" policies: Vec<String>,
            $($fields)*
        });

        impl $name {
            pub fn take_settings(&mut self) -> SettingsKeys {
                use std::mem::take;
                SettingsKeys {
                    provider: take(&mut self.provider),
                    karpenter_version: take(&mut self.karpenter_version),
                    kubernetes_version: take(&mut self.kubernetes_version),
                    crds: take(&mut self.crds),
                    instance_types: take(&mut self.instance_types),
                    known_labels: take(&mut self.known_labels),
                    only_karpenter_nodes: take(&mut self.only_karpenter_nodes),
                    instance_groups: take(&mut self.instance_groups),
                    variables: take(&mut self.variables),
                    policies: take(&mut self.policies),
                }
            }
        }
    };
}

/// What both the top level and a scope can set.
pub(super) struct SettingsKeys {
    pub provider: Option<Provider>,
    pub karpenter_version: Option<Scalar>,
    pub kubernetes_version: Option<Scalar>,
    pub crds: Vec<String>,
    pub instance_types: Option<String>,
    pub known_labels: Vec<String>,
    pub only_karpenter_nodes: Option<Flag>,
    pub instance_groups: GroupKeys,
    pub variables: BTreeMap<String, Scalar>,
    pub policies: Vec<String>,
}

with_settings!(FileKeys {
    /// The format of this file.
    #[serde(default)] "version" _version: Option<Version>,
    /// Paths that are not read, as in .gitignore.
    #[serde(default)] "exclude" exclude: Vec<String>,
    /// The clusters, each with its own settings.
    #[serde(default)] "scopes" scopes: Vec<ScopeKeys>,
    /// Local charts and the values that they are deployed with.
    #[serde(default)] "charts" charts: Vec<ChartKeys>,
    /// The level of a rule or a category.
    #[serde(default)] "rules" rules: RuleLevels,
    /// Levels by path. A later entry wins.
    #[serde(default)] "overrides" overrides: Vec<OverrideKeys>,
    /// The file of accepted findings.
    #[serde(default)] "baseline" baseline: Option<String>,
    /// Exit 1 when anything but a placeholder was skipped.
    #[serde(default)] "failOnSkip" fail_on_skip: Option<Flag>,
});

with_settings!(ScopeKeys {
    /// The cluster's name.
    "name" name: String,
    /// Its files, folders, overlays and values files.
    #[serde(default)] "paths" paths: Vec<String>,
    /// The kubeconfig context that `diff` and `--cluster` use for it.
    #[serde(default)] "context" context: Option<String>,
    /// Levels for its findings, whichever file they point at.
    #[serde(default)] "rules" rules: RuleLevels,
});

section!(GroupKeys {
    /// Annotation keys that every group must carry.
    #[serde(default)] "requiredAnnotations" required_annotations: Vec<String>,
    /// Annotation keys that a conditional must select on and match.
    #[serde(default)] "matchedAnnotations" matched_annotations: Vec<String>,
});

section!(ChartKeys {
    /// The chart's folder.
    "path" path: String,
    /// Values files, the last of which wins.
    #[serde(default)] "values" values: Vec<String>,
});

section!(OverrideKeys {
    /// Paths, as in .gitignore.
    "paths" paths: Vec<String>,
    /// Levels for those paths.
    "rules" rules: RuleLevels,
});

/// Text, or a number that is taken as it is written.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Scalar(pub String);

/// A boolean in any of YAML 1.1's spellings.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Flag(pub bool);

impl TryFrom<String> for Flag {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        match written.to_lowercase().as_str() {
            "true" | "yes" | "on" | "y" => Ok(Self(true)),
            "false" | "no" | "off" | "n" => Ok(Self(false)),
            _ => Err("expected `true` or `false`"),
        }
    }
}

#[derive(Deserialize)]
pub(super) enum Version {
    #[serde(rename = "1")]
    One,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Off,
    Note,
    Warning,
    Error,
}

pub(super) type RuleLevels = BTreeMap<String, Level>;

macro_rules! shapes {
    ($($shape:ty => $schema:tt,)+) => {
        $(impl Shape for $shape {
            fn schema(_: &[&str]) -> Json {
                json!($schema)
            }
        })+
    };
}

shapes! {
    String => {"type": "string"},
    Scalar => {"type": ["string", "number", "boolean"]},
    Flag => {"type": "boolean"},
    Version => {"enum": [1]},
    Provider => {"enum": (Provider::BUNDLED.map(Provider::id))},
    Level => {"enum": ["off", "note", "warning", "error"]},
    BTreeMap<String, Scalar> => {"type": "object", "additionalProperties": Scalar::schema(&[])},
}

impl Shape for RuleLevels {
    fn schema(rules: &[&str]) -> Json {
        json!({"type": "object", "propertyNames": {"enum": rules}, "additionalProperties": Level::schema(rules)})
    }
}

impl<T: Shape> Shape for Option<T> {
    fn schema(rules: &[&str]) -> Json {
        T::schema(rules)
    }
}

impl<T: Shape> Shape for Vec<T> {
    fn schema(rules: &[&str]) -> Json {
        json!({"type": "array", "items": T::schema(rules)})
    }
}

/// The JSON Schema of the file.
pub fn json_schema(rules: &[&str]) -> Json {
    FileKeys::schema(rules)
}
