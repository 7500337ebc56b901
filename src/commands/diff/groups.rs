//! InstanceGroups, compared by the spec that the controller acts on.

use rustc_hash::FxHashMap;

use super::findings::FALLS_BACK;
use super::{Action, Change, Sides, identity};
use crate::base::text;
use crate::diagnostic::finding::Findings;
use crate::k8s::object::Kind;
use crate::simulate::drift::{Replaces, fields, of_group_field};
use crate::simulate::instance_manager::{Effective, Governance, IMAGE, Manager, Source};

/// Replaces each group's own changes with the effective ones, and adds the groups that only the ConfigMap changes.
pub(super) fn apply(sides: &Sides, changes: &mut Vec<Change>, out: &mut Findings) {
    let (old, new) = (Manager::of(sides.old), Manager::of(sides.new));
    let before = old.effective_groups();
    let before: FxHashMap<_, _> = before.iter().map(|group| (identity(&group.object.id), group)).collect();
    let edited: FxHashMap<_, _> =
        changes.iter().enumerate().map(|(position, change)| (change.key.clone(), position)).collect();
    let mut by_defaults = Replaces::None;
    for group in &new.effective_groups() {
        let key = identity(&group.object.id);
        let Some(was) = before.get(&key) else { continue };
        let edited = edited.get(&key).copied();
        let is_in_doubt = [was.governance, group.governance].iter().any(|side| matches!(side, Governance::InDoubt));
        if is_in_doubt || sides.are_defaults_unread {
            let reason = "the defaults cannot be worked out, so this is the group's own spec".to_owned();
            if let Some(edited) = edited {
                changes[edited].add_reason(Replaces::Unknown, reason);
            }
            by_defaults = by_defaults.max(Replaces::Unknown);
            continue;
        }
        let fields = fields::compare(&was.root, &group.root, sides.placeholder).changes;
        if fields.is_empty() {
            if let Some(edited) = edited {
                changes[edited]
                    .add_reason(Replaces::None, "the defaults override this, so the effective spec stays".into());
            }
            continue;
        }
        falls_back(was, group, out);
        let position = edited.unwrap_or_else(|| {
            changes.push(Change::new(group.object, Action::Update, sides.scope));
            changes.len() - 1
        });
        let change = &mut changes[position];
        change.replaces = fields.iter().map(of_group_field).max().unwrap_or_default();
        let decisive = fields
            .iter()
            .filter(|field| of_group_field(field) == change.replaces)
            .filter_map(|field| field.keys().last());
        if change.replaces != Replaces::None {
            change.reasons.push(format!("the effective spec changes in {}", text::list(decisive, "and")));
        }
        if edited.is_none() {
            change.reasons.push("the group itself is unchanged; this comes from the instance-manager defaults".into());
            by_defaults = by_defaults.max(change.replaces.min(Replaces::Some));
        }
        change.fields = fields;
    }
    for change in changes.iter_mut().filter(|change| change.role == Kind::ConfigMap) {
        change.replaces = by_defaults;
    }
}

fn falls_back(was: &Effective, group: &Effective, out: &mut Findings) {
    let Some((old, new)) = was.sourced.at(IMAGE).zip(group.sourced.at(IMAGE)) else { return };
    if matches!(old.source, Source::Conditional(_)) && new.source == Source::Defaults && old.as_str() != new.as_str() {
        let [from, to] = [old, new].map(|image| image.as_str().unwrap_or("an unknown image"));
        let message =
            format!("{} loses its conditional, and falls back from `{from}` to the global image `{to}`", group.object);
        let finding = FALLS_BACK.at(group.object.name_span(), message).related(new.span, "the global image");
        out.add(
            group.object,
            finding.help("keep a conditional that matches the group, unless the global image suits it"),
        );
    }
}
