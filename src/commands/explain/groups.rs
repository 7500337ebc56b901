//! An InstanceGroup's effective spec, with where each value came from and what it overrode.

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::secrets::{Concealer, Numbering};
use crate::base::source::{Sources, Span};
use crate::base::text;
use crate::model::Group;
use crate::simulate::instance_manager::{Content, Effective, Governance, Match, Source, Sourced};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupView {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    /// Whether the ConfigMap's defaults are in `spec`, or why not.
    defaults: &'static str,
    #[serde(skip)]
    is_managed: bool,
    conditionals: Vec<ConditionalView>,
    spec: Json,
    fields: Vec<FieldView>,
    /// Its instance type and its image, for the overview.
    #[serde(skip)]
    pub brief: [String; 2],
}

/// A conditional that matches the group, or may.
#[derive(Serialize)]
struct ConditionalView {
    number: usize,
    certain: bool,
    #[serde(flatten)]
    place: FileLine,
}

#[derive(Serialize)]
struct FieldView {
    path: String,
    #[serde(flatten)]
    origin: ValueView,
    overrode: Vec<ValueView>,
}

#[derive(Serialize)]
struct ValueView {
    value: Json,
    /// `group`, `defaults`, `conditional N`, or `restricted` for a field that is cleared.
    source: String,
    #[serde(skip)]
    is_from_group: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unknown: bool,
    #[serde(flatten)]
    place: FileLine,
}

#[derive(Serialize)]
struct FileLine {
    file: String,
    line: usize,
}

pub fn view(sources: &Sources, group: &Effective, concealer: &Concealer) -> GroupView {
    let mut fields = Vec::new();
    if let Some(spec) = group.sourced.get("spec") {
        gather(sources, spec, "spec", &mut fields);
    }
    let mut numbering = Numbering::default();
    let mut spec = group.root.get("spec").map_or(Json::Null, |spec| spec.to_json());
    concealer.value([], &mut spec, &mut numbering);
    for FieldView { path, origin, overrode } in &mut fields {
        for origin in overrode.iter_mut().chain([origin]) {
            concealer.value(path.split(['.', '[']), &mut origin.value, &mut numbering);
        }
    }
    let configuration = Group::of(&group.root).configuration();
    GroupView {
        name: group.object.id.name.to_string(),
        namespace: group.object.id.namespace.as_deref().map(str::to_owned),
        defaults: match group.governance {
            Governance::Managed(_) => "applied",
            Governance::Excluded => "not applied: the namespace is excluded",
            Governance::NoConfig => "not applied: the instance-manager ConfigMap is not among the inputs",
            Governance::InDoubt => "not applied: the ConfigMap is broken, templated or one of several",
        },
        is_managed: matches!(group.governance, Governance::Managed(_)),
        conditionals: group
            .matching()
            .map(|(index, conditional, matched)| ConditionalView {
                number: index + 1,
                certain: matched == Match::Yes,
                place: FileLine::of(sources, conditional.span),
            })
            .collect(),
        spec,
        fields,
        brief: [configuration.instance_type(), configuration.image()]
            .map(|field| field.value().unwrap_or("?").to_owned()),
    }
}

/// A map is shown by field, and a list by item where it has several sources. What overrode something is shown whole.
fn gather(sources: &Sources, value: &Sourced, path: &str, fields: &mut Vec<FieldView>) {
    let is_mixed = |item: &Sourced| item.source != value.source || !item.overrode.is_empty();
    match &value.content {
        Content::Map(entries) if value.overrode.is_empty() && !path.ends_with(']') => {
            for (key, entry) in entries {
                gather(sources, entry, &format!("{path}.{key}"), fields);
            }
        }
        Content::List(items) if items.iter().any(is_mixed) => {
            for (index, item) in items.iter().enumerate() {
                gather(sources, item, &format!("{path}[{index}]"), fields);
            }
        }
        Content::Null if value.overrode.is_empty() => {}
        _ => {
            let overrode = value.overrode.iter().map(|lost| ValueView::of(sources, lost)).collect();
            fields.push(FieldView { path: path.to_owned(), origin: ValueView::of(sources, value), overrode });
        }
    }
}

impl FileLine {
    fn of(sources: &Sources, span: Span) -> Self {
        Self { file: sources.file(span.file).name.clone(), line: sources.position(span).line }
    }
}

impl ValueView {
    fn of(sources: &Sources, value: &Sourced) -> Self {
        let is_from_group = value.source == Source::Group || value.source == Source::Boundary && !value.is_null();
        let source = match value.source {
            Source::Defaults => "defaults".into(),
            Source::Conditional(_) => value.source.to_string(),
            _ if is_from_group => "group".into(),
            _ => "restricted".into(),
        };
        let unknown = matches!(value.content, Content::Unknown(_));
        Self {
            value: value.to_node().to_json(),
            source,
            is_from_group,
            unknown,
            place: FileLine::of(sources, value.span),
        }
    }

    fn shown(&self) -> String {
        match &self.value {
            _ if self.unknown => "(decided by a template)".into(),
            Json::Null => "(unset)".into(),
            Json::String(text) if !text.is_empty() => text::excerpt(text).into_owned(),
            other => text::excerpt(&other.to_string()).into_owned(),
        }
    }

    fn cited(&self) -> String {
        format!("{} ({}:{})", self.source, self.place.file, self.place.line)
    }
}

impl GroupView {
    /// The lines for a terminal, each as its text and a remark to dim.
    pub fn lines(&self) -> Vec<(String, String)> {
        let matched = self
            .conditionals
            .iter()
            .map(|entry| format!("{}{}", entry.number, if entry.certain { "" } else { " (perhaps)" }));
        let summary = match text::list(matched, "and") {
            _ if !self.is_managed => self.defaults.to_owned(),
            none if none.is_empty() => "applied; no conditional matches".to_owned(),
            numbers => format!("applied; matching conditionals: {numbers}"),
        };
        let mut lines = vec![(format!("Defaults {summary}"), String::new())];
        let mut section = "";
        for field in &self.fields {
            let split = ["spec.eks.configuration.", "spec.eks-managed.configuration.", "spec."]
                .into_iter()
                .find_map(|parent| Some((parent, field.path.strip_prefix(parent)?)));
            let (parent, name) = split.unwrap_or(("", &field.path));
            if std::mem::replace(&mut section, parent) != parent {
                lines.push((parent.trim_end_matches('.').to_owned(), String::new()));
            }
            let is_plain = field.origin.is_from_group && field.overrode.is_empty();
            let from = if is_plain { String::new() } else { format!("from {}", field.origin.cited()) };
            lines.push((format!("  {name}: {}", field.origin.shown()), from));
            lines.extend(
                field
                    .overrode
                    .iter()
                    .map(|lost| (String::new(), format!("  overrides {} from {}", lost.shown(), lost.cited()))),
            );
        }
        lines
            .into_iter()
            .map(|(text, remark)| (text::printable(&text).into_owned(), text::printable(&remark).into_owned()))
            .collect()
    }
}
