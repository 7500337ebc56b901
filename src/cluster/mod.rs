//! Reads a live cluster, with `get` and `list` alone. The async runtime starts here and nowhere else.

mod api;
mod connection;
mod context;
mod credentials;
mod dump;
mod pods;
mod policies;
mod proxy;
mod release;
mod sessions;
mod snapshot;
mod stored;

use std::collections::BTreeSet;
use std::sync::Arc;

use kube::api::ListParams;
use serde_json::Value as Json;

use api::{Answer, Api, Denied};
pub use connection::Connection;
pub use context::keep_to_inputs;
pub use dump::read_dump;
pub use sessions::Sessions;
pub use snapshot::Snapshot;
pub use stored::Stored;

use crate::model::Claim;

use crate::base::source::Sources;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::facts::schema::Crd;
use crate::k8s::object::{Kind, ObjectId};
use crate::k8s::provider::Release;
use crate::load::project::LiveContext;
use crate::simulate::instance_manager::{CONFIG_NAME, annotations};

/// One version of a kind that the server serves.
pub struct Served {
    pub kind: Kind,
    pub name: String,
    pub api_version: String,
    plural: String,
}

/// A kind that could not be read, and the server's reason.
pub struct Gap {
    pub kind: Kind,
    pub skip: Skip,
}

pub struct Session {
    api: Api,
    /// The versions of each kind in the server's order of preference.
    pub served: Vec<Served>,
    /// `-n`, if it was given.
    only_namespace: Option<String>,
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl Session {
    pub fn open(connection: &Connection) -> anyhow::Result<Self> {
        let api = Api::connect(connection)?;
        let discover = |path: &str| {
            api.get::<Json>(path)?
                .map_err(|denied| anyhow::anyhow!("cannot list the APIs of {} at {path}: {denied}", api.server))
        };
        let mut served = Vec::new();
        for group in items(&discover("/apis")?["groups"]) {
            let name = group["name"].as_str().unwrap_or_default();
            if !name.contains("karpenter")
                && !crate::k8s::object::PROVISIONING_KINDS.iter().any(|known| known.0 == name)
            {
                continue;
            }
            for api_version in items(&group["versions"]).filter_map(|version| version["groupVersion"].as_str()) {
                for resource in items(&discover(&format!("/apis/{api_version}"))?["resources"]) {
                    let (Some(kind), Some(plural)) = (resource["kind"].as_str(), resource["name"].as_str()) else {
                        continue;
                    };
                    let found = Served {
                        kind: Kind::of(name, kind),
                        name: kind.into(),
                        api_version: api_version.into(),
                        plural: plural.into(),
                    };
                    served.extend((found.kind.provisions_nodes() && !plural.contains('/')).then_some(found));
                }
            }
        }
        Ok(Self { api, served, only_namespace: connection.namespace.clone() })
    }

    pub fn server(&self) -> &str {
        &self.api.server
    }

    /// Where a manifest without a namespace goes.
    pub fn namespace(&self) -> &str {
        &self.api.namespace
    }

    /// Each kind once, in the version that a manifest uses if that is served.
    fn kinds(&self, manifests: &[&ObjectId]) -> Vec<&Served> {
        let mut kinds: Vec<_> = self.served.iter().collect();
        let is_used =
            |served: &Served| manifests.iter().any(|id| id.kind == served.name && id.api_version == served.api_version);
        kinds.sort_by_cached_key(|served| (&served.name, !is_used(served)));
        kinds.dedup_by_key(|served| &served.name);
        kinds
    }

    /// The CRDs and the release. Where a CRD cannot be read, the bundled schema stands in.
    pub fn schemas(&self, sources: &Sources) -> anyhow::Result<LiveContext> {
        let mut context = LiveContext::default();
        for served in self.kinds(&[]) {
            let name = format!("{}.{}", served.plural, served.api_version.split('/').next().unwrap_or_default());
            match self.api.get::<Json>(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}"))? {
                Ok(json) => {
                    let stored = Stored::new(json, "apiextensions.k8s.io/v1", "CustomResourceDefinition", sources);
                    context
                        .crds
                        .extend(stored.and_then(|stored| Crd::from_node(&stored.object.root).ok()).map(Arc::new));
                }
                Err(denied) if context.skips.is_empty() => {
                    let reason = format!("its CRDs cannot be read, so the bundled schemas are used: {denied}");
                    context.skips.push(SkipKind::Cluster.file(self.server(), reason));
                }
                Err(_) => {}
            }
        }
        match self.release()? {
            Ok(release) => context.release = release,
            Err(denied) => context
                .skips
                .push(SkipKind::Cluster.file(self.server(), format!("cannot tell its release of Karpenter: {denied}"))),
        }
        Ok(context)
    }

    /// A managed controller has no Deployment that can be seen, and so no release.
    fn release(&self) -> Answer<Option<Release>> {
        if !self.served.iter().any(|served| served.kind.is_pool()) {
            return Ok(Ok(None));
        }
        let is_aws = self.served.iter().any(|served| matches!(served.kind, Kind::Ec2NodeClass | Kind::AwsNodeTemplate));
        let found =
            self.api.list::<Json>("/apis/apps/v1/deployments", ListParams::default().labels(release::SELECTOR))?;
        Ok(found.map(|all| all.iter().find_map(|deployment| release::of_deployment(deployment, is_aws))))
    }

    /// The namespaces that say whether they take instance-manager's defaults.
    fn opt_outs(&self, sources: &Sources) -> anyhow::Result<Result<Vec<Stored>, Skip>> {
        let says = |namespace: &Json| namespace["metadata"]["annotations"][annotations::EXCLUDED].is_string();
        Ok(match self.api.list::<Json>("/api/v1/namespaces", ListParams::default())? {
            Ok(all) => Ok(all
                .into_iter()
                .filter(says)
                .filter_map(|json| Stored::new(json, "v1", "Namespace", sources))
                .collect()),
            Err(denied) => {
                let reason = format!("cannot list namespaces, so none is taken to opt out of the defaults: {denied}");
                Err(SkipKind::Cluster.file(self.server(), reason))
            }
        })
    }

    /// The objects of the wanted kinds. `manifests` tell which versions and namespaces matter.
    pub fn objects(
        &self,
        wanted: impl Fn(Kind) -> bool,
        manifests: &[&ObjectId],
        sources: &Sources,
    ) -> anyhow::Result<(Vec<Stored>, Vec<Gap>)> {
        let (mut stored, mut gaps) = (Vec::new(), Vec::new());
        let mut keep = |kind, name: &str, api_version: &str, answer: Result<Vec<Json>, Denied>| match answer {
            Ok(list) => {
                stored.extend(list.into_iter().filter_map(|json| Stored::new(json, api_version, name, sources)))
            }
            Err(denied) => gaps.push(Gap {
                kind,
                skip: SkipKind::Cluster.file(self.server(), format!("cannot read {name} objects: {denied}")),
            }),
        };
        let namespaces = |kind: &str| -> BTreeSet<&str> {
            let of_kind = manifests.iter().filter(|id| id.kind == kind);
            of_kind.map(|id| id.namespace.as_deref().unwrap_or(self.namespace())).collect()
        };
        for served in self.kinds(manifests).into_iter().filter(|served| wanted(served.kind)) {
            let answer = match served.kind {
                Kind::InstanceGroup => self.groups(served, namespaces(&served.name))?,
                _ => {
                    self.api.list(&format!("/apis/{}/{}", served.api_version, served.plural), ListParams::default())?
                }
            };
            keep(served.kind, &served.name, &served.api_version, answer);
        }
        let mut homes = namespaces("ConfigMap");
        if homes.is_empty() && self.served.iter().any(|served| served.kind == Kind::InstanceGroup) {
            homes.insert(CONFIG_NAME);
        }
        if !wanted(Kind::ConfigMap) {
            homes.clear();
        }
        for home in homes {
            match self.api.get(&format!("/api/v1/namespaces/{home}/configmaps/{CONFIG_NAME}"))? {
                Err(Denied::NotFound) => {}
                answer => keep(Kind::ConfigMap, "ConfigMap", "v1", answer.map(|json| vec![json])),
            }
        }
        // A namespace can opt out of the defaults. One that cannot be read is taken not to.
        let of_groups = if wanted(Kind::Namespace) { namespaces("InstanceGroup") } else { BTreeSet::new() };
        for name in of_groups {
            let json = self.api.get(&format!("/api/v1/namespaces/{name}"))?.into_iter().collect();
            keep(Kind::Namespace, "Namespace", "v1", Ok(json));
        }
        Ok((stored, gaps))
    }

    /// In every namespace, unless `-n` or the user's rights narrow that to those of the manifests.
    fn groups<'a>(&'a self, served: &Served, mut namespaces: BTreeSet<&'a str>) -> Answer<Vec<Json>> {
        let list = |scope: &str| {
            self.api.list(&format!("/apis/{}{scope}/{}", served.api_version, served.plural), ListParams::default())
        };
        match &self.only_namespace {
            Some(namespace) => _ = namespaces.insert(namespace),
            None => match list("")? {
                Err(_) if !namespaces.is_empty() => {}
                answer => return Ok(answer),
            },
        }
        let lists =
            namespaces.iter().map(|name| list(&format!("/namespaces/{name}"))).collect::<anyhow::Result<Vec<_>>>()?;
        Ok(lists.into_iter().collect::<Result<Vec<_>, _>>().map(|lists| lists.concat()))
    }

    /// The NodeClaims that are not already on their way out.
    pub fn claims(&self) -> anyhow::Result<Result<Vec<Claim>, Skip>> {
        let answer = match self.served.iter().find(|served| served.kind == Kind::NodeClaim) {
            Some(served) => self
                .api
                .list::<Claim>(&format!("/apis/{}/{}", served.api_version, served.plural), ListParams::default())?,
            None => Err(Denied::Refused("the cluster does not serve them".into())),
        };
        let unread = |denied| {
            SkipKind::Cluster.file(self.server(), format!("cannot read NodeClaims, so the nodes are unknown: {denied}"))
        };
        Ok(answer.map(|claims| claims.into_iter().filter(|claim| !claim.is_terminating).collect()).map_err(unread))
    }
}
