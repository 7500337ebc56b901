//! Whether IAM refuses a role a request. Only a refusal is ever certain: what is not known is taken to allow.

use super::policy::{Condition, Policy, Statement};
use crate::base::source::Span;
use crate::base::text::matches_wildcards;
use crate::model::name::{Name, Tags, may_overlap};

/// All that decides what a role may do.
pub struct Rights {
    pub policies: Vec<Policy>,
    pub boundary: Option<Policy>,
}

#[derive(Clone, Default)]
pub struct Request<'a> {
    pub action: &'a str,
    pub resource: Resource,
    /// The tags that the resource has, and those that the request gives it. `None` where they are not known.
    pub resource_tags: Option<Tags>,
    pub request_tags: Option<Tags>,
    /// Other keys that conditions ask about, each with its value, or `None` if the request lacks it.
    pub keys: Vec<(&'static str, Option<String>)>,
}

/// The last part of an ARN may have wildcards for what is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Resource {
    #[default]
    Unknown,
    /// The action takes none.
    Account,
    /// A service, and a resource of it such as `role/NAME`, under any path.
    Named(&'static str, String),
    /// The same, with its whole path.
    At(&'static str, String),
    /// One of AWS's own SSM parameters, whose ARN has no account.
    PublicParameter(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// No statement has the action.
    NoAction,
    /// A statement has it, for these other resources.
    OtherResource(Span),
    /// A statement has it, where this key has a value that it does not have.
    Unmet {
        span: Span,
        key: String,
    },
    Denied(Span),
    /// The permissions boundary, which is declared here, does not allow it.
    Bounded(Span),
}

impl Rights {
    pub fn refusal(&self, request: &Request) -> Option<Refusal> {
        let mut statements = self.policies.iter().chain(&self.boundary).flat_map(|policy| &policy.statements);
        if let Some(span) = statements.find_map(|statement| denial(statement, request)) {
            return Some(Refusal::Denied(span));
        }
        let bounded = |boundary: &Policy| {
            not_allowed(std::slice::from_ref(boundary), request).map(|_| Refusal::Bounded(boundary.span))
        };
        not_allowed(&self.policies, request).or_else(|| bounded(self.boundary.as_ref()?))
    }
}

impl<'a> Request<'a> {
    pub fn to(action: &'a str) -> Self {
        Self { action, ..Self::default() }
    }

    /// Whether the request certainly fails a condition.
    fn fails(&self, condition: &Condition) -> bool {
        let test = condition.test.trim_end();
        let Some(key) = condition
            .key
            .as_ref()
            .filter(|_| matches!(test, "StringEquals" | "StringLike") && !condition.values.is_empty())
        else {
            return false;
        };
        // `StringEquals` takes a star for a star.
        let mut wanted = condition.values.iter().filter(|it| test == "StringLike" || !it.text.contains('*'));
        let (kind, tag) = key.split_once('/').unwrap_or((key, ""));
        let tags = match kind.to_lowercase().as_str() {
            "aws:resourcetag" | "ec2:resourcetag" | "iam:resourcetag" => &self.resource_tags,
            "aws:requesttag" => &self.request_tags,
            _ => {
                let known = self.keys.iter().find(|(known, _)| known.eq_ignore_ascii_case(key));
                return known.is_some_and(|(_, value)| value.as_ref().is_none_or(|it| !wanted.any(|w| w.may_be(it))));
            }
        };
        let Some(tags) = tags.as_ref().filter(|tags| !tags.is_open) else { return false };
        let tag = tag.to_lowercase();
        let values: Vec<_> = tags.entries.iter().filter(|(key, _)| may_overlap(&key.to_lowercase(), &tag)).collect();
        !wanted.any(|wanted| values.iter().any(|(_, value)| value.may_be(&wanted.text)))
    }
}

fn not_allowed(policies: &[Policy], request: &Request) -> Option<Refusal> {
    if policies.iter().any(|policy| policy.is_open) {
        return None;
    }
    let statements = policies.iter().flat_map(|policy| &policy.statements);
    let mut nearest = Refusal::NoAction;
    for statement in statements.filter(|it| !it.denies && it.may_have_action(request.action)) {
        let resources = &statement.resources;
        if resources.is_negated || resources.listed.iter().any(|pattern| request.resource.may_be_in(pattern)) {
            let unmet = statement.conditions.iter().find(|condition| request.fails(condition))?;
            nearest = Refusal::Unmet { span: unmet.span, key: unmet.key.clone().unwrap_or_default() };
        } else if let (Refusal::NoAction, Some(other)) = (&nearest, resources.listed.first()) {
            nearest = Refusal::OtherResource(other.span);
        }
    }
    Some(nearest)
}

/// Where a statement denies the request under no condition.
fn denial(statement: &Statement, request: &Request) -> Option<Span> {
    let Statement { denies, actions, resources, conditions, .. } = statement;
    if !denies || !conditions.is_empty() || actions.is_negated || resources.is_negated {
        return None;
    }
    let is_covered = resources.listed.iter().any(|pattern| request.resource.is_in(pattern));
    statement.naming(request.action).filter(|_| is_covered).map(|pattern| pattern.span)
}

impl Resource {
    /// The service, and the last part of the ARN.
    pub fn parts(&self) -> Option<(&str, &str)> {
        match self {
            Self::Unknown | Self::Account => None,
            Self::Named(service, name) | Self::At(service, name) => Some((service, name)),
            Self::PublicParameter(name) => Some(("ssm", name)),
        }
    }

    /// Whether a pattern of ARNs certainly holds it, in whichever account.
    fn is_in(&self, pattern: &Name) -> bool {
        match (&pattern.text.splitn(6, ':').collect::<Vec<_>>()[..], self.parts()) {
            (&[_, _, services, _, _, names], Some((service, name))) => {
                matches_wildcards(services, service) && matches_wildcards(names, name)
            }
            _ => pattern.text == "*",
        }
    }

    fn may_be_in(&self, pattern: &Name) -> bool {
        let parts: Vec<_> = pattern.text.splitn(6, ':').collect();
        let Some((service, name)) = self.parts() else {
            return *self == Self::Unknown || parts.get(5).is_none_or(|written| !written.contains('/'));
        };
        if parts.get(2).is_some_and(|written| !may_overlap(written, service)) {
            return false;
        }
        let [_, _, _, _, account, written] = parts[..] else {
            return parts.last().is_some_and(|last| may_overlap(last, "*:*"));
        };
        match (self, written.split_once('/').zip(name.split_once('/'))) {
            (Self::PublicParameter(_), _) => account.trim_matches('*').is_empty() && may_overlap(written, name),
            (Self::Named(..), Some(((kind, path), (wanted_kind, name)))) => {
                may_overlap(kind, wanted_kind) && may_overlap(path.rsplit('/').next().unwrap_or_default(), name)
            }
            _ => may_overlap(written, name),
        }
    }
}
