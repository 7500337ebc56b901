//! The taint that keeps pods off a node until Karpenter has registered it.

use super::custom_family;
use crate::diagnostic::rule::rules;

rules! {
    /// userData registers the node without the `karpenter.sh/unregistered` taint.
    ///
    /// The taint keeps pods off a node until Karpenter has synced its labels and taints. With the Custom family
    /// userData must add it. With AL2023 a `--register-with-taints` flag replaces the taints that Karpenter sets.
    /// Early 1.x patch releases never register such a node. It is a note where userData fetches its setup from elsewhere.
    UNREGISTERED_TAINT = "userdata/unregistered-taint", Warning, Runtime,
    bad: custom_family!("userData: |\n  #!/bin/bash\n  /opt/join\n"),
    good: custom_family!("userData: |\n  #!/bin/bash\n  /opt/join --register-with-taints=karpenter.sh/unregistered:NoExecute\n");
}

pub(super) const TAINT: &str = "karpenter.sh/unregistered";
