//! Finds the workloads that a label selector picks, without trying it on each.

use rustc_hash::FxHashMap;

use crate::k8s::provider::Provider;
use crate::k8s::requirement::Operator;
use crate::model::{LabelSelector, Workload};

pub struct LabelIndex<'a> {
    workloads: Vec<Workload<'a>>,
    by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
}

impl<'a> LabelIndex<'a> {
    pub fn new(workloads: Vec<Workload<'a>>) -> Self {
        let mut by_label = FxHashMap::<_, Vec<_>>::default();
        for (position, workload) in workloads.iter().enumerate() {
            for (key, value) in workload.pod_metadata().labels().iter() {
                by_label.entry((key.value, value.value().unwrap_or_default())).or_default().push(position);
            }
        }
        Self { workloads, by_label }
    }

    /// The positions of the workloads whose pods it surely picks. A manifest without a namespace may go to any.
    pub fn select(&self, namespace: Option<&str>, selector: LabelSelector<'a>) -> Vec<usize> {
        let by_label = selector.match_labels().as_requirements(Provider::Other);
        let listing = by_label.chain(selector.expressions().read(Provider::Other));
        let lists = listing.filter(|asked| asked.operator == Some(Operator::In)).map(|asked| {
            let key = asked.written_key.value;
            asked.values.iter().filter_map(|value| self.by_label.get(&(key, value.value))).collect::<Vec<_>>()
        });
        let mut candidates: Vec<usize> =
            match lists.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>()) {
                Some(shortest) => shortest.into_iter().flatten().copied().collect(),
                None if selector.is_unset() => Vec::new(),
                None => (0..self.workloads.len()).collect(),
            };
        candidates.retain(|&position| {
            let workload = self.workloads[position];
            namespace.zip(workload.object.id.namespace.as_deref()).is_none_or(|(wanted, theirs)| wanted == theirs)
                && selector.matches(workload.pod_metadata().labels()) == Some(true)
        });
        candidates
    }
}
