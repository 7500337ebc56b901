//! One release of a helmfile: what it inherits, whether it is installed, and its values.

use super::layers::{Failure, Layers, append_lists, forget_scalars, is_error_if_missing};
use super::state::State;
use crate::base::paths::normalize;
use crate::base::text::excerpt;
use crate::diagnostic::finding::Finding;
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::git::Repository;
use crate::load::render::Repo;
use crate::load::render::helm::{Typing, Values};
use crate::yaml::{Node, Value};

/// How deep templates may inherit from one another. It also ends a loop.
const MAX_DEPTH: usize = 10;

/// The fields in which helmfile fills in templates. The first ones may be used in the later ones.
const TEMPLATED: [&str; 9] = [
    "name",
    "namespace",
    "labels",
    "version",
    "chart",
    "installedTemplate",
    "conditionTemplate",
    "valuesTemplate",
    "setTemplate",
];

/// With what it inherits, and with `.Release` filled in.
pub fn complete(written: &Node, state: &State) -> Result<Node, Failure> {
    let mut release = Node::empty_map(written.span);
    let is_named = |name: &&Node| {
        written.items_at("inherit").iter().any(|it| it.get("template").is_some_and(|it| it.same_value(name)))
    };
    for name in state.root.items_at("defaultInherit").iter().filter(|name| !is_named(name)) {
        append_lists(&mut release, &template_named(name, state, 0)?);
    }
    append_lists(&mut release, &inherited(written, state, 0)?);
    for key in TEMPLATED {
        let Some(mut field) = release.get(key).filter(|field| field.to_json().to_string().contains("{{")).cloned()
        else {
            continue;
        };
        state.layers(Some(&release)).fill(&mut field)?;
        if let Some(place) = release.get_mut(key) {
            *place = field;
        }
    }
    Ok(release)
}

fn inherited(written: &Node, state: &State, depth: usize) -> Result<Node, Failure> {
    let mut release = Node::empty_map(written.span);
    for item in written.items_at("inherit") {
        let mut template = template_named(item.get("template").unwrap_or(item), state, depth)?;
        for key in item.items_at("except").iter().filter_map(Node::as_str) {
            template.remove(key);
        }
        append_lists(&mut release, &template);
    }
    append_lists(&mut release, written);
    Ok(release)
}

fn template_named(name: &Node, state: &State, depth: usize) -> Result<Node, Failure> {
    if depth > MAX_DEPTH {
        return Err((name.span, format!("its templates inherit in a loop, or past the limit of {MAX_DEPTH} levels")));
    }
    let template = name.as_str().and_then(|name| state.root.get("templates")?.entry(name));
    inherited(&template.ok_or((name.span, "there is no template of this name".to_owned()))?.value, state, depth + 1)
}

/// What is not known counts as installed, so that it is checked.
pub fn is_installed(release: &Node, state: &State) -> bool {
    let is_false = |key| release.get(key).and_then(Node::scalar_text).is_some_and(|text| text.trim() == "false");
    let switches = if release.has("installedTemplate") { "installedTemplate" } else { "installed" };
    if is_false(switches) || is_false("conditionTemplate") || is_false("condition") {
        return false;
    }
    let Some(path) = release.str_at("condition").filter(|path| path.value.ends_with(".enabled")) else { return true };
    state.values().at(path.value).is_some_and(|value| value.is_unknown() || value.as_bool() == Some(true))
}

pub fn values(release: &Node, state: &State, repo: &Repo) -> Result<Values, Failure> {
    let mut layers = state.layers(Some(release));
    let mut values = Values::new(release.span);
    for item in ["valuesTemplate", "values", "secrets"].iter().flat_map(|key| release.items_at(key)) {
        for mut tree in layers.trees_of(item)? {
            // `ref+vault://…` and its kin are fetched when helmfile runs.
            forget_scalars(&mut tree, &|text| text.contains("ref+") && text.contains("://"));
            values.add(&tree);
        }
    }
    for (key, typing) in [("setTemplate", Typing::Guessed), ("set", Typing::Guessed), ("setString", Typing::String)] {
        for item in release.items_at(key) {
            set(item, typing, &mut values, &mut layers, state, repo);
        }
    }
    if is_error_if_missing(release) && is_error_if_missing(&state.root) && !layers.missing.is_empty() {
        values.is_partial = true;
        let faults = layers.missing.iter().filter_map(|item| missing_file(item, release, state, repo));
        values.faults.extend(faults);
    }
    values.is_partial |= state.is_partial || layers.is_partial || release.has("env");
    values.files = layers.reads;
    values.files.dedup();
    Ok(values)
}

fn set(item: &Node, typing: Typing, values: &mut Values, layers: &mut Layers, state: &State, repo: &Repo) {
    let files = repo.files;
    let Some(name) = item.str_at("name") else {
        values.is_partial = true;
        return;
    };
    // helmfile takes a number as the text that it is written in, so `1.10` keeps its zero.
    let as_text = |value: &Node| match (&value.value, files.sources().text(value.span)) {
        (Value::Int(_) | Value::Float(_), written) if written.parse::<f64>().is_ok() => Node::text(written, value.span),
        _ => value.scalar_text().map_or(value.clone(), |text| Node::text(&text, value.span)),
    };
    if let Some(value) = item.get("value").filter(|value| !value.is_null() && value.as_str() != Some("")) {
        let mut value = as_text(value);
        forget_scalars(&mut value, &|text| text.starts_with("ref+"));
        // It escapes braces and commas, so Helm sees no list.
        let is_escaped = value.as_str().is_some_and(|text| text.contains(['{', ',']));
        values.set(name.value, &value, if is_escaped { Typing::Verbatim } else { typing });
    } else if let Some(file) = item.str_at("file") {
        let path = normalize(&state.folder, file.value);
        let text = files.open(&path).map(|id| Node::text(files.text(id), files.sources().whole(id)));
        values.set(name.value, &text.unwrap_or(Node::unknown(file.span)), Typing::Verbatim);
        layers.reads.push(path);
    } else if let Some(list) = item.get("values").filter(|list| !list.items().is_empty()) {
        values.set(name.value, &Node::new(Value::List(Vec::new()), list.span), typing);
        for (index, value) in list.items().iter().enumerate() {
            values.set(&format!("{}[{index}]", name.value), &as_text(value), typing);
        }
    }
}

/// It is proven where the name is the same in each environment, and nothing could write the file first.
fn missing_file(item: &Node, release: &Node, state: &State, repo: &Repo) -> Option<Finding> {
    let name =
        item.as_str().filter(|name| repo.files.sources().text(item.span).contains(name) && !name.contains("{{"))?;
    let path = normalize(&state.folder, name);
    let is_ignored = Repository::around(&path, &repo.files.request.host).is_ok_and(|git| git.ignores(&path));
    if is_ignored || release.has("hooks") || state.root.has("hooks") {
        return None;
    }
    let message =
        format!("helmfile deploys nothing of this release: its values file `{}` does not exist", excerpt(name));
    Some(
        RENDER_FAILURE.at(item.span, message).help("correct the path, add the file, or set `missingFileHandler: Warn`"),
    )
}
