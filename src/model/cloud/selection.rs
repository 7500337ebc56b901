//! The subnets and security groups that a class's terms select.

use super::{Cloud, Name, SecurityGroup, Stack, Subnet, Tags};
use crate::base::source::Span;
use crate::model::class::ec2::{SelectorTerm, Terms};

pub trait Tagged {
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
    ($($resource:ty),*) => {$(
        impl Tagged for $resource {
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
        let selects = |resource: &T| {
            let added = cloud.certain(|stack| &stack.added_tags).filter(|tag| resource.is_at(&tag.resource));
            let tags = added.fold(resource.tags().clone(), |tags, tag| tags.with(&tag.key.text, tag.value.clone()));
            let is_named = |term: SelectorTerm| term.id().template().is_some_and(|id| resource.is_at(&id.into()));
            terms.iter().map(|term| if is_named(term) { Some(true) } else { fits(term, &tags) }).collect::<Vec<_>>()
        };
        let all: Vec<_> = cloud.certain(kind).collect();
        let certain = all.iter().copied().filter(|resource| selects(resource).contains(&Some(true))).collect();
        let wanted = || terms.iter().flat_map(|term| term.tags().iter());
        // What a tag is added to is seldom known, and a module from elsewhere may pass a tag on.
        let may_be_added = |key: &str, value: Option<&str>| {
            let mut added = cloud.possible(|stack| &stack.added_tags);
            cloud.mentions(key) || added.any(|tag| tag.key.may_be(key) && tag.value.may_be(value.unwrap_or("*")))
        };
        let may_hold_more = terms.is_open()
            || terms.iter().any(|term| fits(term, &Tags::default()).is_none())
            || cloud.possible(kind).any(|resource| selects(resource).iter().any(|verdict| *verdict != Some(false)))
            || wanted().any(|(key, value)| may_be_added(key.value, value.value()));
        Self { all, certain, may_hold_more }
    }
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
