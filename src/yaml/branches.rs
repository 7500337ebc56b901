//! The parts of a template that are there only sometimes, and the template as it reads when one of them is.
//!
//! Each reading blanks bytes and moves none, so its spans are the template's own.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::placeholder::{self, Role};

/// Each branch lists what the ones around it leave out, so the work grows with the square of these.
const MAX_ACTIONS: usize = 2_000;
const MAX_NESTING: usize = 20;

/// The text under an `if`, an `else`, a `with` or a loop, or the literal that a `default` gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The action that decides.
    pub switch: Range<usize>,
    pub body: Range<usize>,
    /// What is left out once it is taken: its own actions, its rivals, and the same of the branches around it.
    dropped: Vec<Range<usize>>,
}

impl Branch {
    pub fn taken_in(&self, template: &str) -> String {
        let mut bytes = template.as_bytes().to_vec();
        for range in &self.dropped {
            bytes[range.clone()].iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// The branches that lie within `range` of a template, in any template language.
pub fn within(template: &str, range: Range<usize>) -> Vec<Branch> {
    let mut found = Vec::new();
    let mut open: Vec<Chain> = Vec::new();
    for action in placeholder::find(&template[range.clone()]).take(MAX_ACTIONS) {
        let place = range.start + action.range.start..range.start + action.range.end;
        match action.role {
            Role::Open if open.len() == MAX_NESTING => return found,
            Role::Open => open.push(Chain { heads: vec![place], inner: Vec::new() }),
            Role::Else => open.last_mut().into_iter().for_each(|chain| chain.heads.push(place.clone())),
            Role::Close => {
                let closed = open.pop().map(|chain| chain.close(place, template)).unwrap_or_default();
                open.last_mut().map_or(&mut found, |outer| &mut outer.inner).extend(closed);
            }
            Role::Value => {
                open.last_mut().map_or(&mut found, |outer| &mut outer.inner).extend(default(template, place))
            }
            Role::Silent => {}
        }
    }
    // A loop around several documents ends after this one.
    found.extend(open.into_iter().flat_map(|chain| chain.inner));
    found
}

/// An `if`, a `with` or a loop whose end has not come yet.
struct Chain {
    /// Its first action, and each `else`.
    heads: Vec<Range<usize>>,
    inner: Vec<Branch>,
}

impl Chain {
    /// Its own branches, and those inside them.
    fn close(mut self, end: Range<usize>, template: &str) -> Vec<Branch> {
        // Blanks in the middle of a line would become part of its value.
        if !self.heads.iter().chain([&end]).all(|action| stands_alone(template, action)) {
            return Vec::new();
        }
        let mut own = Vec::new();
        for (position, head) in self.heads.iter().enumerate() {
            let body = head.end..self.heads.get(position + 1).unwrap_or(&end).start;
            let dropped = vec![self.heads[0].start..body.start, body.end..end.end];
            for inner in self.inner.iter_mut().filter(|inner| body.contains(&inner.switch.start)) {
                inner.dropped.extend(dropped.iter().cloned());
            }
            own.push(Branch { switch: head.clone(), body, dropped });
        }
        own.append(&mut self.inner);
        own
    }
}

/// The text of its line before an action, and after it.
fn around<'a>(template: &'a str, action: &Range<usize>) -> (&'a str, &'a str) {
    let before = template[..action.start].rsplit('\n').next().unwrap_or_default();
    (before, template[action.end..].lines().next().unwrap_or_default())
}

/// Whether its line holds only actions, and perhaps a comment.
fn stands_alone(template: &str, action: &Range<usize>) -> bool {
    let (before, after) = around(template, action);
    let (before, after) = (before.trim(), after.trim());
    (before.is_empty() || before == "#" || before.starts_with('{') && before.ends_with('}'))
        && (after.is_empty() || after.starts_with('#') || after.starts_with('{') && after.ends_with('}'))
}

/// `key: {{ .a | default "b" }}` or `key: {{ default "b" .a | quote }}`, where the action is the whole value.
fn default(template: &str, action: Range<usize>) -> Option<Branch> {
    static DEFAULT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (name, literal) = (r"[$.][\w.$]*", r#"("[^"\\\n]+"|\d+)"#);
        let pipeline = format!(r"(?:{name}\s*\|\s*default\s+{literal}|default\s+{literal}\s+{name})");
        Regex::new(&format!(r"^\{{\{{\s*{pipeline}(\s*\|\s*quote)?\s*\}}\}}$")).ok()
    });
    let (before, after) = around(template, &action);
    if !before.ends_with(": ") || !(after.trim().is_empty() || after.trim_start().starts_with('#')) {
        return None;
    }
    let parts = DEFAULT.as_ref()?.captures(&template[action.clone()])?;
    let literal = parts.get(1).or(parts.get(2))?;
    let body = action.start + literal.start()..action.start + literal.end();
    // What is printed has quotes only if `quote` adds them.
    let kept = match (literal.as_str().starts_with('"'), parts.get(3).is_some()) {
        (true, false) => body.start + 1..body.end - 1,
        (false, true) => return None,
        _ => body.clone(),
    };
    let dropped = vec![action.start..kept.start, kept.end..action.end];
    Some(Branch { switch: action, body, dropped })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of the template with each of its branches taken.
    fn readings(template: &str) -> Vec<String> {
        let words = |branch: &Branch| branch.taken_in(template).split_whitespace().collect::<Vec<_>>().join(" ");
        within(template, 0..template.len()).iter().map(words).collect()
    }

    #[test]
    fn a_branch_is_taken_with_those_around_it_and_without_its_rivals() {
        let template = "{% if a %}\none: 1\n{% elif b %}\n{% for c in d %}\ntwo: 2\n{% endfor %}\n{% endif %}\nend: 3";
        assert_eq!(
            readings(template),
            ["one: 1 end: 3", "{% for c in d %} two: 2 {% endfor %} end: 3", "two: 2 end: 3"]
        );
    }

    #[test]
    fn a_default_keeps_its_quotes_only_under_quote() {
        let template = "a: {{ .a | default \"1\" }}\nb: {{ default \"2\" .b | quote }}\nc: x{{ .c | default \"3\" }}";
        let taken = readings(template);
        assert_eq!(taken.len(), 2);
        assert!(taken[0].starts_with("a: 1 b: {{"), "{taken:?}");
        assert!(taken[1].contains("b: \"2\" c:"), "{taken:?}");
    }

    #[test]
    fn what_is_nested_past_the_limit_gives_no_branch() {
        let nested = |depth: usize| "{{ if .a }}\n".repeat(depth) + "a: 1\n" + &"{{ end }}\n".repeat(depth);
        assert_eq!(readings(&nested(MAX_NESTING)).len(), MAX_NESTING);
        assert_eq!(readings(&nested(50_000)).len(), 0);
    }

    #[test]
    fn a_branch_in_the_middle_of_a_line_is_left_alone() {
        assert_eq!(readings("name: a{{ if .b }}-b{{ end }}"), [""; 0]);
    }
}
