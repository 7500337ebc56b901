//! What a pool or a class asks of Karpenter, in one form for every API version.

use serde_json::{Value as Json, json};

use super::class::Conversion;
use super::document::is_old;
use super::{keys, pool};
use crate::base::source::Sources;
use crate::edit::Block;
use crate::k8s::object::{Kind, Object};
use crate::yaml::{self, Entry, Node, Placeholders, Style};

/// A pool's `spec` as v1, beside the `class` and the `kubelet` settings of its nodes, wherever those are written.
pub(super) fn of_pool(pool: &Object, class: Option<&Object>, role: Option<&str>) -> Json {
    let Parts { mut spec, kubelet, inline_class } = parts(pool, class, role);
    let mut class = inline_class.or_else(|| class.map(|class| parts(class, None, role).spec));
    let of_class = class.as_mut().and_then(|class| class.as_object_mut()?.remove("kubelet"));
    // A copy of the class has another name, and the same content.
    if class.is_some()
        && let Some(node) = spec.pointer_mut("/template/spec").and_then(Json::as_object_mut)
    {
        node.remove("nodeClassRef");
    }
    let kubelet = kubelet.into_iter().chain(of_class).find(|kubelet| !kubelet.is_null() && *kubelet != json!({}));
    json!({"spec": spec, "class": class, "kubelet": kubelet})
}

/// A class's `spec` as v1, without the kubelet settings, which count for its pools.
pub(super) fn of_class(class: &Object, role: Option<&str>) -> Json {
    let mut spec = parts(class, None, role).spec;
    spec.as_object_mut().map(|spec| spec.remove("kubelet"));
    json!({"spec": spec})
}

/// A `v1beta1` object as Karpenter stores it, with the defaults that it was given. `None` where kubelet settings
/// move to the class, which changes both hashes.
pub fn as_v1(object: &Object) -> Option<Object> {
    let text = Block::from_json(&without_blanks(object.root.to_json())).to_text();
    let file = Sources::default().add("", None, String::new());
    let plain = Object::new(yaml::parse(file, &text, Placeholders::Literal).pop()?.root?).ok()?;
    let converted = convert(&plain, &text, None, None).filter(|parts| parts.kubelet.is_none())?;
    let (mut stored, span) = (object.clone(), object.root.span);
    stored.id.api_version = format!("{}/v1", object.id.group()).into();
    stored.root.insert(Entry::new("spec", span, Node::from_json(&converted.spec, span, Style::Plain)));
    Some(stored)
}

struct Parts {
    spec: Json,
    kubelet: Option<Json>,
    inline_class: Option<Json>,
}

fn parts(object: &Object, class: Option<&Object>, role: Option<&str>) -> Parts {
    let written = without_blanks(object.root.to_written_json());
    let text = keys::rename(&Block::from_json(&written).to_text());
    let file = Sources::default().add("", None, String::new());
    let root = yaml::parse(file, &text, Placeholders::Literal).pop().and_then(|document| document.root);
    let Some(plain) = root.and_then(|root| Object::new(root).ok()) else { return Parts::of(written["spec"].clone()) };
    let converted =
        is_old(object).then(|| convert(&Object { target: object.target, ..plain.clone() }, &text, class, role));
    converted.flatten().unwrap_or_else(|| Parts::of(plain.spec().map(Node::to_json).unwrap_or_default()))
}

impl Parts {
    fn of(spec: Json) -> Self {
        Self { spec, kubelet: None, inline_class: None }
    }
}

/// `None` where the object needs a decision.
fn convert(object: &Object, text: &str, class: Option<&Object>, role: Option<&str>) -> Option<Parts> {
    let mut root = Block::read(&object.root, text, 0..text.len()).ok()?;
    let is_on_1_0 = object.target.pinned && object.target.release.major > 0;
    let conversion = |is_template| Conversion { span: object.name_span(), is_template, role, is_on_1_0 };
    if object.kind.is_class() {
        conversion(object.kind == Kind::AwsNodeTemplate).convert(&mut root).ok()?;
        return Some(Parts::of(root.to_json()["spec"].take()));
    }
    let moved = pool::convert(object, &mut root, class).ok()?;
    let mut inline_class = None;
    if let Some(provider) = moved.provider {
        let mut class = Block { fields: vec![provider.renamed("spec")], ..Block::default() };
        conversion(true).convert(&mut class).ok()?;
        inline_class = Some(class.to_json()["spec"].take());
    }
    let kubelet = moved.kubelet.map(|kubelet| kubelet.to_json());
    Some(Parts { spec: root.to_json()["spec"].take(), kubelet, inline_class })
}

/// Without nulls, and the nameless entries that say that a template may add more.
fn without_blanks(value: Json) -> Json {
    match value {
        Json::Object(map) => {
            let set = map.into_iter().filter(|(key, value)| !key.is_empty() && !value.is_null());
            set.map(|(key, value)| (key, without_blanks(value))).collect()
        }
        Json::Array(items) => items.into_iter().map(without_blanks).collect(),
        scalar => scalar,
    }
}

/// The dotted path of the first field in which two meanings differ.
pub(super) fn first_difference(old: &Json, new: &Json) -> String {
    let Some((before, after)) = old.as_object().zip(new.as_object()) else { return String::new() };
    let Some(key) = before.keys().chain(after.keys()).find(|key| old[key] != new[key]) else { return String::new() };
    let inner = first_difference(&old[key], &new[key]);
    if inner.is_empty() { key.clone() } else { format!("{key}.{inner}") }
}
