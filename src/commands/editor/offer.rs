//! One thing that can be written at the cursor.

pub struct Offer {
    pub label: String,
    pub kind: OfferKind,
    /// What takes the place of the word at the cursor.
    pub text: String,
    pub detail: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OfferKind {
    Field,
    Value,
    Snippet,
}

impl Offer {
    pub(super) fn value(value: &str, detail: Option<String>) -> Self {
        Self { label: value.into(), kind: OfferKind::Value, text: value.into(), detail }
    }
}
