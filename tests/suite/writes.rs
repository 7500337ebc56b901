//! `--fix` and `--update-baseline` lose nothing.

use std::os::unix::fs::{MetadataExt, chown, symlink};

use serde_json::Value;

use crate::support::{BINARY, Folder, Run, example};

/// `--fix` mends `in`, and leaves `In` alone.
fn pool(operator: &str) -> String {
    let requirements = format!("requirements: [{{key: kubernetes.io/os, operator: {operator}, values: [linux]}}]");
    example::manifest(&format!("# NodePool spec.template.spec\n{requirements}"))
}

#[test]
fn each_file_keeps_its_encoding_or_is_left_and_named() {
    let utf16 =
        |text: String| -> Vec<u8> { format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect() };
    let windows_1252 = [b"# \x93fast\x94 pools\n", pool("in").as_bytes()].concat();
    let folder = Folder::new(&[("c/plain.yaml", &pool("in"))]);
    folder.write("a/legacy.yaml", &windows_1252);
    folder.write("b/wide.yaml", utf16(pool("in")));
    let report = folder.lint(&["--fix"]);
    let bytes = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert_eq!([bytes("a/legacy.yaml"), bytes("b/wide.yaml")], [windows_1252, utf16(pool("In"))]);
    assert_eq!(folder.read("c/plain.yaml"), pool("In"));
    assert_eq!(report["skipped"][0]["file"], "a/legacy.yaml");
}

#[test]
fn links_and_owners_stay() {
    let folder =
        Folder::new(&[("store/a.txt", &pool("in")), ("b/nodes.yaml", &pool("in")), ("c/nodes.yaml", &pool("in"))]);
    let path = |name| folder.path().join(name);
    symlink("store/a.txt", path("a.yaml")).unwrap();
    std::fs::hard_link(path("b/nodes.yaml"), path("store/b.txt")).unwrap();
    // Only root can give a file away. For anyone else the owner to keep is their own.
    let _ = chown(path("c/nodes.yaml"), Some(4321), Some(8765));
    let owner = || path("c/nodes.yaml").metadata().map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    folder.lint(&["--fix"]);
    assert_eq!(
        ["store/a.txt", "store/b.txt", "c/nodes.yaml"].map(|name| folder.read(name)),
        [(); 3].map(|()| pool("In"))
    );
    assert!(path("a.yaml").is_symlink() && owner() == before);
}

#[test]
fn a_patch_gets_quotes_only_where_they_do_not_end_it() {
    let operation = "- {op: add, path: /spec/template/metadata, value: {labels: {shard: 7}}}";
    for (patch, is_mended) in [(format!("\"{operation}\""), false), (format!("|-\n    {operation}"), true)] {
        let kustomization =
            format!("resources: [nodes.yaml]\npatches:\n- target: {{kind: NodePool}}\n  patch: {patch}\n");
        let folder = Folder::new(&[("nodes.yaml", &pool("In")), ("kustomization.yaml", &kustomization)]);
        assert_eq!(folder.run(&["lint", "--fix"]).code, i32::from(!is_mended));
        assert_eq!(
            folder.read("kustomization.yaml"),
            kustomization.replace('7', if is_mended { "\"7\"" } else { "7" })
        );
    }
}

#[test]
fn a_baseline_keeps_the_entries_of_what_was_not_looked_at() {
    let config = "baseline: known.json\nscopes: [{name: east, paths: [east]}, {name: west, paths: [west]}]\n";
    let files_after = |args: &[&str]| {
        let folder = Folder::new(&[(".karp.yaml", config), ("east/a.yaml", &pool("in")), ("west/a.yaml", &pool("in"))]);
        folder.run(&["lint", "--update-baseline"]).success();
        folder.write("east/a.yaml", pool("In"));
        folder.run(&[&["lint", "--update-baseline"], args].concat()).success();
        let baseline: Value = serde_json::from_str(&folder.read("known.json")).unwrap();
        let entries = baseline["findings"].as_array().unwrap().iter().filter(|entry| entry["severity"] == "error");
        entries.map(|entry| entry["file"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([files_after(&[]), files_after(&["east"])], ["west/a.yaml"; 2]);
    for narrowed in [&["west"][..], &["--scope", "west"], &["--select", "labels"]] {
        assert_eq!(files_after(narrowed), "east/a.yaml west/a.yaml", "{narrowed:?}");
    }
}

#[test]
fn a_fix_that_breaks_another_use_of_the_value_is_not_made() {
    let requirements = "[{key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: [*four]}, \
                        {key: kubernetes.io/os, operator: OPERATOR, values: [linux]}]";
    let manifest = example::manifest(&format!(
        "# NodePool spec\nweight: &four 4\n# NodePool spec.template.spec\nrequirements: {requirements}"
    ));
    let folder = Folder::new(&[("nodes.yaml", &manifest.replace("OPERATOR", "in"))]);
    assert_eq!(folder.lint(&["--fix"])["summary"]["fixable"], 0);
    assert_eq!(folder.read("nodes.yaml"), manifest.replace("OPERATOR", "In"));
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repo() {
    let old = std::fs::read_to_string(crate::support::checkout("examples/old/nodes.yaml")).unwrap();
    let outside = Folder::new(&[("new.yaml", &pool("in")), ("old.yaml", &old)]);
    let folder = Folder::committed(&[("README.md", "")]);
    for name in ["new.yaml", "old.yaml"] {
        symlink(outside.path().join(name), folder.path().join(name)).unwrap();
    }
    folder.run(&["lint", "--fix"]);
    assert_eq!(folder.run(&["migrate", "--write"]).code, 1);
    assert_eq!([outside.read("new.yaml"), outside.read("old.yaml")], [pool("in"), old]);
}

#[test]
fn a_run_that_could_not_look_fails_and_leaves_the_baseline_whole() {
    let patch = "resources: [../base]\npatches:\n- {target: {kind: NodePool}, path: heavy.yaml}\n";
    let folder = Folder::new(&[
        ("base/kustomization.yaml", "resources: [nodes.yaml]\n"),
        ("base/nodes.yaml", &pool("In")),
        ("east/kustomization.yaml", patch),
        ("east/heavy.yaml", "- {op: add, path: /spec/weight, value: 900}\n"),
        ("site/kustomization.yaml", "resources: [page.yaml]\n"),
        ("site/page.yaml", "{apiVersion: v1, kind: Service, metadata: {name: page}}\n"),
    ]);
    folder.run(&["lint", "--baseline", "known.json", "--update-baseline"]).success();
    let recorded = folder.read("known.json");
    let without_tools =
        |args: &[&str]| Run::of(folder.command(BINARY).env("PATH", "/nowhere").arg("lint").args(args), "");
    let blind = without_tools(&["-o", "json", "--baseline", "known.json", "--update-baseline"]);
    assert_eq!((blind.code, &blind.json()["skipped"][0]["blind"]), (1, &true.into()));
    assert!(recorded.contains("heavy.yaml") && folder.read("known.json") == recorded);
    without_tools(&["--fail-on", "never"]).success();
    without_tools(&["site"]).success();
}

#[test]
fn a_simulation_holds_nothing_from_a_secret() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: nodes, namespace: flux}\n\
                spec: {path: ./nodes, sourceRef: {kind: GitRepository, name: flux-system}, \
                postBuild: {substituteFrom: [{kind: Secret, name: vars}]}}\n---\n\
                apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux}\nstringData: {TENANT: hushhushtenant42}\n";
    let secret = example::manifest("# NodePool spec.template\nmetadata: {labels: {tenant: \"${TENANT}\"}}");
    let open = pool("In").split("---").next().unwrap().replacen("name: default", "name: open", 1);
    let folder = Folder::committed(&[("flux.yaml", flux), ("nodes/a.yaml", &secret), ("nodes/b.yaml", &open)]);
    let run = folder.run(&["kwok", "--out", "simulation"]).success();
    let written = folder.shell("cat simulation/*") + &run.stdout;
    assert!(written.contains("name: open") && written.contains("from a Secret") && !written.contains("hushhush"));
}

#[test]
fn a_byte_order_mark_is_refused_inside_a_file_and_before_toml() {
    let folder =
        Folder::new(&[("a.yaml", &format!("{}\u{feff}# more\n", pool("In").trim_end_matches('\n').to_owned() + "\n"))]);
    assert!(folder.faults(&[])[0].ends_with("error yaml/syntax"));
    let class =
        "# EC2NodeClass spec\namiSelectorTerms: [{alias: bottlerocket@v1.40.0}]\nuserData: \"\\uFEFF[settings]\\n\"";
    assert!(crate::support::faults(&example::lint(class))[0].contains("error userdata/"));
}
