//! Reaching a cluster as kubectl does, and the right cluster for each scope.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use base64::Engine;
use serde_json::json;

use super::cluster::apply;
use super::{MANIFESTS, edited, outline};
use crate::support::api_server::ApiServer;
use crate::support::stand_in::StandIn;
use crate::support::{BINARY, Folder, Run};

fn kubeconfig(cluster: &str, user: &str) -> String {
    format!(
        "current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u, namespace: ''}}}}]\n\
         clusters: [{{name: c, cluster: {{{cluster}}}}}]\nusers: [{{name: u, user: {{{user}}}}}]\n"
    )
}

fn diff(folder: &Folder, variables: &[(&str, &str)], args: &[&str]) -> Run {
    let mut command = folder.command(BINARY);
    for name in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.env("KUBECONFIG", "config").envs(variables.iter().copied());
    Run::of(command.args(["diff", "-o", "json"]).args(args), "")
}

#[test]
fn proxies_and_contexts_lead_to_real_servers() {
    let server = ApiServer::with_crds("aws", "1.14");
    apply(&server, MANIFESTS);
    proxies_are_used(server.port);
    each_scope_has_its_cluster(&server);
    helm_removes_what_its_chart_drops(&server);
}

#[test]
fn a_dropped_connection_and_a_busy_server_are_asked_again() {
    let mut replies = vec!["", "HTTP/1.1 500 -\r\nRetry-After: 0\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"];
    replies.push("HTTP/1.1 500 -\r\nContent-Length: 9\r\nConnection: close\r\n\r\nthird try");
    let server = StandIn::replying(replies);
    let config = kubeconfig(&format!("server: '{}'", server.url()), "token: admin");
    let run = diff(&Folder::new(&[("all.yaml", MANIFESTS), ("config", &config)]), &[], &[]);
    assert!(run.code == 2 && run.stderr.contains("third try"), "{run:?}");
    assert_eq!(server.take_connections(), 3);
}

fn proxies_are_used(port: u16) {
    let (http, socks) = (StandIn::connect_proxy(port), StandIn::socks_proxy(port));
    let (url, socks_url) = (http.url(), socks.url().replace("http", "socks5"));
    let (from_environment, exempt) = (("HTTPS_PROXY", url.as_str()), ("NO_PROXY", "example.com,0.0.0.0"));
    // No proxy of the environment is for loopback. 0.0.0.0 leads there too, and is not exempt.
    for (host, own_proxy, variables, expected) in [
        ("127.0.0.1", url.as_str(), &[][..], [true, false]),
        ("127.0.0.1", &socks_url, &[], [false, true]),
        ("127.0.0.1", "", &[from_environment], [false, false]),
        ("0.0.0.0", "", &[from_environment], [true, false]),
        ("0.0.0.0", "", &[("https_proxy", &socks_url)], [false, true]),
        ("0.0.0.0", "", &[("HTTP_PROXY", &url)], [false, false]),
        ("0.0.0.0", "", &[from_environment, exempt], [false, false]),
        ("0.0.0.0", "", &[from_environment, ("no_proxy", "0.0.0.0/8")], [false, false]),
        ("0.0.0.0", "", &[from_environment, ("NO_PROXY", ", not a host , 0.0.0.0 ,")], [false, false]),
        ("0.0.0.0", &socks_url, &[from_environment, exempt], [false, true]),
    ] {
        let cluster =
            format!("server: 'https://{host}:{port}', insecure-skip-tls-verify: true, proxy-url: '{own_proxy}'");
        let folder = Folder::new(&[("all.yaml", MANIFESTS), ("config", &kubeconfig(&cluster, "token: admin"))]);
        diff(&folder, variables, &[]).success();
        assert_eq!([&http, &socks].map(|proxy| proxy.take_connections() > 0), expected, "{cluster}, {variables:?}");
    }
}

/// `east` holds the manifests.
fn each_scope_has_its_cluster(east: &ApiServer) {
    let west = ApiServer::with_crds("aws", "1.14");
    apply(&west, &edited(MANIFESTS, "24h", "48h"));
    let mut config = json!({"current-context": "east", "users": [{"name": "admin", "user": {"token": "admin"}}]});
    let named = [("east", east), ("west", &west)];
    let cluster = |server: &ApiServer| json!({"server": format!("https://127.0.0.1:{}", server.port), "insecure-skip-tls-verify": true});
    config["clusters"] = json!(named.map(|(name, server)| json!({"name": name, "cluster": cluster(server)})));
    config["contexts"] =
        json!(named.map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": "admin"}})));
    let folder =
        Folder::new(&[("east/all.yaml", MANIFESTS), ("west/all.yaml", MANIFESTS), ("config", &config.to_string())]);
    let with_scopes = |east: &str, west: &str| {
        folder.write(
            ".karp.yaml",
            format!("scopes: [{{name: east, paths: [east], {east}}}, {{name: west, paths: [west], {west}}}]"),
        );
    };

    with_scopes("context: east", "context: west");
    let plan = diff(&folder, &[], &[]).json();
    assert_eq!(
        (outline(&plan).as_str(), &plan["changes"][0]["scope"]),
        ("update NodePool/general all", &json!("west"))
    );
    diff(&folder, &[], &["--scope", "east"]).success();
    diff(&folder, &[], &["--scope", "west", "--context", "east"]).success();
    let as_one = diff(&folder, &[], &["--context", "east"]);
    assert!(as_one.code == 2 && as_one.stderr.contains("for 2 clusters"), "{as_one:?}");

    with_scopes("context: east", "");
    let skip = diff(&folder, &[], &[]).success().json()["skipped"][0].take();
    assert_eq!([&skip["file"], &skip["kind"]], ["west", "cluster"]);
    assert_eq!(diff(&folder, &[], &["--fail-on-skip"]).code, 1);

    with_scopes("", "");
    assert_eq!(diff(&folder, &[], &[]).code, 2);
}

fn helm_removes_what_its_chart_drops(server: &ApiServer) {
    server.kubectl(&["delete", "-f", "-"], MANIFESTS).success();
    let config = std::fs::read_to_string(server.kubeconfig()).unwrap();
    let chart = "apiVersion: v2\nname: pools\nversion: 1.0.0\n";
    let folder = Folder::new(&[("c/Chart.yaml", chart), ("c/templates/all.yaml", MANIFESTS), ("config", &config)]);
    folder.shell("KUBECONFIG=config HOME=$PWD/.home helm install pools c");
    server.kubectl(&["label", "nodepool", "general", "audited=yes"], "").success();
    diff(&folder, &[], &["c"]).success();
    folder.write("c/templates/all.yaml", edited(MANIFESTS, "  labels: {team: a}\n", ""));
    assert_eq!(
        diff(&folder, &[], &["c"]).json()["changes"][0]["fields"],
        json!([{"path": "metadata.labels.team", "from": "a", "to": null}])
    );
}

/// A cluster that serves NodePools, and answers a list of them with this status. It notes each request's credentials.
fn cluster(status: u16, credentials: Arc<Mutex<Vec<String>>>) -> StandIn {
    StandIn::http(move |request| {
        credentials.lock().unwrap().extend(request.headers.get("authorization").cloned());
        let failure =
            |code| (code, json!({"kind": "Status", "status": "Failure", "message": "no", "reason": "", "code": code}));
        let (status, body) = match request.target.split('?').next().unwrap() {
            "/apis" => {
                (200, json!({"groups": [{"name": "karpenter.sh", "versions": [{"groupVersion": "karpenter.sh/v1"}]}]}))
            }
            "/apis/karpenter.sh/v1" => (200, json!({"resources": [{"name": "nodepools", "kind": "NodePool"}]})),
            "/apis/karpenter.sh/v1/nodepools" if status == 200 => (200, json!({"items": []})),
            "/apis/karpenter.sh/v1/nodepools" => failure(status),
            _ => failure(404),
        };
        (status, body.to_string().into())
    })
}

fn pool_for(server: &StandIn, user: &str) -> Folder {
    let config = kubeconfig(&format!("server: '{}'", server.url()), user);
    Folder::new(&[("pool.yaml", MANIFESTS.split_once("---").unwrap().0), ("config", &config)])
}

#[test]
fn a_failure_or_a_refusal_names_what_was_asked() {
    for (status, cause) in [(502, "answered 502 when asked to"), (403, "you need the right to")] {
        let server = cluster(status, Arc::default());
        let folder = pool_for(&server, "token: t");
        for run in [diff(&folder, &[], &[]), folder.run(&["explain", "--cluster", "--kubeconfig", "config"])] {
            assert!(run.code == 2 && run.stderr.contains(&format!("{cause} list nodepools.karpenter.sh")), "{run:?}");
        }
    }
}

#[test]
fn credentials_come_from_one_run_of_a_plugin_or_from_oidc() {
    let seen = Arc::<Mutex<Vec<_>>>::default();
    let server = cluster(200, seen.clone());
    let all_were = |token: &str| {
        let seen = std::mem::take(&mut *seen.lock().unwrap());
        assert!(seen.len() > 2 && seen.iter().all(|header| *header == format!("Bearer {token}")), "{seen:?}");
    };

    let claims = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(r#"{"exp": 4102444800}"#);
    let token = format!("e30.{claims}.signature");
    let folder = pool_for(&server, &format!("auth-provider: {{name: oidc, config: {{id-token: {token}}}}}"));
    assert_eq!(outline(&diff(&folder, &[], &[]).json()), "create NodePool/general none");
    all_were(&token);

    let plugin = "token: '', exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login}";
    let folder = pool_for(&server, plugin);
    let with_plugin = |ending: &str| {
        folder.write(
            "login",
            format!("#!/bin/sh\necho run >> runs\necho '{{\"status\": {{\"token\": \"tiger-lily\"{ending}\n"),
        );
        std::fs::set_permissions(folder.path().join("login"), PermissionsExt::from_mode(0o755)).unwrap();
        diff(&folder, &[], &["--verbose"])
    };
    let passed = with_plugin("}}'");
    assert_eq!((passed.code, folder.read("runs").as_str()), (1, "run\n"));
    all_were("tiger-lily");
    let failed = [with_plugin("}}'; exit 3"), with_plugin("'")];
    assert!(failed.iter().all(|run| run.code == 2 && run.stderr.contains("credential plugin")), "{failed:?}");
    assert!(!format!("{passed:?}{failed:?}").contains("tiger-lily"));
}
