//! The actions of a chart's template, and its `if` branches, so that a copy can be given to Helm with some changed.

use std::ops::Range;

use crate::yaml::placeholder::{self, Role};

const FORCED: &str = ") true";

/// One `{{ … }}`.
#[derive(Clone)]
pub struct Action<'a> {
    pub range: Range<usize>,
    /// Without the braces, and the dashes that trim.
    pub code: &'a str,
    code_start: usize,
    role: Role,
}

impl<'a> Action<'a> {
    /// The first word, and what follows it.
    pub fn split(&self) -> (&'a str, &'a str) {
        let (keyword, rest) =
            self.code.split_at(self.code.find(|c: char| !c.is_alphabetic()).unwrap_or(self.code.len()));
        (keyword, rest.trim_start())
    }

    /// Whether it is a condition that [`Branch::taken`] has made to hold.
    pub fn is_forced(&self) -> bool {
        self.code.ends_with(FORCED)
    }

    /// The edit that gives it other code.
    pub fn becomes(&self, code: &str) -> (Range<usize>, String) {
        (self.code_start..self.code_start + self.code.len(), code.to_owned())
    }
}

pub fn all(template: &str) -> impl Iterator<Item = Action<'_>> {
    placeholder::find(template).filter_map(|found| {
        let inner = template[found.range.clone()].strip_prefix("{{")?.strip_suffix("}}")?;
        let code = inner.strip_prefix("- ").unwrap_or(inner).trim_start();
        let code_start = found.range.start + "{{".len() + inner.len() - code.len();
        let code = code.strip_suffix(" -").unwrap_or(code).trim_end();
        Some(Action { range: found.range, code, code_start, role: found.role })
    })
}

/// The chain of fields that a text starts with, such as the `a.b` of `a.b | quote`.
pub fn leading_path(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next().unwrap_or_default()
}

/// `edits` do not overlap.
pub fn edited(template: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    edits.dedup_by_key(|(range, _)| range.start);
    let mut text = template.to_owned();
    for (range, new) in edits {
        text.replace_range(range, &new);
    }
    text
}

/// The text under an `if`, an `else if` or an `else`.
pub struct Branch<'a> {
    /// The actions of its chain up to its own, which is the last.
    pub chain: Vec<Action<'a>>,
    pub body: Range<usize>,
}

impl Branch<'_> {
    pub fn contains(&self, other: &Self) -> bool {
        self.body.start <= other.body.start && other.body.end <= self.body.end
    }

    /// The edits that make Helm take it. `None` where a condition also sets a variable.
    pub fn taken(&self) -> Option<Vec<(Range<usize>, String)>> {
        let mut edits = Vec::new();
        for (position, action) in self.chain.iter().enumerate() {
            // The condition stays, so that Helm still refuses one that no values could get it past.
            let is_last = position + 1 == self.chain.len();
            let forced = |condition| {
                if is_last { format!("or ({condition}{FORCED}") } else { format!("and ({condition}) false") }
            };
            match action.split() {
                _ if action.code.contains(":=") => return None,
                ("if", condition) => edits.push(action.becomes(&format!("if {}", forced(condition)))),
                ("else", "") => {}
                ("else", rest) if rest.starts_with("if") => {
                    edits.push(action.becomes(&format!("else if {}", forced(&rest["if".len()..]))))
                }
                _ => return None,
            }
        }
        Some(edits)
    }
}

pub fn branches(template: &str) -> Vec<Branch<'_>> {
    let mut found = Vec::new();
    let mut open_chains: Vec<Vec<Action>> = Vec::new();
    for action in all(template) {
        let is_else = action.role == Role::Else;
        if action.role == Role::Open {
            open_chains.push(vec![action]);
        } else if (is_else || action.role == Role::Close)
            && let Some(mut chain) = open_chains.pop()
        {
            if let (Some(first), Some(last)) = (chain.first(), chain.last())
                && first.split().0 == "if"
            {
                found.push(Branch { body: last.range.end..action.range.start, chain: chain.clone() });
            }
            if is_else {
                chain.push(action);
                open_chains.push(chain);
            }
        }
    }
    found
}
