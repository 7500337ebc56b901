//! Which cluster to talk to, and as whom, found as kubectl finds it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use kube::config::{Cluster, Kubeconfig};
use serde_json::Value as Json;

use super::proxy;
use crate::base::text::{code_list, decode_base64};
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
    pub(super) fn config(&self) -> anyhow::Result<kube::Config> {
        let mut config = match self.read_kubeconfig()? {
            Some(file) => self.config_from(file)?,
            None if std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && self.context.is_none() => {
                kube::Config::incluster().context("cannot use the pod's service account")?
            }
            None => anyhow::bail!(
                "there is no kubeconfig; set KUBECONFIG or pass --kubeconfig (`diff --base REF` needs no cluster)"
            ),
        };
        // Requests are repeated by the rules of kubectl instead.
        config.default_retry = false;
        config.default_namespace = self.namespace.clone().unwrap_or(config.default_namespace);
        if self.as_user.is_some() {
            config.auth_info.impersonate.clone_from(&self.as_user);
            config.auth_info.impersonate_groups = Some(self.as_groups.clone());
        }
        Ok(config)
    }

    /// The client's own way from a kubeconfig reads `NO_PROXY` otherwise than kubectl does, and can fail on it.
    fn config_from(&self, file: Kubeconfig) -> anyhow::Result<kube::Config> {
        let names = code_list(file.contexts.iter().map(|context| &context.name), "and");
        let Some(name) = self.context.clone().filter(|name| !name.is_empty()).or(file.current_context.clone()) else {
            anyhow::bail!("the kubeconfig has no current context; choose one with --context: {names}");
        };
        let Some(context) = file.contexts.iter().find(|context| context.name == name) else {
            anyhow::bail!("the kubeconfig has no context `{name}`; its contexts are: {names}");
        };
        let context = context.context.clone().unwrap_or_default();
        let cluster = file.clusters.into_iter().find(|cluster| cluster.name == context.cluster);
        let mut cluster = cluster
            .and_then(|named| named.cluster)
            .with_context(|| format!("cannot use the kubeconfig: it has no cluster `{}`", context.cluster))?;
        add_scheme(&mut cluster);
        let not_an_address = "the kubeconfig's `server` is not an http or https address";
        let mut config =
            kube::Config::new(cluster.server.as_deref().unwrap_or_default().parse().context(not_an_address)?);
        let server = &config.cluster_url;
        let (Some(scheme @ ("http" | "https")), Some(host)) = (server.scheme_str(), server.host()) else {
            anyhow::bail!(not_an_address);
        };
        let proxy = proxy::choose(cluster.proxy_url.clone(), scheme, host, server.port_u16());
        config.proxy_url = proxy.map(|proxy| proxy.parse()).transpose().context("the proxy's address is not a URL")?;
        config.root_cert = authorities(&cluster).context("cannot use the kubeconfig's certificate authority")?;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
        config.disable_compression = cluster.disable_compression == Some(true);
        config.tls_server_name.clone_from(&cluster.tls_server_name);
        config.default_namespace = context.namespace.unwrap_or(config.default_namespace);
        let user = file.auth_infos.into_iter().find(|user| Some(&user.name) == context.user.as_ref());
        config.auth_info = user.and_then(|named| named.auth_info).unwrap_or_default();
        if let Some(plugin) = config.auth_info.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
            plugin.cluster = Some((&cluster).try_into()?);
        }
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

fn authorities(cluster: &Cluster) -> anyhow::Result<Option<Vec<Vec<u8>>>> {
    let host: &dyn Host = &Disk::default();
    let bundle = match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
        (Some(data), _) => decode_base64(&data.replace(char::is_whitespace, "")).context("it is not base64")?,
        (None, Some(path)) => host.bytes(Path::new(path)).with_context(|| format!("cannot read {path}"))?,
        (None, None) => return Ok(None),
    };
    let certificates = pem::parse_many(bundle)?.into_iter().filter(|block| block.tag() == "CERTIFICATE");
    Ok(Some(certificates.map(pem::Pem::into_contents).collect()))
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
