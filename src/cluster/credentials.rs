//! Runs a kubeconfig's credential plugin. The client would run it several times, and quote its output in errors.

use crate::host::{RunError, run_for_user};
use std::io::IsTerminal;
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, ensure};
use base64::Engine;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    #[serde(default)]
    token: String,
    #[serde(default)]
    client_certificate_data: String,
    #[serde(default)]
    client_key_data: String,
}

/// Puts what the user's plugin gives in the plugin's place. As in kubectl, a token or a password beside it wins.
pub(super) fn resolve(user: &mut AuthInfo) -> anyhow::Result<()> {
    let Some(plugin) = user.exec.take() else { return Ok(()) };
    if user.token.is_some() || user.token_file.is_some() || user.username.is_some() {
        return Ok(());
    }
    let status = run(&plugin)?;
    if !status.token.is_empty() {
        user.token = Some(status.token.into());
    }
    if !status.client_certificate_data.is_empty() {
        let encode = |pem: &str| base64::engine::general_purpose::STANDARD.encode(pem);
        user.client_certificate_data = Some(encode(&status.client_certificate_data));
        user.client_key_data = Some(encode(&status.client_key_data).into());
    }
    Ok(())
}

fn run(plugin: &ExecConfig) -> anyhow::Result<Status> {
    let program = plugin.command.as_deref().context("the kubeconfig's `exec` has no `command`")?;
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value")));
    tracing::info!("running the credential plugin {program}");
    // Its standard error is for the user: it may say where to log in.
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten()).envs(variables).env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() });
    let output = run_for_user(&mut command).map_err(|error| match error {
        RunError::Refused(_, status) => anyhow!("the credential plugin {program} failed ({status})"),
        error => {
            let hint = plugin.install_hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
            anyhow!("cannot run the credential plugin {program}: {error}{hint}")
        }
    })?;
    let credential: ExecCredential = serde_yaml::from_slice(&output)
        .map_err(|_| anyhow!("the credential plugin {program} did not print an ExecCredential"))?;
    let Status { token, client_certificate_data, .. } = &credential.status;
    ensure!(
        !token.is_empty() || !client_certificate_data.is_empty(),
        "the credential plugin {program} gave neither a token nor a certificate"
    );
    Ok(credential.status)
}
