//! All that `explain` reads of a running cluster, for a command that has no other input.

use anyhow::Context;
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Session, Stored, release};
use crate::admission::{Expectation, Registry};
use crate::base::source::{Sources, Span};
use crate::config::Settings;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::{Kind, Object};
use crate::load::project::{LiveContext, providers};
use crate::model::running::{Part, Running, Status};

pub struct Snapshot {
    /// Its pools, classes, groups, DaemonSets and waiting pods.
    pub objects: Vec<Object>,
    pub running: Running,
    pub skips: Vec<Skip>,
    /// Stands for the place of whatever is kept without its text.
    nowhere: Span,
    /// With this, only the waiting pods of one namespace are explained.
    namespace: Option<String>,
}

impl Snapshot {
    pub(super) fn new(namespace: Option<String>, sources: &Sources) -> Self {
        let nowhere = Span::new(sources.add("cluster", None, String::new()), 0..0);
        Self { objects: Vec::new(), running: Running::default(), skips: Vec::new(), nowhere, namespace }
    }

    /// Takes in an object of one of the kinds that tell a cluster's state, or a DaemonSet.
    pub(super) fn add_state(&mut self, kind: &str, mut json: Json, sources: &Sources) -> anyhow::Result<()> {
        drop_nulls(&mut json);
        if let Some((part, ..)) = Part::ALL.iter().find(|(_, name, _)| *name == kind) {
            let blame = || format!("the {kind} {} is not as Kubernetes writes it", json["metadata"]["name"]);
            self.running.add(*part, &json, self.nowhere).with_context(blame)?;
        }
        let metadata = &json["metadata"];
        // A DaemonSet's pod waits for one node, which Karpenter does not launch for it.
        let is_waiting = kind == "Pod"
            && json["spec"]["nodeName"].as_str().is_none_or(str::is_empty)
            && json["status"]["phase"].as_str().is_none_or(|phase| phase == "Pending")
            && metadata["deletionTimestamp"].is_null()
            && metadata["ownerReferences"][0]["kind"] != "DaemonSet"
            && self.namespace.as_ref().is_none_or(|only| metadata["namespace"] == *only);
        if is_waiting || kind == "DaemonSet" {
            let api_version = if is_waiting { "v1" } else { "apps/v1" };
            self.objects.extend(Stored::new(json, api_version, kind, sources).map(|stored| stored.object));
        }
        Ok(())
    }

    pub(super) fn finish(
        &mut self,
        stored: Vec<Stored>,
        context: &LiveContext,
        settings: &Settings,
        sources: &Sources,
    ) {
        let registry = Registry::default();
        for Stored { mut object, status, .. } in stored {
            if object.kind.provisions_nodes() {
                let provider = providers::of_object(&object, settings.provider, None);
                let release = settings.karpenter_version.or(context.release);
                registry.admit(&mut object, Expectation { provider, release, crds: &context.crds }, sources);
                let key = (object.id.kind.clone(), object.id.name.clone());
                self.running.statuses.insert(key, Status::deserialize(status).unwrap_or_default());
            }
            self.objects.push(object);
        }
        self.objects
            .sort_by(|a, b| (&a.id.kind, &a.id.namespace, &a.id.name).cmp(&(&b.id.kind, &b.id.namespace, &b.id.name)));
        self.running.sort();
    }
}

/// To Kubernetes, a null is a field that is not set.
fn drop_nulls(json: &mut Json) {
    match json {
        Json::Object(fields) => fields.retain(|_, value| {
            drop_nulls(value);
            !value.is_null()
        }),
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

impl Session {
    pub fn snapshot(&self, settings: &Settings, sources: &Sources) -> anyhow::Result<Snapshot> {
        let mut context = self.schemas(sources)?;
        let (stored, gaps) = self.objects(|kind| !matches!(kind, Kind::NodeClaim | Kind::Machine), &[], sources)?;
        if let Some(gap) = gaps.iter().find(|gap| gap.kind.is_pool()) {
            anyhow::bail!("{}", gap.skip.reason);
        }
        let mut snapshot = Snapshot::new(self.only_namespace.clone(), sources);
        snapshot.skips = context.skips.drain(..).chain(gaps.into_iter().map(|gap| gap.skip)).collect();
        let claims = self.served.iter().find(|served| served.kind == Kind::NodeClaim);
        let claims = claims.map(|served| format!("/apis/{}/{}", served.api_version, served.plural));
        let parts = Part::ALL.map(|(part, kind, path)| (Some(part), kind, path.or(claims.as_deref())));
        for (part, kind, path) in parts.into_iter().chain([(None, "DaemonSet", Some("/apis/apps/v1/daemonsets"))]) {
            let Some(path) = path else { continue };
            let params = match part {
                Some(Part::Events) => ListParams::default().fields("reason=InsufficientCapacityError"),
                Some(Part::Deployments) => ListParams::default().labels(release::SELECTOR),
                _ => ListParams::default(),
            };
            let Some(denied) = self.read_into(&mut snapshot, kind, path, params, sources)? else { continue };
            snapshot.running.unread.extend(part);
            snapshot.skips.push(SkipKind::Cluster.file(self.server(), format!("cannot read {kind} objects: {denied}")));
            // The waiting pods of one namespace can still be shown.
            if let Some(namespace) = self.only_namespace.as_ref().filter(|_| part == Some(Part::Pods)) {
                let path = format!("/api/v1/namespaces/{namespace}/pods");
                self.read_into(&mut snapshot, kind, &path, ListParams::default(), sources)?;
            }
        }
        snapshot.finish(stored, &context, settings, sources);
        Ok(snapshot)
    }

    /// Gives the refusal, if there is one.
    fn read_into(
        &self,
        snapshot: &mut Snapshot,
        kind: &str,
        path: &str,
        params: ListParams,
        sources: &Sources,
    ) -> anyhow::Result<Option<String>> {
        let mut outcome = Ok(());
        let listed = self.api.visit(path, params, |json: Json| {
            if outcome.is_ok() {
                outcome = snapshot.add_state(kind, json, sources);
            }
        })?;
        outcome.map(|()| listed.err().map(|denied| denied.to_string()))
    }
}
