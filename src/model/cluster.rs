//! The objects of one cluster, which is all that a rule sees.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addon::Install;
use super::cloud::{Cloud, NO_CLOUD};
use super::controller::{Controller, Tuning};
use super::eks::EksctlCluster;
use super::replicas::{Autoscaler, Replicas};
use super::{ChartRelease, Class, Kubelet, Pdb, Pool, Setting, Workload};
use crate::base::sole;
use crate::base::source::{FileId, Sources, Span, Spanned};
use crate::config::Settings;
use crate::facts::provider::controller::CLUSTER_NAME;
use crate::facts::supplied::Supplied;
use crate::k8s::object::{Kind, Object};
use crate::k8s::provider::Release;

/// How sure it is that a scope's objects go to one cluster together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Known,
    Guessed,
}

#[derive(Clone, Copy, Debug)]
pub struct KubernetesVersion {
    pub release: Release,
    /// Where Terraform or eksctl's config has it, if it comes from there. The cluster may have been upgraded since.
    pub defined_at: Option<Span>,
}

#[derive(Debug)]
pub struct Cluster<'a> {
    pub sources: &'a Sources,
    pub settings: &'a Settings,
    pub certainty: Certainty,
    /// A live cluster's objects are among these, so what is not here exists nowhere.
    pub is_live: bool,
    /// The text of `--instance-types`, or of the config's catalog.
    pub instance_types: Option<FileId>,
    pub objects: &'a [Object],
    pub pools: Vec<Pool<'a>>,
    pub classes: Vec<Class<'a>>,
    pub overlays: Vec<&'a Object>,
    /// The releases of charts that are not in the repo.
    pub releases: &'a [ChartRelease],
    /// The charts from outside that the repo installs in any of its clusters, each with one place that does.
    pub charts_of_repo: &'a [Spanned<String>],
    pub cloud: &'a Cloud,
    supplied: OnceLock<Supplied>,
    eks_addons: OnceLock<Vec<ChartRelease>>,
    tuning: OnceLock<Tuning>,
    /// Their positions among the objects, by the name of the workload that each scales.
    autoscalers: OnceLock<FxHashMap<String, Vec<usize>>>,
}

impl<'a> Cluster<'a> {
    pub fn new(
        sources: &'a Sources,
        settings: &'a Settings,
        certainty: Certainty,
        instance_types: Option<FileId>,
        objects: &'a [Object],
    ) -> Self {
        let classes: Vec<_> =
            objects.iter().filter(|object| object.kind.is_class()).map(|object| Class { object }).collect();
        let mut pools: Vec<_> = objects.par_iter().filter(|object| object.kind.is_pool()).map(Pool::new).collect();
        link(&mut pools, &classes);
        Self {
            sources,
            settings,
            certainty,
            is_live: false,
            instance_types,
            objects,
            pools,
            classes,
            overlays: objects.iter().filter(|object| object.kind == Kind::NodeOverlay).collect(),
            releases: &[],
            charts_of_repo: &[],
            cloud: &NO_CLOUD,
            supplied: OnceLock::new(),
            eks_addons: OnceLock::new(),
            tuning: OnceLock::new(),
            autoscalers: OnceLock::new(),
        }
    }

    /// The cluster with one pool or class edited. Only `pools` and `classes` show the edit.
    pub fn with_edit(&self, original: &Object, edited: &'a Object) -> Self {
        let current = |object: &'a Object| if std::ptr::eq(object, original) { edited } else { object };
        self.with_pools(
            self.pools.iter().map(|pool| current(pool.object)),
            self.classes.iter().map(|class| current(class.object)),
        )
    }

    /// The cluster as it would be with no other pool than this.
    pub fn with_only(&self, pool: &'a Object) -> Self {
        self.with_pools(std::iter::once(pool), self.classes.iter().map(|class| class.object))
    }

    fn with_pools(&self, pools: impl Iterator<Item = &'a Object>, classes: impl Iterator<Item = &'a Object>) -> Self {
        let (mut pools, classes): (Vec<_>, Vec<_>) =
            (pools.map(Pool::new).collect(), classes.map(|object| Class { object }).collect());
        link(&mut pools, &classes);
        Self {
            pools,
            classes,
            overlays: self.overlays.clone(),
            supplied: OnceLock::new(),
            eks_addons: OnceLock::new(),
            tuning: self.tuning().clone().into(),
            autoscalers: self.autoscalers.clone(),
            ..*self
        }
    }

    /// The imported catalog and the KWOK files that come with the scope, read when first needed.
    pub fn supplied(&self) -> &Supplied {
        self.supplied.get_or_init(|| Supplied::load(self.sources, self.instance_types, self.objects))
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Object> + use<'a> {
        self.objects.iter().filter(move |object| object.kind == kind)
    }

    /// The class that the pool names, when it is here and not in doubt.
    pub fn class_of(&self, pool: &Pool) -> Option<&Class<'a>> {
        self.classes.get(pool.class?)
    }

    /// The kubelet settings of the pool's nodes, wherever its API version keeps them.
    pub fn kubelet_of(&self, pool: &Pool<'a>) -> Kubelet<'a> {
        if pool.holds_kubelet() { pool.kubelet() } else { self.class_of(pool).map(Class::kubelet).unwrap_or_default() }
    }

    /// The object in which the pool's kubelet settings are written.
    pub fn kubelet_holder(&self, pool: &Pool<'a>) -> &'a Object {
        match self.class_of(pool) {
            Some(class) if !pool.holds_kubelet() => class.object,
            _ => pool.object,
        }
    }

    /// Everything that makes pods, DaemonSets included.
    pub fn workloads(&self) -> impl Iterator<Item = Workload<'a>> + use<'a> {
        self.objects.iter().filter_map(Workload::of)
    }

    /// The add-ons in the scope, Karpenter among them. It reads every workload, so callers keep the result.
    pub fn installs(&self) -> Vec<Install<'_>> {
        let eks_addons =
            self.eks_addons.get_or_init(|| self.eksctl().unwrap_or_default().configured_addons(self.sources));
        self.releases
            .iter()
            .chain(eks_addons)
            .filter_map(Install::of_release)
            .chain(self.workloads().filter_map(Install::of_workload))
            .collect()
    }

    /// Those of [`Self::installs`] that are a bundled provider's controller.
    pub fn controllers<'i>(&self, installs: &[Install<'i>]) -> Vec<Controller<'i>> {
        let is_in_use = |provider| {
            let objects =
                self.pools.iter().map(|pool| pool.object).chain(self.classes.iter().map(|class| class.object));
            objects.map(|object| object.target.provider).any(|used| used == provider)
        };
        installs.iter().filter_map(|install| Controller::of(*install, is_in_use)).collect()
    }

    pub fn tuning(&self) -> &Tuning {
        self.tuning.get_or_init(|| {
            let installs = self.installs();
            Tuning::of(&installs, &self.controllers(&installs))
        })
    }

    /// eksctl's config, unless there are several, which are then for different clusters.
    pub fn eksctl(&self) -> Option<EksctlCluster<'a>> {
        sole(self.of_kind(Kind::EksctlCluster)).map(EksctlCluster::of)
    }

    /// The version that the config gives, or else that of the cluster's definition.
    pub fn kubernetes_version(&self) -> Option<KubernetesVersion> {
        if let Some(release) = self.settings.kubernetes_version {
            return Some(KubernetesVersion { release, defined_at: None });
        }
        let written = self.cloud.cluster()?.version.as_ref()?;
        Some(KubernetesVersion { release: written.known()?.parse().ok()?, defined_at: Some(written.span) })
    }

    /// The cluster's name, as the only controller is given it.
    pub fn name_in_controller(&self) -> Option<String> {
        let installs = self.installs();
        let Setting::Set(name) = sole(self.controllers(&installs))?.setting(CLUSTER_NAME) else { return None };
        Some(name.value.into())
    }

    /// The one value that the classes select by `karpenter.sh/discovery`, which by convention is the cluster's name.
    pub fn name_in_discovery_tags(&self) -> Option<String> {
        let specs = self.classes.iter().filter_map(Class::as_aws);
        let terms = specs.flat_map(|spec| spec.subnet_terms().iter().chain(spec.security_group_terms().iter()));
        let values: FxHashSet<_> = terms.filter_map(|term| term.tags().get("karpenter.sh/discovery").value()).collect();
        sole(values).map(String::from)
    }

    /// The one ConfigMap of this name.
    pub fn config_map(&self, name: &str) -> Option<&'a Object> {
        sole(self.of_kind(Kind::ConfigMap).filter(|map| map.name() == Some(name)))
    }

    pub fn pdbs(&self) -> impl Iterator<Item = Pdb<'a>> + use<'a> {
        self.of_kind(Kind::PodDisruptionBudget).map(|object| Pdb { object })
    }

    /// How many pods the workload runs. `None` for a DaemonSet, and where a placeholder decides.
    pub fn replicas(&self, workload: Workload<'_>) -> Option<Replicas> {
        if workload.is_daemon() {
            return None;
        }
        let autoscalers = self.autoscalers.get_or_init(|| {
            let mut by_target: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (position, object) in self.objects.iter().enumerate() {
                if object.kind == Kind::Autoscaler
                    && let Some(name) = Autoscaler(object).target_name()
                {
                    by_target.entry(name.to_owned()).or_default().push(position);
                }
            }
            by_target
        });
        let positions = autoscalers.get(workload.object.id.name.as_str()).into_iter().flatten();
        let mut named = positions.map(|&position| Autoscaler(&self.objects[position]));
        if let Some(autoscaler) = named.find(|autoscaler| autoscaler.may_scale(workload)) {
            return autoscaler.replicas();
        }
        let count = workload.replicas().setting().or(1)?.try_into().ok()?;
        Some(Replicas { least: count, most: count })
    }
}

/// Among classes of one name a pool takes the one in its own file, and otherwise none.
fn link(pools: &mut [Pool], classes: &[Class]) {
    let mut index: FxHashMap<_, Option<usize>> = FxHashMap::default();
    for (position, Class { object }) in classes.iter().enumerate() {
        for file in [Some(object.root.span.file), None] {
            for kind in [Some(object.id.kind.as_str()), None] {
                index
                    .entry((object.id.name.as_str(), kind, file))
                    .and_modify(|seen| *seen = None)
                    .or_insert(Some(position));
            }
        }
    }
    for pool in pools {
        let Some(reference) = pool.class_ref else { continue };
        let Some(name) = reference.name else { continue };
        let kind = reference.kind.map(|kind| kind.value);
        let found =
            [Some(pool.object.root.span.file), None].into_iter().find_map(|file| index.get(&(name.value, kind, file)));
        pool.class = found.copied().flatten();
    }
}
