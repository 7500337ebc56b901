//! Which nodes a controller replaces after a change, and how fast.

mod class;
pub mod fields;
mod group;
mod hash;
pub mod pace;
mod pool;
mod upgrade;

use serde::Serialize;

pub use class::of_class;
use fields::FieldChange;
pub use group::of_group_field;
pub use pool::{Revision, of_pool};
pub use upgrade::{of_kubernetes, of_releases, of_upgrade};

use crate::base::text;
use crate::k8s::object::Object;
use crate::model::Claim;

/// In the order in which one outweighs another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Replaces {
    #[default]
    None,
    Unknown,
    Some,
    All,
}

/// One reason for drift, and whom it hits.
pub struct Cause<'a> {
    pub reason: String,
    pub reach: Reach<'a>,
}

/// For one node: `All` if it drifts, `None` if it does not, `Unknown` if only the cloud can tell.
pub type NodeTest<'a> = Box<dyn Fn(&Claim) -> Replaces + 'a>;

pub enum Reach<'a> {
    Everyone,
    /// Only the cloud can tell.
    Unknown,
    /// It rests on what neither the manifests nor the cloud tell.
    Undecided,
    /// It depends on the node. `unseen` is the answer when there are no nodes to look at.
    ByNode {
        test: NodeTest<'a>,
        unseen: Replaces,
    },
}

impl Cause<'_> {
    pub fn on(&self, claim: &Claim) -> Replaces {
        match &self.reach {
            Reach::ByNode { test, .. } => test(claim),
            _ => self.unseen(),
        }
    }

    pub fn unseen(&self) -> Replaces {
        match self.reach {
            Reach::Everyone => Replaces::All,
            Reach::Unknown | Reach::Undecided => Replaces::Unknown,
            Reach::ByNode { unseen, .. } => unseen,
        }
    }
}

/// The causes for the hashed fields in which the object changed, and for those in which it may have.
/// Where a placeholder hides a part of a field, the rest of it decides.
fn of_hash<'a>(subject: &str, [old, new]: [&Object; 2], changes: &[FieldChange], also: Option<&str>) -> Vec<Cause<'a>> {
    let (mut changed, mut doubted) = (Vec::new(), Vec::new());
    for field in hash::fields(&old.root, &new.root) {
        let within = || changes.iter().filter(|change| change.key_under(&field.path()).is_some());
        match field.differs() {
            Some(true) => changed.push(field.name),
            None if within().any(|change| !change.is_in_doubt) => changed.push(field.name),
            None if within().next().is_some() => doubted.push(field.name),
            _ => {}
        }
    }
    let certain = rehashed(subject, changed.into_iter().chain(also), Reach::Everyone);
    certain
        .into_iter()
        .chain(rehashed(
            &format!("a value that is not known yet, in {subject},"),
            doubted.into_iter(),
            Reach::Undecided,
        ))
        .collect()
}

/// The cause for changes to hashed fields, each named by its key under `parent`.
fn rehashed<'a, 'c>(subject: &str, names: impl Iterator<Item = &'c str>, reach: Reach<'a>) -> Option<Cause<'a>> {
    let mut names: Vec<_> = names.collect();
    names.dedup();
    (!names.is_empty()).then(|| Cause { reason: format!("{subject} changes in {}", text::list(names, "and")), reach })
}
