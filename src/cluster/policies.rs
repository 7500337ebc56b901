//! The cluster's own admission policies.

use kube::api::ListParams;
use serde_json::Value as Json;

use super::api::Denied;
use super::{Session, Stored};
use crate::admission::policy::may_match_ours;
use crate::base::source::Sources;
use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;
use crate::k8s::object::Object;

const VERSION: &str = "admissionregistration.k8s.io/v1";

impl Session {
    /// The policies that are about our kinds, their bindings, and the ConfigMaps that those take as parameters.
    pub(super) fn policies(&self, sources: &Sources, skips: &mut Vec<Skip>) -> anyhow::Result<Vec<Object>> {
        let mut list = |path: &str, api_version, kind, params| -> anyhow::Result<Vec<Object>> {
            match self.api.list::<Json>(path, params)? {
                Ok(items) => {
                    return Ok(items
                        .into_iter()
                        .filter_map(|json| Some(Stored::new(json, api_version, kind, sources)?.object))
                        .collect());
                }
                // Kubernetes serves policies from 1.30.
                Err(Denied::NotFound) => {}
                Err(denied) => skips.push(
                    SkipKind::Cluster.file(self.server(), format!("its admission policies are not applied: {denied}")),
                ),
            }
            Ok(Vec::new())
        };
        let all = ListParams::default;
        let mut policies =
            list(&format!("/apis/{VERSION}/validatingadmissionpolicies"), VERSION, "ValidatingAdmissionPolicy", all())?;
        policies.retain(may_match_ours);
        if policies.is_empty() {
            return Ok(policies);
        }
        let path = format!("/apis/{VERSION}/validatingadmissionpolicybindings");
        let mut found = Vec::new();
        for binding in list(&path, VERSION, "ValidatingAdmissionPolicyBinding", all())? {
            let text = |path| binding.root.str_at(path).map(|text| text.value);
            let Some(policy) = policies.iter().find(|policy| text("spec.policyName") == policy.name()) else {
                continue;
            };
            if policy.root.str_at("spec.paramKind.kind").is_some_and(|kind| kind.value == "ConfigMap")
                && let Some(namespace) = text("spec.paramRef.namespace")
            {
                let params =
                    text("spec.paramRef.name").map_or(all(), |name| all().fields(&format!("metadata.name={name}")));
                found.extend(list(&format!("/api/v1/namespaces/{namespace}/configmaps"), "v1", "ConfigMap", params)?);
            }
            found.push(binding);
        }
        Ok(policies.into_iter().chain(found).collect())
    }
}
