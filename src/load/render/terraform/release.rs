//! A `helm_release`: its chart, and its values as the provider puts them together.

use crate::base::source::Spanned;
use crate::diagnostic::finding::Finding;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Context, Value};
use crate::load::faults::render::RENDER_FAILURE;
use crate::load::render::Repo;
use crate::load::render::helm::{Chart, ChartSource, Install, RemoteChart, Typing, Values};
use crate::yaml::Node;

/// The arguments of a `helm_release` that decide what it installs.
pub fn arguments_of(block: &Block, context: &Context) -> Value {
    const READ: [&str; 10] = [
        "name",
        "namespace",
        "chart",
        "repository",
        "version",
        "values",
        "set",
        "set_list",
        "set_sensitive",
        "postrender",
    ];
    let argument = |name: &'static str| {
        // `set` and its kin are blocks before version 3 of the provider, and lists since.
        let blocks = || {
            Some(context.nested_blocks(block, name)).filter(|it| !it.is_empty()).map(|it| Value::tuple(it, block.span))
        };
        Some((name, context.argument(block, name).or_else(blocks)?))
    };
    Value::object(READ.into_iter().filter_map(argument), block.span)
}

pub fn read(arguments: &Value, block: &Block, context: &Context, repo: &Repo) -> Option<(ChartSource, Install)> {
    let text = |name| Some(arguments.get(name)?.written().to_owned()).filter(|text| !text.is_empty());
    let (chart, repository) = (arguments.get("chart")?, arguments.get("repository"));
    let mut install =
        Install::new(text("name").as_deref(), text("namespace").as_deref(), values_of(arguments, context), block.span);
    // A repository may be a folder.
    let folder = match &repository {
        Some(repository) => context.run.path_in(repository).zip(chart.as_str()).map(|(folder, name)| folder.join(name)),
        None => context.run.path_in(chart),
    };
    if let Some(local) = folder.and_then(|folder| Chart::at(&folder, repo)) {
        return Some((ChartSource::Local(local), install));
    }
    install.name.get_or_insert_with(|| block.label(1).into());
    install.span = block.name_span;
    let repository = repository
        .and_then(Value::as_str)
        .map(String::from)
        .or(chart.as_str().and_then(|path| Some(path.rsplit_once('/')?.0.into())));
    let version = arguments.get("version").map(|version| version.to_node(&context.run.traces));
    let name = Spanned { value: chart.written(), span: chart.span };
    Some((ChartSource::Remote(RemoteChart::new(name, repository.as_deref(), version.as_ref(), repo)), install))
}

/// The provider applies `values` in order, then `set`, `set_list` and `set_sensitive`.
fn values_of(arguments: &Value, context: &Context) -> Values {
    let mut values = Values::new(arguments.span);
    values.is_partial = arguments.get("postrender").is_some();
    if let Some(texts) = arguments.get("values") {
        add_texts(texts, &mut values);
    }
    for kind in ["set", "set_list", "set_sensitive"] {
        let Some(listed) = arguments.get(kind) else { continue };
        values.is_partial |= listed.is_unknown();
        for assignment in listed.members() {
            if let ("set_sensitive", Some(value)) = (kind, assignment.get("value")) {
                context.run.mark_secret(value);
            }
            assign(assignment, &mut values);
        }
    }
    values
}

/// Adds a list of values documents.
fn add_texts(texts: &Value, values: &mut Values) {
    values.is_partial |= texts.is_open();
    for text in texts.members() {
        match text.as_traced() {
            Some(traced) => values.add_text(|placeholders| traced.documents(text.span, placeholders)),
            None => values.is_partial |= text.is_unknown(),
        }
    }
}

/// The provider reads `name=value` as `--set` does, with a list as `{a,b}`.
fn assign(assignment: &Value, values: &mut Values) {
    let (Some(name), Some(value)) = (assignment.get("name").and_then(Value::as_str), assignment.get("value")) else {
        values.is_partial = true;
        return;
    };
    let typing = match assignment.get("type").and_then(Value::as_str) {
        Some("string") => Typing::String,
        Some("literal") => Typing::Verbatim,
        _ => Typing::Guessed,
    };
    let text = match value.items() {
        _ if assignment.is_doubtful => None,
        Some(items) if value.is_exact() => {
            let items: Vec<_> = items.iter().filter_map(Value::to_text).filter(|item| !item.is_empty()).collect();
            Some(format!("{{{}}}", items.join(",")))
        }
        _ if value.is_null() => Some("null".into()),
        _ => value.to_text().map(String::from),
    };
    let Some(text) = text else {
        let unknown = Value::unknown_from("set", [value], value.span);
        let shown = if value.written().is_empty() || assignment.is_doubtful { &unknown } else { value };
        values.set(name, &Node::text(shown.written(), value.span), typing);
        return;
    };
    let parts =
        if typing == Typing::Verbatim || text.starts_with('{') { vec![text.as_str()] } else { split_at_commas(&text) };
    for (position, part) in parts.into_iter().enumerate() {
        match part.split_once('=') {
            _ if position == 0 => values.set(name, &Node::text(part, value.span), typing),
            Some((name, part)) => values.set(name, &Node::text(part, value.span), typing),
            None if part.is_empty() => {}
            None => return values.faults.push(bare_comma(name, value)),
        }
    }
}

/// At each comma that no backslash escapes.
fn split_at_commas(text: &str) -> Vec<&str> {
    let mut is_escaped = false;
    let is_separator = move |c: char| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = c == '\\' && !was_escaped;
        c == ',' && !was_escaped
    };
    text.split(is_separator).collect()
}

fn bare_comma(name: &str, value: &Value) -> Finding {
    let message =
        format!("Helm takes a comma in the value of `{name}` for the start of another key, so the apply fails");
    RENDER_FAILURE.at(value.span, message).help("write each comma as `\\\\,`, or give the value under `values`")
}
