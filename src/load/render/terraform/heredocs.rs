//! Manifests in HCL that no evaluation reached, as in Terragrunt's files and in a provisioner's command.

use std::ops::Range;

use crate::base::heredoc::{Dialect, Heredoc};
use crate::base::source::{FileId, Span, SpanSet};
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::load::discover::{Content, Sorter};
use crate::load::guess::sniff;
use crate::load::render::shell;

/// Reads the heredocs as they stand, but for those that `covered` touches.
pub fn read(sorter: Sorter, file: FileId, covered: &SpanSet) -> Content {
    let text = &sorter.sources.file(file).text;
    // A range that only touches a block is outside it.
    let is_covered =
        |range: Range<usize>| covered.touches(Span::new(file, range.start + 1..range.end.saturating_sub(1)));
    let mut manifests = Vec::new();
    for Heredoc { body, .. } in Dialect::Hcl.heredocs(text) {
        let inner = shell::manifests_in(&text[body.clone()]);
        if inner.is_empty() || sniff::starts_as_manifest(&text[body.clone()]) {
            manifests.extend(documents(text, body));
            continue;
        }
        // A provisioner's command is a script, with heredocs of its own.
        for part in inner {
            manifests.extend(documents(text, body.start + part.start..body.start + part.end));
        }
    }
    manifests.retain(|range| sniff::starts_as_manifest(&text[range.clone()]) && !is_covered(range.clone()));
    let mut content = sorter.read_ranges(file, manifests.iter().cloned());

    let is_read = |at: usize, line: &str| text::overlaps(&manifests, at..at + 1) || is_covered(at..at + line.len());
    let sets_api_version =
        |line: &str| line.contains("apiVersion") && !Dialect::Hcl.is_comment(line) && sniff::defines_object(line);
    if let Some((at, _)) = text::lines(text).find(|&(at, line)| sets_api_version(line) && !is_read(at, line)) {
        let reason = "no resource that is understood applies this object, so it is not checked; pipe it to `lint -`";
        content.give_up(SkipKind::Unsupported.at(sorter.sources, Span::new(file, at..at), reason));
    }
    content
}

/// A heredoc's body, cut at its `---` lines, which are indented along with the rest.
fn documents(text: &str, body: Range<usize>) -> Vec<Range<usize>> {
    let (mut documents, mut start, mut margin) = (Vec::new(), body.start, None);
    for (offset, line) in text::lines(&text[body.clone()]).filter(|(_, line)| !line.trim().is_empty()) {
        let (at, margin) = (body.start + offset, *margin.get_or_insert(text::indent(line)));
        if line.trim() == "---" && text::indent(line) <= margin {
            documents.push(start..at);
            start = at + line.len();
        }
    }
    documents.push(start..body.end);
    documents
}
