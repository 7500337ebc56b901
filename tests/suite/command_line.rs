//! Exit codes, inputs and terminal manners.

use std::process::Stdio;

use crate::support::{BINARY, Folder, Run, example, faults};

fn broken() -> String {
    example::manifest("# NodePool spec\nweight: 500")
}

#[test]
fn exit_codes_tell_findings_from_failures() {
    let folder = Folder::new(&[
        ("a/bad.yaml", &broken()),
        ("b/odd.yaml", &example::manifest("# NodePool spec\nweight: 1\nweight: 2")),
    ]);
    for (args, code) in [
        ("a", 1),
        ("a --fail-on never", 0),
        ("a --ignore schema", 0),
        ("a --select labels,userdata", 0),
        ("a --ignore schema --select schema/invalid-value", 1),
        ("b", 0),
        ("b --fail-on warning", 1),
        ("missing", 2),
        ("a --select shema", 2),
        ("a --crds b", 2),
        ("a --karpenter-version latest", 2),
    ] {
        let run = folder.run(&[&["lint"], &args.split(' ').collect::<Vec<_>>()[..]].concat());
        assert_eq!(run.code, code, "{args}: {run:?}");
    }
}

#[test]
fn unrelated_files_pass_and_an_empty_run_says_so() {
    let folder = Folder::new(&[("broken.yaml", "a: [\n"), ("values.yaml", "karpenter:\n\tenabled: true\n")]);
    assert!(folder.run(&["lint"]).success().stdout.starts_with("Nothing was checked"));
}

#[test]
fn a_syntax_error_leaves_the_other_documents_checked() {
    let text = format!("apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: x\n---\n{}", broken());
    let report = Run::of(Folder::new(&[]).command(BINARY).args(["lint", "-o", "json", "-"]), &text).json();
    assert_eq!(faults(&report), ["<stdin>:3 error yaml/syntax", "<stdin>:10 error schema/invalid-value"]);
}

#[test]
fn colour_width_and_quiet_are_honoured() {
    let folder = Folder::new(&[("bad.yaml", &broken())]);
    let output = |args: &[&str], variable: (&str, &str)| {
        Run::of(folder.command(BINARY).arg("lint").args(args).envs([variable]), "").stdout
    };
    assert!(output(&["--color", "always"], ("NO_COLOR", "1")).contains('\x1b'));
    assert!(output(&[], ("CLICOLOR_FORCE", "1")).contains('\x1b'));
    assert!(!output(&[], ("NO_COLOR", "1")).contains('\x1b'));
    assert!(output(&[], ("COLUMNS", "44")).lines().all(|line| line.chars().count() <= 44));
    assert!(output(&[], ("A", "")).contains("Checked 2 objects from 1 file against Karpenter AWS 1."));
    assert_eq!(output(&["-q", "-o", "short"], ("A", "")).lines().count(), 1);
    folder.write("other.yaml", "apiVersion: karpenter.example.com/v1\nkind: ExampleNodeClass\nmetadata: {name: a}\n");
    assert!(output(&["-q", "-o", "short"], ("A", "")).contains("skipped: other.yaml"));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_says_nothing() {
    let folder = Folder::new(&[("bad.yaml", &broken())]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command(BINARY).arg("lint").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let folder = Folder::new(&[]);
    for n in 0..120 {
        folder.write(
            &format!("team-{}/{n}.yaml", n % 7),
            broken().replace("name: default", &format!("name: n{}", n % 50)),
        );
    }
    let output = |threads| {
        Run::of(folder.command(BINARY).args(["lint", "-o", "json"]).env("RAYON_NUM_THREADS", threads), "").stdout
    };
    assert!(output("1").contains("team-6/") && output("1") == output("2") && output("1") == output("8"));
}

#[test]
fn a_skip_is_counted_and_fails_only_when_asked() {
    let folder = Folder::new(&[("a.yaml", &example::manifest("# EC2NodeClass spec\nrole: ${ROLE}"))]);
    let codes = || [&["lint"][..], &["lint", "--fail-on-skip"]].map(|args| folder.run(args).code);
    assert_eq!(codes(), [0, 0]);
    assert!(!folder.run(&["lint"]).stdout.contains("Not checked"));

    folder.write("b.yaml", "apiVersion: karpenter.example.com/v1\nkind: OurNodeClass\nmetadata: {name: a}\n");
    folder.write(
        "c.yaml",
        example::manifest(&format!("# NodePool spec\nlimits: {}{}", "[".repeat(300), "]".repeat(300))),
    );
    assert_eq!(folder.lint(&["--ignore", "references"])["summary"]["skipped"], 2);
    assert!(folder.run(&["lint"]).stdout.contains(" Not checked: 2 parts (1 not supported, 1 past a limit)."));
    std::fs::remove_file(folder.path().join("c.yaml")).unwrap();
    assert_eq!(codes(), [0, 1]);
    folder.write(".karp.yaml", "failOnSkip: true");
    assert_eq!(codes(), [1, 1]);
}

#[test]
fn verbose_tells_files_programs_and_scopes_on_standard_error() {
    let folder = Folder::new(&[
        ("east/kustomization.yaml", "resources: [nodes.yaml]\nnameSuffix: ''\nlabels: [{pairs: {site: east}}]\n"),
        ("east/nodes.yaml", &broken()),
        ("notes.yaml", "a: b\n"),
    ]);
    let [plain, verbose] = [&["lint"][..], &["lint", "-v"]].map(|args| folder.run(args));
    assert_eq!((&plain.stdout, plain.stderr.as_str()), (&verbose.stdout, ""));
    for told in ["east/nodes.yaml", "notes.yaml", "kustomize build", "scope "] {
        assert!(verbose.stderr.contains(told), "{told}: {}", verbose.stderr);
    }
}

#[test]
fn maintainers_commands_work_and_are_not_in_the_help() {
    let folder = Folder::new(&[]);
    let help = folder.run(&["schema", "--help"]).stdout;
    assert!(help.contains("  export ") && !help.contains("  crds ") && !help.contains("  import "), "{help}");
    assert!(folder.run(&["schema", "crds", "aws", "1.14"]).success().stdout.contains("nodepools.karpenter.sh"));
}
