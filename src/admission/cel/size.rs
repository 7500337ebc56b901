//! Bounds a CEL rule's work before it runs, since the evaluator cannot be stopped. See `docs/limits.md`.

use std::sync::LazyLock;

use regex::Regex;

use crate::yaml::Node;

const MAX_BYTES: usize = 8_192;
const MAX_DEPTH: usize = 32;
/// Each operator or call may nest the tree that is evaluated one level deeper.
const MAX_OPERATORS: usize = 400;
/// The most calls that build a larger value from a smaller one.
const MAX_BUILDERS: usize = 8;
/// The most steps that one evaluation may be estimated to take. The API server's limit is the same.
pub const MAX_COST: u64 = 1_000_000;

const OPERATORS: &str = "+-*/%?.!<>=[&|";
const LOOPS: [&str; 7] = [".transformList", ".all", ".exists", ".exists_one", ".existsOne", ".map", ".filter"];
const BUILDERS: [&str; 5] = [".map(", ".replace(", ".join(", ".format(", "cel.bind("];

/// Strings and comments, in which a bracket or an operator is only text.
static TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let strings = |quote| {
        let (raw, escaped) = (r"(?s:.)*?", r"(?s:\\.|[^\\])*?");
        format!(
            "[rR]{quote}{{3}}{raw}{quote}{{3}}|[rR]{quote}{raw}{quote}|{quote}{{3}}{escaped}{quote}{{3}}|{quote}{escaped}{quote}"
        )
    };
    Regex::new(&format!("//.*|{}|{}", strings('"'), strings('\''))).ok()
});

#[derive(Default)]
pub struct Size {
    bytes: usize,
    depth: usize,
    loop_depth: u32,
    operators: usize,
    builders: usize,
    /// The longest list that it could write out itself.
    own_width: u64,
    splits: bool,
}

impl Size {
    pub fn of(source: &str) -> Self {
        let source = &source[..source.floor_char_boundary(MAX_BYTES + 4)];
        let code = TEXT.as_ref().map_or(source.into(), |text| text.replace_all(source, "_"));
        let mut size = Self {
            bytes: source.len(),
            operators: code.matches(|c| OPERATORS.contains(c)).count(),
            builders: BUILDERS.iter().map(|name| code.matches(name).count()).sum(),
            own_width: code.split_once('[').map_or(0, |(_, rest)| rest.matches(',').count() as u64 + 1),
            splits: code.contains(".split("),
            ..Self::default()
        };
        if code.contains("lists.range(") {
            size.builders = usize::MAX;
        }
        let mut open = Vec::new();
        for (at, bracket) in code.match_indices(['(', '[', '{', ')', ']', '}']) {
            if ")]}".contains(bracket) {
                open.pop();
                continue;
            }
            open.push(LOOPS.iter().any(|name| code[..at].trim_end().ends_with(name)));
            size.depth = size.depth.max(open.len());
            size.loop_depth = size.loop_depth.max(open.iter().filter(|&&is_loop| is_loop).count() as u32);
        }
        size
    }

    pub fn is_within_limits(&self) -> bool {
        self.bytes <= MAX_BYTES
            && self.depth <= MAX_DEPTH
            && self.operators <= MAX_OPERATORS
            && self.builders <= MAX_BUILDERS
    }

    /// Whether the evaluator's recursion could outgrow an ordinary thread's stack.
    pub fn is_deep(&self) -> bool {
        self.operators > 24 || self.depth > 3
    }

    /// The most steps that the rule could take on this value.
    pub fn cost(&self, node: &Node) -> u64 {
        self.cost_at(self.widest(node))
    }

    /// The same for values whose largest collection has this size.
    pub fn cost_at(&self, width: u64) -> u64 {
        width.max(self.own_width).saturating_pow(self.loop_depth)
    }

    /// The size of the largest collection, or of the longest string if the rule splits them.
    pub fn widest(&self, node: &Node) -> u64 {
        let width = match node.as_str() {
            Some(text) if self.splits => text.len(),
            _ => node.children().count(),
        };
        node.children().map(|child| self.widest(child)).fold(width as u64, u64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_strings_is_not_code() {
        let size = Size::of(r#"self.all(x, x == '))\'.+' || r"\" + """a"(""" != x.map(y, y)) // (("#);
        assert_eq!((size.depth, size.loop_depth, size.operators, size.builders), (2, 2, 9, 1));
    }
}
