//! `lsp`, through the protocol and in Neovim.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::editor::Editor;
use crate::support::example::manifest;
use crate::support::{BINARY, Folder, Run, checkout};

/// A pool with this line in its `spec`, and its class.
fn pool_with(line: &str) -> String {
    manifest(&format!("# NodePool spec\n{line}"))
}

fn codes(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic["code"].as_str().unwrap_or("not checked")).collect()
}

fn whole_file() -> Value {
    json!({"range": {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}, "context": {"diagnostics": []}})
}

/// `text` after one of the protocol's edits. It is ASCII.
fn edited(text: &str, edit: &Value) -> String {
    let offset = |end: &str| {
        let number = |name| edit["range"][end][name].as_u64().unwrap() as usize;
        text.split_inclusive('\n').take(number("line")).map(str::len).sum::<usize>() + number("character")
    };
    [&text[..offset("start")], edit["newText"].as_str().unwrap(), &text[offset("end")..]].concat()
}

/// Each offer at the `|`, with the text that it leads to.
fn offers(editor: &mut Editor, marked: &str) -> Vec<(String, String)> {
    let (before, text) = (marked.split('|').next().unwrap(), marked.replace('|', ""));
    editor.open("new.yaml", &text);
    let position =
        json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len()});
    let items = editor.about("completion", "new.yaml", json!({"position": position}));
    let offer = |item: &Value| (item["label"].as_str().unwrap().to_owned(), edited(&text, &item["textEdit"]));
    items.as_array().into_iter().flatten().map(offer).collect()
}

#[test]
fn completion_knows_the_schema_and_the_pool() {
    let folder = Folder::new(&[("pool.yaml", &pool_with("weight: 1"))]);
    let mut editor = Editor::on(&folder);
    let requirement = |key: &str, values: &str| {
        let arch = "- {key: kubernetes.io/arch, operator: In, values: [arm64]}";
        manifest(&format!("# NodePool spec.template.spec\nrequirements:\n{arch}\n- key: {key}\n  values: {values}"))
    };
    let workload =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  nodeSelector:\n    kubernetes.io/arch: |";
    let class = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  amiSelectorTerms:\n    - ";
    for (marked, offered, written, absent) in [
        (pool_with("lim|"), "limits", "  limits: \n", "template"),
        (pool_with("disruption: {consolidationPolicy: |"), "WhenEmpty", ": WhenEmpty\n", "limits"),
        (requirement("karpenter.k8s.aws/instance-gpu-name", "[|"), "t4g", "[t4g\n", "a100"),
        (requirement("karpenter.k8s.aws/instance-cpu", "['2', |]"), "4", "['2', \"4\"]", "2"),
        (requirement("karpenter.k8s.aws/instance-family", "[\"c|\"]"), "c7g", "[\"c7g\"]", "c7i"),
        (requirement("karpenter.sh/capacity-type", "\n    - |"), "spot", "- spot", "amd64"),
        (format!("{class}|"), "alias", "- alias: ", "role"),
        (format!("{class}alias: |"), "al2023@v20250915", "alias: al2023@v20250915", "custom@latest"),
        (workload.into(), "amd64", "arch: amd64", "arm64"),
    ] {
        let offers = offers(&mut editor, &marked);
        assert!(offers.iter().any(|(label, text)| label == offered && text.contains(written)), "{marked}\n{offers:?}");
        assert!(offers.iter().all(|(label, _)| label != absent), "{marked}");
    }
    assert_eq!(offers(&mut editor, "services:\n  web:\n    |"), []);
}

#[test]
fn the_snippet_is_a_sound_pool() {
    let folder = Folder::new(&[]);
    let [(_, text)] = &offers(&mut Editor::on(&folder), "node|")[..] else { panic!("one offer was expected") };
    folder.write("pool.yaml", text);
    assert_eq!(folder.lint(&[])["summary"]["objects"], 2);
    assert_eq!(folder.run(&["lint", "--fail-on", "warning"]).code, 0);
}

#[test]
fn hints_say_what_explain_says() {
    let pool = pool_with("disruption: {budgets: [{nodes: '0', schedule: '0 9 * * mon', duration: 8h}]}");
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web}]}\n";
    let folder = Folder::new(&[("pool.yaml", &pool), ("pod.yaml", pod)]);
    let explained = &folder.run(&["explain", "-o", "json"]).json()["nodePools"][0];
    let mut editor = Editor::on(&folder);
    let mut hints = |name| {
        editor.open(name, &folder.read(name));
        let hints = editor.about("inlayHint", name, whole_file());
        hints.as_array().unwrap().iter().map(|hint| hint["label"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let [whole, budget, requirement] = &hints("pool.yaml")[..] else { panic!("three hints were expected") };
    let (types, cheapest) = (explained["instanceTypes"].as_array().unwrap().len(), &explained["cheapest"][0]["name"]);
    assert!(whole.starts_with(&format!("{types} types, from {} at $", cheapest.as_str().unwrap())), "{whole}");
    assert!(budget.contains(": Mon ") && budget.ends_with("09:00 to 17:00 UTC"), "{budget}");
    assert_eq!(*requirement, format!("{} types left", explained["funnel"][1]["left"]));
    assert_eq!(hints("pod.yaml"), ["lands on default"]);
}

#[test]
fn an_ignore_comment_hides_the_finding_and_leaves_user_data_alone() {
    let user_data = "userData: |\n  #!/bin/bash\n  /etc/eks/bootstrap.sh demo";
    let text = manifest(&format!("# EC2NodeClass spec\n{user_data}"));
    let folder = Folder::new(&[("pool.yaml", &text)]);
    let mut editor = Editor::on(&folder);
    editor.open("pool.yaml", &text);
    assert_eq!(editor.diagnostics("pool.yaml").len(), 1);
    let actions = editor.about("codeAction", "pool.yaml", whole_file());
    let ignoring = edited(&text, &actions[0]["edit"]["changes"][editor.address("pool.yaml").as_str()][0]);
    assert!(ignoring.contains("]\n  userData: |\n    #!/bin/bash\n    /etc"), "{ignoring}");
    editor.change("pool.yaml", &ignoring);
    assert_eq!(editor.diagnostics("pool.yaml"), [Value::Null; 0]);
}

#[test]
fn terraform_is_checked_as_it_is_typed_with_the_baseline() {
    let module = |spec: &str| {
        format!("resource \"kubectl_manifest\" \"pool\" {{\n  yaml_body = <<YAML\n{}YAML\n}}\n", pool_with(spec))
    };
    let known = "limits: {cpus: 1}";
    let folder = Folder::new(&[("main.tf", &module(known)), (".karp.yaml", "version: 1\nbaseline: baseline.json\n")]);
    folder.run(&["lint", "--update-baseline"]).success();
    let mut editor = Editor::on(&folder);
    editor.open("main.tf", &module(&format!("{known}\nweight: 500")));
    assert_eq!(codes(&editor.diagnostics("main.tf")), ["schema/invalid-value"]);
}

#[test]
fn a_newer_edit_ends_the_renderer_and_a_skip_is_shown() {
    let helm = "#!/bin/sh\ngrep -qr second . && exit 1\necho $$ > \"$0.pid\"\nexec sleep 600\n";
    let folder = Folder::new(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: pools\nversion: 1.0.0\n"),
        ("chart/values.yaml", "weight: 1\n"),
        ("chart/templates/pool.yaml", &pool_with("weight: {{ .Values.weight }}")),
        ("bin/helm", helm),
    ]);
    std::fs::set_permissions(folder.path().join("bin/helm"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = folder.command(BINARY);
    command.arg("lsp").env("PATH", format!("{}/bin:/usr/bin:/bin", folder.path().display()));
    let mut editor = Editor::start(command.env("KARP_RENDER_TIMEOUT", "600"), folder.path(), true);
    editor.open("chart/values.yaml", "weight: 2\n");
    folder.shell("timeout 100 sh -c 'until [ -s bin/helm.pid ]; do sleep 0.05; done'");
    editor.change("chart/values.yaml", "weight: second\n");
    assert!(codes(&editor.diagnostics("chart/values.yaml")).contains(&"not checked"));
    folder.shell("! kill -0 $(cat bin/helm.pid) 2>/dev/null");
}

#[test]
fn without_a_workspace_only_the_files_own_folder_is_read() {
    let whole = pool_with("weight: 1");
    let (pool, class) = whole.split_once("---\n").unwrap();
    let home = Folder::committed(&[("a/class.yaml", class), ("b/other.yaml", "a: 1\n"), ("class.yaml", class)]);
    for (name, finds_class) in [("a/pool.yaml", true), ("b/pool.yaml", false), ("pool.yaml", false)] {
        let mut editor = Editor::start(home.command(BINARY).arg("lsp").env("HOME", home.path()), home.path(), false);
        editor.open(name, pool);
        let (line, text) = pool.lines().enumerate().find(|(_, line)| line.contains("nodeClassRef")).unwrap();
        let position = json!({"line": line, "character": text.len() - 2});
        let found = editor.about("definition", name, json!({"position": position}));
        assert_eq!(found.as_array().unwrap().len(), usize::from(finds_class), "{name}");
    }
}

#[test]
fn the_manuals_lines_for_neovim_work() {
    let manual = std::fs::read_to_string(checkout("docs/editors.md")).unwrap();
    let lines = manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::committed(&[("init.lua", lines), ("pool.yaml", &pool_with("weight: 10"))]);
    let show = "lua vim.wait(100000, function() return #vim.diagnostic.get(0) > 0 end); io.write(vim.diagnostic.get(0)[1].code)";
    let mut neovim = folder.command("nvim");
    neovim.args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "pool.yaml", "+%s/10/500/", "-c", show, "+qa!"]);
    assert_eq!(Run::of(neovim.env("XDG_STATE_HOME", folder.path()), "").stdout, "schema/invalid-value");
}
