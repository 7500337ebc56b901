//! The arguments that say what to read, which every command on manifests shares.

use std::path::PathBuf;

use anyhow::Context;

use crate::config::Settings;
use crate::k8s::provider::{Provider, Release};
use crate::load::Request;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files or folders, or `-` for standard input.
    #[arg(value_name = "PATH", default_value = ".")]
    pub(super) paths: Vec<PathBuf>,
    /// The provider. Default: from each object's node class.
    #[arg(long, value_enum, value_name = "NAME", help_heading = HEADING)]
    provider: Option<Provider>,
    /// The provider's release. Default: the config's, else what the repo pins, else the newest that fits.
    #[arg(long, value_name = "X.Y", help_heading = HEADING)]
    karpenter_version: Option<Release>,
    /// The cluster's Kubernetes version, for the AMI families that it no longer has.
    #[arg(long, value_name = "X.Y", help_heading = HEADING)]
    kubernetes_version: Option<Release>,
    /// Validate against these CRDs, a file or a folder, instead of the bundled schemas.
    #[arg(long, value_name = "PATH", help_heading = HEADING)]
    crds: Vec<PathBuf>,
    /// Use this catalog: an imported one, or a KWOK instance-types file.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    instance_types: Option<PathBuf>,
    /// The config. Default: the nearest .karp.yaml.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    config: Option<PathBuf>,
    /// A value for a placeholder such as ${NAME}.
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment, help_heading = HEADING)]
    variables: Vec<(String, String)>,
    /// Work only on the clusters whose name matches, as in `prod-*`. `scopes` lists the names.
    #[arg(long = "scope", value_name = "GLOB", help_heading = HEADING)]
    scopes: Vec<String>,
    /// Let Kustomize fetch remote bases.
    #[arg(long, help_heading = HEADING)]
    remote_bases: bool,
    /// Let Helm pull the charts that deployers name in registries, and render them.
    #[arg(long, help_heading = HEADING)]
    remote_charts: bool,
    /// Read only the named files, not the rest of their scope.
    #[arg(long, help_heading = HEADING)]
    no_context: bool,
}

const HEADING: &str = "Input";

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

/// A request for these paths, with the config that is named or else nearest. `files` are those that flags name.
pub fn request_for(paths: Vec<PathBuf>, config: Option<PathBuf>, files: &[PathBuf]) -> anyhow::Result<Request> {
    let cwd = std::env::current_dir().context("cannot tell the working folder")?;
    Request::new(cwd, paths, config.as_deref(), files, &crate::check::rule_names())
}

impl InputArgs {
    pub fn request(self) -> anyhow::Result<Request> {
        self.request_with(None)
    }

    /// `named` is one more file that the command line names, and that may lie outside the repo.
    pub fn request_with(self, named: Option<&PathBuf>) -> anyhow::Result<Request> {
        let flags = Settings {
            provider: self.provider,
            karpenter_version: self.karpenter_version,
            kubernetes_version: self.kubernetes_version,
            crds: self.crds,
            instance_types: self.instance_types,
            variables: self.variables.into_iter().collect(),
            ..Settings::default()
        };
        let files: Vec<_> = flags.crds.iter().chain(&flags.instance_types).chain(named).cloned().collect();
        Ok(Request {
            flags,
            scopes: self.scopes,
            remote_bases: self.remote_bases,
            remote_charts: self.remote_charts,
            context: !self.no_context,
            ..request_for(self.paths, self.config, &files)?
        })
    }
}
