//! The action's steps and the posting of a plan, against a stand-in for the forge.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::stand_in::StandIn;
use crate::support::{BINARY, Folder, Run, checkout, example, tools};

const ACTION: &str = include_str!("../../action.yml");
const MARKER: &str = "<!-- kubectl-karp plan  -->";

fn nodes(expiry: &str) -> String {
    example::manifest(&format!("# NodePool spec.template.spec\nexpireAfter: {expiry}"))
}

/// The comments of pull request 7, in GitHub's and GitLab's APIs. The token `job` is a bot's, `person` is the user 5,
/// and any other may only read.
struct Forge {
    server: StandIn,
    comments: Arc<Mutex<Vec<Value>>>,
}

impl Forge {
    fn with(comments: Vec<Value>) -> Self {
        let comments = Arc::new(Mutex::new(comments));
        let shared = comments.clone();
        let server = StandIn::http(move |request| {
            let mut comments = shared.lock().unwrap();
            let token = request.headers["authorization"].strip_prefix("Bearer ").unwrap();
            let author =
                if token == "job" { json!({"id": 1, "type": "Bot"}) } else { json!({"id": 5, "type": "User"}) };
            let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
            let is_list = ["/repos/us/fleet/issues/7/comments", "/projects/3/merge_requests/7/notes"].contains(&path);
            let body = || serde_json::from_str::<Value>(&request.body).unwrap()["body"].clone();
            let edited = match request.method.as_str() {
                "PATCH" => path.strip_prefix("/repos/us/fleet/issues/comments/"),
                "PUT" => path.strip_prefix("/projects/3/merge_requests/7/notes/"),
                _ => None,
            };
            let (status, answer) = match (request.method.as_str(), edited) {
                ("GET", _) if is_list => {
                    let page: usize = query.rsplit('=').next().unwrap().parse().unwrap();
                    (200, json!(comments.chunks(100).nth(page - 1).unwrap_or_default()))
                }
                ("GET", _) if path == "/user" && token == "person" => (200, author),
                _ if !["job", "person"].contains(&token) => (403, json!({})),
                ("POST", _) if is_list => {
                    let (id, key) = (comments.len(), if path.ends_with("notes") { "author" } else { "user" });
                    comments.push(json!({"id": id, "body": body(), key: author}));
                    (201, json!({}))
                }
                (_, Some(id)) => {
                    comments[id.parse::<usize>().unwrap()]["body"] = body();
                    (200, json!({}))
                }
                _ => (403, json!({})),
            };
            (status, answer.to_string().into())
        });
        Self { server, comments }
    }

    fn bodies(&self) -> Vec<String> {
        self.comments.lock().unwrap().iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }
}

/// A step of the action as a runner starts it, with the inputs that are given and the defaults of the others.
fn step(name: &str, folder: &Folder, runner: &Folder, inputs: &[(&str, &str)]) -> Command {
    let action: Value = serde_yaml::from_str(ACTION).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let step = steps.iter().find(|step| step["name"].as_str().unwrap().starts_with(name)).unwrap();
    let mut command = folder.command("bash");
    command.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    for (variable, expression) in step["env"].as_object().unwrap() {
        let source = expression.as_str().unwrap().split(' ').nth(1).unwrap();
        let value = match source.strip_prefix("inputs.") {
            None => "us/karp",
            Some(input) => {
                let given = inputs.iter().find(|(name, _)| *name == input).map(|(_, value)| *value);
                given.unwrap_or(action["inputs"][input]["default"].as_str().unwrap())
            }
        };
        command.env(variable, value);
    }
    command.env("GITHUB_ACTION_PATH", checkout("")).env("RUNNER_TEMP", runner.path()).env("no_proxy", "127.0.0.1");
    for (variable, file) in [("EVENT_PATH", "event.json"), ("STEP_SUMMARY", "summary.md"), ("PATH", "path")] {
        command.env(format!("GITHUB_{variable}"), runner.path().join(file));
    }
    command.env("GITHUB_REPOSITORY", "us/fleet");
    command
}

#[test]
fn a_switch_that_is_neither_true_nor_false_is_refused() {
    let folder = Folder::new(&[]);
    let check = |value| Run::of(&mut step("Check the switches", &folder, &folder, &[("fail-on-loss", value)]), "");
    check("true").success();
    let run = check("yes");
    assert!(run.code == 2 && run.stdout.contains("fail-on-loss"), "{run:?}");
}

#[test]
fn a_shallow_checkout_is_compared_with_where_it_left_the_target() {
    let nodes = |weight, role| {
        crate::support::example::manifest(&format!(
            "# NodePool spec\nweight: {weight}\n# EC2NodeClass spec\nrole: {role}"
        ))
    };
    let origin = Folder::committed(&[("nodes.yaml", &nodes(1, "first"))]);
    origin.shell("git branch -M trunk && git config uploadpack.allowAnySHA1InWant true && git checkout -qb change");
    origin.write("nodes.yaml", nodes(2, "first"));
    let head = origin.shell("git commit -qam weight && git rev-parse HEAD && git checkout -q trunk");
    origin.write("nodes.yaml", nodes(1, "second"));
    let target = origin.shell("git commit -qam role && git rev-parse HEAD");
    let event = json!({"pull_request": {"number": 7, "head": {"sha": head.trim()}, "base": {"sha": target.trim()}}});
    let run_on = |branch: &str, base: &str| {
        let (folder, runner) = (Folder::new(&[]), Folder::new(&[("event.json", &event.to_string())]));
        folder.shell(&format!("git clone -q --depth 1 --branch {branch} file://{} .", origin.path().display()));
        let mut plan = step("Plan", &folder, &runner, &[("base", base), ("fail-on-replace", "true")]);
        Run::of(plan.env("GITHUB_EVENT_NAME", "pull_request_target"), "")
    };
    for base in ["", "trunk", "origin/trunk"] {
        assert!(run_on("change", base).success().stdout.contains("spec.weight: 1 -> 2"), "{base}");
    }
    assert!(run_on("trunk", "").stdout.contains("does not hold the pull request"));
}

/// Runs the step on a pull request that turns one manifest into another. It is checked out as GitHub does it: as a
/// merge, with no history. Gives the job summary too.
fn plan(forge: &Forge, [before, after]: [&str; 2], inputs: &[(&str, &str)]) -> (Run, String) {
    let origin = Folder::committed(&[("nodes.yaml", before)]);
    origin.shell("git checkout -qb change");
    origin.write("nodes.yaml", after);
    let head = origin.shell(
        "git commit -qam change --allow-empty && git rev-parse HEAD && git checkout -q - && git merge -q --no-ff change -m merge",
    );
    let folder = Folder::new(&[]);
    folder.shell(&format!("git clone -q --depth 1 file://{} .", origin.path().display()));
    let event = json!({"pull_request": {"number": 7, "head": {"sha": head.trim()}}});
    let runner = Folder::new(&[("event.json", &event.to_string())]);
    let inputs = [inputs, &[("comment", "true"), ("token", "job")]].concat();
    let run = Run::of(step("Plan", &folder, &runner, &inputs).env("GITHUB_API_URL", forge.server.url()), "");
    (run, runner.read("summary.md"))
}

#[test]
fn workflows_are_clean_and_the_action_lints() {
    let heavy = example::manifest("# NodePool spec\nweight: 500");
    let folder = Folder::new(&[("action.yml", ACTION), ("a b/$(x).yaml", &heavy)]);
    folder.shell(&format!("cp -R '{}' . && git init -q && actionlint", checkout(".github").display()));

    let lint = |inputs: &[_]| Run::of(&mut step("Lint", &folder, &Folder::new(&[]), inputs), "");
    let run = lint(&[("paths", "a b/$(x).yaml\n"), ("karpenter-version", "1.8"), ("sarif-file", "out.sarif")]);
    assert!(run.code == 1 && run.stdout.starts_with("::error file=a b/$(x).yaml,line=6"), "{run:?}");
    assert!(folder.read("out.sarif").contains("schema/invalid-value"));

    folder.write("other/class.yaml", "apiVersion: karpenter.example.com/v1\nkind: OurNodeClass\nmetadata: {name: a}\n");
    assert_eq!(["false", "true"].map(|value| lint(&[("paths", "other"), ("fail-on-skip", value)]).code), [0, 1]);
}

#[test]
fn one_comment_follows_the_pull_request() {
    // More than a page of them, and one in which a person has pasted the marker.
    let chat =
        |id: usize| json!({"id": id, "body": if id == 3 { MARKER } else { "fine" }, "user": {"id": 9, "type": "User"}});
    let (forge, day) = (Forge::with((0..120).map(chat).collect()), nodes("24h"));
    let (run, summary) = plan(&forge, [&day, &day], &[]);
    assert!(run.code == 0 && summary.contains("No changes") && forge.bodies().len() == 120, "{run:?}");

    let (run, summary) = plan(&forge, [&day, &nodes("12h")], &[]);
    assert!(run.code == 0 && summary.contains("24h -> 12h") && run.stdout.contains("24h -> 12h"), "{run:?}");
    assert_eq!(forge.bodies()[120..], [format!("{MARKER}\n{summary}")]);

    let (run, summary) = plan(&forge, [&day, &nodes("6h")], &[("fail-on-replace", "true")]);
    assert!(run.code == 1 && summary.contains("24h -> 6h"), "{run:?}");
    assert_eq!(forge.bodies()[120..], [format!("{MARKER}\n{summary}")]);

    plan(&forge, [&day, &nodes("3h")], &[("comment-key", "east")]).0.success();
    plan(&forge, [&day, &day], &[]).0.success();
    let bodies = forge.bodies();
    assert!(matches!(&bodies[120..], [first, east] if first.contains("No changes") && east.contains("3h")));
    assert_eq!(bodies[3], MARKER);

    let (run, _) = plan(&forge, [&day, &day], &[("base", "nowhere")]);
    assert!(run.code == 2 && forge.bodies()[120].contains("could not be made"), "{run:?}");
}

#[test]
fn a_token_that_cannot_comment_leaves_the_summary_and_a_refusal_fails_the_job() {
    let (forge, day) = (Forge::with(Vec::new()), nodes("24h"));
    let (run, summary) = plan(&forge, [&day, &nodes("12h")], &[("token", "fork")]);
    assert!(run.code == 0 && run.stdout.contains("::warning::") && summary.contains("24h -> 12h"), "{run:?}");
    assert!(forge.bodies().is_empty());

    let immutable = day.replacen("kind: EC2NodeClass,", "kind: OtherNodeClass,", 1);
    assert_eq!(["error", "never"].map(|level| plan(&forge, [&day, &immutable], &[("fail-on", level)]).0.code), [1, 0]);
}

/// One list of commands from the manual's recipe.
fn gitlab_script(pointer: &str) -> String {
    let page = std::fs::read_to_string(checkout("docs/ci.md")).unwrap();
    let recipe = page.split("```yaml\n").find(|block| block.contains("karp-plan:")).unwrap().split("```").next();
    let recipe: Value = serde_yaml::from_str(recipe.unwrap()).unwrap();
    let lines = recipe.pointer(pointer).unwrap().as_array().unwrap().iter().filter_map(Value::as_str);
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_recipe_for_gitlab_keeps_one_note() {
    let script = gitlab_script("/karp-plan/script").replace("/opt/karp/", &checkout("").display().to_string());

    let (forge, folder) = (Forge::with(Vec::new()), Folder::committed(&[("nodes.yaml", &nodes("24h"))]));
    let variables = [
        ("CI_API_V4_URL", &*forge.server.url()),
        ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD"),
        ("KARP_TOKEN", "person"),
        ("no_proxy", "127.0.0.1"),
    ];
    for expiry in ["12h", "6h"] {
        folder.write("nodes.yaml", nodes(expiry));
        Run::of(folder.command("bash").args(["-ec", &script]).envs(variables), "").success();
        assert!(matches!(&forge.bodies()[..], [only] if only.contains(&format!("24h -> {expiry}"))));
    }
}

#[test]
fn a_release_is_downloaded_and_anything_else_is_built() {
    let made = Folder::new(&[]);
    for program in ["kubectl-karp", "kubectl_complete-karp", "tools/cargo"] {
        made.write(program, format!("#!/bin/sh\necho {program} \"$@\"\n"));
        std::fs::set_permissions(made.path().join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut release = made.command(checkout("scripts/release"));
    let archive = Run::of(release.args(["archive", "dist"]).env("KARP_BINARIES", made.path()), "").success().stdout;
    let (tag, dist) = (concat!("v", env!("CARGO_PKG_VERSION")), made.path().join("dist"));
    let server = StandIn::http(move |request| {
        let name = request.target.strip_prefix(&format!("/us/karp/releases/download/{tag}/"));
        name.and_then(|name| std::fs::read(dist.join(name)).ok()).map_or((404, Vec::new()), |bytes| (200, bytes))
    });
    let others = std::env::split_paths(tools::search_path()).filter(|folder| !folder.join("kubectl-karp").exists());
    let path = std::env::join_paths([made.path().join("tools")].into_iter().chain(others)).unwrap();
    let install = |release| {
        let runner = Folder::new(&[]);
        let mut command = step("Install", &made, &runner, &[("release", release)]);
        (Run::of(command.env("PATH", &path).env("GITHUB_SERVER_URL", server.url()), ""), runner)
    };

    let (run, runner) = install(tag);
    assert_eq!(run.success().stdout, "");
    let installed = Path::new(runner.read("path").trim()).join(Path::new(BINARY).file_name().unwrap());
    assert_eq!(Run::of(&mut made.command(installed), "").stdout, "kubectl-karp\n");
    for unreleased in ["main", "v9.9.9"] {
        assert!(install(unreleased).0.success().stdout.contains("tools/cargo install --locked --path"));
    }

    let (repo, bin) = (format!("{}/us/karp", server.url()), made.path().join("bin"));
    let recipe = gitlab_script("/default/before_script");
    let line = recipe.lines().find(|line| line.contains("scripts/install")).unwrap();
    let line = line.replace("/opt/karp/", &checkout("").display().to_string()).replace("/usr/local/bin", "bin");
    let mut job = made.command("sh");
    job.args(["-ec", &line.replace("REPO_URL", &repo).replace("TAG", tag)]).env("no_proxy", "127.0.0.1");
    Run::of(&mut job, "").success();
    assert_eq!(Run::of(&mut made.command(bin.join("kubectl-karp")), "").stdout, "kubectl-karp\n");

    let package: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    let targets = package["package"]["metadata"]["binstall"]["overrides"].as_table().unwrap();
    let system = std::env::consts::OS.replace("macos", "darwin");
    let (_, ours) =
        targets.iter().find(|(it, _)| it.starts_with(std::env::consts::ARCH) && it.contains(&system)).unwrap();
    let address = ours["pkg-url"].as_str().unwrap().replace("{ repo }", &repo).replace("v{ version }", tag);
    made.shell(&format!(
        "curl -fs --noproxy '*' '{}' | tar -tz kubectl-karp",
        address.replace("{ name }", "kubectl-karp")
    ));

    std::fs::write(archive.trim(), "something else").unwrap();
    let (run, _) = install(tag);
    assert!(run.code == 1 && run.stderr.contains("does not match its published checksum"), "{run:?}");
}
