//! A NodeClass against the fields and types that the user guide gives it.

use super::AUTO_MODE;
use crate::base::{suggest, text};
use crate::diagnostic::finding::Finding;
use crate::facts::provider::eks_auto::schema::{Fields, SPEC, Shape};
use crate::model::{Class, Place};
use crate::yaml::{Node, Value};

pub(super) fn check(class: &Class) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(spec) = class.auto_mode().filter(|_| !class.object.has_crd) {
        visit(*spec, "spec", SPEC, &mut findings);
    }
    findings
}

fn visit(place: Place, name: &str, shape: Shape, findings: &mut Vec<Finding>) {
    let Some(node) = place.node().filter(|node| !node.is_unknown() && !node.is_null()) else { return };
    if let Some(wanted) = mismatch(node, shape) {
        let message = format!("Auto Mode refuses this class, because `{}` takes {wanted}", text::excerpt(name));
        return findings.push(AUTO_MODE.at(node.span, message).help(format!("write {wanted}")));
    }
    match shape {
        Shape::List(item) => {
            for node in node.items() {
                visit(Place::of(node), name, *item, findings);
            }
        }
        Shape::Tags => {
            for tag in place.fields() {
                visit(tag, tag.field_name(), Shape::Text, findings);
            }
        }
        Shape::Map(fields) | Shape::GrowingMap(fields) => {
            for field in place.fields() {
                match fields.iter().find(|(known, _)| *known == field.field_name()) {
                    Some((known, shape)) => visit(field, known, *shape, findings),
                    None => findings.extend(unknown(field, name, fields, matches!(shape, Shape::Map(_)))),
                }
            }
        }
        _ => {}
    }
}

/// What the shape asks for, if the node is something else.
fn mismatch(node: &Node, shape: Shape) -> Option<&'static str> {
    let (fits, wanted) = match shape {
        Shape::Text => (node.as_str().is_some(), "a string"),
        Shape::Integer => (matches!(node.value, Value::Int(_)), "a whole number"),
        Shape::Boolean => (node.as_bool().is_some(), "`true` or `false`"),
        Shape::List(_) => (node.is_list(), "a list"),
        Shape::Tags | Shape::Map(_) | Shape::GrowingMap(_) => (node.is_map(), "a map"),
        Shape::Anything => return None,
    };
    (!fits).then_some(wanted)
}

fn unknown(field: Place, holder: &str, fields: Fields, are_all_known: bool) -> Option<Finding> {
    let (name, names) = (field.field_name(), fields.iter().map(|(known, _)| *known));
    let meant = suggest::nearest(name, names.clone());
    if meant.is_none() && !are_all_known || crate::yaml::placeholder::contains(name) {
        return None;
    }
    let message = format!(
        "Auto Mode's NodeClass has no field `{}` in `{holder}`, so it is refused or dropped",
        text::excerpt(name)
    );
    let help =
        format!("the fields here are {}; for a newer one, pass the CRD with `--crds`", text::code_list(names, "and"));
    Some(AUTO_MODE.at(field.key_span()?, message).help(help).suggest(meant))
}
