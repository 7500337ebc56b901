//! The pods of a cluster: those that hold a node back, and those that wait for one.

use std::collections::BTreeSet;

use kube::api::ListParams;
use serde_json::Value as Json;

use super::{Session, Stored};
use crate::base::source::Sources;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;
use crate::model::Claim;
use crate::model::live::{LivePdb, LivePod};
use crate::simulate::drain::{Blocker, LiveDrain};

const PODS: &str = "/api/v1/pods";

/// Each blocker, with the name of a pool whose nodes it holds.
type Blockers<'c> = BTreeSet<(&'c str, Blocker)>;

impl Session {
    pub fn blockers<'c>(&self, claims: &[&'c Claim]) -> anyhow::Result<Result<Blockers<'c>, Skip>> {
        let unknown =
            |denied| SkipKind::Cluster.file(self.server(), format!("what holds the nodes back is unknown: {denied}"));
        let pdbs = match self.api.list::<LivePdb>("/apis/policy/v1/poddisruptionbudgets", ListParams::default())? {
            Ok(pdbs) => pdbs,
            Err(denied) => return Ok(Err(unknown(denied))),
        };
        let mut drain = LiveDrain::new(claims.iter().copied(), pdbs, jiff::Timestamp::now());
        let listed = self.api.visit(PODS, ListParams::default(), |pod: LivePod| drain.see(&pod))?;
        Ok(listed.map(|()| drain.blockers()).map_err(unknown))
    }

    /// The pods that have no node, and the DaemonSets that would share one with them. `-n` narrows the pods.
    pub fn waiting_pods(&self, sources: &Sources, skips: &mut Vec<Skip>) -> anyhow::Result<Vec<Object>> {
        let pods = self
            .only_namespace
            .as_ref()
            .map_or(PODS.to_owned(), |namespace| format!("/api/v1/namespaces/{namespace}/pods"));
        let lists = [
            ("v1", "Pod", pods.as_str(), ListParams::default().fields("status.phase=Pending,spec.nodeName=")),
            ("apps/v1", "DaemonSet", "/apis/apps/v1/daemonsets", ListParams::default()),
        ];
        let mut objects = Vec::new();
        for (api_version, kind, path, params) in lists {
            let keep = |json: Json| {
                // A DaemonSet's pod waits for one node, which Karpenter does not launch for it.
                if json["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet" {
                    objects.extend(Stored::new(json, api_version, kind, sources).map(|stored| stored.object));
                }
            };
            if let Err(denied) = self.api.visit(path, params, keep)? {
                skips.push(SkipKind::Cluster.file(self.server(), format!("cannot read {kind} objects: {denied}")));
            }
        }
        Ok(objects)
    }
}
