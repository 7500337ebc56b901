//! IAM's policies, as they are written.

use crate::base::source::Span;
use crate::base::text::matches_wildcards;
use crate::model::name::{Name, may_overlap};
use crate::yaml::{Node, UNKNOWN};

#[derive(Clone, Debug)]
pub struct Policy {
    /// Where it is declared.
    pub span: Span,
    pub statements: Vec<Statement>,
    /// It may have more.
    pub is_open: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub denies: bool,
    pub actions: Patterns,
    pub resources: Patterns,
    /// Those of a trust policy or a key's policy, of whatever type.
    pub principals: Vec<Name>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default)]
pub struct Patterns {
    pub listed: Vec<Name>,
    /// It is `NotAction` or `NotResource`.
    pub is_negated: bool,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub span: Span,
    /// Such as `StringEquals`.
    pub test: String,
    /// `None` where it is not known.
    pub key: Option<String>,
    pub values: Vec<Name>,
}

impl Policy {
    /// Of which nothing is known.
    pub fn unread(span: Span) -> Self {
        Self { span, statements: Vec::new(), is_open: true }
    }

    /// Reads a policy document. A placeholder in a condition's key hides its value there, so conditions are read from
    /// the same document `as_written`, with its placeholders taken for text.
    pub fn of(document: &Node, as_written: &Node, span: Span) -> Self {
        let Some(statements) = statements_of(document) else { return Self::unread(span) };
        let written = statements_of(as_written).filter(|it| it.len() == statements.len()).unwrap_or(statements);
        let is_readable = |statement: &Node| statement.is_map() && !statement.is_open();
        let readable = statements.iter().zip(written).filter(|(statement, _)| is_readable(statement));
        Self {
            span,
            statements: readable.map(|(statement, written)| Statement::of(statement, written)).collect(),
            is_open: !statements.iter().all(is_readable),
        }
    }

    pub fn allowing(actions: &[&str], resource: Name, span: Span) -> Self {
        Self { span, statements: vec![Statement::allowing(actions, [resource], span)], is_open: false }
    }

    /// The statements of a trust policy or a key's policy that may let this principal take this action.
    pub fn granting<'a>(&'a self, action: &'a str, principal: &'a str) -> impl Iterator<Item = &'a Statement> {
        self.statements.iter().filter(move |statement| {
            !statement.denies
                && statement.may_have_action(action)
                && statement.principals.iter().any(|it| it.may_be(principal))
        })
    }

    pub fn may_grant(&self, action: &str, principal: &str) -> bool {
        self.is_open || self.granting(action, principal).next().is_some()
    }
}

impl Patterns {
    pub fn of(listed: impl IntoIterator<Item = Name>) -> Self {
        Self { listed: listed.into_iter().collect(), is_negated: false }
    }

    fn in_statement(statement: &Node, key: &str) -> Self {
        match statement.entry(&format!("Not{key}")) {
            Some(negated) => Self { listed: strings_in(&negated.value), is_negated: true },
            None => Self::of(statement.get(key).map(strings_in).unwrap_or_default()),
        }
    }
}

fn statements_of(document: &Node) -> Option<&[Node]> {
    let listed = document.get("Statement")?;
    Some(if listed.is_list() { listed.items() } else { std::slice::from_ref(listed) })
}

/// One string or a list of them, also under the keys of a map.
fn strings_in(node: &Node) -> Vec<Name> {
    match node.written() {
        Some(text) => vec![Name::new(if text.is_empty() { UNKNOWN } else { text }, node.span)],
        None => node.children().flat_map(strings_in).collect(),
    }
}

impl Statement {
    pub fn allowing(actions: &[&str], resources: impl IntoIterator<Item = Name>, span: Span) -> Self {
        let actions = Patterns::of(actions.iter().map(|action| Name::new(action, span)));
        Self { actions, resources: Patterns::of(resources), ..Self::default() }
    }

    pub fn only_if(mut self, test: &str, key: &str, values: Vec<Name>, span: Span) -> Self {
        self.conditions.push(Condition { span, test: test.into(), key: Some(key.into()), values });
        self
    }

    fn of(node: &Node, as_written: &Node) -> Self {
        let tests = as_written.get("Condition").map(Node::all_entries).unwrap_or_default();
        let conditions = tests.iter().flat_map(|test| {
            test.value.all_entries().iter().map(|entry| Condition {
                span: entry.key_span,
                test: test.key.to_string(),
                key: Some(entry.key.to_string()).filter(|key| key.contains(':')),
                values: strings_in(&entry.value),
            })
        });
        let mut conditions: Vec<_> = conditions.collect();
        if conditions.is_empty() && !node.lacks("Condition") {
            conditions.push(Condition { span: node.span, test: String::new(), key: None, values: Vec::new() });
        }
        let anyone = node.get("NotPrincipal").map(|others| Name::new("*", others.span));
        Self {
            denies: node.str_at("Effect").is_some_and(|effect| effect.value == "Deny"),
            actions: Patterns::in_statement(node, "Action"),
            resources: Patterns::in_statement(node, "Resource"),
            principals: node.get("Principal").map(strings_in).unwrap_or_default().into_iter().chain(anyone).collect(),
            conditions,
        }
    }

    /// The pattern that certainly names the action. IAM ignores their letter case.
    pub(super) fn naming(&self, action: &str) -> Option<&Name> {
        let names = |pattern: &&Name| {
            pattern.known().is_some_and(|it| matches_wildcards(&it.to_lowercase(), &action.to_lowercase()))
        };
        self.actions.listed.iter().find(names)
    }

    pub(super) fn may_have_action(&self, action: &str) -> bool {
        if self.actions.is_negated {
            return self.naming(action).is_none();
        }
        self.actions.listed.iter().any(|pattern| may_overlap(&pattern.text.to_lowercase(), &action.to_lowercase()))
    }
}
