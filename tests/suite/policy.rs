//! The config, ignore comments, the baseline and fixes.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, checkout, example, faults};

fn pool(spec: &str) -> String {
    example::manifest(&format!("# NodePool spec\n{spec}"))
}

#[test]
fn a_slip_in_the_config_is_an_error_with_a_suggestion() {
    for (config, expected) in [
        (
            "karpenterVerison: '1.8'",
            ".karp.yaml:1:1: there is no key `karpenterVerison`; did you mean `karpenterVersion`?",
        ),
        (
            "rules:\n  schema/unknown-feild: off",
            ".karp.yaml:2:3: there is no rule or category `schema/unknown-feild`; did you mean `schema/unknown-field`?",
        ),
        ("scopes:\n  - paths: [a]", ".karp.yaml:2:5: missing field `name`"),
        ("scopes:\n  - name: a\n    contxt: b", ".karp.yaml:3:5: there is no key `contxt`; did you mean `context`?"),
        ("exclude: vendor", ".karp.yaml:1:10: invalid type"),
        ("rules: {schema: loud}", ".karp.yaml:1:17: unknown variant `loud`"),
        ("instanceTypes: nowhere.json", "`nowhere.json` does not exist"),
        ("version: 2", "expected `1`"),
    ] {
        let run = Folder::new(&[(".karp.yaml", config)]).run(&["lint"]);
        assert!(run.code == 2 && run.stderr.contains(expected), "{run:?}");
    }
}

#[test]
fn the_config_sets_release_levels_and_excludes() {
    let config = "karpenterVersion: 1.10\nexclude: [vendor/]\nrules: {schema: warning}\noverrides:\n  - paths: [dev/**]\n    rules: {schema/invalid-value: off}\n";
    let bad = pool("weight: 500");
    let report =
        Folder::new(&[(".karp.yaml", config), ("prod/a.yaml", &bad), ("dev/a.yaml", &bad), ("vendor/a.yaml", &bad)])
            .lint(&[]);
    assert_eq!(faults(&report), ["prod/a.yaml:6 warning schema/invalid-value"]);
    assert_eq!(report["summary"]["releases"][0], "Karpenter AWS 1.10");
}

#[test]
fn comments_hide_their_line_block_or_file() {
    let of = |spec| Folder::new(&[("a.yaml", &pool(spec))]).faults(&[]);
    assert!(of("weight: 500 # karp: ignore[schema/invalid-value] a reason").is_empty());
    assert!(of("# karp: ignore[schema]\ndisruption:\n  consolidateAfter: 1d").is_empty());
    assert!(of("weight: 500\n# karp: ignore-file[schema]").is_empty());
    assert_eq!(
        of("# karp: ignore[schema]\nlimits: {cpu: 100}\nweight: 500"),
        ["a.yaml:6 warning yaml/unused-ignore", "a.yaml:8 error schema/invalid-value"]
    );
}

#[test]
fn a_baseline_hides_old_findings_wherever_they_move() {
    let folder = Folder::new(&[(".karp.yaml", "baseline: base.json"), ("sub/a.yaml", &pool("weight: 500"))]);
    assert_eq!(folder.run(&["lint"]).code, 2);
    folder.run(&["lint", "--update-baseline"]).success();
    folder.write("sub/a.yaml", pool("limits: {cpu: lots}\nweight: 500"));
    let report = crate::support::Run::of(
        folder.command(crate::support::BINARY).args(["lint", "-o", "json"]).current_dir(folder.path().join("sub")),
        "",
    )
    .json();
    assert_eq!(faults(&report), ["a.yaml:6 error schema/invalid-value"]);
    assert_eq!(report["summary"]["baselined"], 1);
}

/// These files are never regenerated: they stand for what users have stored.
#[test]
fn files_of_format_version_1_still_open() {
    let report = Folder::new(&[]).lint(&[checkout("testdata/compat/v1").to_str().unwrap()]);
    assert_eq!((faults(&report), &report["summary"]["baselined"]), (vec![], &2.into()));
}

#[test]
fn the_config_baseline_and_catalog_of_release_383c8d0_still_hold() {
    let stored = checkout("testdata/compat/383c8d0");
    let folder = Folder::new(&[("empty.json", r#"{"version": 1, "findings": []}"#)]);
    assert_eq!(folder.faults(&[stored.to_str().unwrap()]), [""; 0]);
    let unhidden = folder.faults(&[stored.to_str().unwrap(), "--baseline", "empty.json"]);
    let unhidden: Vec<_> = unhidden.iter().map(|fault| fault.split_once(' ').unwrap().1).collect();
    assert_eq!(
        unhidden,
        ["error schema/invalid-value", "error nodepool/unknown-limit", "error requirements/no-instance-type"]
    );
}

#[test]
fn sarif_offers_what_was_meant_and_fix_leaves_it() {
    let manifest = example::manifest("# NodePool spec\nlimits: {'cpus': 100}");
    let folder = Folder::new(&[("nodes.yaml", &manifest)]);
    let sarif = folder.run(&["lint", "--fix", "--select", "nodepool/unknown-limit", "-o", "sarif"]).json();
    let fix = &sarif["runs"][0]["results"][0]["fixes"][0];
    assert_eq!(fix["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"], "'cpu'");
    assert_eq!(folder.read("nodes.yaml"), manifest);
}

#[test]
fn fixes_keep_everything_else_and_settle_in_one_run() {
    let text = |kind: &str, key: &str, operator: &str, value: &str| {
        let requirements =
            format!("requirements:  # why\n  - {{key: {key},   operator: '{operator}', values: [{value}]}}");
        let manifest = example::manifest(&format!(
            "# NodePool spec.template.spec\n{requirements}\n  - {{key: team, operator: In, values: [{value}]}}"
        ));
        format!("\u{feff}{}", manifest.replace("kind: NodePool", kind).replace('\n', "\r\n"))
    };
    let before = text("kind: Nodepool", "beta.kubernetes.io/instance-type", "notin", "010");
    let after = text("kind: NodePool", "node.kubernetes.io/instance-type", "NotIn", "\"010\"");
    let folder = Folder::new(&[("a.yaml", &before)]);
    let path = folder.path().join("a.yaml");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();

    let preview = folder.run(&["lint", "--fix", "--diff"]);
    assert!(
        preview.code == 1 && preview.stdout.contains("+kind: NodePool") && preview.stdout.contains("'NotIn'"),
        "{preview:?}"
    );
    assert_eq!(folder.read("a.yaml"), before);
    assert_eq!(folder.lint(&["--fix"])["summary"]["fixed"], 5);
    assert_eq!((folder.read("a.yaml"), path.metadata().unwrap().permissions().mode() & 0o777), (after.clone(), 0o640));
    assert_eq!((folder.lint(&["--fix"])["summary"]["fixed"].as_u64(), folder.read("a.yaml")), (Some(0), after));
}

#[test]
fn a_guess_is_only_suggested() {
    let text = pool("wieght: 5");
    let folder = Folder::new(&[("a.yaml", &text)]);
    assert_eq!((folder.run(&["lint", "--fix"]).code, folder.read("a.yaml")), (1, text));
}
