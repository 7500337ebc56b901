//! Plain words for the values that are not known, while Helm has them.
//!
//! A template may print a value inside `[…]`, where the braces of a placeholder are not YAML, and Helm would refuse it.

use std::collections::BTreeMap;

use crate::yaml::{Node, Text, Value, placeholder};

/// The number in the word of each placeholder.
#[derive(Default, Hash)]
pub struct StandIns(BTreeMap<Text, usize>);

fn word(number: usize) -> String {
    format!("__unknown.{number}__")
}

impl StandIns {
    pub fn put_in(&mut self, values: &Node) -> Node {
        let mut values = values.clone();
        self.replace(&mut values);
        values
    }

    fn replace(&mut self, node: &mut Node) {
        let (Value::Unknown(text) | Value::Str(text)) = &mut node.value else {
            node.children_mut().for_each(|child| self.replace(child));
            return;
        };
        // A script is printed as a block, where braces do no harm.
        if text.contains('\n') {
            return;
        }
        let found: Vec<_> = placeholder::find(text).map(|found| found.range).collect();
        for range in found.into_iter().rev() {
            let written = &text[range.clone()];
            // With these, Helm would escape the word and the placeholder differently.
            if written.starts_with("${") && !written.contains(['"', '\'', '\\']) {
                let word = word(self.number_of(written));
                text.replace_range(range, &word);
            }
        }
    }

    fn number_of(&mut self, placeholder: &str) -> usize {
        let next = self.0.len();
        *self.0.entry(placeholder.into()).or_insert(next)
    }

    pub fn take_out(&self, output: String) -> String {
        let placeholders: Vec<_> = self.0.keys().collect();
        match aho_corasick::AhoCorasick::new(self.0.values().copied().map(word)) {
            Ok(words) if !placeholders.is_empty() => words.replace_all(&output, &placeholders),
            _ => output,
        }
    }
}
