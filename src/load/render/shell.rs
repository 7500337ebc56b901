//! Manifests in the heredocs of shell scripts.

use std::ops::Range;

use super::{Built, Repo, Traced};
use crate::base::source::{FileId, Span};
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::load::guess::sniff;

struct Heredoc<'a> {
    /// The command that it feeds, with the lines that continue it.
    command: String,
    tag: &'a str,
    /// `<<-` takes the tabs off the start of each line.
    strips_tabs: bool,
    body: Range<usize>,
}

/// What each heredoc applies. A script may well apply two versions of one object in turn, so they stay apart.
pub fn read(file: FileId, repo: &Repo) -> Vec<Built> {
    let script = repo.files.text(file);
    let heredocs = heredocs(script);
    let mut all = Vec::new();
    for heredoc in heredocs.iter().filter(|heredoc| heredoc.is_manifest(script)) {
        all.push(heredoc.traced(script, file).build(Span::new(file, heredoc.body.clone()), repo));
    }
    let is_accounted_for = |at: usize| {
        let around = heredocs.iter().find(|heredoc| heredoc.body.contains(&at));
        around.is_some_and(|heredoc| heredoc.is_manifest(script) || heredoc.command.contains(" delete "))
    };
    let defines =
        |line: &str| line.contains("apiVersion") && !line.trim_start().starts_with('#') && sniff::defines_object(line);
    if let Some((at, _)) = text::lines(script).find(|&(at, line)| defines(line) && !is_accounted_for(at)) {
        let reason = "this script writes a manifest in a way that is not followed; pipe its output to `lint -`";
        let mut unread = Built::default();
        unread.content.give_up(SkipKind::Unsupported.at(repo.files.sources(), Span::new(file, at..at), reason));
        all.push(unread);
    }
    all
}

/// Where the manifests are that a script applies.
pub fn manifests_in(script: &str) -> Vec<Range<usize>> {
    heredocs(script).into_iter().filter(|heredoc| heredoc.is_manifest(script)).map(|heredoc| heredoc.body).collect()
}

fn heredocs(script: &str) -> Vec<Heredoc<'_>> {
    let (mut found, mut open, mut command) = (Vec::new(), None::<Heredoc>, String::new());
    for (at, line) in text::lines(script) {
        if let Some(heredoc) = &mut open {
            if line.trim() == heredoc.tag {
                heredoc.body.end = at;
                found.extend(open.take());
            }
            continue;
        }
        command.push_str(line);
        if let Some((tag, strips_tabs)) = opening(line) {
            let start = at + line.len();
            open = Some(Heredoc { command: command.clone(), tag, strips_tabs, body: start..start });
        }
        if !line.trim_end().ends_with(['\\', '|']) {
            command.clear();
        }
    }
    found
}

fn opening(line: &str) -> Option<(&str, bool)> {
    if line.trim_start().starts_with('#') {
        return None;
    }
    let (_, after) = line.split_once("<<")?;
    let word = after.trim_start_matches('-').trim_start().trim_start_matches(['"', '\'', '\\']);
    let tag = word.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next()?;
    tag.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some((tag, after.starts_with('-')))
}

impl Heredoc<'_> {
    /// It is given to kubectl whole, now or through a file.
    fn is_manifest(&self, script: &str) -> bool {
        let has_word = |words: &[&str]| self.command.split_whitespace().any(|word| words.contains(&word));
        let is_applied = has_word(&["apply", "create", "replace"]);
        let is_saved = (self.command.contains('>') || has_word(&["tee"])) && !self.command.contains(">>");
        let is_altered = has_word(&["sed", "yq", "awk", "patch"]) || self.command.contains("patch");
        let body = script[self.body.clone()].replace('\t', "");
        (is_applied || is_saved) && !is_altered && sniff::starts_as_manifest(&body)
    }

    fn traced(&self, script: &str, file: FileId) -> Traced {
        let mut traced = Traced::default();
        for (offset, line) in text::lines(&script[self.body.clone()]) {
            let kept = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
            let end = self.body.start + offset + line.len();
            traced.push_literal(kept, Span::new(file, end - kept.len()..end));
        }
        traced
    }
}
