//! The values that must not be printed, and the places where they are written.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileId, Span};

/// Stretches of files. Each start leads to its end, and those that touch are joined.
#[derive(Debug, Default)]
pub struct SpanSet(FxHashMap<FileId, BTreeMap<u32, u32>>);

impl SpanSet {
    pub fn insert(&mut self, span: Span) {
        let stretches = self.0.entry(span.file).or_default();
        let Span { mut start, mut end, .. } = span;
        while let Some((&other_start, &other_end)) = stretches.range(..=end).next_back().filter(|it| *it.1 >= start) {
            stretches.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        stretches.insert(start, end);
    }

    /// Whether the span meets one of them, if only at an end.
    pub fn touches(&self, span: Span) -> bool {
        let last = self.0.get(&span.file).and_then(|stretches| stretches.range(..=span.end).next_back());
        last.is_some_and(|(_, &end)| end >= span.start)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Extend<Span> for SpanSet {
    fn extend<T: IntoIterator<Item = Span>>(&mut self, spans: T) {
        spans.into_iter().for_each(|span| self.insert(span));
    }
}

/// It only grows, and holds the same in the end in whatever order threads add to it.
#[derive(Debug, Default)]
pub struct Secrets(RwLock<Marked>);

#[derive(Debug, Default)]
struct Marked {
    places: SpanSet,
    values: FxHashSet<String>,
}

impl Secrets {
    fn read(&self) -> RwLockReadGuard<'_, Marked> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that `value` is a secret, and is written at `span` or made from what is.
    pub fn mark(&self, span: Span, value: &str) {
        let mut marked = self.0.write().unwrap_or_else(PoisonError::into_inner);
        marked.places.insert(span);
        if !marked.values.contains(value) {
            marked.values.insert(value.into());
        }
    }

    pub fn touches(&self, span: Span) -> bool {
        self.read().places.touches(span)
    }

    pub fn is_empty(&self) -> bool {
        self.read().places.is_empty()
    }

    /// What they read as, decoded, in no fixed order. They may have been copied into other strings.
    pub fn values(&self) -> Vec<String> {
        self.read().values.iter().cloned().collect()
    }
}
