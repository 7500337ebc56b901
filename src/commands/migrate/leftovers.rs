//! The old API where it is not a document that could be read: in a patch, a template, a list, HCL or broken YAML.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Note;
use super::pass::Pass;
use crate::base::source::FileId;
use crate::base::text;
use crate::yaml::{self, Placeholders, ProblemKind};

static OLD_VERSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"apiVersion\W{1,8}karpenter\.(sh/v1(alpha5|beta1)|k8s\.aws/v1(alpha1|beta1))\b"#).ok()
});
static OLD_TARGET: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"kind\W+(Provisioner|AWSNodeTemplate)\b|/spec/(template/spec/kubelet|disruption/expireAfter)\b").ok()
});

const UNSAFE: &str = "it uses the old API in a patch, a template, a list or code, which cannot be rewritten safely";

/// The notes for the file at `position`. `ids` are the texts of its parts.
pub(super) fn notes(pass: &Pass, position: usize, ids: &[FileId]) -> Vec<Note> {
    let line_at = |part: usize, offset: usize| {
        pass.parts[position][part].lines_above + pass.sources.file(ids[part]).position(offset).line
    };
    let lines_of = |part: usize, range: Range<usize>| line_at(part, range.start)..line_at(part, range.end);
    let later = &pass.documents[pass.documents.partition_point(|document| document.file < position)..];
    let old = later.iter().take_while(|document| document.file == position).filter(|document| document.is_old());
    let read: Vec<_> = old.map(|document| lines_of(document.part, document.range.clone())).collect();
    // Each document that is not sound YAML, with the line of its fault and the cause.
    let mut broken = Vec::new();
    for (part, &id) in ids.iter().enumerate() {
        for document in yaml::parse(id, &pass.sources.file(id).text, Placeholders::Unknown) {
            if let Some(fault) =
                document.problems.iter().find(|problem| !matches!(problem.kind, ProblemKind::Unrendered))
            {
                let line = line_at(part, fault.span.range().start);
                broken.push((lines_of(part, document.span.range()), line, fault.to_string()));
            }
        }
    }

    let file = &pass.files[position];
    let is_patch = file.is_kustomization() || file.text.contains("op:") || file.text.contains("\"op\"");
    let has_target = file.is_kustomization() && file.text.contains("group: karpenter");
    let is_in = |pattern: &Option<Regex>, line: &str| pattern.as_ref().is_some_and(|pattern| pattern.is_match(line));
    let mut notes = Vec::new();
    for (line, text) in (1..).zip(file.text.lines()) {
        let is_old = is_in(&OLD_VERSION, text)
            || is_patch && is_in(&OLD_TARGET, text)
            || has_target && text.contains("version: v1beta1");
        if !is_old || text.trim_start().starts_with('#') || text::overlaps(&read, line..line + 1) {
            continue;
        }
        let fault = broken.iter().find(|(lines, ..)| lines.contains(&line));
        let (line, cause) = fault.map_or((line, UNSAFE), |(_, line, cause)| (*line, cause));
        let text = format!("this is left alone: {cause}");
        notes.push(Note { file: file.name.clone(), line: Some(line), text, needs_decision: true });
    }
    notes
}
