//! How long an edit waits for its diagnostics, and what the server holds after many.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::measure::{command, measure};
use crate::repos::pool_and_class;
use crate::support::editor::Editor;
use crate::support::{BINARY, Folder};
use crate::{fleet, is_on_path};

const PLAIN_POOL: &str = "spare/pool.yaml";

/// A weight that is refused, and differs from edit to edit so that no rendering is used twice.
fn weight(edit: usize) -> usize {
    1_000 + edit
}

fn pool(edit: usize) -> String {
    let pool = pool_and_class(900);
    let kept = pool.lines().filter(|line| !line.starts_with("  weight:")).collect::<Vec<_>>().join("\n");
    kept.replacen("spec:\n", &format!("spec:\n  weight: {}\n", weight(edit)), 1)
}

/// The median wait, for edits that are far enough apart not to count as typing.
fn latency(editor: &mut Editor, name: &str, text: impl Fn(usize) -> String) -> f64 {
    editor.open(name, &text(0));
    let mut waits = Vec::new();
    for edit in 1..=21 {
        while editor.diagnostics(name).is_empty() {}
        std::thread::sleep(Duration::from_millis(400));
        editor.about("hover", name, json!({"position": {"line": 0, "character": 0}}));
        let start = Instant::now();
        editor.change(name, &text(2 * edit));
        assert!(!editor.diagnostics(name).is_empty());
        waits.push(start.elapsed());
        editor.change(name, &text(2 * edit + 1));
    }
    waits.sort();
    waits[waits.len() / 2].as_secs_f64() * 1e3
}

/// It gets the exported schema of NodePool, and may fetch no other.
fn peer(folder: &Folder) -> f64 {
    let schemas = Folder::new(&[]);
    schemas.run(&["schema", "export", "--out", "."]).success();
    let mut editor = Editor::start(folder.command("yaml-language-server").arg("--stdio"), folder.path(), true);
    let schema = schemas.path().join("nodepool_v1.json").display().to_string();
    let offline = json!({"enable": false});
    editor.settings = json!({"yaml": {
        "validate": true, "schemas": {schema: PLAIN_POOL}, "schemaStore": offline, "kubernetesCRDStore": offline,
    }});
    latency(&mut editor, PLAIN_POOL, pool)
}

pub fn compare(edits: usize) {
    let overlay = fleet::overlay();
    let folder = fleet::edited(12, &overlay, &fleet::patch(weight(0)));
    folder.write(PLAIN_POOL, pool(0));
    println!("The language server, on a fleet of 12 clusters");

    let mut editor = Editor::on(&folder);
    let plain = latency(&mut editor, PLAIN_POOL, pool);
    println!("  an edit to a plain pool {plain:9.1} ms");
    if is_on_path("yaml-language-server") {
        let peer = peer(&folder);
        println!("  yaml-language-server    {peer:9.1} ms   ours is x{:.2}", plain / peer);
    }

    let saved = folder.read(&overlay);
    let patched = |edit| saved.replace(&weight(0).to_string(), &weight(edit).to_string());
    let rendered = latency(&mut Editor::on(&folder), &overlay, patched);
    let hook = command(&folder, BINARY, &[&fleet::HOOK[..], &[&overlay]].concat());
    let hook = measure(&mut [("hook", hook)], 5)[0].milliseconds;
    println!("  an edit to an overlay   {rendered:9.1} ms   x{:.2} of the hook's {hook:.1} ms", rendered / hook);

    editor.diagnostics(PLAIN_POOL);
    for edit in 0..edits {
        editor.change(PLAIN_POOL, &pool(edit));
        editor.diagnostics(PLAIN_POOL);
    }
    let kilobytes: f64 = folder.shell(&format!("ps -o rss= -p {}", editor.server.id())).trim().parse().unwrap();
    println!("  after {edits} checked edits {:.0} MB", kilobytes / 1e3);
}
