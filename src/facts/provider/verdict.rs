//! Whether a label's value can be right, and what the providers share in judging one that their catalog lacks.

use crate::base::{suggest, text};
use crate::facts::catalog::{Catalog, TypeSet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It exists, or nothing here can tell.
    Fine,
    /// It is well formed, and may have come out since the catalog was made.
    Newer,
    /// It exists, but not in the catalog that the user supplied.
    Elsewhere,
    /// It is well formed, but there is no such thing.
    Nonexistent(Option<Hint>),
    /// It cannot be right.
    Wrong(Option<Hint>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    Value(String),
    Advice(String),
}

impl Hint {
    pub fn value(value: Option<&str>) -> Option<Self> {
        value.map(|value| Self::Value(value.to_owned()))
    }

    pub fn help(&self) -> String {
        match self {
            Self::Value(value) => format!("did you mean `{value}`?"),
            Self::Advice(advice) => advice.clone(),
        }
    }
}

impl Verdict {
    /// The value to write instead.
    pub fn meant(&self) -> Option<&str> {
        if let Some(Hint::Value(value)) = self.hint() { Some(value) } else { None }
    }

    pub(super) fn advise(advice: &str) -> Self {
        Self::Wrong(Some(Hint::Advice(advice.to_owned())))
    }

    /// Whether no node can have the value.
    pub fn is_impossible(&self) -> bool {
        !matches!(self, Self::Fine | Self::Newer)
    }

    pub fn hint(&self) -> Option<&Hint> {
        match self {
            Self::Nonexistent(hint) | Self::Wrong(hint) => hint.as_ref(),
            Self::Fine | Self::Newer | Self::Elsewhere => None,
        }
    }
}

/// A generation further ahead than this is a slip of the finger.
pub(super) const GENERATIONS_AHEAD: i64 = 10;

pub(super) fn newest(catalog: &Catalog, header: &str, among: &TypeSet) -> Option<i64> {
    catalog.column(header)?.values_among(among).filter_map(|value| value.parse().ok()).max()
}

/// Whether a generation lies just beyond the catalog's newest.
pub fn is_upcoming(catalog: &Catalog, header: &str, generation: i64) -> bool {
    newest(catalog, header, &catalog.all())
        .is_some_and(|newest| (newest + 1..=newest + GENERATIONS_AHEAD).contains(&generation))
}

/// A name that one of the catalog's columns lacks.
#[derive(Clone, Copy)]
pub struct Unlisted<'a> {
    pub catalog: &'a Catalog,
    pub header: &'a str,
    pub value: &'a str,
}

impl<'a> Unlisted<'a> {
    pub(super) fn listed(self) -> impl Iterator<Item = &'a str> {
        self.catalog.column(self.header).into_iter().flat_map(|column| column.values())
    }

    /// `g4` and `m5.2xl` are cut short, not misspelt.
    pub(super) fn completions(self) -> Vec<&'a str> {
        let goes_on =
            |name: &&str| name.strip_prefix(self.value).is_some_and(|rest| !rest.starts_with(char::is_numeric));
        self.listed().filter(goes_on).collect()
    }

    pub(super) fn nearest(self) -> Option<Hint> {
        match self.completions()[..] {
            [] => Hint::value(suggest::within(self.value, self.listed(), (self.value.len() / 4).clamp(1, 2))),
            [only] => Hint::value(Some(only)),
            ref several => Some(Hint::Advice(format!("did you mean {}?", text::code_list(several, "or")))),
        }
    }

    /// `may_be_newer` is `None` for a name that is not even well formed.
    pub(super) fn verdict(self, may_be_newer: Option<bool>) -> Verdict {
        match may_be_newer {
            Some(true) => Verdict::Newer,
            Some(false) => Verdict::Nonexistent(self.nearest()),
            None => Verdict::Wrong(self.nearest()),
        }
    }

    /// New chips differ from old ones by a digit or a prefix, so only other differences are slips.
    pub(super) fn as_chip(self) -> Verdict {
        let makers = ["nvidia-", "tesla-", "amd-", "aws-"];
        let bare = makers.iter().fold(self.value, |rest, maker| rest.trim_start_matches(maker));
        let has_memory_suffix = |name: &&str| bare.strip_prefix(name).is_some_and(|rest| rest.ends_with("gb"));
        let bare = self.listed().find(has_memory_suffix).unwrap_or(bare);
        let number = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
        let misspelt =
            self.listed().filter(|name| number(name) == number(bare) && (name.starts_with(bare) || bare.len() > 6));
        let meant = self.listed().find(|name| *name == bare).or_else(|| suggest::within(bare, misspelt, 2));
        meant.map_or(Verdict::Newer, |meant| Verdict::Wrong(Hint::value(Some(meant))))
    }
}

pub(super) fn split_while(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()))
}

pub(super) fn digits(text: &str) -> (&str, &str) {
    split_while(text, |c| c.is_ascii_digit())
}
