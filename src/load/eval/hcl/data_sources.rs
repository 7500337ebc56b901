//! The data sources that only read files of the repo.

use hcl_edit::structure::Block;
use walkdir::WalkDir;

use super::module::{In, attribute, label};
use super::template;
use super::value;
use super::{Instance, Run, file_text};
use crate::base::paths::normalize;
use crate::yaml::{Node, Placeholders, Reader};

/// The attributes of a `data` block.
pub fn read(instance: &Instance, block: &In<Block>) -> Option<Node> {
    let (run, context) = (instance.run, instance.context(block.file));
    let span = context.span(block.part);
    if attribute(block.part, "for_each").or(attribute(block.part, "count")).is_some() {
        return None;
    }
    let argument = |name| attribute(block.part, name).map(|expression| context.value(expression));
    let variables = || argument("vars").unwrap_or(Node::empty_map(span));
    let texts = match label(block.part, 0) {
        "kubectl_file_documents" => vec![argument("content")?],
        "kubectl_path_documents" => {
            let paths = glob(run, ".", argument("pattern")?.as_str()?);
            let files = paths.iter().filter_map(|path| run.open(path));
            files.map(|id| template::file(id, &variables(), &context).ok()).collect::<Option<_>>()?
        }
        "kubectl_filename_list" => {
            let names =
                glob(run, ".", argument("pattern")?.as_str()?).into_iter().map(|name| value::string(&name, span));
            return Some(value::map([("matches", value::list(names, span))], span));
        }
        "local_file" => return Some(value::map([("content", file_text(run, &argument("filename")?).ok()?)], span)),
        "template_file" => {
            let text = argument("template")?;
            let is_whole_file = text.span == run.traces.sources.whole(text.span.file);
            let rendered =
                if is_whole_file { template::file(text.span.file, &variables(), &context).ok()? } else { text };
            return Some(value::map([("rendered", rendered)], span));
        }
        _ => return None,
    };
    let documents: Vec<_> = texts.iter().flat_map(|text| documents(text, run)).collect();
    let key = |(position, document): (usize, &Node)| {
        let kind = document.written().unwrap_or_default().lines().find_map(|line| line.strip_prefix("kind:"));
        (format!("{position}/{}", kind.unwrap_or_default().trim()), document.clone())
    };
    let manifests = value::map(documents.iter().enumerate().map(key), span);
    Some(value::map([("manifests", manifests), ("documents", value::list(documents, span))], span))
}

fn documents(text: &Node, run: &Run) -> Vec<Node> {
    let traced = run.traces.of(text);
    let ranges = Reader::new(text.span.file, &traced.text, Placeholders::Unknown).split(0..traced.text.len());
    ranges.into_iter().map(|range| run.traces.node(traced.slice(range), text.span)).collect()
}

/// The files that match a pattern, named from `folder`, in order.
pub fn glob(run: &Run, folder: &str, pattern: &str) -> Vec<String> {
    // Only the part after the last plain folder has to be searched.
    let fixed =
        pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())].rfind('/').map_or(0, |at| at + 1);
    let (start, rest) = pattern.split_at(fixed);
    let Ok(glob) = globset::GlobBuilder::new(rest).literal_separator(true).build() else { return Vec::new() };
    let (root, matcher) = (normalize(&normalize(run.root, folder), start), glob.compile_matcher());
    let depth = if rest.contains("**") { 20 } else { rest.split('/').count() };
    let mut names = Vec::new();
    for entry in WalkDir::new(&root).max_depth(depth).sort_by_file_name().into_iter().flatten() {
        if let Ok(inside) = entry.path().strip_prefix(&root)
            && matcher.is_match(inside)
            && entry.path().is_file()
        {
            names.push(format!("{start}{}", inside.display()));
        }
    }
    run.reads.borrow_mut().push(root);
    names
}
