//! A run stays in its repo and off the network, whatever the repo names.

use std::net::TcpListener;

use crate::support::fixture::{Fixture, skips};
use crate::support::{Folder, example};

const PRIVATE: &str = "words-of-another-folder";

const CHART: &str = "
    # file: chart/Chart.yaml
    {apiVersion: v2, name: nodes, version: 1.0.0}
    # file: chart/values.yaml
    note: none
    # file: chart/templates/nodes.yaml
    # NodePool spec.template
    metadata: {annotations: {a: {{ .Values.note | quote }}, b: {{ .Files.Get \"note.txt\" | quote }} }}";

/// Fails if the plan or a finding shows the private words, after `script` has made the repo name their folder as `$OUT`.
#[track_caller]
fn stays_inside(script: &str) -> Fixture {
    let pool = example::manifest(&format!("# NodePool spec.template\nmetadata: {{annotations: {{a: {PRIVATE}}}}}"));
    let outside =
        Folder::new(&[("note.txt", PRIVATE), ("values.yaml", &format!("note: {PRIVATE}")), ("pool.yaml", &pool)]);
    let repo = Fixture::new(CHART);
    repo.commit();
    repo.shell(&format!("OUT={}; echo {PRIVATE} >.git/token; {script}", outside.path().display()));
    for args in [&["diff", "--base", "HEAD", "-o", "json"][..], &["lint"], &["explain", "-o", "json"]] {
        let run = repo.run(args);
        assert!(!format!("{run:?}").contains(PRIVATE), "{run:?}");
    }
    repo
}

fn application(helm: &str) -> String {
    let source = format!("{{repoURL: 'https://example.com/us/fleet', path: chart, helm: {helm}}}");
    format!(
        "echo \"{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: a}}, spec: {{source: {source}}}}}\" >app.yaml"
    )
}

#[test]
fn a_file_inside_the_repo_shows_in_a_plan() {
    let repo = Fixture::new(CHART);
    repo.commit();
    repo.write("chart/note.txt", PRIVATE);
    assert!(repo.run(&["diff", "--base", "HEAD", "-o", "json"]).stdout.contains(PRIVATE));
}

#[test]
fn helm_is_shown_no_link_that_leads_out() {
    stays_inside("ln -s $OUT/note.txt chart/note.txt");
    stays_inside("ln -s ../.git/token chart/note.txt");
    stays_inside("ln -s $OUT/values.yaml chart/values-prod.yaml");
}

#[test]
fn a_deployer_is_not_followed_out() {
    stays_inside(&application("{fileParameters: [{name: note, path: ../../../../../../..$OUT/note.txt}]}"));
    stays_inside(&application("{fileParameters: [{name: note, path: ../.git/token}]}"));
    stays_inside(&application("{valueFiles: [../../../../../../..$OUT/values.yaml]}"));
}

#[test]
fn a_link_or_a_resource_outside_is_a_skip() {
    let skipped = |script| skips(&stays_inside(script).lint(&[]));
    assert_eq!(skipped("ln -s $OUT more"), ["more unreadable"]);
    assert_eq!(
        skipped("mkdir more; echo \"Resources: [$OUT/pool.yaml]\" >more/kustomization.yaml"),
        ["more/kustomization.yaml unrendered"]
    );
}

#[test]
fn the_config_names_no_file_outside_and_a_flag_may() {
    let repo = stays_inside("echo \"instanceTypes: $OUT/note.txt\" >.karp.yaml");
    let run = repo.run(&["lint"]);
    assert!(run.code == 2 && run.stderr.contains("outside the repo"), "{run:?}");

    let crds = Folder::new(&[("crds.yaml", &repo.run(&["schema", "crds", "aws", "1.14"]).stdout)]);
    Fixture::new(CHART).run(&["lint", "--crds", crds.path().to_str().unwrap()]).success();
}

#[test]
fn no_renderer_asks_an_address_that_the_repo_names() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = format!("http://{}/file.yaml", listener.local_addr().unwrap());
    let transformer =
        format!("{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{address}'}}");
    let overlay = |more: &str| ("nodes/kustomization.yaml", format!("resources: [nodes.yaml]\n{more}"));
    for (name, text) in [
        ("chart/values.schema.json", format!(r#"{{"$schema": "{address}"}}"#)),
        ("chart/values.schema.json", format!(r#"{{"items": [{{"$\u0072ef": "{address}"}}]}}"#)),
        overlay(&format!("Patches: [{{Path: '{address}'}}]")),
        overlay(&format!("configMapGenerator: [{{name: a, files: ['key={address}']}}]")),
        overlay(&format!("transformers: [\"{transformer}\"]")),
        overlay("transformers: [transformer.yaml]"),
    ] {
        let repo = Fixture::new(CHART);
        repo.write("nodes/nodes.yaml", example::manifest("# NodePool spec\nweight: 1"));
        repo.write("nodes/transformer.yaml", &transformer);
        repo.write(name, &text);
        let report = repo.lint(&[]);
        assert!(listener.accept().is_err(), "{text}");
        assert!(!report["skipped"].as_array().unwrap().is_empty(), "{text}");
    }
}

#[test]
fn huge_list_indices_in_helm_parameters_are_refused() {
    let repo = Fixture::new(CHART);
    repo.shell(&application("{parameters: [{name: 'a[65000][65000][65000]', value: b}]}"));
    assert_eq!(skips(&repo.lint(&[])), ["app.yaml limit"]);
}
