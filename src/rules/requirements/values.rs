//! Values that no instance type has.

use crate::base::source::Spanned;
use crate::base::text;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::provider::named_by;
use crate::k8s::names::short;
use crate::k8s::object::Object;
use crate::k8s::provider::Target;
use crate::k8s::requirement::{Operator, Requirement};
use crate::rules::candidates::{ValueFaults, unsatisfiable_headline};
use crate::simulate::launch::values::{self, Hint, Verdict};
use crate::simulate::launch::{ProviderCatalog, allowed_on};

rules! {
    /// A well-known label is given a value that no node can have.
    ///
    /// This is an error when no other value is left, a warning when the pool still works, and a note for a size
    /// or a number in a generous range. Under `NotIn`, only a misspelling is reported: it excludes nothing.
    UNKNOWN_VALUE = "requirements/unknown-value", Error, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [x86_64]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [amd64]}
    "#;

    /// A type, family or generation is well formed, but newer than the catalog.
    ///
    /// It may well exist, so nothing is concluded about what the pool can launch. To check it, import a current
    /// catalog with `kubectl karp catalog import` and pass it to `--instance-types`.
    NEWER_THAN_CATALOG = "requirements/newer-than-catalog", Note, Advice,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m14a]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m8a]}
    "#;

    /// A lower bound on memory is written in GiB, but the label counts MiB, so it excludes nothing.
    MEMORY_UNIT = "requirements/memory-unit", Warning, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-memory, operator: Gt, values: ["16"]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-memory, operator: Gt, values: ["16384"]}
    "#;
}

pub(super) const IMPORT: &str =
    "to check it, pass a current catalog from `kubectl karp catalog import` to `--instance-types`";

type Judged<'a> = (Spanned<&'a str>, Verdict);

pub(in crate::rules) fn check<'a>(
    object: &Object,
    target: Target,
    types: Option<ProviderCatalog>,
    requirements: &[Requirement<'a>],
    out: &mut Findings,
) -> ValueFaults<'a> {
    let mut faults = ValueFaults::default();
    for requirement in requirements.iter().filter(|requirement| !requirement.is_malformed()) {
        let finding = match (requirement.operator, types) {
            (Some(Operator::In), _) => check_listed(
                object,
                types,
                requirement,
                requirements,
                &judge_unlisted(target, types, requirement),
                &mut faults,
            ),
            (Some(Operator::NotIn), _) => {
                let judged = judge_unlisted(target, types, requirement);
                excludes_nothing(requirement, &with(&judged, |verdict| matches!(verdict, Verdict::Wrong(_))))
            }
            (Some(Operator::Gt | Operator::Gte), Some(types)) => check_lower_bound(types, requirement, &mut faults),
            _ => None,
        };
        if let Some(finding) = finding {
            faults.reported.push(requirement.span);
            out.add(object, finding);
        }
    }
    faults
}

/// The verdict on each value that the catalog does not list.
fn judge_unlisted<'a>(
    target: Target,
    types: Option<ProviderCatalog>,
    requirement: &Requirement<'a>,
) -> Vec<Judged<'a>> {
    let column = types.and_then(|types| types.column(requirement.key));
    let unlisted = requirement.values.iter().filter(|value| !column.is_some_and(|column| column.has(value.value)));
    unlisted.map(|value| (*value, values::judge(target, types, requirement.key, value.value))).collect()
}

fn with<'j, 'a>(judged: &'j [Judged<'a>], test: fn(&Verdict) -> bool) -> Vec<&'j Judged<'a>> {
    judged.iter().filter(|(_, verdict)| test(verdict)).collect()
}

fn check_listed<'a>(
    object: &Object,
    types: Option<ProviderCatalog>,
    requirement: &Requirement<'a>,
    all: &[Requirement<'a>],
    judged: &[Judged],
    faults: &mut ValueFaults<'a>,
) -> Option<Finding> {
    let source = || types.map(|types| types.describe()).unwrap_or_default();
    let (impossible, newer) =
        (with(judged, Verdict::is_impossible), with(judged, |verdict| *verdict == Verdict::Newer));
    faults.is_newer_than_catalog |= !newer.is_empty();
    if impossible.is_empty() {
        let (first, _) = newer.first()?;
        let message =
            format!("{} does not list {}, which may have come out since", source(), names(requirement, &newer));
        return Some(NEWER_THAN_CATALOG.at(first.span, message).help(IMPORT));
    }
    if faults.emptied.contains(&requirement.key) {
        return None;
    }
    let allowed = allowed_on(all, requirement.key);
    let is_impossible = |member: &&str| impossible.iter().any(|(value, _)| value.value == *member);
    let is_fatal = !requirement.open
        && !allowed.is_unsatisfiable()
        && allowed.members().is_some_and(|members| members.iter().all(is_impossible));
    if is_fatal {
        faults.emptied.push(requirement.key);
    }
    unknown(object, requirement, &impossible, is_fatal, &source())
}

fn check_lower_bound(types: ProviderCatalog, requirement: &Requirement, faults: &mut ValueFaults) -> Option<Finding> {
    if values::is_newer_than_catalog(types, requirement) {
        faults.is_newer_than_catalog = true;
        let message = format!("{} lists no generation as new as `{requirement}` asks for", types.describe());
        return Some(NEWER_THAN_CATALOG.at(requirement.span, message).help(IMPORT));
    }
    let gibibytes = in_gibibytes(types, requirement)?;
    let message = format!("`{requirement}` means {gibibytes} MiB, so it excludes no instance type");
    Some(MEMORY_UNIT.at(requirement.span, message).help(format!("for {gibibytes} GiB, write \"{}\"", gibibytes * 1024)))
}

/// The bound of a requirement on memory, where it is too small to be meant as MiB.
pub(super) fn in_gibibytes(provider_catalog: ProviderCatalog, requirement: &Requirement) -> Option<i64> {
    let bound = requirement.values.first()?.value.parse().ok().filter(|bound| (2..512).contains(bound))?;
    provider_catalog.catalog.cloud().counts_mebibytes(provider_catalog.header(requirement.key)?).then_some(bound)
}

fn names(requirement: &Requirement, judged: &[&Judged]) -> String {
    format!("{} {}", short(requirement.key), text::code_list(judged.iter().map(|(value, _)| value.value), "or"))
}

/// One finding for all the values, which leads with the first that has a hint.
fn about(judged: &[&Judged], message: String) -> Option<Finding> {
    let (lead, verdict) = judged.iter().find(|(_, verdict)| verdict.hint().is_some()).or(judged.first())?;
    let mut finding = UNKNOWN_VALUE
        .at(lead.span, message)
        .help(verdict.hint().map_or("correct or remove it".to_owned(), Hint::help))
        .offer_fix(Some(lead.value), verdict.meant());
    for (value, verdict) in judged.iter().filter(|(value, _)| value.span != lead.span).take(8) {
        finding = finding.related(value.span, verdict.hint().map_or("no node has this either".to_owned(), Hint::help));
    }
    Some(finding)
}

fn excludes_nothing(requirement: &Requirement, wrong: &[&Judged]) -> Option<Finding> {
    let finding = about(wrong, format!("no node has {}, so excluding it changes nothing", names(requirement, wrong)))?;
    Some(finding.severity(if wrong.iter().any(|(_, verdict)| verdict.hint().is_some()) {
        Severity::Warning
    } else {
        Severity::Note
    }))
}

fn unknown(
    object: &Object,
    requirement: &Requirement,
    bad: &[&Judged],
    is_fatal: bool,
    source: &str,
) -> Option<Finding> {
    let any = |test: fn(&Verdict) -> bool| bad.iter().any(|(_, verdict)| test(verdict));
    let is_wrong = any(|verdict| matches!(verdict, Verdict::Wrong(_)));
    let lack = if is_wrong { "no node has".to_owned() } else { format!("no type in {source} has") };
    let names = names(requirement, bad);
    if is_fatal {
        // A word in capitals that resembles nothing is likely a token for `sed` to replace.
        let is_token = |(value, verdict): &&Judged| {
            let is_shouted = value.value.len() > 2 && !value.value.contains(|c: char| c.is_ascii_lowercase());
            is_shouted
                && value.value.starts_with(char::is_alphabetic)
                && !matches!(verdict.hint(), Some(Hint::Value(_)))
        };
        let finding = about(bad, format!("{}: {lack} {names}", unsatisfiable_headline(object)))?;
        return Some(if bad.iter().any(is_token) { finding.severity(Severity::Warning) } else { finding });
    }
    let finding = about(bad, format!("{lack} {names}, so Karpenter chooses only among the other values"))?;
    let is_missing_type =
        named_by(requirement.key).is_some() && any(|verdict| matches!(verdict, Verdict::Nonexistent(_)));
    Some(if is_wrong || is_missing_type { finding.severity(Severity::Warning) } else { finding.advice() })
}
