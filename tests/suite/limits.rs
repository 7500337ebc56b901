//! Input past the limits of `docs/limits.md`, and files that cannot be read. Each run has a cap on memory and time.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::support::example::manifest;
use crate::support::{BINARY, Folder, Run, faults};

const POOL_HEAD: &str = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: big}\n";
const NEIGHBOUR: &str = "apiVersion: karpenter.kwok.sh/v1alpha1\nkind: KWOKNodeClass\nmetadata: {name: Bad}\n";

/// The caps only tell a refusal from a hang or a blow-up.
fn capped(folder: &Folder, args: &[&str]) -> Run {
    let script = r#"ulimit -d 1000000; ulimit -t 120; PATH=$PWD/bin:$PATH exec "$0" "$@""#;
    Run::of(folder.command("sh").args(["-c", script, BINARY]).args(args).env("KARP_RENDER_TIMEOUT", "1"), "")
}

/// Lints the folder beside a faulty file, which must still be checked, and gives what was skipped.
fn skips(folder: &Folder) -> Vec<String> {
    folder.write("neighbour.yaml", NEIGHBOUR);
    let run = capped(folder, &["lint", "-o", "json"]);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    let report = run.json();
    assert_eq!(faults(&report), ["neighbour.yaml:3 error schema/invalid-metadata"]);
    let text = |skip: &Value| format!("{}: {}", skip["file"].as_str().unwrap(), skip["reason"].as_str().unwrap());
    report["skipped"].as_array().unwrap().iter().map(text).collect()
}

#[track_caller]
fn assert_skipped(folder: &Folder, file: &str, reason: &str) {
    let skips = skips(folder);
    assert!(skips.iter().any(|skip| skip.starts_with(file) && skip.contains(reason)), "{skips:?}");
}

#[test]
fn deep_nesting_is_refused() {
    let block: String = (0..2_000).map(|depth| format!("{:depth$}spec:\n", "")).collect();
    for deep in [format!("spec: {}", "[".repeat(200_000)), format!("spec:\n{}a", "- ".repeat(200_000)), block] {
        assert_skipped(&Folder::new(&[("a.yaml", &format!("{POOL_HEAD}{deep}"))]), "a.yaml", "limit of 200 levels");
    }
    let (open, close) = ("[".repeat(200_000), "]".repeat(200_000));
    let json = format!(r#"{{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{{}},"spec":{open}{close}}}"#);
    assert_skipped(&Folder::new(&[("a.json", &json)]), "a.json", "limit of 200 levels");
}

#[test]
fn an_alias_bomb_is_refused() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let bomb = format!("{POOL_HEAD}a0: &a0 [x]\n{}", levels.collect::<String>());
    assert_skipped(&Folder::new(&[("a.yaml", &bomb)]), "a.yaml", "aliases expand past the limit");
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::new(&[]);
    std::fs::File::create(folder.path().join("a.yaml")).unwrap().set_len(64 << 30).unwrap();
    assert_skipped(&folder, "a.yaml", "limit of 128 MiB");
    let named = capped(&folder, &["lint", "a.yaml"]);
    assert_eq!((named.code, named.stderr.contains("a.yaml: it is larger than the limit")), (2, true));
}

#[test]
fn what_is_no_file_is_said_to_be_skipped() {
    let folder = Folder::new(&[]);
    Run::of(folder.command("mkfifo").args(["pipe.yaml", ".gitignore", "kustomization.yaml"]), "").success();
    symlink("nowhere", folder.path().join("dangling.yaml")).unwrap();
    symlink("loop.yaml", folder.path().join("loop.yaml")).unwrap();
    symlink("/dev/zero", folder.path().join("endless.yaml")).unwrap();
    let skipped: Vec<_> = skips(&folder).iter().map(|skip| skip.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(skipped, ["dangling.yaml", "endless.yaml", "kustomization.yaml", "loop.yaml", "pipe.yaml"]);
    for flag in ["--", "--config", "--baseline", "--crds", "--instance-types"] {
        let run = capped(&folder, &["lint", flag, "pipe.yaml"]);
        assert_eq!((run.code, run.stderr.contains("pipe.yaml")), (2, true), "{flag}: {run:?}");
    }
}

#[test]
fn a_renderer_that_never_ends_is_stopped() {
    for (script, reason) in [("exec sleep 600", "did not finish within the limit of 1 s"), ("exec yes", "`helm`")] {
        let folder = Folder::new(&[
            ("chart/Chart.yaml", "apiVersion: v2\nname: pools\nversion: 1.0.0\n"),
            ("chart/templates/pool.yaml", &manifest("# NodePool spec\nweight: {{ .Values.weight }}")),
            ("bin/helm", &format!("#!/bin/sh\n{script}\n")),
        ]);
        std::fs::set_permissions(folder.path().join("bin/helm"), PermissionsExt::from_mode(0o755)).unwrap();
        assert_skipped(&folder, "chart", reason);
    }
}

/// A CRD with this rule on a list, and an object with 1,000 items in it.
fn with_rule(rule: &str) -> Folder {
    let field = serde_json::json!({
        "type": "array", "items": {"type": "integer"}, "x-kubernetes-validations": [{"rule": rule}]
    });
    let crd = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: a}}\nspec:\n  \
             group: karpenter.example.com\n  names: {{kind: ExampleNodeClass}}\n  scope: Cluster\n  versions:\n  \
             - {{name: v1, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {field}}}}}}}}}\n"
    );
    let class = format!(
        "apiVersion: karpenter.example.com/v1\nkind: ExampleNodeClass\nmetadata: {{name: a}}\nspec: [{}]\n",
        "1,".repeat(1_000)
    );
    Folder::new(&[("crd.yaml", &crd), ("class.yaml", &class)])
}

#[test]
fn a_costly_or_broken_cel_rule_is_skipped() {
    let loops = "self.all(a, self.all(b, self.all(c, self.all(d, a + b + c + d >= 0))))".to_owned();
    let chain = format!("{}1 > 0", "1 + ".repeat(1_900));
    for rule in [loops, format!("{}true{}", "(".repeat(500), ")".repeat(500)), chain, "self.all(".into(), "'".into()] {
        assert_skipped(&with_rule(&rule), "class.yaml", "rule");
    }
    let nested = |depth| format!("{}true{}", "(".repeat(depth), ")".repeat(depth));
    let sum = |terms| format!("{}1 > 0", "1 + ".repeat(terms));
    for longest in [sum(23), sum(399), format!("{}true", "true && ".repeat(200)), nested(3), nested(32)] {
        assert_eq!(skips(&with_rule(&longest)), [""; 0]);
    }
}

#[test]
fn findings_grow_with_the_objects_and_not_with_their_pairs() {
    let pool = manifest("# NodePool spec\nweight: 1");
    let twins: String =
        (0..300).map(|n| pool.replacen("name: default", &format!("name: p{}", n / 2), 1) + "---\n").collect();
    let report = capped(&Folder::new(&[("a.yaml", &twins)]), &["lint", "-o", "json"]).json();
    let findings = crate::support::findings(&report);
    let places: usize = findings.iter().map(|finding| 1 + finding["related"].as_array().unwrap().len()).sum();
    assert!((300..3_000).contains(&places), "{places}");
}

#[test]
fn deep_and_endless_hcl_is_refused() {
    let many = |text: &str| text.repeat(100_000);
    let wide = format!("{}\"a\\n\"{}", "indent(9999, replace(".repeat(9), ", \" \", \"\\n\"))".repeat(9));
    for expression in [many("["), many("("), many("!") + "a", many("a ? b : "), many("1 + "), many("\"${"), wide] {
        let module = format!("resource \"kubectl_manifest\" \"karpenter\" {{\n  yaml_body = {expression}\n}}\n");
        assert_eq!(
            skips(&Folder::new(&[("nodes/main.tf", &module)])).iter().filter(|it| it.starts_with("nodes")).count(),
            1
        );
    }
}

#[test]
fn deep_and_endless_go_templates_are_refused() {
    let many = |text: &str| text.repeat(100_000);
    for (template, reason) in [
        (r#"{{ "C:\u12" }}"#.to_owned(), "bad escape"),
        (format!("{{{{ {}", many("(")) + " }}", "limit of"),
        (many("{{ if 1 }}"), "limit of"),
        (r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#.into(), "limit of"),
        ("{{ range 99999 }}{{ range 99999 }}{{ end }}{{ end }}".into(), "limit of"),
        (r#"{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ toJson $a }}"#.into(), "limit of"),
        (r#"{{ $a := list 1 }}{{ range 99 }}{{ $a = list $a $a }}{{ end }}"#.into(), "limit of"),
    ] {
        let helmfile = "releases: [{name: karpenter, chart: a/karpenter, values: [a.yaml.gotmpl]}]";
        assert_skipped(
            &Folder::new(&[("helmfile.yaml", helmfile), ("a.yaml.gotmpl", &template)]),
            "a.yaml.gotmpl",
            reason,
        );
    }
}
