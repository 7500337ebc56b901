//! `diff` against a real API server, and against servers that misbehave.

use std::net::TcpListener;
use std::path::Path;

use serde_json::json;

use super::{GROUPS, MANIFESTS, edited, examples, outline};
use crate::support::api_server::ApiServer;
use crate::support::{Folder, Run, cases, checkout, example};

pub fn diff(kubeconfig: &Path, manifests: &str, args: &[&str]) -> Run {
    let folder = Folder::new(&[("all.yaml", manifests)]);
    folder.run(&[&["diff", "--kubeconfig", kubeconfig.to_str().unwrap()], args].concat())
}

pub fn apply(server: &ApiServer, manifests: &str) {
    server.kubectl(&["apply", "-f", "-"], manifests).success();
}

/// Binds `reader` to the role that the manual gives.
pub fn grant_documented_role(server: &ApiServer) {
    let page = std::fs::read_to_string(checkout("docs/cluster.md")).unwrap();
    apply(server, page.split("```yaml\n").last().unwrap().split("```").next().unwrap());
    server
        .kubectl(&["create", "clusterrolebinding", "reader", "--clusterrole", "kubectl-karp", "--user", "reader"], "")
        .success();
    assert!((0..100).any(|_| server.kubectl(&["get", "nodepools", "--context", "reader"], "").code == 0));
}

fn create_claims(server: &ApiServer, claims: impl Iterator<Item = (String, &'static str)>) {
    let claim = |(name, capacity): (String, &str)| {
        let labels = json!({"karpenter.sh/nodepool": "general", "karpenter.sh/capacity-type": capacity, "karpenter.k8s.aws/instance-family": "m5"});
        let annotations = json!({"karpenter.sh/do-not-disrupt": (name == "b").to_string()});
        let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
        json!({"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "spec": {"nodeClassRef": class, "requirements": []},
               "metadata": {"name": name, "labels": labels, "annotations": annotations}})
    };
    let list = json!({"apiVersion": "v1", "kind": "List", "items": claims.map(claim).collect::<Vec<_>>()});
    server.kubectl(&["create", "-f", "-"], &list.to_string()).success();
}

#[test]
fn changes_are_traced_to_nodes_by_a_read_only_user() {
    let server = ApiServer::with_crds("aws", "1.14");
    // The project's own CRDs have no CEL, so the rule that a pool's class kind is fixed is added here.
    let field = ["spec", "template", "spec", "nodeClassRef"].map(|name| format!("/properties/{name}")).concat();
    let path = format!("/spec/versions/0/schema/openAPIV3Schema{field}/x-kubernetes-validations");
    let patch = json!([{"op": "add", "path": path, "value": [{"rule": "oldSelf.kind == self.kind"}]}]).to_string();
    server.kubectl(&["patch", "crd", "nodepools.karpenter.sh", "--type", "json", "-p", &patch], "").success();
    let config = server.kubeconfig();
    assert_eq!(
        outline(&diff(&config, MANIFESTS, &["-o", "json"]).json()),
        "create EC2NodeClass/default none; create NodePool/general none"
    );
    apply(&server, MANIFESTS);
    create_claims(
        &server,
        [("a", "spot"), ("b", "spot"), ("c", "on-demand")].into_iter().map(|(name, kind)| (name.into(), kind)),
    );
    server.kubectl(&["annotate", "nodepool", "general", "karpenter.sh/nodepool-hash=1"], "").success();

    for args in [["--context", "reader"], ["--as", "reader"]] {
        let refused = diff(&config, MANIFESTS, &args);
        assert!(
            refused.code == 2 && refused.stderr.contains("forbidden") && !refused.stdout.contains("No changes"),
            "{refused:?}"
        );
    }
    grant_documented_role(&server);
    let read = |manifests: &str, format| diff(&config, manifests, &["--context", "reader", "-o", format]);
    assert!(read(MANIFESTS, "human").success().stdout.starts_with("No changes"));

    for (from, to, expected) in [
        ("cpu: 1000", "cpu: 1k", ""),
        ("role: node", "role: ${ROLE}", ""),
        ("  labels: {team: a}\n", "", "update NodePool/general none"),
        ("[m5, c5]", "[m5]", "update NodePool/general none"),
        ("[spot, on-demand]", "[on-demand]", "update NodePool/general some a b"),
        (
            "requirements:",
            "requirements:\n        - {key: rack, operator: Exists}",
            "update NodePool/general all a b c",
        ),
        ("echo one", "echo two", "update EC2NodeClass/default all a b c; update NodePool/general all a b c"),
        ("tier: private", "tier: other", "update EC2NodeClass/default unknown; update NodePool/general unknown"),
        ("name: general", "name: other", "delete NodePool/general all a b c; create NodePool/other none"),
        (
            "kind: EC2NodeClass, name",
            "kind: OtherNodeClass, name",
            "update NodePool/general all a b c; schema/immutable",
        ),
    ] {
        let run = read(&edited(MANIFESTS, from, to), "json");
        assert_eq!(
            (outline(&run.json()).as_str(), run.code),
            (expected, i32::from(!expected.is_empty())),
            "{from} -> {to}"
        );
    }
    let refused = edited(MANIFESTS, "kind: EC2NodeClass, name", "kind: OtherNodeClass, name");
    assert_ne!(server.kubectl(&["apply", "--dry-run=server", "-f", "-"], &refused).code, 0);

    let page = read(&edited(MANIFESTS, "      expireAfter: 24h\n", ""), "human").stdout;
    for line in ["24h -> 720h (back to the default)", "replaces 3 of 3 nodes", "at least 3 rounds", "do-not-disrupt: b"]
    {
        assert!(page.contains(line), "{line}: {page}");
    }
    assert_eq!(
        outline(&read(GROUPS, "json").json()),
        "create ConfigMap/instance-manager none; create InstanceGroup/arm none; api/not-in-cluster"
    );

    let rules = examples("api/not-in-cluster").map(|text| read(&example::manifest(&text), "json").json());
    assert_eq!(rules.map(|plan| outline(&plan).contains("api/not-in-cluster")), [true, false]);
    scheduled_budgets_set_the_pace(&config);

    create_claims(&server, (0..501).map(|number| (format!("paged-{number}"), "spot")));
    let plan = read(&edited(MANIFESTS, "24h", "12h"), "json").json();
    assert_eq!(plan["changes"][0]["nodeClaims"].as_array().unwrap().len(), 504);

    let expired =
        Folder::new(&[("config", &std::fs::read_to_string(&config).unwrap().replace("token: admin", "token: old"))]);
    let run = diff(&expired.path().join("config"), MANIFESTS, &[]);
    assert!(run.code == 2 && run.stderr.contains("credentials"), "{run:?}");

    // A list of kubeconfigs, one of them missing, and a credential plugin.
    let credential =
        r#"{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "reader"}}"#;
    let plugin =
        format!("exec: {{apiVersion: client.authentication.k8s.io/v1, command: echo, args: ['{credential}']}}");
    let users = format!("apiVersion: v1\nkind: Config\nusers: [{{name: admin, user: {{{plugin}}}}}]\n");
    let folder = Folder::new(&[("all.yaml", MANIFESTS), ("users", &users)]);
    let list = std::env::join_paths([Path::new("missing"), Path::new("users"), &config]).unwrap();
    Run::of(folder.command(crate::support::BINARY).env("KUBECONFIG", list).arg("diff"), "").success();
}

fn scheduled_budgets_set_the_pace(config: &Path) {
    let later = jiff::Timestamp::now().as_second() / 3600 + 12;
    let budgets = format!(
        "{{nodes: '2'}}, {{nodes: '0', schedule: '0 * * * *', duration: 2h}}, \
         {{nodes: '1', schedule: '0 {} * * *', duration: 1h, reasons: [Drifted]}}, {{nodes: '0', reasons: [Empty]}}",
        later % 24
    );
    let manifests = edited(&edited(MANIFESTS, "{nodes: '1'}", &budgets), "24h", "12h");
    let expected = json!([
        "2 at a time (budget 2), so at least 2 rounds",
        "blocked for 2h from `0 * * * *` (UTC), which is now",
        format!("at most 1 at a time for 1h from `0 {} * * *` (UTC)", later % 24),
        "blocked by karpenter.sh/do-not-disrupt: b",
    ]);
    assert_eq!(diff(config, &manifests, &["-o", "json"]).json()["changes"][0]["pace"], expected);
}

#[test]
fn what_was_applied_shows_no_difference() {
    let server = ApiServer::with_crds("aws", "1.14");
    server.install("instance-manager", "0.20");
    server.kubectl(&["create", "namespace", "instance-manager"], "").success();
    let good = kubectl_karp::internals::all_rules().into_iter().map(|rule| rule.good_example());
    let good = good.filter(|example| example.starts_with("# NodePool") || example.starts_with("# EC2NodeClass"));
    let is_valid = |path: &std::path::PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with("ok-");
    let cases = cases::files(&checkout("testdata/cases/instance-types")).into_iter().filter(is_valid);
    let cases = cases.map(|path| std::fs::read_to_string(path).unwrap()).filter(|text| text.contains("EC2NodeClass"));
    let is_ours = |line: &str| !line.starts_with("apiVersion:") || line.contains(" karpenter.");
    let is_plain = |text: &String| !text.contains("# file:") && !text.contains("${") && text.lines().all(is_ours);
    let all: std::collections::BTreeSet<_> =
        good.map(|example| example::manifest(&example)).chain(cases).filter(is_plain).collect();
    assert!(all.len() > 20);
    for manifests in all.iter().map(String::as_str).chain([MANIFESTS, GROUPS]) {
        server.kubectl(&["create", "-f", "-"], manifests).success();
        let run = diff(&server.kubeconfig(), manifests, &[]);
        assert!(run.code == 0 && run.stdout.starts_with("No changes"), "{manifests}\n{run:?}");
        server.kubectl(&["delete", "--wait=false", "-f", "-"], manifests).success();
    }

    apply(&server, GROUPS);
    let plan = diff(&server.kubeconfig(), &edited(GROUPS, "arch = arm64", "arch = other"), &["-o", "json"]).json();
    assert_eq!(
        outline(&plan),
        "update ConfigMap/instance-manager some; update InstanceGroup/arm all; conditionals/falls-back"
    );
    assert_eq!(plan["changes"][1]["fields"][0]["path"], "spec.eks.configuration.image");

    the_namespace_flag_places_and_narrows(&server);
    azure_classes_drift_but_for_tags(&server);
}

/// The server holds `GROUPS`.
fn the_namespace_flag_places_and_narrows(server: &ApiServer) {
    let group = edited(GROUPS.split_once("---\n").unwrap().1, "  namespace: instance-manager\n", "");
    server.kubectl(&["create", "namespace", "team"], "").success();
    server.kubectl(&["apply", "-n", "team", "-f", "-"], &group).success();
    let plan = |manifests: &str, args: &[&str]| {
        outline(&diff(&server.kubeconfig(), manifests, &[&["-o", "json"], args].concat()).json())
    };
    assert_eq!(plan(&group, &["-n", "team"]), "");
    assert_eq!(plan(&edited(&group, "maxSize: 3", "maxSize: 4"), &["-n", "team"]), "update InstanceGroup/arm none");
    assert_eq!(plan(&group, &["-n", "other"]), "create InstanceGroup/arm none");
    assert_eq!(plan(&group, &[]).matches("delete InstanceGroup/arm").count(), 2);
}

fn azure_classes_drift_but_for_tags(server: &ApiServer) {
    server.install("azure", "1.14");
    let manifests = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: general}\nspec:\n  template:\n    spec:\n      \
        nodeClassRef: {group: karpenter.azure.com, kind: AKSNodeClass, name: default}\n      requirements: []\n---\n\
        apiVersion: karpenter.azure.com/v1beta1\nkind: AKSNodeClass\nmetadata: {name: default}\n\
        spec: {osDiskSizeGB: 128, tags: {team: a}}\n";
    apply(server, manifests);
    create_claims(server, std::iter::once(("a".into(), "spot")));
    let all = "update AKSNodeClass/default all a; update NodePool/general all a";
    for (from, to, expected) in [
        ("osDiskSizeGB: 128, ", "", ""),
        ("team: a", "team: b", "update AKSNodeClass/default none"),
        ("128", "256", all),
        ("tags:", "imageFamily: AzureLinux, tags:", all),
    ] {
        let plan = diff(&server.kubeconfig(), &edited(manifests, from, to), &["-o", "json"]).json();
        assert_eq!(outline(&plan), expected, "{from} -> {to}");
    }
}

#[test]
fn a_cluster_that_cannot_be_used_is_an_error() {
    let folder = Folder::new(&[("all.yaml", MANIFESTS)]);
    let fails = |args: &[&str], cause: &str| {
        for command in [&["diff"][..], &["lint", "--cluster"]] {
            let run = folder.run(&[command, &["--request-timeout", "1s"], args].concat());
            assert!(run.code == 2 && run.stderr.contains(cause) && run.stdout.is_empty(), "{run:?}");
        }
    };
    fails(&[], "no kubeconfig");
    let unasked = folder.run(&["lint", "--context", "prod"]);
    assert!(unasked.code == 2 && unasked.stderr.contains("need `--cluster`"), "{unasked:?}");

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let cluster = format!("{{name: c, cluster: {{server: 'http://{}'}}}}", listener.local_addr().unwrap());
    let context = "{name: c, context: {cluster: c, user: u}}";
    folder.write(
        "config",
        format!("current-context: c\nclusters: [{cluster}]\ncontexts: [{context}]\nusers: [{{name: u, user: {{}}}}]\n"),
    );
    fails(&["--kubeconfig", "config", "--context", "prod"], "no context `prod`");
    fails(&["--kubeconfig", "config"], "timed out");
    drop(listener);
    fails(&["--kubeconfig", "config"], "cannot reach");
}
