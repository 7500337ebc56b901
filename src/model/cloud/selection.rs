//! The subnets and security groups that a class's terms select.

use std::collections::BTreeMap;

use super::{AddedTag, Cloud, Name, SecurityGroup, Stack, Subnet, Taggable, Tags};
use crate::base::source::Span;
use crate::model::class::ec2::{SelectorTerm, Terms};

pub trait Tagged {
    fn kind() -> Taggable
    where
        Self: Sized;
    fn span(&self) -> Span;
    fn id(&self) -> &Name;
    fn tags(&self) -> &Tags;
    fn owns_tags(&self) -> bool;

    /// Whether a reference is to its id, or to one of the ids that it stands for.
    fn is_at(&self, reference: &Name) -> bool {
        let start = self.id().text.trim_end_matches('}');
        reference.text.strip_prefix(start).is_some_and(|rest| rest.starts_with(['}', '.']))
    }
}

macro_rules! tagged {
    ($($resource:ident),*) => {$(
        impl Tagged for $resource {
            fn kind() -> Taggable {
                Taggable::$resource
            }
            fn span(&self) -> Span {
                self.span
            }
            fn id(&self) -> &Name {
                &self.id
            }
            fn tags(&self) -> &Tags {
                &self.tags
            }
            fn owns_tags(&self) -> bool {
                self.owns_tags
            }
        }
    )*};
}

tagged!(Subnet, SecurityGroup);

pub struct Selection<'a, T> {
    /// All that the cluster's stacks make.
    pub all: Vec<&'a T>,
    /// Those of them that the terms certainly select.
    pub certain: Vec<&'a T>,
    /// The terms may select something else of the repo's, or select by other means than tags.
    pub may_hold_more: bool,
}

impl<'a, T: Tagged> Selection<'a, T> {
    pub fn of(terms: Terms, kind: fn(&Stack) -> &Vec<T>, cloud: &'a Cloud) -> Self {
        let wanted = || terms.iter().flat_map(|term| term.tags().iter());
        // The keys that end in a cluster's name are often computed, and others are written out.
        let has_written_keys = wanted().all(|(key, _)| !key.value.starts_with("kubernetes.io/"));
        let selects = |resource: &T| {
            let mut tag_sets = tag_sets(resource, cloud);
            tag_sets.iter_mut().for_each(|tags| tags.has_new_keys &= !has_written_keys);
            let verdicts = |term: SelectorTerm| match term.id().template() {
                Some(id) => vec![Some(resource.is_at(&id.into()))],
                None => tag_sets.iter().map(|tags| fits(term, tags)).collect(),
            };
            terms.iter().flat_map(verdicts).collect::<Vec<_>>()
        };
        let all: Vec<_> = cloud.certain(kind).collect();
        let certain: Vec<_> = all.iter().copied().filter(|resource| selects(resource).contains(&Some(true))).collect();
        let is_applied = |tag: &AddedTag| {
            let is_certain = cloud.certain(|stack| &stack.added_tags).any(|it| std::ptr::eq(it, tag));
            is_certain && all.iter().any(|resource| resource.is_at(&tag.resource))
        };
        // A tag may be added to what is made elsewhere, and a module from elsewhere may pass a tag on.
        let may_be_added = |key: &str, value: Option<&str>| {
            let added = cloud.possible(|stack| &stack.added_tags);
            let mut added = added.filter(|tag| tag.kind.is_none_or(|it| it == T::kind()) && !is_applied(tag));
            cloud.mentions(key) || added.any(|tag| tag.key.may_be(key) && tag.value.may_be(value.unwrap_or("*")))
        };
        let mut others = cloud.possible(kind).filter(|resource| !certain.iter().any(|it| std::ptr::eq(*it, *resource)));
        let is_made = |id: &Name| all.iter().any(|resource| resource.is_at(id));
        let is_unclear = |term: SelectorTerm| match term.id().template() {
            Some(id) => !is_made(&id.into()),
            None => fits(term, &Tags::default()).is_none(),
        };
        let may_hold_more = terms.is_open()
            || terms.iter().any(is_unclear)
            || others.any(|resource| selects(resource).iter().any(|verdict| *verdict != Some(false)))
            || wanted().any(|(key, value)| may_be_added(key.value, value.value()));
        Self { all, certain, may_hold_more }
    }
}

/// A resource's tags with those that are added to it. The subnets of one tier may each be given others.
fn tag_sets(resource: &impl Tagged, cloud: &Cloud) -> Vec<Tags> {
    let mut by_member = BTreeMap::<&str, Tags>::new();
    for tag in cloud.certain(|stack| &stack.added_tags).filter(|tag| resource.is_at(&tag.resource)) {
        let tags = by_member.entry(&tag.resource.text).or_insert_with(|| resource.tags().clone());
        tags.entries.push((tag.key.text.clone(), tag.value.clone()));
    }
    if by_member.is_empty() { vec![resource.tags().clone()] } else { by_member.into_values().collect() }
}

/// `None` where that is not known.
fn fits(term: SelectorTerm, tags: &Tags) -> Option<bool> {
    if !term.tags().is_set() || !term.id().is_unset() || !term.name().is_unset() {
        return None;
    }
    let verdicts: Vec<_> =
        term.tags().iter().map(|(key, value)| tags.has(key.value, value.template()?.value)).collect();
    if verdicts.contains(&Some(false)) {
        Some(false)
    } else {
        (!verdicts.contains(&None) && !term.tags().is_open()).then_some(true)
    }
}
