//! The answers to requests about a place in a file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CompletionItem, CompletionItemKind, Hover, HoverContents,
    InlayHint, InlayHintLabel, InlayHintTooltip, InsertTextFormat, Location, MarkupContent, MarkupKind, Position,
    Range, TextEdit, Url, WorkspaceEdit,
};
use regex::Regex;

use super::diagnostics;
use super::places::{Lines, location_of};
use crate::commands::editor::{self, Action, Offer, OfferKind, Question, View};
use crate::load::project::Project;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.karp");

/// An open file.
pub struct Buffer<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Buffer<'_> {
    pub fn completion(
        &self,
        position: Position,
        takes_snippets: bool,
        load: impl FnOnce(String) -> Option<Project>,
    ) -> Option<Vec<CompletionItem>> {
        static TAB_STOP: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\$\{\d:([^}]*)\}").ok());
        let lines = Lines::of(self.text);
        let (word, offers) = Question::new(self.path, self.text, lines.offset(position)).answer(load)?;
        let item = |(rank, Offer { label, kind, mut text, detail }): (usize, Offer)| {
            if kind == OfferKind::Snippet && !takes_snippets {
                text = TAB_STOP.as_ref()?.replace_all(&text, "$1").into();
            }
            Some(CompletionItem {
                label,
                detail,
                kind: Some(match kind {
                    OfferKind::Field => CompletionItemKind::PROPERTY,
                    OfferKind::Value => CompletionItemKind::VALUE,
                    OfferKind::Snippet => CompletionItemKind::SNIPPET,
                }),
                sort_text: Some(format!("{rank:05}")),
                insert_text_format: (kind == OfferKind::Snippet && takes_snippets).then_some(InsertTextFormat::SNIPPET),
                text_edit: Some(TextEdit::new(lines.range(word.clone()), text).into()),
                ..CompletionItem::default()
            })
        };
        offers.into_iter().enumerate().map(item).collect()
    }

    pub fn hover(&self, position: Position, project: Option<&Project>) -> Option<Hover> {
        let lines = Lines::of(self.text);
        let offset = lines.offset(position);
        let description = editor::description_at(self.text, offset).map(|(key, text)| (key, text.to_owned()));
        let hints = project.into_iter().flat_map(|project| editor::hints(project, self.path, Timestamp::now()));
        // The key in front of a value is as good a place to ask as the value.
        let is_around = |range: &std::ops::Range<usize>| {
            (lines.position(range.start).line..=lines.line_end(range.clone()).line).contains(&position.line)
        };
        let hints = hints.filter(|hint| is_around(&hint.range)).map(|hint| hint.full);
        let range = description.as_ref().map(|(key, _)| lines.range(key.clone()));
        let parts: Vec<_> = description.map(|(_, text)| text).into_iter().chain(hints).collect();
        // As plain text, no name in a manifest can become a link or an image.
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value: parts.join("\n\n") });
        (!parts.is_empty()).then_some(Hover { contents, range })
    }

    pub fn inlay_hints(&self, visible: Range, project: &Project) -> Vec<InlayHint> {
        let lines = Lines::of(self.text);
        let inlay = |hint: editor::Hint| InlayHint {
            position: lines.line_end(hint.range),
            label: InlayHintLabel::String(hint.brief),
            tooltip: Some(InlayHintTooltip::String(hint.full)),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        };
        let hints = editor::hints(project, self.path, Timestamp::now()).into_iter().map(inlay);
        hints.filter(|hint| (visible.start.line..=visible.end.line).contains(&hint.position.line)).collect()
    }

    pub fn definition(&self, position: Position, project: &Project) -> Vec<Location> {
        let classes = editor::definition(project, self.path, Lines::of(self.text).offset(position));
        classes.into_iter().filter_map(|name| location_of(name, &project.sources)).collect()
    }

    /// `only` are the kinds that the editor asks for. Each stands for the kinds below it too.
    pub fn actions(&self, range: Range, only: Option<&[CodeActionKind]>, view: &View) -> Vec<CodeActionOrCommand> {
        let sources = &view.project.sources;
        let convert = |Action { title, edits, is_certain }, kind| {
            let mut changes = HashMap::<Url, Vec<TextEdit>>::new();
            for (span, text) in edits {
                let Location { uri, range } = location_of(span, sources)?;
                changes.entry(uri).or_default().push(TextEdit::new(range, text));
            }
            let edit = Some(WorkspaceEdit::new(changes));
            Some(CodeAction { title, kind: Some(kind), edit, is_preferred: Some(is_certain), ..CodeAction::default() })
        };
        let is_asked =
            |kind: &CodeActionKind| only.map(|only| only.iter().any(|it| kind.as_str().starts_with(it.as_str())));

        let mut actions = Vec::new();
        for finding in view.findings.iter().filter(|finding| view.path_of(finding.span) == Some(self.path)) {
            let diagnostic = diagnostics::of_finding(finding, sources);
            let is_near =
                diagnostic.range.start.line <= range.end.line && range.start.line <= diagnostic.range.end.line;
            if !is_near || is_asked(&CodeActionKind::QUICKFIX) == Some(false) {
                continue;
            }
            let offered = editor::actions(finding, sources).into_iter();
            let offered = offered.filter_map(|action| convert(action, CodeActionKind::QUICKFIX));
            actions.extend(offered.map(|action| CodeAction { diagnostics: Some(vec![diagnostic.clone()]), ..action }));
        }
        if is_asked(&FIX_ALL) == Some(true) {
            actions.extend(editor::fix_all(view, self.path).and_then(|action| convert(action, FIX_ALL)));
        }
        actions.into_iter().map(CodeActionOrCommand::CodeAction).collect()
    }
}
