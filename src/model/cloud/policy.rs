//! IAM's policies, and what they allow.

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
    /// Such as `StringEquals`.
    pub test: String,
    /// `None` where it is not known.
    pub key: Option<String>,
    pub values: Vec<Name>,
}

/// Why a request is certainly refused.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// No statement has the action.
    NoAction,
    /// A statement has it, for these other resources.
    OtherResource(Span),
    Denied(Span),
}

impl Policy {
    /// Of which nothing is known.
    pub fn unread(span: Span) -> Self {
        Self { span, statements: Vec::new(), is_open: true }
    }

    /// Reads a policy document.
    pub fn of(document: &Node, span: Span) -> Self {
        let Some(listed) = document.get("Statement") else { return Self::unread(span) };
        let statements = if listed.is_list() { listed.items() } else { std::slice::from_ref(listed) };
        let is_readable = |statement: &&Node| statement.is_map() && !statement.is_open();
        let is_open = statements.iter().any(|statement| !is_readable(&statement));
        Self { span, statements: statements.iter().filter(is_readable).map(Statement::of).collect(), is_open }
    }

    pub fn allowing(actions: &[&str], resource: Name, span: Span) -> Self {
        let actions = Patterns::of(actions.iter().map(|action| Name::new(action, span)));
        let statement = Statement { actions, resources: Patterns::of([resource]), ..Statement::default() };
        Self { span, statements: vec![statement], is_open: false }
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

/// Why these policies together refuse an action. `may_cover` tells whether a pattern of ARNs may hold its resource.
/// Conditions are taken to hold for what allows, and not for what denies.
pub fn refusal(policies: &[&Policy], action: &str, may_cover: &dyn Fn(&Name) -> bool) -> Option<Refusal> {
    let statements = || policies.iter().flat_map(|policy| &policy.statements);
    if let Some(denial) = statements().find_map(|statement| statement.denial_of(action, &|pattern| pattern.text == "*"))
    {
        return Some(Refusal::Denied(denial));
    }
    let mut allowing = statements().filter(|statement| !statement.denies && statement.may_have_action(action));
    let covers =
        |statement: &Statement| statement.resources.is_negated || statement.resources.listed.iter().any(may_cover);
    if policies.iter().any(|policy| policy.is_open) || allowing.clone().any(covers) {
        return None;
    }
    let other = allowing.find_map(|statement| statement.resources.listed.first());
    Some(other.map_or(Refusal::NoAction, |resource| Refusal::OtherResource(resource.span)))
}

/// Where one of these policies denies an action under no condition, for a resource such as `role/NAME`.
pub fn denial(policies: &[&Policy], action: &str, service: &str, resource: &str) -> Option<Span> {
    let covers = |pattern: &Name| match pattern.text.splitn(6, ':').collect::<Vec<_>>()[..] {
        [_, _, services, _, _, resources] => {
            matches_wildcards(services, service) && matches_wildcards(resources, resource)
        }
        _ => false,
    };
    policies.iter().flat_map(|policy| &policy.statements).find_map(|statement| statement.denial_of(action, &covers))
}

/// Whether a pattern of ARNs may hold a resource, such as `role/NAME`, in any account and under any path.
pub fn may_cover(pattern: &Name, service: &str, resource: &str) -> bool {
    let parts: Vec<_> = pattern.text.splitn(6, ':').collect();
    if parts.get(2).is_some_and(|written| !may_overlap(written, service)) {
        return false;
    }
    let Some(written) = parts.get(5) else { return parts.last().is_some_and(|last| last.contains(['*', '$'])) };
    match (written.split_once('/'), resource.split_once('/')) {
        (Some((kind, path)), Some((wanted_kind, name))) => {
            may_overlap(kind, wanted_kind) && may_overlap(path.rsplit('/').next().unwrap_or_default(), name)
        }
        _ => may_overlap(written, resource),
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

/// One string or a list of them, also under the keys of a map.
fn strings_in(node: &Node) -> Vec<Name> {
    match node.written() {
        Some(text) => vec![Name::new(if text.is_empty() { UNKNOWN } else { text }, node.span)],
        None => node.children().flat_map(strings_in).collect(),
    }
}

impl Statement {
    fn of(node: &Node) -> Self {
        let tests = node.get("Condition").map(Node::all_entries).unwrap_or_default();
        let conditions = tests.iter().flat_map(|test| {
            test.value.all_entries().iter().map(|entry| Condition {
                test: test.key.to_string(),
                key: Some(entry.key.to_string()).filter(|key| key.contains(':')),
                values: strings_in(&entry.value),
            })
        });
        let mut conditions: Vec<_> = conditions.collect();
        if conditions.is_empty() && !node.lacks("Condition") {
            conditions.push(Condition { test: String::new(), key: None, values: Vec::new() });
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
    fn naming(&self, action: &str) -> Option<&Name> {
        let names = |pattern: &&Name| {
            pattern.known().is_some_and(|it| matches_wildcards(&it.to_lowercase(), &action.to_lowercase()))
        };
        self.actions.listed.iter().find(names)
    }

    fn may_have_action(&self, action: &str) -> bool {
        if self.actions.is_negated {
            return self.naming(action).is_none();
        }
        self.actions.listed.iter().any(|pattern| may_overlap(&pattern.text.to_lowercase(), &action.to_lowercase()))
    }

    /// Where it denies the action under no condition, by a pattern of ARNs that `covers` the resource.
    fn denial_of(&self, action: &str, covers: &dyn Fn(&Name) -> bool) -> Option<Span> {
        let is_covered = !self.resources.is_negated && self.resources.listed.iter().any(covers);
        let is_certain = self.denies && is_covered && self.conditions.is_empty() && !self.actions.is_negated;
        self.naming(action).filter(|_| is_certain).map(|pattern| pattern.span)
    }
}
