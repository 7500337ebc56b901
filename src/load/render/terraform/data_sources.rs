//! The data sources that only read files of the repo.

use crate::base::paths::relative;
use crate::load::eval::hcl::module::Block;
use crate::load::eval::hcl::{Context, Entries, Type, Value, file_text, fileset, fill_file};
use crate::load::guess::sniff;
use crate::yaml::{Placeholders, Reader};

/// An attribute that the provider of a `data` block works out.
pub fn attribute(block: &Block, name: &str, context: &Context) -> Option<Value> {
    let (run, span) = (context.run, block.span);
    let argument = |name| context.argument(block, name);
    let matches = || Some(fileset(run.root, argument("pattern")?.as_str()?, run));
    let texts = match (block.kind.as_str(), block.label(0), name) {
        ("data", "kubectl_file_documents", "documents" | "manifests") => vec![argument("content")?],
        ("data", "kubectl_path_documents", "documents" | "manifests") => {
            let is_raw = argument("disable_template").and_then(|it| it.to_bool()) == Some(true);
            let variables = template_variables(block, context);
            let text = |path: &std::path::PathBuf| {
                if is_raw { file_text(path, run) } else { fill_file(run.open(path)?, &variables, context) }
            };
            matches()?.iter().map(text).collect::<Option<_>>()?
        }
        ("data", "kubectl_filename_list", "matches") => {
            let names =
                matches()?.into_iter().map(|path| Value::string(&relative(run.root, &path).to_string_lossy(), span));
            return Some(Value::list(names, span));
        }
        ("data", "local_file", "content") => return file_text(&run.path_in(&argument("filename")?)?, run),
        ("data", "template_file", "rendered") => {
            let text = argument("template")?;
            let is_whole_file = text.span == run.sources().whole(text.span.file);
            return if is_whole_file {
                fill_file(text.span.file, &template_variables(block, context), context)
            } else {
                Some(text)
            };
        }
        _ => return None,
    };
    let documents = texts.iter().map(documents).collect::<Option<Vec<_>>>()?.concat();
    if name == "documents" {
        return Some(Value::list(documents, span));
    }
    let mut manifests = Entries::default();
    for (position, document) in documents.into_iter().enumerate() {
        // Placeholders can make two names look alike.
        let link = self_link(document.written());
        let key = if manifests.known.contains_key(link.as_str()) { format!("{link}-{position}") } else { link };
        manifests.insert(&Value::string(&key, document.span), document);
    }
    Some(manifests.into_map(span))
}

/// The providers take them as maps of strings.
fn template_variables(block: &Block, context: &Context) -> Value {
    let mut variables = Entries::default();
    for name in ["vars", "sensitive_vars"] {
        let Some(given) = context.argument(block, name) else { continue };
        if name == "sensitive_vars" {
            context.run.mark_secret(&given);
        }
        variables.merge(&Type::Map(Box::new(Type::Text)).convert(&given));
    }
    variables.into_map(block.span)
}

/// Those that hold something.
fn documents(text: &Value) -> Option<Vec<Value>> {
    let traced = text.as_traced()?;
    let ranges = Reader::new(text.span.file, &traced.text, Placeholders::Unknown).split(0..traced.text.len());
    let has_content =
        |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#') && line.trim() != "---";
    let ranges = ranges.into_iter().filter(|range| traced.text[range.clone()].lines().any(has_content));
    Some(ranges.map(|range| Value::traced(traced.slice(range), text.span)).collect())
}

/// The kubectl provider's key for a manifest, such as `/apis/karpenter.sh/v1/nodepools/general`.
fn self_link(document: &str) -> String {
    let version = sniff::top_level(document, "apiVersion").unwrap_or_default();
    let kind = sniff::top_level(document, "kind").unwrap_or_default().to_lowercase();
    let after_key = document.split_once("metadata:").map_or("", |(_, rest)| rest);
    let metadata = after_key.split("\nspec:").next().unwrap_or_default();
    let field = |key| sniff::top_level(metadata, key).or_else(|| sniff::values_of(metadata, key).next());
    let namespace = field("namespace").map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
    let (api, ending) = (if version == "v1" { "api" } else { "apis" }, if kind.ends_with('s') { "es" } else { "s" });
    format!("/{api}/{version}{namespace}/{kind}{ending}/{}", field("name").unwrap_or_default())
}
