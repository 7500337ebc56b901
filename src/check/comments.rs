//! `# karp: ignore[rule] reason` and `# karp: ignore-file[rule] reason`.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::{FileId, Sources, Span};
use crate::base::{suggest, text};
use crate::diagnostic::finding::{Finding, Skip};
use crate::diagnostic::rule::rules;
use crate::load::project::Project;

rules! {
    /// An ignore comment hides nothing.
    ///
    /// The fault was mended, the comment is on the wrong line, or it names no rule. Left in place, it would hide
    /// the next real fault.
    UNUSED_IGNORE = "yaml/unused-ignore", Warning, Advice, nature: UnusedIgnore,
    bad: "
        # NodePool spec
        weight: 10  # karp: ignore[schema/invalid-value] we know",
    good: "
        # NodePool spec
        weight: 10";
}

/// One rule or category of one comment.
struct Ignore<'a> {
    name: &'a str,
    span: Span,
    covers: Range<usize>,
    is_used: bool,
}

/// The ignore comments of every file that was read.
pub struct Comments<'a>(FxHashMap<FileId, Vec<Ignore<'a>>>);

impl<'a> Comments<'a> {
    pub fn read(sources: &'a Sources) -> Self {
        let marker = memchr::memmem::Finder::new("karp:");
        let marked =
            sources.iter().filter(|(_, file)| !file.is_generated && marker.find(file.text.as_bytes()).is_some());
        Self(marked.map(|(id, file)| (id, parse(id, &file.text))).collect())
    }

    /// Whether a comment hides the finding. Each one that does counts as used.
    pub fn hide(&mut self, finding: &Finding) -> bool {
        let mut is_hidden = false;
        for span in finding.spans() {
            for ignore in self.0.get_mut(&span.file).into_iter().flatten() {
                if ignore.covers.contains(&(span.start as usize)) && finding.rule.is_named_by(ignore.name) {
                    ignore.is_used = true;
                    is_hidden = true;
                }
            }
        }
        is_hidden
    }

    /// A finding for each comment that hid nothing. `names` are all the rule ids and categories.
    pub fn unused(self, skips: &[Skip], project: &Project, names: &[&str]) -> Vec<Finding> {
        // Where something went unchecked, a comment may be for a finding that this run could not make.
        let unchecked: FxHashSet<&String> = skips.iter().flat_map(Skip::unchecked_files).collect();
        let mut unused = Vec::new();
        for (file, ignores) in self.0 {
            let file = &project.sources.file(file).name;
            if unchecked.contains(file) || project.focus.as_ref().is_some_and(|focus| !focus.covers(file)) {
                continue;
            }
            unused.extend(ignores.iter().filter(|ignore| !ignore.is_used).map(|ignore| ignore.report(names)));
        }
        unused
    }
}

impl Ignore<'_> {
    fn report(&self, names: &[&str]) -> Finding {
        let name = text::excerpt(self.name);
        if names.contains(&self.name) {
            let message = format!("this comment ignores nothing: there is no `{name}` finding here");
            return UNUSED_IGNORE.at(self.span, message).help("delete the comment");
        }
        UNUSED_IGNORE
            .at(self.span, format!("this comment ignores nothing: there is no rule or category `{name}`"))
            .help("write `# karp: ignore[RULE] reason`")
            .suggest(suggest::nearest(self.name, names.iter().copied()))
    }
}

fn parse(file: FileId, text: &str) -> Vec<Ignore<'_>> {
    let lines: Vec<_> = text::lines(text).collect();
    let mut ignores = Vec::new();
    for (index, &(start, line)) in lines.iter().enumerate() {
        let is_comment = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with([' ', '\t']);
        let directive = |(at, _)| {
            Some((at, line[at + 1..].trim_start().strip_prefix("karp:")?.trim_start().strip_prefix("ignore")?))
        };
        let Some((at, rest)) = line.match_indices('#').filter(is_comment).find_map(directive) else { continue };
        let (rest, covers) = match rest.strip_prefix("-file") {
            Some(rest) => (rest, 0..text.len() + 1),
            None => (rest, block(&lines[index..], text.len())),
        };
        let listed =
            rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or("", |(listed, _reason)| listed);
        let span = Span::new(file, start + at..start + line.trim_end().len());
        ignores.extend(listed.split(',').map(|name| Ignore {
            name: name.trim(),
            span,
            covers: covers.clone(),
            is_used: false,
        }));
    }
    ignores
}

/// The first line that is more than a comment, and all that is nested under it.
fn block(lines: &[(usize, &str)], end: usize) -> Range<usize> {
    let mut code = lines.iter().filter(|(_, line)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let Some(&(start, first)) = code.next() else { return 0..0 };
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    // A list may stand at its key's own indentation.
    let is_nested = |line: &str| {
        text::indent(line) > text::indent(first)
            || text::indent(line) == text::indent(first) && is_item(line) && !is_item(first)
    };
    start..code.find(|(_, line)| !is_nested(line)).map_or(end, |(next, _)| *next)
}
