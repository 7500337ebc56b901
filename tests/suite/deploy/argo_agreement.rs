//! Generated ApplicationSets, held against the Applications that Argo CD's own controller made of them.
//!
//! The controller is slow to set up, so its answers are kept in a table. `scripts/argo-answers` makes it again.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use super::released::{self, Answer};
use crate::support::api_server::ApiServer;
use crate::support::random::Random;
use crate::support::{Folder, checkout, tools};

const TABLE: &str = "testdata/answers/application-sets.jsonl";
/// Stands for the repo's address.
const REPO: &str = "https://example.com/us/fleet";

const CLUSTERS: &str = "
apiVersion: v1
kind: Secret
metadata:
  name: north
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}
  annotations: {size: large}
stringData: {name: north, server: 'https://north.invalid', config: '{}'}
---
apiVersion: v1
kind: Secret
metadata:
  name: south
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, tier: dev}
stringData: {name: South_1, server: 'https://south.invalid', config: '{}'}
";

const FILES: [(&str, &str); 6] = [
    ("clusters.yaml", CLUSTERS),
    ("sites/one/config.yaml", "id: one\nsize: 2\npool: {kind: spot}\n"),
    ("sites/two/config.yaml", "id: two\npool: {kind: reserved}\n"),
    ("sites/two/deep/config.yaml", "- {id: three, size: 1}\n- {id: four, size: 8}\n"),
    ("sites/.hidden/notes.txt", "\n"),
    ("sites/Big_Site/notes.txt", "\n"),
];

/// A generator, the parameter that tells its rows apart, and others to print. All are in the flat syntax.
const GENERATORS: [(&str, &str, &[&str]); 16] = [
    ("list: {elements: [{id: a, size: s}, {id: b}]}", "id", &["size"]),
    ("list: {elements: [{id: a, size: 1}]}", "id", &["size"]),
    ("list: {elements: [{id: a, values: {size: s}}]}", "id", &["values.size"]),
    ("{list: {elements: [{id: a, size: s}, {id: b, size: m}]}, selector: {matchLabels: {size: m}}}", "id", &["size"]),
    ("clusters: {}", "nameNormalized", &["name", "server", "project"]),
    (
        "clusters: {selector: {matchLabels: {tier: prod}}, values: {v: '<<name>>-x'}}",
        "nameNormalized",
        &["values.v", "metadata.labels.tier"],
    ),
    (
        "clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}}",
        "nameNormalized",
        &["metadata.labels.tier", "size"],
    ),
    ("git: {<<git>>, files: [{path: 'sites/*/config.yaml'}]}", "id", &["size", "path.basename", "path.filename"]),
    (
        "git: {<<git>>, files: [{path: 'sites/**/config.yaml'}, {path: '*deep*', exclude: true}]}",
        "id",
        &["pool.kind", "size"],
    ),
    (
        "git: {<<git>>, directories: [{path: 'sites/*'}]}",
        "path.basenameNormalized",
        &["path.basename", "path.filename"],
    ),
    (
        "git: {<<git>>, directories: [{path: 'sites/**'}, {path: sites/one, exclude: true}]}",
        "path.basenameNormalized",
        &["id"],
    ),
    (
        "matrix: {generators: [{list: {elements: [{site: one}]}}, {git: {<<git>>, files: [{path: 'sites/<<site>>/*.yaml'}]}}]}",
        "id",
        &["site", "size"],
    ),
    (
        "matrix: {generators: [{list: {elements: [{id: a, size: s}]}}, {list: {elements: [{size: m, more: x}]}}]}",
        "id",
        &["size", "more"],
    ),
    (
        "matrix: {generators: [{list: {elements: [{id: a}]}}, {clusters: {values: {v: '<<id>>-<<name>>'}}}]}",
        "nameNormalized",
        &["values.v"],
    ),
    (
        "merge: {mergeKeys: [id], generators: [{list: {elements: [{id: a, size: s}, {id: b, size: s}]}}, {list: {elements: [{id: b, size: m}, {id: c}]}}]}",
        "id",
        &["size"],
    ),
    (
        "merge: {mergeKeys: [size], generators: [{list: {elements: [{id: a, size: s}, {id: b, size: s}]}}, {list: {elements: [{size: s}]}}]}",
        "id",
        &["size"],
    ),
];

const PIPES: [&str; 6] = ["", "", " | default \"none\"", " | toString | upper", " | toJson", " | toString | trunc -2"];

fn application_set(number: usize, random: &mut Random) -> Value {
    let (generator, id, others) = GENERATORS[number % GENERATORS.len()];
    let (is_go, is_strict) =
        [(false, false), (true, false), (true, true), (true, false)][number / GENERATORS.len() % 4];
    let action =
        |name: &str, pipe: &str| if is_go { format!("{{{{ .{name}{pipe} }}}}") } else { format!("{{{{{name}}}}}") };
    let mut generator = generator.replace("<<git>>", &format!("repoURL: '{REPO}', revision: main"));
    for name in ["name", "site", "id"] {
        generator = generator.replace(&format!("<<{name}>>"), &action(name, ""));
    }
    let mut values: Value = others.iter().map(|name| (*name, action(name, random.pick::<&str>(&PIPES)))).collect();
    values[format!("of-{}", action(id, ""))] = "key".into();
    let source = json!({"repoURL": "charts.invalid", "chart": "karpenter", "targetRevision": "1.8.0", "helm": {"valuesObject": values}});
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": format!("set-{number}"), "namespace": "argocd"},
        "spec": {
            "goTemplate": is_go,
            "goTemplateOptions": if is_strict { vec!["missingkey=error"] } else { Vec::new() },
            "generators": [serde_yaml::from_str::<Value>(&generator).unwrap()],
            "template": {
                "metadata": {"name": format!("app-{number}-{}", action(id, ""))},
                "spec": {"project": "default", "source": source, "destination": {"server": "https://kubernetes.default.svc"}},
            },
        },
    })
}

#[test]
fn each_application_gets_the_values_that_argo_cd_gives_it() {
    let compare = |line: &str| {
        let (set, real): (Value, Answer) = serde_json::from_str(line).unwrap();
        let mut files = FILES.map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec();
        files.push(("set.yaml".into(), serde_yaml::to_string(&set).unwrap()));
        let (agreement, details) = released::compare(&files, &real);
        (agreement, format!("{}\n{details}", set["spec"]))
    };
    let table = std::fs::read_to_string(checkout(TABLE)).unwrap();
    released::judge("Argo CD", &table.lines().map(compare).collect::<Vec<_>>());
}

/// Programs that end when this is dropped.
struct Running(Vec<Child>);

impl Drop for Running {
    fn drop(&mut self) {
        for child in &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn start_argo_cd(server: &ApiServer, folder: &Folder) -> Running {
    for (kind, plural) in
        [("Application", "applications"), ("ApplicationSet", "applicationsets"), ("AppProject", "appprojects")]
    {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = json!({"name": "v1alpha1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
        let spec = json!({"group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.argoproj.io")}, "spec": spec});
        server.kubectl(&["create", "-f", "-"], &crd.to_string()).success();
    }
    std::thread::sleep(Duration::from_secs(3));
    let setup = "
        {apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
        {apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}}
        {apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: argocd}, stringData: {server.secretkey: test}}
        {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd}, spec: {}}";
    for object in setup.trim().lines().map(|line| format!("---\n{}", line.trim())).chain([CLUSTERS.to_owned()]) {
        server.kubectl(&["create", "-f", "-"], &object).success();
    }
    server.kubectl(&["config", "set-context", "--current", "--namespace=argocd"], "").success();

    let listeners = [(); 6].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [redis, repos, repo_metrics, metrics, probe, webhook] = listeners.map(|it| it.local_addr().unwrap().port());
    let programs = [
        ("redis-server", "redis-server", format!("--bind 127.0.0.1 --port {redis}")),
        (
            "argocd",
            "argocd-repo-server",
            format!(
                "--address 127.0.0.1 --port {repos} --metrics-address 127.0.0.1 --metrics-port {repo_metrics} --disable-tls --redis 127.0.0.1:{redis}"
            ),
        ),
        (
            "argocd",
            "argocd-applicationset-controller",
            format!(
                "--argocd-repo-server 127.0.0.1:{repos} --repo-server-plaintext --metrics-addr 127.0.0.1:{metrics} --probe-addr 127.0.0.1:{probe} --webhook-addr 127.0.0.1:{webhook}"
            ),
        ),
    ];
    let start = |(program, role, args): (&str, &str, String)| {
        let mut command = folder.command(tools::program(program));
        command.args(args.split(' ')).env("ARGOCD_BINARY_NAME", role).env("ARGOCD_GPG_ENABLED", "false");
        command.env("KUBECONFIG", server.kubeconfig()).env("TMPDIR", folder.path());
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    Running(programs.into_iter().map(start).collect())
}

#[test]
#[ignore = "it remakes the table; run scripts/argo-answers"]
fn remake_the_answers() {
    let (server, repo, scratch) = (ApiServer::start(), Folder::committed(&FILES), Folder::new(&[]));
    repo.shell("git branch -M main");
    let _argo_cd = start_argo_cd(&server, &scratch);
    std::thread::sleep(Duration::from_secs(10));
    let mut random = Random::new();
    let sets: Vec<_> = (0..4 * GENERATORS.len()).map(|number| application_set(number, &mut random)).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": sets}).to_string();
    server.kubectl(&["create", "-f", "-"], &list.replace(REPO, &format!("file://{}", repo.path().display()))).success();

    let items = |kind| server.kubectl(&["get", kind, "-o", "json"], "").json()["items"].as_array().unwrap().clone();
    let has_settled = |_: &usize| {
        std::thread::sleep(Duration::from_secs(2));
        items("applicationsets").iter().all(|set| set["status"]["conditions"].is_array())
    };
    (0..120).find(has_settled).expect("the controller answers each set");
    let (judged, applications) = (items("applicationsets"), items("applications"));
    let mut table = String::new();
    for set in sets {
        let name = &set["metadata"]["name"];
        let conditions =
            judged.iter().find(|it| it["metadata"]["name"] == *name).unwrap()["status"]["conditions"].clone();
        let has_failed =
            conditions.as_array().unwrap().iter().any(|it| it["type"] == "ErrorOccurred" && it["status"] == "True");
        let made = applications.iter().filter(|it| it["metadata"]["ownerReferences"][0]["name"] == *name);
        let values = made.map(|it| {
            (it["metadata"]["name"].as_str().unwrap().into(), it["spec"]["source"]["helm"]["valuesObject"].clone())
        });
        let answer: Answer = (!has_failed).then(|| values.collect());
        table += &format!("{}\n", json!([set, answer]));
    }
    std::fs::write(checkout(TABLE), table).unwrap();
}
