//! Reports the documents that kubectl cannot read, or reads otherwise than they look.

use super::syntax::{DUPLICATE_KEY, IGNORED_TEXT, SYNTAX};
use crate::admission::NOT_AN_OBJECT;
use crate::base::source::{Sources, Span};
use crate::base::text::excerpt;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::{Finding, Findings};
use crate::k8s::object::Object;
use crate::yaml::{Node, Problem, ProblemKind, placeholder};

pub fn unmarked_utf16(start: Span) -> Finding {
    SYNTAX
        .at(start, "kubectl refuses this file: it is UTF-16 without a byte order mark, so every other byte is NUL")
        .help("save it as UTF-8")
}

/// Why kubectl refuses a document that parses, if it does.
pub fn not_an_object(root: &Node, text: &str) -> Option<Finding> {
    if placeholder::contains(text) || text.contains("#@") {
        return None;
    }
    let cause = match ["apiVersion", "kind"].into_iter().find(|key| !root.has(key)) {
        _ if root.is_unknown() => "this document is a single value, and not an object".into(),
        _ if !root.is_map() => format!("this document is {}, and not an object", root.type_name()),
        Some(missing) => format!("this document has no `{missing}`"),
        None => return None,
    };
    let span = root.entries().next().map_or(root.span, |entry| entry.key_span);
    let finding = NOT_AN_OBJECT.at(span, format!("kubectl refuses the file: {cause}"));
    Some(finding.help("make it an object, turn it into a comment, or remove the `---` above it if it belongs there"))
}

/// Reports the problems of one document. True if they cost it an object.
pub fn report_all(sources: &Sources, problems: &[Problem], subject: Option<&Object>, out: &mut Findings) -> bool {
    let repeats = |name: &'static str| {
        problems.iter().filter_map(move |problem| match &problem.kind {
            ProblemKind::DuplicateKey { key, first } if key == name => Some((problem.span, *first)),
            _ => None,
        })
    };
    let is_joined = ["apiVersion", "kind", "metadata"].into_iter().all(|key| repeats(key).next().is_some());
    let mut margin = None;
    let joints = if is_joined { repeats("apiVersion").collect() } else { Vec::new() };
    for (again, first) in joints {
        margin = Some(sources.position(again).column);
        let message = "a `---` is missing: kubectl drops the object above this one, and Kustomize refuses the file";
        out.push(
            DUPLICATE_KEY
                .at(again, message)
                .related(first, "this object is lost")
                .help("put a `---` line between them"),
        );
    }
    let is_symptom = |problem: &&Problem| {
        matches!(problem.kind, ProblemKind::DuplicateKey { .. })
            && margin == Some(sources.position(problem.span).column)
    };
    for problem in problems.iter().filter(|problem| !is_symptom(problem)) {
        report(sources, problem, subject, out);
    }
    is_joined
}

fn report(sources: &Sources, problem: &Problem, subject: Option<&Object>, out: &mut Findings) {
    let finding: Finding = match &problem.kind {
        ProblemKind::Syntax(cause) => SYNTAX
            .at(problem.span, format!("this document does not parse: {cause}"))
            .help(problem.help.unwrap_or("correct the YAML here")),
        ProblemKind::DuplicateKey { key, first } => DUPLICATE_KEY
            .at(
                problem.span,
                format!(
                    "`{}` is set twice: kubectl drops the first value, and Kustomize refuses the file",
                    excerpt(key)
                ),
            )
            .label("this one wins")
            .related(*first, "this one is lost")
            .help("keep one"),
        ProblemKind::Ignored => IGNORED_TEXT
            .at(problem.span, "kubectl stops reading this document here, and drops the rest")
            .help("line it up with the first key, or start a new document with `---`"),
        ProblemKind::Lookalike { .. } => super::lookalike::report(problem),
        ProblemKind::Unrendered | ProblemKind::Past(_) => {
            let kind =
                if matches!(problem.kind, ProblemKind::Past(_)) { SkipKind::Limit } else { SkipKind::Unrendered };
            return out.skip(kind.at(sources, problem.span, format!("this document is not checked: {problem}")));
        }
    };
    match subject {
        Some(object) => out.add(object, finding),
        None => out.push(finding),
    }
}
