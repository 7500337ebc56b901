//! What is kept out of every output, which may end in a CI log or a pull request.
//!
//! Three things are concealed: values that come from Secrets or that Terraform holds for sensitive, text that names itself a secret, and any line
//! of userData that so much as hints at one.

mod detect;
mod place;
mod script;

use std::ops::Range;

use aho_corasick::AhoCorasick;
pub use detect::{is_suspect, may_hold_secret};
pub use place::is_sensitive;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use crate::base::source::Sources;

pub const CONCEALED: &str = "<concealed>";

/// A shorter value of a Secret, such as `1` or `prod`, is also part of much innocent text.
const SHORTEST_DISTINCTIVE: usize = 6;

/// Conceals secrets in text that is about to be printed.
#[derive(Clone, Debug, Default)]
pub struct Concealer {
    values: FxHashSet<String>,
    /// Finds those that are long enough to be concealed inside other text.
    distinctive: Option<AhoCorasick>,
}

/// Gives each distinct secret a number, so that a line whose secret changed still shows as changed.
#[derive(Default)]
pub struct Numbering(FxHashMap<String, usize>);

impl Numbering {
    pub fn stand_in(&mut self, secret: &str) -> String {
        let next = self.0.len() + 1;
        format!("<concealed {}>", self.0.entry(secret.to_owned()).or_insert(next))
    }
}

impl Concealer {
    pub fn of<'a>(all: impl IntoIterator<Item = &'a Sources>) -> Self {
        let mut values = FxHashSet::default();
        for value in all.into_iter().flat_map(|sources| sources.secrets.values()) {
            // A message may quote just one line of a value, or the start of a long one, and may escape it.
            for line in value.lines().map(str::trim).filter(|line| !line.is_empty()) {
                let quoted = Json::from(line).to_string();
                values.extend(
                    [line, &line[..line.floor_char_boundary(40)], &quoted[1..quoted.len() - 1]].map(String::from),
                );
            }
        }
        let long = values.iter().filter(|value| value.len() >= SHORTEST_DISTINCTIVE);
        let distinctive = (!values.is_empty()).then(|| AhoCorasick::new(long).ok()).flatten();
        Self { values, distinctive }
    }

    /// Where the text holds a secret, in order and apart.
    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let known = self.distinctive.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let mut ranges: Vec<_> = known.map(|found| found.range()).chain(detect::named_secrets(text)).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        ranges
    }

    pub fn knows_secrets(&self) -> bool {
        !self.values.is_empty()
    }

    /// Whether a value of a manifest is, or holds, a value of a Secret.
    pub fn is_from_secret(&self, value: &Json) -> bool {
        match value {
            Json::Null => false,
            Json::Array(items) => items.iter().any(|item| self.is_from_secret(item)),
            Json::Object(map) => map.values().any(|item| self.is_from_secret(item)),
            Json::String(text) => {
                self.values.contains(text) || self.distinctive.as_ref().is_some_and(|it| it.is_match(text))
            }
            scalar => self.values.contains(&scalar.to_string()),
        }
    }

    /// A message, or any other text that is not userData.
    pub fn text(&self, text: &str) -> String {
        let (mut concealed, mut from) = (String::new(), 0);
        for secret in self.secrets_in(text) {
            concealed.extend([&text[from..secret.start], CONCEALED]);
            from = secret.end;
        }
        concealed + &text[from..]
    }

    /// A message about a place that [`is_sensitive`], from which it may quote.
    pub fn text_about_secret(&self, text: &str) -> String {
        let text = self.text(text);
        let conceal =
            |(position, part)| if position % 2 == 1 { self.quotation_of_secret(part) } else { self.short_values(part) };
        text.split('`').enumerate().map(conceal).collect::<Vec<_>>().join("`")
    }

    /// Text that was taken from a place that [`is_sensitive`]. A plain name or path is shown.
    pub fn quotation_of_secret(&self, text: &str) -> String {
        let is_name =
            text.chars().all(|c| detect::is_name_character(c) || "[]\"".contains(c)) && !detect::looks_random(text);
        if !is_name && detect::is_suspect(text) { CONCEALED.into() } else { self.short_values(&self.text(text)) }
    }

    /// Conceals the values of Secrets where they stand as whole words.
    pub fn short_values(&self, text: &str) -> String {
        let is_separator = |c: char| !detect::is_name_character(c) && c != '%';
        let mut concealed = String::new();
        for piece in text.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            concealed += if self.values.contains(word) { CONCEALED } else { word };
            concealed += &piece[word.len()..];
        }
        concealed
    }

    pub fn user_data(&self, text: &str, numbering: &mut Numbering) -> String {
        let mut lines = Vec::new();
        for (shown, secret) in script::split_lines(text) {
            let shown = self.text(shown);
            lines.push(if secret.trim().is_empty() { shown } else { shown + &numbering.stand_in(secret) });
        }
        lines.join("\n")
    }

    /// A value of a manifest. `keys` lead to it.
    pub fn value<'a>(&self, keys: impl IntoIterator<Item = &'a str>, value: &mut Json, numbering: &mut Numbering) {
        let holder = keys.into_iter().fold(Holder::Ordinary, Holder::under);
        self.walk(value, holder, numbering);
    }

    /// Treats every string of a report as [`Self::text`].
    pub fn texts_within(&self, report: &mut Json) {
        let children: Vec<_> = match report {
            Json::String(text) => {
                *text = self.text(text);
                return;
            }
            Json::Array(items) => items.iter_mut().collect(),
            Json::Object(map) => map.values_mut().collect(),
            _ => return,
        };
        for child in children {
            self.texts_within(child);
        }
    }

    fn walk(&self, value: &mut Json, holder: Holder, numbering: &mut Numbering) {
        match value {
            Json::Array(items) => {
                for item in items {
                    self.walk(item, holder, numbering);
                }
            }
            Json::Object(map) => {
                for (key, item) in map {
                    self.walk(item, holder.under(key), numbering);
                }
            }
            // instance-manager's ConfigMap holds documents in strings, and those may hold userData.
            Json::String(text) if holder == Holder::UserData || text.contains('\n') && text.contains("userData") => {
                *text = self.user_data(text, numbering);
            }
            Json::String(text) if holder == Holder::Secret || self.values.contains(text) => {
                *text = numbering.stand_in(text)
            }
            Json::String(text) => *text = self.text(text),
            Json::Number(_) if self.is_from_secret(value) => *value = numbering.stand_in(&value.to_string()).into(),
            _ => {}
        }
    }
}

/// What the keys above a value say of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Ordinary,
    UserData,
    Secret,
}

impl Holder {
    fn under(self, key: &str) -> Self {
        match self {
            Self::Ordinary if detect::is_user_data(key) => Self::UserData,
            Self::Ordinary if detect::is_secret_name(key) => Self::Secret,
            unchanged => unchanged,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_script_shows_its_secret() {
        for script in [
            "echo hunter2 | docker login --password-stdin",
            "agent --token \\\n  hunter2",
            "cat > /etc/agent.key <<'END'\nhunter2\nEND",
            "password: |\n  hunter2",
            "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----",
            "auth = \"\"\"\nhunter2\n\"\"\"",
            "hunter2hunter2hunter2 x",
            "curl -sSu ci:hunter2 example.com",
            "mysql -h db -phunter2 orders",
            "redis-cli -a hunter2 ping",
        ] {
            let shown = Concealer::default().user_data(&format!("{script}\nyum update"), &mut Numbering::default());
            assert!(!shown.contains("hunter2") && shown.ends_with("\nyum update"), "{shown}");
        }
    }

    #[test]
    fn ordinary_text_loses_only_what_is_named_a_secret() {
        let shown = |text| Concealer::default().text(text);
        assert_eq!(
            shown("`DB_PASS=x1` at https://me:x2@host/a"),
            "`DB_PASS=<concealed>` at https://<concealed>@host/a"
        );
        for innocent in
            ["httpTokens: required", "- key: team", "alias: al2023@latest", "token: ${TOKEN}", "ssh://git@host/a"]
        {
            assert_eq!(shown(innocent), innocent);
        }
    }
}
