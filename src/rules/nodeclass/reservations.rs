//! Capacity reservations that a class selects, and none of its pools may use.

use crate::diagnostic::Evidence;
use crate::diagnostic::finding::{Finding, Findings};
use crate::diagnostic::rule::rules;
use crate::facts::catalog::header;
use crate::model::{Class, Cluster};
use crate::simulate::launch::allowed_on;

macro_rules! reserving {
    ($capacity_types:literal) => {
        concat!(
            "# NodePool spec.template.spec\nrequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [",
            $capacity_types,
            "]}]\n# EC2NodeClass spec\ncapacityReservationSelectorTerms: [{id: cr-0a1}]\n"
        )
    };
}

rules! {
    /// A class selects capacity reservations, and none of its pools allows the capacity type `reserved`.
    ///
    /// Karpenter launches into a reservation only as `reserved`, and keeps on-demand nodes out of it. AWS bills the
    /// reservation all the same.
    UNUSED_RESERVATION = "nodeclass/unused-reservation", Warning, Runtime,
    bad: reserving!("on-demand"),
    good: reserving!("reserved, on-demand");
}

pub(super) fn check(cluster: &Cluster, out: &mut Findings) {
    for class in &cluster.classes {
        out.add_all(class.object, unused(cluster, class));
    }
}

fn unused(cluster: &Cluster, class: &Class) -> Option<Finding> {
    let terms = class.ec2().or(class.auto_mode().map(|spec| spec.as_ec2()))?.reservation_terms();
    if terms.is_blank() || terms.is_unknown() {
        return None;
    }
    // A pool whose class is in doubt may use this one.
    let users = cluster.pools.iter().filter(|pool| cluster.class_of(pool).is_none_or(|used| std::ptr::eq(used, class)));
    if users.clone().any(|pool| allowed_on(&pool.requirements, header::CAPACITY_TYPE).contains("reserved")) {
        return None;
    }
    let pool = users.clone().find(|pool| cluster.class_of(pool).is_some())?;
    let requirement = pool.requirements.iter().find(|required| required.key == header::CAPACITY_TYPE)?;
    let message = format!(
        "no pool of {} allows the capacity type `reserved`, so the reservations that it selects are paid for and stay empty",
        class.object
    );
    let finding = UNUSED_RESERVATION.at(terms.key_span()?, message).related(requirement.span, "this leaves it out");
    let help = format!("add `reserved` to the values of `{}` in {}", header::CAPACITY_TYPE, pool.object);
    Some(finding.help(help).rests_on(Evidence::WholeCluster))
}
