//! kubectl's flags for choosing a cluster.

use std::path::PathBuf;
use std::time::Duration;

use crate::cluster::Connection;
use crate::k8s::duration;

const HEADING: &str = "Cluster";

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or the pod's service account.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context.
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    context: Option<String>,
    /// The namespace of manifests that name none. Other InstanceGroups are then looked for only there.
    #[arg(short, long, value_name = "NAME", help_heading = HEADING)]
    namespace: Option<String>,
    /// The user to impersonate.
    #[arg(long = "as", value_name = "USER", help_heading = HEADING)]
    as_user: Option<String>,
    /// A group to impersonate.
    #[arg(long = "as-group", value_name = "GROUP", requires = "as_user", help_heading = HEADING)]
    as_groups: Vec<String>,
    /// How long to wait for each request, such as 10s or 1m. 0 waits for ever.
    #[arg(long, value_name = "DURATION", default_value = "20s", value_parser = timeout, help_heading = HEADING)]
    request_timeout: Duration,
}

/// A bare number is seconds, as for kubectl.
fn timeout(text: &str) -> Result<Duration, String> {
    text.parse().map(Duration::from_secs).or_else(|_| {
        let parsed = duration::Duration::parse(text).map_err(|error| error.to_string())?;
        let span: jiff::SignedDuration = parsed.to_string().parse().map_err(|_| "it is too long")?;
        Duration::try_from(span).map_err(|_| "it is negative".to_owned())
    })
}

impl ClusterArgs {
    /// For a command that reads a cluster only with `--cluster`.
    pub fn connection_if(self, is_asked: bool) -> anyhow::Result<Option<Connection>> {
        let names_one = self.kubeconfig.is_some() || self.context.is_some();
        anyhow::ensure!(is_asked || !names_one, "`--kubeconfig` and `--context` need `--cluster`");
        Ok(is_asked.then(|| self.connection()))
    }

    pub fn connection(self) -> Connection {
        let Self { kubeconfig, context, namespace, as_user, as_groups, request_timeout } = self;
        let timeout = Some(request_timeout).filter(|limit| !limit.is_zero());
        Connection { kubeconfig, context, namespace, as_user, as_groups, timeout }
    }
}
