//! Kubernetes label selectors. instance-manager applies their string form to annotations.

mod parser;
mod structured;

use std::ops::Range;

pub use structured::{Label, selects};

/// Terms that must all hold. With none, it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub key: String,
    pub test: Test,
    /// Byte offsets in the selector's text.
    pub at: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SelectorError {
    pub at: Range<usize>,
    pub message: String,
}

impl Test {
    /// The test of a `matchExpressions` entry. `None` for one that the API server refuses.
    pub fn of(operator: &str, values: Vec<String>) -> Option<Self> {
        let bound = || values.first()?.parse().ok();
        Some(match operator {
            "In" => Self::In(values),
            "NotIn" => Self::NotIn(values),
            "Exists" => Self::Exists,
            "DoesNotExist" => Self::Absent,
            "Gt" => Self::Above(bound()?),
            "Lt" => Self::Below(bound()?),
            _ => return None,
        })
    }

    /// `None` is an absent key.
    pub fn holds(&self, value: Option<&str>) -> bool {
        let number = || value?.parse::<i64>().ok();
        let among = |values: &[String]| values.iter().any(|listed| Some(listed.as_str()) == value);
        match self {
            Self::Exists => value.is_some(),
            Self::Absent => value.is_none(),
            Self::In(values) => among(values),
            Self::NotIn(values) => !among(values),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }

    /// Values at which the outcome can change. Any other value behaves like one of these or like a word that no test names.
    fn edge_values(&self) -> Vec<String> {
        // A number has spellings that no list can name, since `+` is not allowed in a selector.
        let unlisted = |number: i64| format!("{number:+020}");
        match self {
            Self::Exists | Self::Absent => Vec::new(),
            Self::In(values) | Self::NotIn(values) => values.clone(),
            Self::Above(bound) | Self::Below(bound) => {
                [bound.saturating_sub(1), *bound, bound.saturating_add(1)].map(unlisted).into()
            }
        }
    }
}

impl Selector {
    pub fn terms_on<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Term> {
        self.terms.iter().filter(move |term| term.key == key)
    }

    /// A key whose terms no value, and no absence, can satisfy together.
    pub fn contradicted_key(&self) -> Option<&str> {
        self.terms.iter().map(|term| term.key.as_str()).find(|key| !self.allows_some(key, &Test::Exists, |_| true))
    }

    /// Selectors that together match what this one does, with short `in` lists split into their values.
    pub fn cases(&self) -> Vec<Self> {
        const MOST: usize = 64;
        let mut cases = vec![self.clone()];
        for (index, term) in self.terms.iter().enumerate() {
            let Test::In(values) = &term.test else { continue };
            if cases.len() * values.len() <= MOST {
                let narrowed = |case: &Self, value: &String| {
                    let mut case = case.clone();
                    case.terms[index].test = Test::In(vec![value.clone()]);
                    case
                };
                cases = cases.iter().flat_map(|case| values.iter().map(move |value| narrowed(case, value))).collect();
            }
        }
        cases
    }

    /// Whether `other` matches everything that this selector matches.
    pub fn implies(&self, other: &Self) -> bool {
        other.terms.iter().all(|term| !self.allows_some(&term.key, &term.test, |value| !term.test.holds(value)))
    }

    /// Whether a value of `key` that this selector allows is `wanted`, which may depend on `extra` alone.
    fn allows_some(&self, key: &str, extra: &Test, wanted: impl Fn(Option<&str>) -> bool) -> bool {
        let tests = || self.terms_on(key).map(|term| &term.test);
        let edges: Vec<String> = tests().chain([extra]).flat_map(Test::edge_values).collect();
        let mut samples = edges.iter().map(|edge| Some(edge.as_str())).chain([None, Some("any other")]);
        samples.any(|value| wanted(value) && tests().all(|test| test.holds(value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Selector {
        Selector::parse(text).unwrap()
    }

    #[test]
    fn matches_as_kubernetes_does() {
        let value =
            |key: &str| [("a", "x"), ("n", "5"), ("e", ""), ("in", "in")].iter().find(|p| p.0 == key).map(|p| p.1);
        for (text, expected) in [
            (" ", true),
            ("a = x,n==5", true),
            ("a=X", false),
            ("a!=y, missing!=y", true),
            ("a in (y, x), missing notin (x)", true),
            ("a notin (x)", false),
            ("a, !missing", true),
            ("!a", false),
            ("e=, e in (), e in (x,), e in (x,,y)", true),
            ("missing=", false),
            ("n>4,n<6", true),
            ("a>4", false),
            ("in in (in)", true),
        ] {
            assert_eq!(parse(text).terms.iter().all(|term| term.test.holds(value(&term.key))), expected, "{text}");
        }
    }

    #[test]
    fn points_at_the_token_that_fails() {
        for (text, blamed) in [
            ("a: x", "a:"),
            ("a==f==w", "=="),
            ("a=x,", ""),
            ("a=x b=y", "b"),
            ("a=x && b=y", "&&"),
            ("a=\"x\"", "\"x\""),
            ("a In (x)", "In"),
            ("a in x", "x"),
            ("a in (x", ""),
            ("a in (x,,)", ")"),
            ("!a=x", "="),
            ("a>=1", "="),
            ("a>-1", "-1"),
            ("é=x", "é"),
        ] {
            assert_eq!(&text[Selector::parse(text).unwrap_err().at], blamed, "{text}");
        }
    }

    #[test]
    fn finds_contradictions() {
        for text in ["a=x,a=y", "a,!a", "a in (x),a notin (x,y)", "a>3,a<4", "a=x,a>1"] {
            assert_eq!(parse(text).contradicted_key(), Some("a"), "{text}");
        }
        for text in ["a=x,b=y", "!a,a!=x", "a>3,a<5,a!=4", "a,a!=x"] {
            assert_eq!(parse(text).contradicted_key(), None, "{text}");
        }
    }

    #[test]
    fn knows_which_selector_is_wider() {
        for (narrow, wide) in [("a=x,b=y", "a=x"), ("a=x", "a in (x,y)"), ("a=x", ""), ("!a", "a!=x"), ("a>5", "a>4")] {
            assert!(parse(narrow).implies(&parse(wide)), "{narrow}");
            assert!(!parse(wide).implies(&parse(narrow)), "{wide}");
        }
    }
}
