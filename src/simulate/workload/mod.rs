//! Where a workload's pods can land, decided as Karpenter's scheduler decides it.

mod choice;
mod ignored;
mod pod;
mod refusal;
mod requests;
mod room;
mod targeting;
mod template;

use rustc_hash::FxHashMap;

pub use ignored::Ignored;
pub use pod::{HOSTNAME, LATE_LABELS_SINCE, Pod};
pub use refusal::Refusal;
pub use requests::Request;
pub use targeting::{Misspelling, Targeting};
pub use template::NodeClaimTemplate;

use crate::base::source::Span;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::Target;
use crate::k8s::requirement::{Operator, Requirement};
use crate::model::workload::PodSpec;
use crate::model::{Cluster, Metadata, Pool, Workload};
use crate::simulate::launch::Overlay;

pub const POOL_KEYS: [&str; 2] = ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"];

/// How many pools of each likely group are tried before all are.
const LIKELY: usize = 2;

/// The pools of one cluster, with what shares their nodes.
pub struct Scheduler<'a> {
    pub cluster: &'a Cluster<'a>,
    /// In the order in which Karpenter tries them: by weight, then by name from the end of the alphabet.
    pub templates: Vec<NodeClaimTemplate<'a>>,
    /// The targets of the pools, each once.
    targets: Vec<Target>,
    daemons: Vec<Pod<'a>>,
    overlays: Vec<Overlay<'a>>,
    /// For each key that a pool defines, the hosts that list each value.
    labels: FxHashMap<&'a str, FxHashMap<&'a str, Vec<usize>>>,
    /// The labels in the pools' own metadata, which their nodes do not get.
    pool_labels: FxHashMap<(&'a str, &'a str), (&'a Object, Span)>,
    /// The hosts by the key of their first taint, with and without its value. The empty key is for no taint.
    taints: FxHashMap<(&'a str, Option<&'a str>), Vec<usize>>,
}

impl<'a> Scheduler<'a> {
    /// `None` for a cluster without pools.
    pub fn new(cluster: &'a Cluster<'a>) -> Option<Self> {
        let provider = cluster.pools.first()?.object.target.provider;
        let mut templates: Vec<_> = cluster.pools.iter().map(|pool| NodeClaimTemplate::new(cluster, pool)).collect();
        templates.sort_by_cached_key(|template| {
            std::cmp::Reverse((template.pool.weight().value().unwrap_or(0), &template.pool.object.id.name))
        });
        let mut targets: Vec<_> = cluster.pools.iter().map(|pool| pool.object.target).collect();
        targets.sort_unstable();
        targets.dedup();

        let mut labels: FxHashMap<_, FxHashMap<_, Vec<_>>> = FxHashMap::default();
        let mut taints: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (position, template) in templates.iter().enumerate() {
            let (key, value) = template
                .taints
                .first()
                .map_or(("", None), |taint| (taint.key().value().unwrap_or_default(), taint.value().setting().or("")));
            taints.entry((key, None)).or_default().push(position);
            if value.is_some() {
                taints.entry((key, value)).or_default().push(position);
            }
            for label in &template.labels {
                let values = labels.entry(label.key).or_default();
                for value in label.allowed.members().unwrap_or_default() {
                    values.entry(*value).or_default().push(position);
                }
            }
        }
        let mut pool_labels = FxHashMap::default();
        for pool in &cluster.pools {
            for (key, value) in Metadata::of(pool.object).labels().iter() {
                pool_labels.extend(value.value().map(|value| ((key.value, value), (pool.object, key.span))));
            }
        }
        let daemons =
            cluster.of_kind(Kind::DaemonSet).filter_map(|object| Pod::of(object, provider)).filter(Pod::is_known);
        Some(Self {
            cluster,
            templates,
            targets,
            daemons: daemons.collect(),
            overlays: Overlay::all(cluster),
            labels,
            pool_labels,
            taints,
        })
    }

    /// The pod of an object that has a pod template.
    pub fn pod(&self, object: &'a Object) -> Option<Pod<'a>> {
        Pod::of(object, self.targets.first()?.provider)
    }

    /// A pool that itself has a label which is asked for, and where.
    pub fn pool_labelled(&self, asked: &Requirement<'a>) -> Option<(&'a Object, Span)> {
        asked.values.iter().find_map(|value| self.pool_labels.get(&(asked.key, value.value))).copied()
    }

    /// Why every controller here passes the pod over, if all do.
    pub fn ignores<'p>(&self, pod: &'p Pod<'a>) -> Option<Ignored<'p>> {
        let mut verdicts = self.targets.iter().map(|target| Ignored::of(pod, *target));
        let first = verdicts.next()??;
        verdicts.all(|verdict| verdict.is_some()).then_some(first)
    }

    /// Whether the labels and taints of some pool let the pod in, whatever else keeps it out.
    pub fn may_select_a_pool(&self, pod: &Pod<'a>) -> bool {
        self.templates.iter().any(|template| template.is_selected_by(pod))
    }

    /// A pod that is described by a chart's values, or by any other map with a pod's fields.
    pub fn pod_from(&self, spec: PodSpec<'a>) -> Pod<'a> {
        Pod::new(spec, self.targets.first().map(|target| target.provider).unwrap_or_default())
    }

    /// The pools that launch nodes for the pod. None where a placeholder has a say in that.
    pub fn hosts_of(&self, pod: &Pod<'a>) -> Vec<&NodeClaimTemplate<'a>> {
        if !pod.is_known() {
            return Vec::new();
        }
        let hosts =
            |template: &&NodeClaimTemplate<'a>| self.refusal(template, pod).is_none() && !template.launches_nothing();
        self.templates.iter().filter(hosts).collect()
    }

    /// The pools that launch nodes for an object's pods.
    pub fn pools_of(&self, object: &'a Object) -> Vec<&'a Pool<'a>> {
        self.pod(object)
            .map(|pod| self.hosts_of(&pod).iter().map(|template| template.pool).collect())
            .unwrap_or_default()
    }

    /// The first pool on whose nodes the workload's pods run. A DaemonSet's need only select and tolerate it.
    pub fn first_pool_of(&self, workload: Workload<'a>) -> Option<&'a Pool<'a>> {
        let pod = self.pod(workload.object).filter(Pod::is_known)?;
        let hosts = |template: &&NodeClaimTemplate<'a>| {
            if workload.is_daemon() { template.is_selected_by(&pod) } else { self.refusal(template, &pod).is_none() }
        };
        Some(self.templates.iter().filter(hosts).find(|template| !template.launches_nothing())?.pool)
    }

    /// Why each pool refuses the pod, or `None` if one can host it.
    pub fn refusals<'p>(&'p self, pod: &'p Pod<'a>) -> Option<Vec<(&'p NodeClaimTemplate<'a>, Refusal<'p>)>> {
        // A pod mostly lands on a pool whose label it selects or whose taint it names, so those are tried first.
        let asked = pod.requirements().filter(|requirement| requirement.operator == Some(Operator::In));
        let listing = asked.filter_map(|asked| self.labels.get(asked.key)?.get(asked.values.first()?.value));
        let named = pod.tolerated_keys().flat_map(|(key, value)| [(key, value), (key, None)]);
        let tainted = named.chain([("", None)]).filter_map(|taint| self.taints.get(&taint));
        let likely = listing.min_by_key(|templates| templates.len()).into_iter().chain(tainted);
        let mut likely =
            likely.flat_map(|templates| templates.iter().take(LIKELY)).map(|&position| &self.templates[position]);
        if likely.any(|template| self.refusal(template, pod).is_none()) {
            return None;
        }
        self.templates.iter().map(|template| Some((template, self.refusal(template, pod)?))).collect()
    }

    /// Why the pool cannot host the pod, if it cannot.
    pub fn refusal<'p>(&self, template: &'p NodeClaimTemplate<'a>, pod: &'p Pod<'a>) -> Option<Refusal<'p>> {
        template.admit(self, pod).err()
    }
}
