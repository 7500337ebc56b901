//! Output that people read: folding, notes, statistics, and the skips that a baseline accepts.

use crate::support::Folder;
use crate::support::example::manifest;

/// Ten pools with the same warning and the same note. The first has an error too.
fn flood() -> Folder {
    let folder = Folder::new(&[]);
    for n in 0..10 {
        let weight = if n == 0 { 500 } else { n };
        let example = format!(
            "# NodePool spec\nweight: {weight}\nlimits: {{cpus: 1}}\n# EC2NodeClass spec\namiSelectorTerms: [{{alias: al2023@latest}}]"
        );
        folder.write(&format!("{n}.yaml"), manifest(&example).replace("default", &format!("team-{n}")));
    }
    folder
}

#[test]
fn equal_findings_fold_and_the_error_comes_last() {
    let folder = flood();
    insta::assert_snapshot!(folder.run(&["lint"]).stdout);
    assert_eq!(folder.run(&["lint", "--notes"]).stdout.matches("[{alias: al2023@latest}]").count(), 10);
}

#[test]
fn statistics_count_each_rule() {
    let run = flood().run(&["lint", "--statistics"]);
    let table =
        " 1  error    schema/invalid-value\n10  warning  nodepool/unknown-limit\n10  note     nodeclass/ami-latest\n";
    assert_eq!((run.code, run.stdout.as_str()), (1, table));
    assert!(Folder::new(&[]).run(&["lint", "--statistics"]).stderr.contains("Nothing was checked"));
}

#[test]
fn a_baseline_accepts_the_deployers_that_it_has_seen_and_no_more() {
    let application = |name: &str| {
        let source = format!("{{repoURL: 'https://example.com/them/{name}', path: {name}}}");
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec: {{source: {source}}}\n"
        )
    };
    let folder = Folder::new(&[("nodes.yaml", &manifest("# NodePool spec\nweight: 1"))]);
    let gate = |more: &[&str]| folder.run(&[&["lint", "--fail-on-skip", "--baseline", "accepted.json"], more].concat());
    for name in ["a", "b"] {
        folder.write(&format!("{name}.yaml"), application(name));
    }
    assert_eq!(folder.run(&["lint", "--fail-on-skip"]).code, 1);
    assert!(gate(&["--update-baseline"]).success().stdout.contains("The baseline accepts 1 part as not checked."));
    folder.shell("rm a.yaml");
    gate(&[]).success();
    gate(&["--update-baseline", "nodes.yaml", "--no-context"]).success();
    gate(&[]).success();
    folder.write("c.yaml", application("c"));
    assert_eq!(gate(&[]).code, 1);
}

#[test]
fn a_harmless_change_is_called_so() {
    let folder = Folder::committed(&[("nodes.yaml", &manifest("# NodePool spec\nweight: 1"))]);
    folder.write("README.md", "Our nodes.\n");
    let said = folder.run(&["lint", "--base", "HEAD"]).success().stdout;
    assert_eq!(said, "The change reaches no Karpenter or instance-manager object.\n");
}
