//! A pool's `limits`: their names, their units, and whether one node fits within them.

use crate::base::source::{Span, Spanned};
use crate::base::{suggest, text};
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::catalog::{InstanceType, TypeSet};
use crate::k8s::quantity::Quantity;
use crate::k8s::resource::Resource;
use crate::model::Pool;
use crate::rules::candidates::{Candidates, unsatisfiable_headline};
use crate::simulate::launch::{Launch, Overlay};

rules! {
    /// A limit is below the smallest type that the pool allows.
    ///
    /// Karpenter launches a type only if its whole capacity fits within what is left of every limit. A limit
    /// of zero is the usual way to pause a pool, and is not reported.
    LIMIT_TOO_LOW = "nodepool/limit-too-low", Error, Runtime,
    bad: r#"
        # NodePool spec
        limits: {cpu: 8}
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["15"]}
    "#,
    good: r#"
        # NodePool spec
        limits: {cpu: 80}
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["15"]}
    "#;

    /// A limit has the wrong unit, or none.
    ///
    /// `memory: 1000` is a thousand bytes and `1000m` is one byte, so no node fits. `cpu: 1000m` is one core for
    /// the whole pool, and `cpu: 100Gi` is no limit at all; those two are warnings.
    LIMIT_UNIT = "nodepool/limit-unit", Error, Runtime,
    bad: r#"
        # NodePool spec
        limits: {memory: 1000}
    "#,
    good: r#"
        # NodePool spec
        limits: {memory: 1000Gi}
    "#;

    /// A limit names a resource that no node has, so it limits nothing.
    UNKNOWN_LIMIT = "nodepool/unknown-limit", Warning, Runtime,
    bad: r#"
        # NodePool spec
        limits: {cpus: 100}
    "#,
    good: r#"
        # NodePool spec
        limits: {cpu: 100}
    "#;
}

const RESOURCES: [&str; 12] = [
    "cpu",
    "memory",
    "ephemeral-storage",
    "pods",
    "nodes",
    "nvidia.com/gpu",
    "amd.com/gpu",
    "aws.amazon.com/neuron",
    "aws.amazon.com/neuroncore",
    "habana.ai/gaudi",
    "vpc.amazonaws.com/efa",
    "vpc.amazonaws.com/pod-eni",
];
const SHORT_FORMS: [(&str, &str); 7] = [
    ("mem", "memory"),
    ("ram", "memory"),
    ("cores", "cpu"),
    ("gpu", "nvidia.com/gpu"),
    ("gpus", "nvidia.com/gpu"),
    ("storage", "ephemeral-storage"),
    ("disk", "ephemeral-storage"),
];
/// No machine has less memory or disk.
const LEAST_BYTES: Quantity = Quantity::mebibytes(10);

pub(in crate::rules) struct Limit {
    resource: Resource,
    amount: Quantity,
    span: Span,
}

/// Gives the limits that are right in themselves and not zero.
pub(in crate::rules) fn check_entries(
    pool: &Pool,
    launch: Option<&Launch>,
    overlays: &[Overlay],
    out: &mut Findings,
) -> Vec<Limit> {
    let mut limits = Vec::new();
    for (name, value) in pool.limits().iter().filter(|(_, value)| !value.is_refused()) {
        let resource = Resource::named(name.value);
        let is_known = RESOURCES.contains(&name.value)
            || name.value.starts_with("hugepages-")
            || launch.is_some_and(|launch| launch.catalog().has_column(resource.header()))
            || overlays.iter().any(|overlay| overlay.capacity(&resource) != Some(Quantity::ZERO));
        if !is_known {
            out.add_all(pool.object, unknown(name));
            continue;
        }
        let (Some(amount), Some(written)) = (value.get(), value.written()) else { continue };
        if amount.value <= Quantity::ZERO {
            continue;
        }
        let limit = Limit { resource, amount: amount.value, span: amount.span };
        match wrong_unit(pool, launch, &limit, &written.value) {
            Some(finding) => out.add(pool.object, finding),
            None => limits.push(limit),
        }
    }
    limits
}

fn wrong_unit(pool: &Pool, launch: Option<&Launch>, limit: &Limit, written: &str) -> Option<Finding> {
    let (Limit { resource, amount, span }, number) = (limit, written.trim_end_matches(char::is_alphabetic));
    if resource.is_bytes() && *amount < LEAST_BYTES {
        let bytes = text::count(amount.as_units() as usize, "byte");
        let message =
            format!("{}: its {resource} limit of `{written}` is only {bytes}", unsatisfiable_headline(pool.object));
        return Some(LIMIT_UNIT.at(*span, message).suggest(Some(&format!("{number}Gi"))));
    }
    let has_odd_unit = written.ends_with(['i', 'M', 'G']) || written.ends_with('m') && *amount <= Quantity::units(1);
    if *resource != Resource::Cpu || !has_odd_unit {
        return None;
    }
    let exceeds = |instance: InstanceType| instance.vcpus().is_some_and(|vcpus| Quantity::units(vcpus) > *amount);
    let is_fatal =
        *amount < Quantity::units(1) || launch.is_some_and(|launch| launch.catalog().rows(&launch.types).all(exceeds));
    let cores = if amount.as_millis() == 1000 { "one core".to_owned() } else { format!("{} cores", amount.as_f64()) };
    let message = format!("a cpu limit of `{written}` is {cores} for all nodes of {} together", pool.object);
    let finding = LIMIT_UNIT.at(*span, message).suggest(Some(number));
    Some(finding.severity(if is_fatal { Severity::Error } else { Severity::Warning }))
}

fn unknown(Spanned { value: name, span }: Spanned<&str>) -> Option<Finding> {
    let bare = name.trim_start_matches("limits.").trim_start_matches("requests.");
    let short_form = SHORT_FORMS.into_iter().find(|(short, _)| short.eq_ignore_ascii_case(bare)).map(|(_, full)| full);
    let meant = short_form
        .or(RESOURCES.into_iter().find(|known| *known == bare))
        .or_else(|| suggest::within(bare, RESOURCES, 2));
    let meant = meant.or((name == "nvidia/gpu").then_some("nvidia.com/gpu"));
    // A device plugin can bring any resource that has a domain.
    if meant.is_none() && name.contains('/') {
        return None;
    }
    let finding = UNKNOWN_LIMIT.at(span, format!("no node has the resource `{name}`, so this limits nothing"));
    Some(finding.help("limit `cpu`, `memory`, `nodes` or a device such as `nvidia.com/gpu`").suggest(meant))
}

pub(in crate::rules) fn check_sizes(candidates: &Candidates, limits: &[Limit], out: &mut Findings) {
    let (launch, catalog) = (candidates.launch, candidates.launch.catalog());
    let size =
        |instance: InstanceType, limit: &Limit| launch.sizing.capacity(instance, &limit.resource).unwrap_or_default();
    let fits = |types: &TypeSet, limits: &[Limit]| {
        catalog.rows(types).any(|instance| limits.iter().all(|limit| size(instance, limit) <= limit.amount))
    };
    if fits(&candidates.types, limits) {
        return;
    }
    let object = launch.pool.object;
    let alone = limits.chunks(1).find(|one| !fits(&candidates.types, one)).and_then(<[Limit]>::first);
    let smallest = alone.and_then(|limit| {
        Some((limit, catalog.rows(&candidates.types).min_by_key(|instance| size(*instance, limit))?))
    });
    let finding = match (smallest, limits) {
        (Some((limit, instance)), _) => {
            let (resource, needs) = (&limit.resource, limit.resource.show(size(instance, limit)));
            let has = format!("its smallest instance type, {}, has {needs}", instance.name());
            let message =
                format!("{}: its {resource} limit is {}, and {has}", unsatisfiable_headline(object), limit.amount);
            LIMIT_TOO_LOW
                .at(limit.span, message)
                .help("the limit is for all the pool's nodes together: raise it, or allow smaller types")
        }
        (None, [first, others @ ..]) => {
            let finding = LIMIT_TOO_LOW.at(
                first.span,
                format!(
                    "{}: each of its instance types is larger than one of its limits",
                    unsatisfiable_headline(object)
                ),
            );
            finding.related_all(others.iter().map(|other| other.span), "and this limit").help("raise a limit")
        }
        (None, []) => return,
    };
    let narrowing = candidates.filters.iter().filter(|filter| !fits(&filter.keeps, limits));
    out.add(
        object,
        finding.related_all(narrowing.filter_map(|filter| filter.span()), "this rules out the smaller types"),
    );
}
