//! Values that a pool lists and can never choose.

use crate::base::text;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::rules;
use crate::facts::provider::{Named, named_by};
use crate::k8s::names::short;
use crate::k8s::provider::Provider;
use crate::k8s::requirement::{Operator, Requirement};
use crate::rules::candidates::{Candidates, ValueFaults};
use crate::simulate::launch::Cause;

rules! {
    /// A listed value is never chosen, because another requirement or the node class excludes it.
    ///
    /// This is a warning for a type or a family, which someone chose by name, and a note for a category, which is
    /// often listed generously. Sizes, numbers and architectures are listed as filters, so only the class counts there.
    UNREACHABLE_VALUE = "requirements/unreachable-value", Warning, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i, m6g]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i, m6g]}
    "#;
}

pub(in crate::rules) fn check(candidates: &Candidates, faults: &ValueFaults, out: &mut Findings) {
    let listing =
        |requirement: &&Requirement| requirement.operator == Some(Operator::In) && requirement.values.len() > 1;
    let requirements = candidates.launch.pool.requirements.iter().filter(listing);
    for requirement in requirements.filter(|requirement| !faults.reported.contains(&requirement.span)) {
        against_class(candidates, requirement, out);
        against_types(candidates, requirement, out);
    }
}

fn against_class(candidates: &Candidates, requirement: &Requirement, out: &mut Findings) {
    let Some(fixed) = candidates.launch.fixed(requirement.key) else { return };
    if let Some(dead) = requirement.values.iter().find(|value| !fixed.values.contains(&value.value)) {
        let message =
            format!("Karpenter never chooses {} `{}`, because {}", short(requirement.key), dead.value, fixed.reason);
        let finding = UNREACHABLE_VALUE.at(dead.span, message).advice();
        let finding = finding.help("remove the value, or change the class");
        out.add(candidates.launch.pool.object, finding.related_all(fixed.span, fixed.reason));
    }
}

fn against_types(candidates: &Candidates, requirement: &Requirement, out: &mut Findings) {
    let launch = candidates.launch;
    let Some(column) = launch.provider_catalog.column(requirement.key) else { return };
    let is_dead = |value: &str| {
        // Taking a listed value out again on the same key is deliberate.
        column.has(value)
            && !column.may_occur_among(value, &candidates.types)
            && launch.allowed(requirement.key).contains(value)
    };
    let dead: Vec<_> = requirement.values.iter().filter(|value| is_dead(value.value)).collect();
    let Some(first) = dead.first() else { return };
    let mut left = column.with_any([first.value]);
    let alone = candidates.filters.iter().find(|filter| !filter.keeps.overlaps(&left));
    let culprit = alone.or_else(|| {
        candidates.filters.iter().find(|filter| {
            left.keep(&filter.keeps);
            left.is_empty()
        })
    });
    let is_only_a_filter = named_by(requirement.key).is_none();
    let Some(culprit) = culprit.filter(|culprit| !is_only_a_filter || culprit.requirement().is_none()) else { return };
    let (cause, is_sure) = match &culprit.cause {
        Cause::Requirement(other) => {
            (format!("`{}` rules `{}` out", text::excerpt(&other.to_string()), first.value), true)
        }
        Cause::Restriction(restriction) => (restriction.reason.to_owned(), restriction.proven),
    };
    let values = text::code_list(dead.iter().map(|value| value.value), "or");
    let message = format!("{} never launches {} {values}, because {cause}", launch.pool.object, short(requirement.key));
    let mut finding = UNREACHABLE_VALUE.at(first.span, message).help("remove the value, or widen what excludes it");
    if let Some(span) = culprit.span() {
        finding = finding.related(span, format!("this excludes `{}`", first.value));
    }
    let is_generous = matches!(named_by(requirement.key), None | Some(Named::Category));
    // A simulation's file often holds only a sample of the real types.
    if !is_sure || is_generous || launch.catalog().provider() == Provider::Kwok {
        finding = finding.advice();
    }
    out.add(launch.pool.object, finding);
}
