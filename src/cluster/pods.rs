//! The pods of a cluster that hold a node back.

use std::collections::BTreeSet;

use kube::api::ListParams;

use super::Session;

use crate::diagnostic::SkipKind;
use crate::diagnostic::finding::Skip;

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
}
