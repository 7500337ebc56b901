//! Manifests in the heredocs of shell scripts.

use std::ops::Range;

use super::{Built, Repo};
use crate::base::heredoc::{Dialect, Heredoc};
use crate::base::source::{FileId, Span};
use crate::base::text;
use crate::diagnostic::SkipKind;
use crate::load::eval::shell::expand;
use crate::load::guess::sniff;

/// What each heredoc applies. A script may well apply two versions of one object in turn, so they stay apart.
pub fn read(file: FileId, repo: &Repo) -> Vec<Built> {
    let script = repo.files.text(file);
    let heredocs = Dialect::Shell.heredocs(script);
    let mut all = Vec::new();
    for heredoc in heredocs.iter().filter(|heredoc| is_manifest(heredoc, script)) {
        all.push(Built::of_traced(&expand(heredoc, script, file), Span::new(file, heredoc.body.clone()), repo));
    }
    let is_accounted_for = |at: usize| {
        let around = heredocs.iter().find(|heredoc| heredoc.body.contains(&at));
        around.is_some_and(|heredoc| is_manifest(heredoc, script) || heredoc.command.contains(" delete "))
    };
    let defines =
        |line: &str| line.contains("apiVersion") && !Dialect::Shell.is_comment(line) && sniff::defines_object(line);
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
    let heredocs = Dialect::Shell.heredocs(script).into_iter();
    heredocs.filter(|heredoc| is_manifest(heredoc, script)).map(|heredoc| heredoc.body).collect()
}

/// Whether the heredoc is given to kubectl whole, now or through a file.
fn is_manifest(heredoc: &Heredoc, script: &str) -> bool {
    let command = heredoc.command;
    let has_word = |words: &[&str]| command.split_whitespace().any(|word| words.contains(&word));
    let is_applied = has_word(&["apply", "create", "replace"]);
    let is_to_file = |before: &str, after: &str| {
        !before.ends_with(['2', '&'])
            && !after.trim_start().starts_with(['&'])
            && !after.trim_start().starts_with("/dev/")
    };
    let is_redirected = command.match_indices('>').any(|(at, _)| is_to_file(&command[..at], &command[at + 1..]));
    let is_saved = (is_redirected || has_word(&["tee"])) && !command.contains(">>") && !has_word(&["delete"]);
    let is_altered = has_word(&["sed", "yq", "awk"]) || command.contains("patch");
    let body = script[heredoc.body.clone()].replace('\t', "");
    (is_applied || is_saved) && !is_altered && sniff::starts_as_manifest(&body)
}
