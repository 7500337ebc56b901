//! Plain words for the values that are not known, while Helm has them.
//!
//! A template may print a value inside `[…]`, where the braces of a placeholder are not YAML, and Helm would refuse it.

use crate::yaml::{Node, Text, Value};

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
        // Other text around a placeholder may be what a template cuts up or compares.
        if !text.starts_with("${") || text.find('}') != Some(text.len() - 1) || text.contains(['"', '\'', '\\', '\n']) {
            return;
        }
        let number = self.0.iter().position(|known| known == text).unwrap_or_else(|| {
            self.0.push(text.clone());
            self.0.len() - 1
        });
        *text = word(number).into();
    }

    pub fn take_out(&self, output: String) -> String {
        let words = (0..self.0.len()).map(word);
        match aho_corasick::AhoCorasick::new(words) {
            Ok(words) if !self.0.is_empty() => words.replace_all(&output, &self.0),
            _ => output,
        }
    }
}
