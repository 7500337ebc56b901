//! What can be written at the cursor, also in a document that does not parse yet.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use serde_json::Value as Json;

use super::offer::{Offer, OfferKind};
use super::workspace::roots;
use super::{fields, labels};
use crate::base::text;
use crate::facts::schema::{Field, FieldType};
use crate::load::project::Project;
use crate::model::AmiFamily;
use crate::yaml::needs_quotes;
use crate::yaml::outline::{Branch, ITEM, Outline};

/// Put into the text at the cursor, so that an empty place is a word too.
const CURSOR: char = '\u{1}';

/// A pool with its class, with the editor's tab stops.
const NEW_POOL: &str = include_str!("new_pool.snippet");

/// A text, and a cursor in it.
pub struct Question<'a> {
    path: &'a Path,
    /// With [`CURSOR`] at the offset.
    marked: String,
    offset: usize,
}

/// What belongs at the cursor.
enum Wanted<'a> {
    LabelKey,
    /// `own` is the requirement or the selector's entry, which must not narrow its own values.
    LabelValue {
        key: &'a str,
        own: Branch<'a>,
    },
    ClassName {
        kind: Option<&'a str>,
    },
    Alias,
    /// A field of the object, or one of the values that its schema lists.
    BySchema {
        object: Branch<'a>,
    },
    NewPool,
}

impl<'a> Question<'a> {
    pub fn new(path: &'a Path, text: &str, offset: usize) -> Self {
        Self { path, marked: format!("{}{CURSOR}{}", &text[..offset], &text[offset..]), offset }
    }

    /// The bytes that an offer replaces, and the offers. `load` gives the project in which the file has some text.
    pub fn answer(&self, load: impl FnOnce(String) -> Option<Project>) -> Option<(Range<usize>, Vec<Offer>)> {
        let outline = Outline::of(&self.marked);
        let at = outline.at(self.offset)?;
        let is_here = |range: &Range<usize>| range.contains(&self.offset);
        let is_key = at.key_range().filter(is_here).is_some();
        let word = at.key_range().into_iter().chain(at.scalar_range()).find(is_here)?;
        let wanted = Wanted::at(at, is_key)?;
        let unwritten = if let Wanted::LabelValue { own, .. } = wanted { own.extent() } else { at.extent() };
        let project = || load(self.parsable_without(unwritten));
        let mut offers = match wanted {
            Wanted::NewPool => vec![new_pool()],
            Wanted::LabelKey => labels::keys(&labels::Place::of(at, self.path, project().as_ref())),
            Wanted::LabelValue { key, .. } => {
                labels::values(&labels::Place::of(at, self.path, project().as_ref()), key)
            }
            Wanted::ClassName { kind } => class_names(&project()?, kind),
            Wanted::Alias => aliases(at.object()?, project().as_ref()),
            Wanted::BySchema { object } => by_schema(at, is_key, object, project().as_ref())?,
        };
        let listed = at.parent().into_iter().flat_map(Branch::children).filter(|item| item.key().is_none());
        let listed: BTreeSet<_> = listed.filter_map(Branch::scalar).collect();
        offers.retain(|offer| !listed.contains(offer.label.as_str()));

        let written = &self.marked[word.clone()];
        let is_quoted = written.starts_with(['"', '\'']);
        let has_colon = self.marked[word.end..].trim_start_matches(' ').starts_with(':');
        for offer in &mut offers {
            if offer.kind == OfferKind::Value && !is_quoted && needs_quotes(&offer.text) {
                offer.text = Json::from(offer.text.as_str()).to_string();
            } else if (offer.kind == OfferKind::Field || offer.kind == OfferKind::Value && is_key) && !has_colon {
                offer.text += if is_quoted { "" } else { ": " };
            }
        }
        let start = word.start + usize::from(is_quoted);
        let end = word.start + written.trim_end_matches(['"', '\'']).len();
        Some((start..end - CURSOR.len_utf8(), offers))
    }

    /// The text without the part that is being written. If it still does not parse, its brackets are closed.
    fn parsable_without(&self, part: Range<usize>) -> String {
        let after = self.marked[part.end..].trim_start_matches(' ');
        let after = after.strip_prefix(',').unwrap_or(after);
        let rest = [&self.marked[..part.start], after].concat().replace(CURSOR, "");
        if roots(&rest).all(|root| root.is_some()) {
            return rest;
        }
        text::lines(&rest).map(|(_, line)| format!("{line}{}\n", closers_for(line))).collect()
    }
}

fn closers_for(line: &str) -> String {
    let mut closers = Vec::new();
    for c in line.chars() {
        match c {
            _ if closers.last() == Some(&c) => drop(closers.pop()),
            _ if closers.last() == Some(&'"') => {}
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            '"' => closers.push('"'),
            _ => {}
        }
    }
    closers.into_iter().rev().collect()
}

impl<'a> Wanted<'a> {
    /// A values file has no `kind`, so the ending of the path decides where it can.
    fn at(at: Branch<'a>, is_key: bool) -> Option<Self> {
        let path = at.path_from(None);
        let is_on_nodes = |list: &str| list == "requirements" || path.contains(&"nodeAffinity");
        let around = at.parent()?;
        let wanted = match (&path[..], is_key) {
            ([_], true) if around.children().count() == 1 => Self::NewPool,
            ([.., "nodeSelector", _], true) => Self::LabelKey,
            ([.., "nodeSelector", key], false) => Self::LabelValue { key, own: at },
            ([.., list, ITEM, "key"], false) if is_on_nodes(list) => Self::LabelKey,
            ([.., list, ITEM, "values", ITEM], false) if is_on_nodes(list) => {
                let own = around.parent()?;
                Self::LabelValue { key: own.scalar_at("key")?, own }
            }
            ([.., "nodeClassRef", "name"], false) => Self::ClassName { kind: around.scalar_at("kind") },
            ([.., "amiSelectorTerms", ITEM, "alias"], false) => Self::Alias,
            _ => Self::BySchema { object: at.object().filter(|object| fields::schema_of(*object, None).is_some())? },
        };
        Some(wanted)
    }
}

fn new_pool() -> Offer {
    let detail = Some("A NodePool with its EC2NodeClass".into());
    Offer { label: "nodepool".into(), kind: OfferKind::Snippet, text: NEW_POOL.into(), detail }
}

fn class_names(project: &Project, kind: Option<&str>) -> Vec<Offer> {
    let objects = project.scopes.iter().flat_map(|admitted| &admitted.scope.objects);
    let classes = objects.filter(|object| object.kind.is_class() && kind.is_none_or(|kind| object.id.kind == kind));
    let names: BTreeSet<_> = classes.filter_map(|class| Some((class.name()?, class.id.kind.as_str()))).collect();
    names.into_iter().map(|(name, kind)| Offer::value(name, Some(kind.into()))).collect()
}

/// Those that other classes pin, then the newest of each family. Which images exist is not known offline.
fn aliases(class: Branch, project: Option<&Project>) -> Vec<Offer> {
    let objects = project.iter().flat_map(|project| &project.scopes).flat_map(|admitted| &admitted.scope.objects);
    let terms = objects.filter_map(|object| object.spec()).flat_map(|spec| spec.items_at("amiSelectorTerms"));
    let in_use: BTreeSet<_> = terms.filter_map(|term| term.get("alias")?.as_str()).collect();
    let pinned = in_use.into_iter().filter(|alias| !alias.ends_with("@latest"));
    let mut offers: Vec<_> = pinned.map(|alias| Offer::value(alias, Some("pinned by another class".into()))).collect();

    let schema = fields::schema_of(class, project).unwrap_or_default();
    let families = schema.at("spec.amiFamily").into_iter().flat_map(listed_values).filter_map(AmiFamily::parse);
    for family in families.filter(|family| *family != AmiFamily::Custom) {
        let alias = format!("{}@latest", family.name().to_lowercase());
        offers.push(Offer::value(&alias, Some("each new image replaces the nodes".into())));
    }
    offers
}

fn by_schema(at: Branch, is_key: bool, object: Branch, project: Option<&Project>) -> Option<Vec<Offer>> {
    let schema = fields::schema_of(object, project)?;
    let map = if is_key { at.parent()? } else { at };
    let path = map.path_from(Some(object));
    let field = fields::field_at(&schema, &path)?;
    // A word after a dash is a key, where the items are maps.
    if !is_key && (at.key().is_some() || field.facts.kind != Some(FieldType::Object)) {
        return Some(listed_values(field).map(|value| Offer::value(value, None)).collect());
    }
    let is_missing = |name: &&str| map.child(name).is_none() && (*name != "status" || !path.is_empty());
    let offer = |name: &str| {
        let detail = fields::describe(object, &[&path[..], &[name]].concat()).map(str::to_owned);
        Offer { kind: OfferKind::Field, ..Offer::value(name, detail) }
    };
    Some(field.property_names().filter(is_missing).map(offer).collect())
}

fn listed_values(field: &Field) -> impl Iterator<Item = &str> {
    field.facts.limits.get("enum").and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str)
}
