//! The names and tags of cloud resources, of which parts may be unknown.

use std::fmt;

use crate::base::source::{Span, Spanned};
use crate::yaml::{Text, placeholder};

/// A name, an ARN or a tag's value. A placeholder stands for what only an apply can know, and names where that comes
/// from. So two equal texts are one name, even if neither is known.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: Text,
    pub span: Span,
}

impl<T: AsRef<str>> From<Spanned<T>> for Name {
    fn from(written: Spanned<T>) -> Self {
        Self::new(written.value.as_ref(), written.span)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_placeholders_as(&self.text, "…"))
    }
}

impl Name {
    pub fn new(text: &str, span: Span) -> Self {
        Self { text: text.into(), span }
    }

    pub fn known(&self) -> Option<&str> {
        (!placeholder::contains(&self.text)).then_some(&self.text)
    }

    /// Whether it has a word such as `NODE_ROLE`, which a script replaces before it is applied.
    pub fn is_stand_in(&self) -> bool {
        let mut words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        self.known().is_some() && words.any(|word| word.contains('_') && !word.contains(char::is_lowercase))
    }

    /// Whether some of its letters are known, so that not every name may be it.
    pub fn has_known_part(&self) -> bool {
        with_placeholders_as(&self.text, "").contains(char::is_alphabetic)
    }

    /// Whether the two could turn out equal. Either may have wildcards.
    pub fn may_be(&self, other: &str) -> bool {
        may_overlap(&self.text, other)
    }

    /// The name at the end of an ARN or a path.
    pub fn last_part(&self) -> Self {
        Self::new(self.text.rsplit(['/', ':']).next().unwrap_or_default(), self.span)
    }
}

fn with_placeholders_as(text: &str, stand_in: &str) -> String {
    let (mut replaced, mut from) = (String::new(), 0);
    for found in placeholder::find(text) {
        replaced.extend([&text[from..found.range.start], stand_in]);
        from = found.range.end;
    }
    replaced + &text[from..]
}

/// Whether some text fits both patterns. `*` and a placeholder are any run of characters, and `?` is any one.
pub fn may_overlap(first: &str, second: &str) -> bool {
    const LONGEST: usize = 2_048;
    let (first, second) = (with_placeholders_as(first, "*"), with_placeholders_as(second, "*"));
    if !first.contains(['*', '?']) && !second.contains(['*', '?']) || first.len().max(second.len()) > LONGEST {
        return first == second || first.len().max(second.len()) > LONGEST;
    }
    let (first, second) = (first.as_bytes(), second.as_bytes());
    // `fits[j]` tells whether the part of `first` that has been read overlaps the first `j` bytes of `second`.
    let mut fits: Vec<_> = (0..=second.len()).map(|j| second[..j].iter().all(|&byte| byte == b'*')).collect();
    for &mine in first {
        let before = fits.clone();
        fits[0] &= mine == b'*';
        for (j, &theirs) in second.iter().enumerate() {
            fits[j + 1] = match (mine, theirs) {
                (b'*', _) | (_, b'*') => before[j + 1] || fits[j],
                _ => before[j] && (mine == theirs || mine == b'?' || theirs == b'?'),
            };
        }
    }
    fits[second.len()]
}

/// Tags, or the labels of a node group.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    pub entries: Vec<(Text, Name)>,
    /// There may be more.
    pub is_open: bool,
    /// The same, but only under a computed key, or from a variable for further tags whose default is `{}`.
    pub has_new_keys: bool,
}

impl Tags {
    pub fn unknown() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    pub fn may_have_more(&self) -> bool {
        self.is_open || self.has_new_keys
    }

    pub fn get(&self, key: &str) -> Option<&Name> {
        self.entries.iter().rfind(|(other, _)| other == key).map(|(_, value)| value)
    }

    /// A later tag replaces an earlier one of its key.
    pub fn and(mut self, later: &Self) -> Self {
        self.entries.extend_from_slice(&later.entries);
        self.is_open |= later.is_open;
        self.has_new_keys |= later.has_new_keys;
        self
    }

    pub fn with(mut self, key: &str, value: Name) -> Self {
        self.entries.push((key.into(), value));
        self
    }

    /// `None` where that depends on what is not known.
    pub fn has(&self, key: &str, wanted: &str) -> Option<bool> {
        match self.get(key) {
            Some(value) if value.text == wanted || wanted == "*" => Some(true),
            Some(value) => (!value.may_be(wanted)).then_some(false),
            None => (!self.may_have_more() && self.entries.iter().all(|(other, _)| !may_overlap(other, key)))
                .then_some(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::may_overlap;

    #[test]
    fn patterns_overlap_where_some_text_fits_both() {
        for (first, second) in [("a-*", "*-b"), ("a${x}", "ab?"), ("*", ""), ("a*c", "abbc"), ("${x}", "${y}")] {
            assert!(may_overlap(first, second) && may_overlap(second, first), "{first} {second}");
        }
        for (first, second) in [("a-${x}", "a"), ("a*", "b*"), ("*a", "*b"), ("a?", "a"), ("a", "b")] {
            assert!(!may_overlap(first, second) && !may_overlap(second, first), "{first} {second}");
        }
    }
}
