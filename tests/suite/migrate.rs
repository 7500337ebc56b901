//! `migrate`.

mod property;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::api_server::ApiServer;
use crate::support::{BINARY, Folder, Run, checkout};

const ALPHA: &str = "# The pools of the build farm.
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata:
  name: builds
spec:
  weight: 20
  # Builds come in bursts.
  ttlSecondsAfterEmpty: 90
  ttlSecondsUntilExpired: 86400  # a day
  labels: {farm: builds}
  taints:
  - {key: builds, effect: NoSchedule}
  requirements:
  - key: karpenter.sh/capacity-type  # cheap
    operator: In
    values: [spot]
  limits:
    resources:
      cpu: 400
  kubeletConfiguration:
    containerRuntime: containerd
    kubeReserved: {cpu: 1}
  providerRef:
    name: farm
---
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: tools}
spec:
  consolidation: {enabled: true}
  providerRef: {name: farm}
---
apiVersion: karpenter.k8s.aws/v1alpha1
kind: AWSNodeTemplate
metadata:
  name: farm
spec:
  amiFamily: Bottlerocket
  instanceProfile: farm-nodes
  subnetSelector:
    aws-ids: subnet-0123456789abcdef0,subnet-0123456789abcdef1
  securityGroupSelector:
    team: builds  # owned by us
";

const INLINE: &str = "apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: inline}
spec:
  provider:
    subnetSelector: {tier: private}
    securityGroupSelector: {tier: private}
";

const JOB: &str = "apiVersion: v1
kind: Pod
metadata:
  name: build
  annotations: {karpenter.sh/do-not-evict: 'true'}
spec:
  nodeSelector:
    karpenter.sh/provisioner-name: builds  # the farm
  containers: [{name: build, image: build}]
";

fn beta() -> String {
    std::fs::read_to_string(checkout("examples/old/nodes.yaml")).unwrap()
}

fn documents(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text).map(|document| Value::deserialize(document).unwrap()).collect()
}

#[test]
fn provisioners_keep_their_behaviour_and_their_comments() {
    let folder = Folder::new(&[("nodes.yaml", ALPHA), ("job.yaml", JOB)]);
    let printed = folder.run(&["migrate"]).success();
    assert_eq!([folder.read("nodes.yaml"), folder.read("job.yaml")], [ALPHA, JOB]);
    insta::assert_snapshot!(format!("{}\n=== Standard error ===\n{}", printed.stdout, printed.stderr));

    folder.run(&["migrate", "--write"]).success();
    let written = || format!("{}---\n{}", folder.read("job.yaml"), folder.read("nodes.yaml"));
    assert_eq!(written(), printed.stdout);
    assert_eq!(folder.run(&["migrate", "--write"]).success().stderr, "Nothing to convert.\n");
    assert_eq!(written(), printed.stdout);
}

#[test]
fn a_real_api_server_admits_the_results() {
    let folder = Folder::new(&[("alpha.yaml", ALPHA), ("beta.yaml", &beta()), ("inline.yaml", INLINE)]);
    let converted = folder.run(&["migrate", "--role", "nodes"]).success().stdout;
    let created = ApiServer::with_crds("aws", "1.14").kubectl(&["create", "--validate=strict", "-f", "-"], &converted);
    assert_eq!(created.success().stdout.lines().count(), 8);
}

#[test]
fn a_file_keeps_its_form() {
    let converted = Run::of(Folder::new(&[]).command(BINARY).args(["migrate", "-"]), &beta()).success().stdout;
    type Form = fn(&str) -> String;
    let forms: [(&str, Form); 5] = [
        ("windows.yaml", |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("others.yaml", |text| format!("kind:   Other\na: [1,\n  2]\n---\n{text}---\n# the end\n")),
        ("template.yaml.tpl", |text| text.replace("demo", "${cluster}").replace("58", "{{ .Values.pods }}")),
        ("apply.sh", |text| format!("set -e\nkubectl apply -f - <<'END'\n{text}END\necho done\n")),
        ("main.tf", |text| {
            let resource = |yaml: &str| {
                let body: String = yaml.lines().map(|line| format!("    {line}\n")).collect();
                format!("resource \"kubectl_manifest\" \"a\" {{\n  yaml_body = <<-YAML\n{body}  YAML\n}}\n")
            };
            text.split("---\n").map(resource).collect()
        }),
    ];
    for (name, form) in forms {
        let folder = Folder::new(&[(name, &form(&beta()))]);
        folder.run(&["migrate", "--write"]).success();
        assert_eq!(folder.read(name), form(&converted), "{name}");
    }
}

#[test]
fn what_needs_a_decision_is_named_and_left_with_all_that_depends_on_it() {
    let (pools, template) = ALPHA.rsplit_once("---\n").unwrap();
    for (from, to, named) in [
        ("  instanceProfile: farm-nodes\n", "", "class.yaml:4: decide: "),
        ("instanceProfile: farm-nodes", "launchTemplate: ours", "class.yaml:7: decide: "),
        ("Bottlerocket", "Ubuntu", "class.yaml:6: decide: "),
        ("86400", "${TTL}", "pools.yaml:10: decide: "),
        ("team: builds", "team:", "class.yaml:11: decide: "),
        ("  weight: 20", "\tweight: 20", "pools.yaml:7: decide: this is left alone: a tab is used for indentation"),
        ("  instanceProfile", "\tinstanceProfile", "class.yaml:7: decide: "),
        ("weight: 20", "weight: 200", "pools.yaml:5: decide: "),
        ("{farm: builds}", "{{ toYaml .Values.labels | nindent 4 }}", "pools.yaml:11: decide: "),
    ] {
        let files = [("pools.yaml", pools), ("class.yaml", template), ("job.yaml", JOB)];
        let files = files.map(|(name, text)| (name, text.replace(from, to)));
        let folder = Folder::new(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
        folder.write("other/nodes.yaml", beta());
        let run = folder.run(&["migrate", "--write"]);
        assert!(run.code == 1 && run.stderr.contains(named), "{to}: {run:?}");
        assert!(files.iter().all(|(name, text)| folder.read(name) == *text), "{to}");
        assert_eq!(documents(&folder.read("other/nodes.yaml"))[0]["apiVersion"], "karpenter.sh/v1");
    }
}

#[test]
fn a_patch_on_an_old_field_holds_its_base_back() {
    let patch = "resources: [../base]\npatches:\n- target: {kind: NodePool}\n  patch: |\n    \
                 - {op: replace, path: /spec/template/spec/kubelet/maxPods, value: 20}\n";
    let base = ("base/kustomization.yaml", "resources: [nodes.yaml]\n");
    let folder = Folder::new(&[("base/nodes.yaml", &beta()), base, ("dev/kustomization.yaml", patch)]);
    let run = folder.run(&["migrate", "--write"]);
    assert!(run.code == 1 && run.stderr.contains("dev/kustomization.yaml:5: decide: "), "{run:?}");
    assert_eq!(folder.read("base/nodes.yaml"), beta());
}

#[test]
fn a_role_is_taken_from_the_flag_and_lint_points_to_the_command() {
    let folder = Folder::new(&[("a.yaml", INLINE)]);
    let class = documents(&folder.run(&["migrate", "--role", "nodes"]).success().stdout).remove(1);
    assert_eq!(json!([class["metadata"]["name"], class["spec"]["role"]]), json!(["inline", "nodes"]));
    assert!(folder.run(&["lint", "--karpenter-version", "1.8"]).stdout.contains("run `kubectl karp migrate`"));
}

#[test]
fn line_ends_that_cannot_be_kept_are_named() {
    let run = Folder::new(&[("a.yaml", &beta().replace('\n', "\r"))]).run(&["migrate", "--write"]);
    assert!(run.code == 1 && run.stderr.contains("a.yaml: decide: its lines end in CR"), "{run:?}");
}

#[test]
fn it_looks_where_lint_does_and_names_a_program() {
    let program = "new CustomResource('a', { apiVersion: 'karpenter.sh/v1beta1', kind: 'NodePool' });\n";
    let folder = Folder::committed(&[("kept/nodes.yaml", &beta()), ("app/index.ts", program)]);
    folder.write(".gitignore", "kept/\nbuilt/\n");
    folder.write("built/nodes.yaml", beta());
    let run = folder.run(&["migrate", "--write"]);
    assert!(run.code == 1 && run.stderr.starts_with("app/index.ts:1: decide: "), "{run:?}");
    assert!(folder.read("kept/nodes.yaml") != beta() && folder.read("built/nodes.yaml") == beta());
}

#[test]
fn only_converted_documents_are_printed() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hushhush}\n---\n";
    let folder = Folder::new(&[("all.yaml", &format!("{secret}{}", beta()))]);
    let piped = Run::of(folder.command(BINARY).args(["migrate", "-"]), &folder.read("all.yaml"));
    for printed in [folder.run(&["migrate"]), piped] {
        let kinds: Vec<_> =
            documents(&printed.success().stdout).into_iter().map(|object| object["kind"].clone()).collect();
        assert_eq!(kinds, ["NodePool", "EC2NodeClass"]);
    }
}

#[test]
fn the_hop_limit_stays_what_the_release_gave() {
    let with_options = beta().replace("  role:", "  metadataOptions: {httpTokens: required}\n  role:");
    for (release, old, limit) in
        [("0.37", beta(), json!(2)), ("1.0", beta(), json!(null)), ("1.0", with_options, json!(2))]
    {
        let run = Folder::new(&[("a.yaml", &old)]).run(&["migrate", "--karpenter-version", release]).success();
        assert_eq!(documents(&run.stdout)[1]["spec"]["metadataOptions"]["httpPutResponseHopLimit"], limit, "{release}");
    }
}

#[test]
fn a_file_that_cannot_be_written_leaves_the_others_as_they_were() {
    let old = beta();
    let (pool, class) = old.split_once("---\n").unwrap();
    let class = format!("{class}{}", "# A remark that takes room.\n".repeat(2_000));
    let folder = Folder::new(&[("a.yaml", pool), ("b.yaml", &class)]);
    let said = folder.shell(&format!("trap '' XFSZ; ulimit -f 16; '{BINARY}' migrate --write 2>&1 || ls -A"));
    assert!(said.contains("nothing is written") && said.ends_with("\na.yaml\nb.yaml\n"), "{said}");
    assert_eq!([folder.read("a.yaml"), folder.read("b.yaml")], [pool, &class]);
}
