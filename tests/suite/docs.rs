//! The docs say what the binary does.

use std::path::PathBuf;

use crate::support::dump;
use crate::support::{Folder, Run, cases, checkout};

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    cases::files(&checkout("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([checkout("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// A git repo with the bundled examples, and with each file that a command in the docs names.
fn playground() -> Folder {
    let folder = Folder::new(&[]);
    let script = r#"cp -R "$0/examples" . && cp -R examples/manifests . && cp examples/broken/gpu.yaml manifests && cp "$0"/testdata/listings/aws-types.json types.json &&
        cp "$0"/testdata/listings/aws-zones.json zones.json && cp "$0"/testdata/listings/azure-skus.json skus.json &&
        git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start && git update-ref refs/remotes/origin/main HEAD"#;
    Run::of(folder.command("sh").args(["-c", script]).arg(checkout("")), "").success();
    folder.write("prices.json", r#"{"PriceList": []}"#);
    let spot = r#"{"AvailabilityZone": "eu-central-1a", "InstanceType": "m7i.xlarge", "ProductDescription": "Linux/UNIX", "SpotPrice": "0.08"}"#;
    folder.write("spot.json", format!(r#"{{"SpotPriceHistory": [{spot}]}}"#));
    folder.write("dump.yaml", dump::list(dump::machine("node", "general", 2)));
    folder
}

#[test]
fn generated_files_are_current() {
    let folder = Folder::new(&[]);
    folder.run(&["schema", "export", "--out", "."]).success();
    let printed = |args: &[&str]| folder.run(args).success().stdout;
    for (path, current) in [
        ("docs/rules.md", printed(&["rules", "-o", "markdown"])),
        ("completions/kubectl-karp.bash", printed(&["completion", "bash"])),
        ("completions/_kubectl-karp", printed(&["completion", "zsh"])),
        ("completions/kubectl-karp.fish", printed(&["completion", "fish"])),
        ("completions/_kubectl-karp.ps1", printed(&["completion", "powershell"])),
        ("schemas/karp-config.json", folder.read("karp-config.json")),
    ] {
        assert!(
            std::fs::read_to_string(checkout(path)).unwrap() == current,
            "{path} is out of date: run scripts/generate"
        );
    }
}

/// A `console` block with the output that its commands really have, on both streams.
fn replayed(block: &str, folder: &Folder) -> String {
    let mut session = String::new();
    for command in block.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let run = Run::of(folder.command("bash").args(["-c", &format!("exec 2>&1; {command}")]), "");
        session += &format!("$ {command}\n{}", run.stdout);
    }
    session
}

/// Like the snapshots, the pages and the pictures are rewritten with `INSTA_UPDATE=always`.
fn is_updating() -> bool {
    std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always")
}

#[test]
fn shown_output_is_real() {
    let mut sessions = 0;
    for (path, page) in pages().filter(|(_, page)| page.contains("```console\n")) {
        let (folder, mut current) = (playground(), page.clone());
        for block in blocks(&page, "console") {
            let real = replayed(block, &folder);
            if is_updating() {
                current = current.replacen(&format!("{block}```"), &format!("{real}```"), 1);
                std::fs::write(&path, &current).unwrap();
            } else {
                assert_eq!(real, block, "{}", path.display());
            }
            sessions += 1;
        }
    }
    assert!(sessions > 0);
}

#[test]
fn commands_run() {
    for (path, page) in pages() {
        let folder = playground();
        for command in blocks(&page, "sh").flat_map(str::lines).filter(|line| line.starts_with("kubectl karp ")) {
            let run = Run::of(folder.command("bash").args(["-c", command]), "");
            // The playground has no cluster. The `diff` tests run these against one.
            let wants_cluster = run.stderr.contains("kubeconfig") && !run.stderr.contains("Usage:");
            assert!(run.code < 2 || wants_cluster, "{}: {command}: {}", path.display(), run.stderr);
        }
    }
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains(':')) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn the_pictures_show_real_output() {
    let plan = "git apply examples/plan/arm64.patch && kubectl karp diff examples/plan --base HEAD";
    for (name, script) in [("finding", "kubectl karp lint examples/broken"), ("plan", plan)] {
        let folder = playground();
        let run = Run::of(
            folder.command("bash").args(["-c", &format!("COLUMNS=100; export COLUMNS; {script} --color always")]),
            "",
        );
        let command = script.rsplit("&& ").next().unwrap();
        let picture = anstyle_svg::Term::new().render_svg(&format!("$ {command}\n{}", run.stdout));
        let path = checkout(&format!("docs/pictures/{name}.svg"));
        if is_updating() {
            std::fs::write(&path, &picture).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == picture, "{name}.svg is out of date: run scripts/generate");
    }
}
