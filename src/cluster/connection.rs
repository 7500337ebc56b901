//! Which cluster to talk to, and as whom, found as kubectl finds it.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use kube::config::{Cluster, KubeConfigOptions, Kubeconfig};
use serde_json::Value as Json;

use crate::base::text::code_list;
use crate::host::{Disk, Host};

#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// For each request. `None` waits for ever.
    pub timeout: Option<Duration>,
}

impl Connection {
    pub(super) async fn config(&self) -> anyhow::Result<kube::Config> {
        let mut config = match self.read_kubeconfig()? {
            Some(file) => self.config_from(file).await?,
            None if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && self.context.is_none() => {
                kube::Config::incluster().context("cannot use the pod's service account")?
            }
            None => anyhow::bail!(
                "there is no kubeconfig; set KUBECONFIG or pass --kubeconfig (`diff --base REF` needs no cluster)"
            ),
        };
        config.default_namespace = self.namespace.clone().unwrap_or(config.default_namespace);
        if self.as_user.is_some() {
            config.auth_info.impersonate.clone_from(&self.as_user);
            config.auth_info.impersonate_groups = Some(self.as_groups.clone());
        }
        Ok(config)
    }

    async fn config_from(&self, mut file: Kubeconfig) -> anyhow::Result<kube::Config> {
        let names = code_list(file.contexts.iter().map(|context| &context.name), "and");
        let Some(name) = self.context.clone().filter(|name| !name.is_empty()).or(file.current_context.clone()) else {
            anyhow::bail!("the kubeconfig has no current context; choose one with --context: {names}");
        };
        let Some(context) = file.contexts.iter().find(|context| context.name == name) else {
            anyhow::bail!("the kubeconfig has no context `{name}`; its contexts are: {names}");
        };
        let cluster_name = context.context.as_ref().map(|context| &context.cluster);
        let cluster = file.clusters.iter_mut().find(|cluster| Some(&cluster.name) == cluster_name);
        let mut own_proxy = None;
        if let Some(cluster) = cluster.and_then(|named| named.cluster.as_mut()) {
            add_scheme(cluster);
            own_proxy = cluster.proxy_url.clone();
        }
        let options = KubeConfigOptions { context: Some(name), ..KubeConfigOptions::default() };
        let mut config =
            kube::Config::from_custom_kubeconfig(file, &options).await.context("cannot use the kubeconfig")?;
        let server = &config.cluster_url;
        anyhow::ensure!(
            matches!(server.scheme_str(), Some("http" | "https")) && server.host().is_some(),
            "the kubeconfig's `server` is not an http or https address"
        );

        // As in kubectl, `proxy-url` holds whatever NO_PROXY says, and the environment's proxy is never for this machine.
        let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let proxy = match own_proxy {
            None if is_local => None,
            None => config.proxy_url.as_ref().map(ToString::to_string),
            configured => configured,
        };
        let with_scheme = |proxy: String| match proxy.split_once("://") {
            None => format!("http://{proxy}"),
            Some(("socks5h", rest)) => format!("socks5://{rest}"),
            Some(_) => proxy,
        };
        config.proxy_url =
            proxy.map(|proxy| with_scheme(proxy).parse()).transpose().context("the proxy's address is not a URL")?;
        Ok(config)
    }

    /// In a `KUBECONFIG` list the first file to set something wins, and missing files are passed over.
    fn read_kubeconfig(&self) -> anyhow::Result<Option<Kubeconfig>> {
        let host: &dyn Host = &Disk::default();
        let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
        let paths: Vec<PathBuf> = match (&self.kubeconfig, listed) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(list)) => std::env::split_paths(&list).filter(|path| host.is_file(path)).collect(),
            (None, None) => std::env::home_dir()
                .map(|home| home.join(".kube/config"))
                .filter(|path| host.is_file(path))
                .into_iter()
                .collect(),
        };
        paths.iter().try_fold(None, |merged: Option<Kubeconfig>, path| {
            let blame = || format!("cannot read the kubeconfig {}", path.display());
            let file = read(path).with_context(blame)?;
            Ok(Some(match merged {
                Some(merged) => merged.merge(file).with_context(blame)?,
                None => file,
            }))
        })
    }
}

/// kubectl takes an empty field for one that is not set.
fn read(path: &Path) -> anyhow::Result<Kubeconfig> {
    // A parser's error goes on to quote the file, tokens and all.
    let first_line =
        |error: &dyn std::error::Error| anyhow::anyhow!("{}", error.to_string().lines().next().unwrap_or_default());
    let file = Kubeconfig::read_from(path).map_err(|error| first_line(&error))?;
    let mut json = serde_json::to_value(file)?;
    let drop_empty = |map: &mut Json, kept: &[&str]| {
        if let Json::Object(map) = map {
            map.retain(|key, value| value != "" || kept.contains(&key.as_str()));
        }
    };
    drop_empty(&mut json, &[]);
    for (list, part) in [("clusters", "cluster"), ("users", "user"), ("contexts", "context")] {
        for entry in json[list].as_array_mut().into_iter().flatten() {
            drop_empty(&mut entry[part], &["cluster"]);
        }
    }
    Ok(serde_json::from_value(json)?)
}

/// A bare `host:port` is taken to be https where the cluster has any setting for TLS.
fn add_scheme(cluster: &mut Cluster) {
    let uses_tls = cluster.insecure_skip_tls_verify == Some(true)
        || cluster.certificate_authority.is_some()
        || cluster.certificate_authority_data.is_some();
    if let Some(server) = cluster.server.as_mut().filter(|server| !server.contains("://")) {
        server.insert_str(0, if uses_tls { "https://" } else { "http://" });
    }
}
