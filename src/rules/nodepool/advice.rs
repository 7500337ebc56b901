//! Notes on pools that work.

use rustc_hash::FxHashMap;

use crate::base::text;
use crate::diagnostic::Evidence;
use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::facts::provider::named_by;
use crate::k8s::names::short;
use crate::k8s::requirement::{Operator, Requirement};
use crate::model::Taint;
use crate::simulate::launch::{CatalogSource, Launch};

rules! {
    /// A pool that allows spot has very few instance types to choose from.
    ///
    /// Spot capacity comes and goes by type and zone. With few types, interruptions are more frequent, and a
    /// shortage leaves nothing to fall back on.
    FEW_SPOT_TYPES = "nodepool/few-spot-types", Note, Advice,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
          - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
          - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
    "#;

    /// A pool selects GPU or accelerator types and has no taint, so any pod can land on them.
    ///
    /// An ordinary pod there keeps an expensive node alive after the work that needed it has ended.
    UNTAINTED_GPUS = "nodepool/untainted-gpus", Note, Advice,
    bad: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g6]}
    "#,
    good: r#"
        # NodePool spec.template.spec
        requirements:
          - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g6]}
        taints:
          - {key: nvidia.com/gpu, effect: NoSchedule}
    "#;

    /// Pools of equal weight can launch the same nodes for the same pods.
    ///
    /// Karpenter breaks the tie by name, which is seldom what anyone chose.
    OVERLAP = "nodepool/overlap", Note, Advice,
    bad: r#"
        # NodePool spec
        weight: 10
        ---
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: second}
        spec:
          weight: 10
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []
    "#,
    good: r#"
        # NodePool spec
        weight: 10
        ---
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: second}
        spec:
          weight: 20
          template:
            spec:
              nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
              requirements: []
    "#;
}

const ENOUGH_SPOT_TYPES: usize = 5;
const ACCELERATORS: [&str; 4] = ["+nvidia.com/gpu", "+amd.com/gpu", "+aws.amazon.com/neuron", "+habana.ai/gaudi"];
/// How many earlier pools of its kind a pool is compared with, which keeps the work linear.
const RIVALS: usize = 16;

pub(in crate::rules) fn check(launch: &Launch, out: &mut Findings) {
    let (pool, catalog) = (launch.pool, launch.catalog());
    if launch.provider_catalog.origin == CatalogSource::Assumed
        || pool.open
        || !pool.requirements.iter().all(Requirement::is_known)
    {
        return;
    }
    let listed = pool.requirements.iter().filter(|requirement| requirement.operator == Some(Operator::In));
    let mut capacity_types =
        listed.filter(|listed| listed.key == header::CAPACITY_TYPE).flat_map(|listed| &listed.values);
    if let Some(spot) = capacity_types.find(|value| value.value == "spot")
        && let count @ ..ENOUGH_SPOT_TYPES = catalog.count(&launch.types)
    {
        let message = format!(
            "{} allows spot on only {}, so it may launch nothing when EC2 runs short of spot capacity",
            pool.object,
            text::count(count, "instance type")
        );
        out.add(pool.object, FEW_SPOT_TYPES.at(spot.span, message).help("allow more families and sizes"));
    }

    if pool.taints().is_open() || pool.taints().iter().next().is_some() {
        return;
    }
    let mut accelerated = catalog.none();
    for column in ACCELERATORS.into_iter().filter_map(|header| catalog.column(header)) {
        accelerated.add(&column.with_value(|amount| amount != "0"));
    }
    let asks_for_them = |requirement: &&Requirement| {
        let name = short(requirement.key);
        !matches!(requirement.operator, Some(Operator::NotIn | Operator::DoesNotExist))
            && (named_by(requirement.key).is_some() || name.contains("gpu") || name.contains("accelerator"))
    };
    if let Some(example) = catalog.rows(&accelerated.and(&launch.types)).next()
        && let Some(requirement) = pool.requirements.iter().find(asks_for_them)
    {
        let message = format!(
            "{} launches GPU or accelerator types such as {} and has no taint, so any pod can land on them and keep them running",
            pool.object,
            example.name()
        );
        out.add(
            pool.object,
            UNTAINTED_GPUS.at(requirement.span, message).help("add a taint such as `nvidia.com/gpu:NoSchedule`"),
        );
    }
}

/// One note for each set of pools with the same weight and taints.
pub(in crate::rules) fn check_overlaps(launches: &[&Launch], out: &mut Findings) {
    let mut rivals: FxHashMap<_, Option<Vec<&Launch>>> = FxHashMap::default();
    for &launch in launches {
        let pool = launch.pool;
        let Some(weight) = pool.weight().setting().or(0) else { continue };
        if pool.open || !pool.replicas().is_unset() {
            continue;
        }
        let mut taints: Vec<_> = pool.taints().iter().map(Taint::describe).collect();
        taints.sort_unstable();
        let group = rivals.entry((weight, taints, std::ptr::from_ref(launch.catalog())));
        let group = group.or_insert_with(|| Some(Vec::new()));
        let Some(earlier) = group else { continue };
        let Some(rival) =
            earlier.iter().rev().take(RIVALS).find(|rival| overlap(launch, rival)).map(|rival| rival.pool.object)
        else {
            earlier.push(launch);
            continue;
        };
        let message = format!(
            "{} and {rival} have the same weight, and can launch the same nodes for the same pods, so their names decide which is used",
            pool.object
        );
        let finding = OVERLAP
            .at(pool.object.name_span(), message)
            .related(rival.name_span(), "the other pool")
            .rests_on(Evidence::SameCluster);
        out.add(
            pool.object,
            finding.help("give them different weights, or tell them apart with taints or requirements"),
        );
        *group = None;
    }
}

fn overlap(a: &Launch, b: &Launch) -> bool {
    let agree = |key| a.allowed(key).meets(&b.allowed(key));
    a.pool.object.id.name != b.pool.object.id.name
        && a.types.overlaps(&b.types)
        && a.fixed(header::OS).map(|os| os.values) == b.fixed(header::OS).map(|os| os.values)
        && a.pool.requirements.iter().rev().all(|requirement| agree(requirement.key))
}
