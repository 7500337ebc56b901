//! A pool that no instance type satisfies.

use super::values::{IMPORT, NEWER_THAN_CATALOG, in_gibibytes};
use crate::base::sole;
use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Rule, Severity, rules};
use crate::facts::provider::aws;
use crate::k8s::names::short;
use crate::k8s::object::Object;
use crate::k8s::provider::Provider;
use crate::rules::candidates::{Candidates, unsatisfiable_headline};
use crate::simulate::launch::{Cause, Filter, ProviderCatalog, minimal_conflict, ways_out};

rules! {
    /// No instance type satisfies all of a pool's requirements.
    ///
    /// The API server admits the pool, and pods stay Pending. The finding shows the fewest requirements that
    /// conflict. It is only a warning where a later generation of the same category would fit.
    NO_INSTANCE_TYPE = "requirements/no-instance-type", Error, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [arm64]}
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g5, g6]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/arch, operator: In, values: [arm64]}
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g5g]}
    "#;

    /// The node class rules out everything that the pool asks for.
    ///
    /// The class decides the operating system, and whether reserved capacity is on offer. Its AMI family, an AMI
    /// name that states an architecture, and some network and CPU options narrow the types further.
    CLASS_CONFLICT = "requirements/class-conflict", Error, Runtime,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/os, operator: In, values: [windows]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: kubernetes.io/os, operator: In, values: [windows]}
        # EC2NodeClass spec
        amiSelectorTerms:
          - alias: windows2022@latest
    "#;
}

pub(in crate::rules) fn check(candidates: &Candidates, out: &mut Findings) {
    let (launch, object) = (candidates.launch, candidates.launch.pool.object);
    let against_class = candidates.filters.iter().filter_map(|filter| filter.requirement()).find_map(|requirement| {
        Some((
            requirement,
            launch.fixed(requirement.key).filter(|fixed| !fixed.fits(&launch.allowed(requirement.key)))?,
        ))
    });
    if let Some((requirement, fixed)) = against_class {
        let message = format!("{}: it requires `{requirement}`, but {}", unsatisfiable_headline(object), fixed.reason);
        let allow = match fixed.values {
            [] => "drop the requirement".to_owned(),
            values => format!("allow {}", text::code_list(values, "or")),
        };
        let finding = match fixed.span {
            Some(span) => (CLASS_CONFLICT
                .at(requirement.span, message)
                .related(span, fixed.reason)
                .rests_on(Evidence::SameCluster))
            .help(format!("{allow}, or change the class")),
            None => NO_INSTANCE_TYPE.at(requirement.span, message).help(allow),
        };
        return out.add(object, finding);
    }
    let conflict =
        minimal_conflict(launch.provider_catalog, &candidates.filters).unwrap_or_else(|| candidates.filters.clone());
    let involves_class = conflict.iter().any(|filter| filter.requirement().is_none() && filter.span().is_some());
    let rule = if involves_class { &CLASS_CONFLICT } else { &NO_INSTANCE_TYPE };
    let finding = report(rule, object, launch.provider_catalog, &candidates.filters, &conflict);
    out.add(object, if involves_class { finding.rests_on(Evidence::SameCluster) } else { finding });
}

/// Labels each filter of a conflict, and weighs it by how sure the catalog can be.
pub(super) fn report(
    rule: &'static Rule,
    object: &Object,
    provider_catalog: ProviderCatalog,
    filters: &[&Filter],
    conflict: &[&Filter],
) -> Finding {
    let requirements: Vec<_> = conflict.iter().filter_map(|filter| filter.requirement()).collect();
    let restrictions = || {
        conflict.iter().filter_map(|filter| match &filter.cause {
            Cause::Restriction(restriction) => Some(restriction),
            Cause::Requirement(_) => None,
        })
    };
    let asked = requirements.iter().map(|requirement| {
        let written = requirement.to_string();
        text::excerpt(written.split_once('/').map_or(&written, |(_, rest)| rest)).into_owned()
    });
    let mut message =
        format!("{}: no instance type in {} fits", unsatisfiable_headline(object), provider_catalog.describe());
    if !requirements.is_empty() {
        message += &format!(" {}", text::code_list(asked, "and"));
    }
    if restrictions().next().is_some() {
        message += &format!(", because {}", text::list(restrictions().map(|restriction| restriction.reason), "and"));
    }
    let span = requirements.last().map_or(object.name_span(), |last| last.span);
    let mut finding = rule.at(span, message);
    for filter in conflict {
        let label = describe(provider_catalog, filter, conflict);
        match filter.span() {
            Some(place) if place == span => finding = finding.label(label),
            Some(place) => finding = finding.related(place, label),
            None => {}
        }
    }
    let slip = requirements.iter().find_map(|requirement| in_gibibytes(provider_catalog, requirement));
    let mut ways = ways_out(provider_catalog, filters, conflict);
    ways.extend(restrictions().any(|restriction| restriction.span.is_some()).then(|| "change the class".to_owned()));
    finding.help = match slip {
        Some(gibibytes) => Some(format!("the label counts MiB: for {gibibytes} GiB, write \"{}\"", gibibytes * 1024)),
        None if ways.is_empty() => Some("remove or widen the requirement".to_owned()),
        None => Some(ways.join(", or ")),
    };
    match awaited_generation(provider_catalog, conflict) {
        Some(Awaited::Recent) => {
            let message = format!(
                "{} lists no instance type of this category and generation, though one may have come out since",
                provider_catalog.describe()
            );
            NEWER_THAN_CATALOG.at(span, message).help(IMPORT)
        }
        Some(Awaited::Overdue) => finding.severity(Severity::Warning),
        None if restrictions().any(|restriction| !restriction.proven) => finding.severity(Severity::Warning),
        None => finding,
    }
}

/// What the types that pass this filter have where the conflict's other requirement looks.
fn describe(provider_catalog: ProviderCatalog, filter: &Filter, conflict: &[&Filter]) -> String {
    if filter.requirement().is_none() {
        return filter.to_string();
    }
    let count = provider_catalog.catalog.count(&filter.keeps);
    let others =
        conflict.iter().filter(|other| !std::ptr::addr_eq(**other, filter)).filter_map(|other| other.requirement());

    let theirs = sole(others).and_then(|other| {
        let column = provider_catalog.column(other.key).filter(|column| !column.unknown().overlaps(&filter.keeps))?;
        let values: Vec<_> = column.values_among(&filter.keeps).take(5).collect();
        match values.len() {
            0 => Some(format!(", none with the label {}", short(other.key))),
            1..=4 if !column.absent().overlaps(&filter.keeps) => {
                Some(format!(", with {} {}", short(other.key), text::list(values, "or")))
            }
            _ => None,
        }
    });
    if count == 0 {
        "no instance type matches this".to_owned()
    } else {
        format!("this leaves {}{}", text::count(count, "type"), theirs.unwrap_or_default())
    }
}

enum Awaited {
    /// Other categories have only just reached the generation.
    Recent,
    Overdue,
}

/// A category and a later generation than it has conflict only until AWS brings that generation out.
fn awaited_generation(provider_catalog: ProviderCatalog, conflict: &[&Filter]) -> Option<Awaited> {
    let on = |header| {
        conflict.iter().find(|filter| {
            filter.requirement().is_some_and(|required| provider_catalog.header(required.key) == Some(header))
        })
    };
    let (category, generation) = (on(aws::CATEGORY)?, on(aws::GENERATION)?);
    if conflict.len() != 2 || provider_catalog.catalog.provider() != Provider::Aws {
        return None;
    }
    let column = provider_catalog.catalog.column(aws::GENERATION)?;
    let among = |types| column.values_among(types).filter_map(|value| value.parse::<i64>().ok());
    let all = provider_catalog.catalog.all();
    let (newest, reached) = (among(&all).max()?, among(&category.keeps).max()?);
    let asked = among(&generation.keeps).filter(|asked| *asked > reached).min()?;
    Some(if asked >= newest - 1 { Awaited::Recent } else { Awaited::Overdue })
}
