//! NodeOverlays that select nothing, or that contend for the same types.

use super::{no_types, values};
use crate::base::source::Span;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::{Severity, rules};
use crate::facts::catalog::TypeSet;
use crate::facts::provider;
use crate::k8s::requirement::Requirement;
use crate::model::{Cluster, OverlaySpec, Pool};
use crate::simulate::launch::{CatalogSource, Launch, Overlay, ProviderCatalog, allowed_on, minimal_conflict};

rules! {
    /// A NodeOverlay selects no instance type, so it changes nothing.
    ///
    /// It is an error when no type at all fits, and a warning when none of the pools in the inputs launches
    /// one. An overlay sees a pool's name and template labels, but not its requirements.
    OVERLAY_UNMATCHED = "requirements/overlay-matches-nothing", Error, Runtime,
    bad: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: discount}
        spec:
          priceAdjustment: "-10%"
          requirements:
            - {key: kubernetes.io/arch, operator: In, values: [arm64]}
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}
    "#,
    good: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: discount}
        spec:
          priceAdjustment: "-10%"
          requirements:
            - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}
    "#;

    /// A NodeOverlay sets a resource that the provider keeps for itself.
    ///
    /// The CRD admits it. Karpenter then fails the overlay's validation, and applies none of it.
    OVERLAY_CAPACITY = "requirements/overlay-capacity", Error, Runtime,
    bad: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: devices}
        spec:
          capacity: {aws.amazon.com/neuron: "2"}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}]
    "#,
    good: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: devices}
        spec:
          capacity: {example.com/fuse: "2"}
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}]
    "#;

    /// Two NodeOverlays of one weight set the price, or the same resource, of one instance type.
    ///
    /// Karpenter marks one of them as conflicting and applies none of it, not even to other types. It is
    /// a warning when they are in different files.
    OVERLAY_CONFLICT = "requirements/overlay-conflict", Error, Runtime,
    bad: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: graviton}
        spec:
          priceAdjustment: "-10%"
          requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]
        ---
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: savings-plan}
        spec:
          priceAdjustment: "-30%"
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m7g]}]
    "#,
    good: r#"
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: graviton}
        spec:
          priceAdjustment: "-10%"
          requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]
        ---
        apiVersion: karpenter.sh/v1alpha1
        kind: NodeOverlay
        metadata: {name: savings-plan}
        spec:
          weight: 10
          priceAdjustment: "-30%"
          requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m7g]}]
    "#;
}

struct Applied<'o, 'a> {
    overlay: &'o Overlay<'a>,
    provider_catalog: ProviderCatalog<'o>,
    types: TypeSet,
    weight: i64,
}

pub(in crate::rules) fn check(cluster: &Cluster, overlays: &[Overlay], launches: &[&Launch], out: &mut Findings) {
    let mut applied: Vec<Applied> = Vec::new();
    for overlay in overlays {
        let object = overlay.object;
        if let Some(finding) = reserved_capacity(overlay) {
            out.add(object, finding);
            continue;
        }
        let provider_catalog = ProviderCatalog::of(cluster, overlay.target)
            .filter(|provider_catalog| provider_catalog.origin != CatalogSource::Assumed);
        let faults = values::check(object, overlay.target, provider_catalog, &overlay.requirements, out);
        let Some(provider_catalog) = provider_catalog else { continue };
        if faults.is_newer_than_catalog {
            continue;
        }
        let filters = overlay.filters(provider_catalog);
        let candidates = faults.remaining(&filters, &overlay.requirements);
        if let Some(conflict) = minimal_conflict(provider_catalog, &candidates) {
            out.add(object, no_types::report(&OVERLAY_UNMATCHED, object, provider_catalog, &candidates, &conflict));
            continue;
        }
        if candidates.len() < filters.len()
            || !faults.emptied.is_empty()
            || overlay.requirements.iter().any(Requirement::is_malformed)
        {
            continue;
        }
        let types = overlay.types(provider_catalog);
        if launches.len() == cluster.pools.len()
            && let Some(finding) = unused(overlay, launches)
        {
            out.add(object, finding);
        }
        let (Some(weight), true) = (overlay.spec().weight().setting().or(0), overlay.is_known) else { continue };
        let this = Applied { overlay, provider_catalog, types, weight };
        match applied.iter().find_map(|earlier| conflict(cluster, launches, earlier, &this)) {
            Some(finding) => out.add(object, finding),
            None => applied.push(this),
        }
    }
}

fn reserved_capacity(overlay: &Overlay) -> Option<Finding> {
    let reserved = provider::of(overlay.target.provider).reserved_resources();
    let (name, _) = overlay.spec().capacity().iter().find(|(name, _)| reserved.contains(&name.value))?;
    let message = format!(
        "Karpenter does not apply {}: the {} provider sets `{}` itself",
        overlay.object, overlay.target.provider, name.value
    );
    Some(OVERLAY_CAPACITY.at(name.span, message).help("remove it from `capacity`"))
}

fn unused(overlay: &Overlay, launches: &[&Launch]) -> Option<Finding> {
    let reached = || launches.iter().filter(|launch| overlay.reaches(launch.pool, Some(launch.provider_catalog)));
    let is_used = |launch: &&Launch| {
        launch.types.is_empty()
            || overlay.types(launch.provider_catalog).overlaps(&launch.types)
            || launch.is_newer_than_catalog()
    };
    if launches.is_empty() || reached().any(is_used) {
        return None;
    }
    let provider_catalog = launches.first()?.provider_catalog;
    let is_reached = reached().next().is_some();
    let is_blamed = |key| provider_catalog.header(key).is_some() == is_reached;
    let mut blamed = overlay
        .requirements
        .iter()
        .filter(|requirement| is_blamed(requirement.key))
        .map(|requirement| requirement.span);
    let cause = if is_reached {
        "no pool here launches a type that it selects"
    } else {
        "no pool here has the name or template labels that it asks for"
    };
    let finding = OVERLAY_UNMATCHED.at(blamed.next()?, format!("{} changes nothing: {cause}", overlay.object));
    let finding = finding.related_all(blamed, "together with this");
    Some(
        finding
            .severity(Severity::Warning)
            .rests_on(Evidence::SameCluster)
            .help("correct its requirements, unless its pool is defined elsewhere"),
    )
}

/// The field of each overlay that sets the same thing.
fn contested<'a>(a: OverlaySpec<'a>, b: OverlaySpec<'a>) -> Option<(&'a str, Span, Span)> {
    let price =
        |spec: OverlaySpec| [spec.price(), spec.price_adjustment()].into_iter().find(|price| price.is_set())?.span();
    if let Some((first, theirs)) = price(a).zip(price(b)) {
        return Some(("the price", first, theirs));
    }
    a.capacity().iter().find_map(|(name, _)| Some((name.value, name.span, b.capacity().get(name.value).key_span()?)))
}

fn conflict(cluster: &Cluster, launches: &[&Launch], earlier: &Applied, later: &Applied) -> Option<Finding> {
    let (first, second) = (earlier.overlay, later.overlay);
    let is_comparable = std::ptr::eq(earlier.provider_catalog.catalog, later.provider_catalog.catalog)
        && first.object.id.name != second.object.id.name;
    if earlier.weight != later.weight || !is_comparable || !earlier.types.overlaps(&later.types) {
        return None;
    }
    let (what, there, here) = contested(first.spec(), second.spec())?;
    let both = || first.requirements.iter().chain(&second.requirements);
    // Prices belong to offerings, but capacity to the whole type, whichever zone or capacity type was asked for.
    let tells_apart = |key: &str| what == "the price" || !key.contains("zone") && !key.ends_with("/capacity-type");
    if both().any(|requirement| tells_apart(requirement.key) && allowed_on(both(), requirement.key).is_unsatisfiable())
    {
        return None;
    }
    // Karpenter looks for conflicts pool by pool, among the types of the pool's class.
    let suits_class = |pool: &Pool| {
        let launch = launches.iter().find(|launch| std::ptr::addr_eq(launch.pool, pool));
        both().all(|required| {
            launch.and_then(|launch| launch.fixed(required.key)).is_none_or(|fixed| fixed.fits(&required.allowed()))
        })
    };
    let reaches_both = |pool: &Pool| {
        suits_class(pool) && [earlier, later].iter().all(|one| one.overlay.reaches(pool, Some(one.provider_catalog)))
    };
    let is_proven = cluster.pools.iter().any(reaches_both)
        || both().all(|requirement| later.provider_catalog.header(requirement.key).is_some());
    if !is_proven && !cluster.pools.is_empty() {
        return None;
    }
    let example = later.provider_catalog.catalog.rows(&earlier.types.and(&later.types)).next()?.name();
    let message = format!(
        "{} and {} have the same weight and both set {what} of {example}, so Karpenter ignores one of them",
        second.object, first.object
    );
    let weights = [second, first].map(|overlay| overlay.spec().weight().span().unwrap_or(overlay.object.name_span()));
    let finding = OVERLAY_CONFLICT.at(weights[0], message).related(here, format!("sets {what}"));
    let finding = finding.related(weights[1], "the other overlay").related(there, format!("also sets {what}"));
    let finding = finding.help("give the one that should win a higher `weight`").rests_on(Evidence::SameCluster);
    // Files side by side are often alternatives, of which only one is applied.
    Some(if is_proven && here.file == there.file { finding } else { finding.severity(Severity::Warning) })
}
