//! The folders of `src/` are the architecture. These tests hold the direction of their imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each folder may use only those before it.
const LAYERS: &[&str] = &[
    "base",
    "host",
    "yaml",
    "edit",
    "k8s",
    "diagnostic",
    "config",
    "facts",
    "admission",
    "model",
    "load",
    "simulate",
    "rules",
    "cluster",
    "check",
    "report",
    "commands",
    "lsp",
    "cli",
];

/// A module's path from the crate's root.
type Module = Vec<String>;

fn source_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The code of each module in a folder, without its comments and unit tests.
fn modules() -> BTreeMap<Module, String> {
    let mut modules = BTreeMap::new();
    for layer in LAYERS {
        for entry in walkdir::WalkDir::new(source_root().join(layer)) {
            let path = entry.unwrap().into_path();
            if path.extension().is_none_or(|extension| extension != "rs") || path.ends_with("tests.rs") {
                continue;
            }
            let inside = path.strip_prefix(source_root()).unwrap().with_extension("");
            let name = inside.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod");
            let text = std::fs::read_to_string(&path).unwrap();
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code: Vec<_> = product.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            modules.insert(name.collect(), code.join("\n"));
        }
    }
    modules
}

/// The paths that the code names through `crate::` or `super::`, each from the crate's root.
fn paths_named(module: &Module, code: &str) -> Vec<Module> {
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let mut named = Vec::new();
    for found in path.captures_iter(code) {
        let endings = found.get(2).or(found.get(3)).unwrap().as_str();
        for ending in endings.split(',') {
            let mut resolved = module.clone();
            for step in found[1].split("::").chain(ending.trim().split("::")) {
                match step {
                    "crate" => resolved.clear(),
                    "super" => drop(resolved.pop()),
                    step => resolved.push(step.to_owned()),
                }
            }
            named.push(resolved);
        }
    }
    named
}

/// The module that defines what a path names, following a parent's `pub use child::Name`.
fn defining_module(path: &Module, modules: &BTreeMap<Module, String>) -> Module {
    let depth = (1..=path.len()).rfind(|&depth| modules.contains_key(&path[..depth])).unwrap_or(0);
    let mut module = path[..depth].to_vec();
    let (Some(code), Some(item)) = (modules.get(&module), path.get(depth)) else { return module };
    for statement in code.split(';').filter(|statement| statement.trim_start().starts_with("pub")) {
        let Some((_, exported)) = statement.split_once(" use ") else { continue };
        let mut words = exported.split(|c: char| !c.is_alphanumeric() && c != '_');
        let child = words.next().unwrap();
        if words.any(|word| word == item) {
            module.push(child.to_owned());
            break;
        }
    }
    module
}

/// Which modules each module uses.
fn imports() -> Vec<(Module, Module)> {
    let modules = modules();
    let mut imports = Vec::new();
    for (module, code) in &modules {
        for path in paths_named(module, code) {
            imports.push((module.clone(), defining_module(&path, &modules)));
        }
    }
    assert!(imports.len() > 1_000, "the imports were not found");
    imports
}

#[test]
fn the_layers_are_all_the_folders() {
    let entries = std::fs::read_dir(source_root()).unwrap().map(|entry| entry.unwrap());
    let folders: BTreeSet<_> = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name()).collect();
    assert_eq!(folders, LAYERS.iter().chain(&["bin"]).map(Into::into).collect());
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let rank = |module: &Module| LAYERS.iter().position(|layer| module.first().is_some_and(|first| first == layer));
    let mut upward = BTreeSet::new();
    for (user, used) in imports() {
        if rank(&used) > rank(&user) {
            upward.insert(format!("{} uses {}", user.join("::"), used.join("::")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

/// A folder's `mod.rs` and its children may use each other. Its children may not go round in a circle.
#[test]
fn no_folder_has_a_cycle() {
    let mut edges = BTreeSet::new();
    for (user, used) in imports() {
        let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
        if shared < user.len() && shared < used.len() {
            edges.insert((user[..=shared].join("::"), used[..=shared].join("::")));
        }
    }
    // An edge of a cycle has one that leads to it and one that follows it. Every other edge falls away.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to));
        if edges.len() == before.len() {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:#?}");
}

#[test]
fn the_small_languages_know_nothing_of_karpenter() {
    let is_evaluator = |module: &Module| module.join("::").starts_with("load::eval");
    let allowed = ["base", "yaml", "host", "load::eval", "load::memo", "load::discover::files"];
    for (user, used) in imports().into_iter().filter(|(user, _)| is_evaluator(user)) {
        let used = used.join("::");
        assert!(allowed.iter().any(|start| used.starts_with(start)), "{} uses {used}", user.join("::"));
    }
    let words = Regex::new(r"(?i)karpenter|node_?(pool|class)|instance_?group").unwrap();
    let evaluators: Vec<_> = modules().into_iter().filter(|(module, _)| is_evaluator(module)).collect();
    assert!(evaluators.len() > 10, "the evaluators were not found");
    for (module, code) in evaluators {
        assert_eq!(words.find(&code).map(|word| word.as_str()), None, "in {}", module.join("::"));
    }
}

/// The rules of admission and of the commands are declared there, since they judge what no other rule sees.
#[test]
fn a_rule_id_names_its_folder() {
    let declaration = Regex::new(r#"(?m)^\s+[A-Z_0-9]+ = "([a-z]+)/[a-z0-9-]+", "#).unwrap();
    let mut declared = 0;
    for (module, code) in modules().into_iter().filter(|(module, _)| module[0] == "rules") {
        for found in declaration.captures_iter(&code) {
            assert_eq!(&found[1], module[1], "{} declares {}", module.join("::"), found[0].trim());
            declared += 1;
        }
    }
    assert!(declared > 80, "the rules were not found");
}

/// Each of these lists the providers that its folder has a file for.
const PROVIDER_TABLES: [&str; 8] = [
    "k8s::provider",
    "k8s::kind",
    "facts::provider",
    "admission::schema::constraints",
    "model::class",
    "simulate::launch::provider",
    "rules::nodeclass",
    "load::render::terraform::cloud",
];

/// Azure stands for any further provider. AWS is also the default, and has rules of its own throughout.
#[test]
fn a_provider_is_named_only_by_its_files_and_the_tables() {
    let name = Regex::new(r"(?i:azure)|\baks\b|Aks|AKS").unwrap();
    let is_its_file = |module: &Module| module.iter().any(|part| name.is_match(part));
    let naming = modules().into_iter().filter(|(module, code)| !is_its_file(module) && name.is_match(code));
    let naming: BTreeSet<_> = naming.map(|(module, _)| module.join("::")).collect();
    assert_eq!(naming, PROVIDER_TABLES.map(String::from).into());
}

#[test]
fn only_the_cluster_folder_uses_the_client_and_its_runtime() {
    let client = Regex::new(r"\b(kube|tokio)::").unwrap();
    let users = modules().into_iter().filter(|(_, code)| client.is_match(code));
    assert_eq!(users.map(|(module, _)| module[0].clone()).collect::<BTreeSet<_>>(), ["cluster".to_owned()].into());
}
