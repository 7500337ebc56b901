//! How many pods a workload runs, by its own spec or by the autoscaler that targets it.

use super::field::{Field, Place};
use super::workload::Workload;
use crate::k8s::object::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replicas {
    pub least: u64,
    pub most: u64,
}

/// A HorizontalPodAutoscaler, or KEDA's ScaledObject.
#[derive(Clone, Copy, Debug)]
pub(super) struct Autoscaler<'a>(pub &'a Object);

impl<'a> Autoscaler<'a> {
    fn number(self, path: &'a str, default: Option<i64>) -> Option<u64> {
        let field: Field<i64> = Place::of(&self.0.root).path(path);
        field.setting().or_else(|| default)?.try_into().ok()
    }

    /// The name of the workload that it scales, with its placeholders.
    pub fn target_name(self) -> Option<&'a str> {
        Some(Place::of(&self.0.root).path::<Place>("spec.scaleTargetRef.name").template()?.value)
    }

    pub fn may_scale(self, workload: Workload<'_>) -> bool {
        let kind: Field<&str> = Place::of(&self.0.root).path("spec.scaleTargetRef.kind");
        let id = &workload.object.id;
        self.0.id.namespace.as_ref().zip(id.namespace.as_ref()).is_none_or(|(of_scaler, theirs)| of_scaler == theirs)
            && kind.setting().or("Deployment").is_none_or(|kind| kind == id.kind)
    }

    pub fn replicas(self) -> Option<Replicas> {
        let (least, most) = match self.0.id.kind.as_str() {
            "ScaledObject" => {
                (self.number("spec.minReplicaCount", Some(0)), self.number("spec.maxReplicaCount", Some(100)))
            }
            _ => (self.number("spec.minReplicas", Some(1)), self.number("spec.maxReplicas", None)),
        };
        Some(Replicas { least: least?, most: most? })
    }
}
