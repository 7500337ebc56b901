//! Plain words for the values that are not known, while Helm has them.
//!
//! A template may print a value inside `[…]`, where the braces of a placeholder are not YAML, and Helm would refuse it.

use crate::yaml::{Node, Text, Value, placeholder};

/// The placeholder of each unknown value, by the number in its word.
#[derive(Default, Hash)]
pub struct StandIns(Vec<Text>);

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
        self.0.iter().position(|known| known == placeholder).unwrap_or_else(|| {
            self.0.push(placeholder.into());
            self.0.len() - 1
        })
    }

    pub fn take_out(&self, output: String) -> String {
        let words = (0..self.0.len()).map(word);
        match aho_corasick::AhoCorasick::new(words) {
            Ok(words) if !self.0.is_empty() => words.replace_all(&output, &self.0),
            _ => output,
        }
    }
}
