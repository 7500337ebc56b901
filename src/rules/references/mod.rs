//! Objects that name each other, or claim one name.

mod defined_twice;
pub mod node_class;
mod unmanaged;

use crate::diagnostic::finding::Findings;
use crate::diagnostic::rule::Rule;
use crate::model::Cluster;
pub(super) use unmanaged::check as check_managed;

pub static CATEGORY: &[&[&Rule]] = &[defined_twice::RULES, node_class::RULES, unmanaged::RULES];

pub fn check(cluster: &Cluster) -> Findings {
    defined_twice::check(cluster).merge(node_class::check(cluster))
}
