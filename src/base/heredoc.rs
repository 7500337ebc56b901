//! Finds the heredocs of shell scripts and of HCL.

use std::ops::Range;

use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Shell,
    Hcl,
}

/// The `<<EOF` that starts a heredoc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening<'a> {
    pub tag: &'a str,
    /// It is written `<<-`.
    pub is_indented: bool,
    /// The tag is quoted, so that a shell expands nothing.
    pub is_quoted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heredoc<'a> {
    pub opening: Opening<'a>,
    /// The line that opens it, with the lines that lead up to that one by `\` or `|`.
    pub command: &'a str,
    pub body: Range<usize>,
}

impl Dialect {
    pub fn is_comment(self, line: &str) -> bool {
        let line = line.trim_start();
        line.starts_with('#') || self == Self::Hcl && line.starts_with('/')
    }

    /// The heredoc that starts below this line.
    pub fn opening(self, line: &str) -> Option<Opening<'_>> {
        let (_, after) = match self {
            Self::Shell => line.split_once("<<")?,
            Self::Hcl => line.rsplit_once("<<")?,
        };
        let written = after.trim_start_matches('-').trim();
        let word = written.trim_start_matches(['"', '\'', '\\']);
        let tag = word.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).next()?;
        // HCL allows nothing after the tag.
        let is_tag = tag.starts_with(|c: char| c.is_alphabetic() || c == '_') && (self == Self::Shell || tag == word);
        is_tag.then_some(Opening { tag, is_indented: after.starts_with('-'), is_quoted: word != written })
    }

    /// A shell wants the tag alone on its line, after tabs at most. So an indented one ends only a heredoc inside.
    fn closes(self, line: &str, opening: Opening, margin: usize) -> bool {
        let line = line[text::indent(line).min(margin)..].trim_end_matches(['\r', '\n']);
        match self {
            Self::Hcl => line.trim() == opening.tag,
            Self::Shell if opening.is_indented => line.trim_start_matches('\t') == opening.tag,
            Self::Shell => line == opening.tag,
        }
    }

    /// The heredocs that are closed, in order.
    pub fn heredocs(self, text: &str) -> Vec<Heredoc<'_>> {
        let mut found = Vec::new();
        let mut command_start = 0;
        let mut in_block_comment = false;
        let mut lines = text::lines(text);
        // A script may stand indented inside another file.
        let margin = text.lines().filter(|line| !line.trim().is_empty()).map(text::indent).min().unwrap_or(0);
        while let Some((start, line)) = lines.next() {
            let end = start + line.len();
            in_block_comment |= self == Self::Hcl && line.trim_start().starts_with("/*");
            in_block_comment &= !line.contains("*/");
            let is_code = !in_block_comment && !self.is_comment(line);
            if let Some(opening) = self.opening(line).filter(|_| is_code) {
                let Some((closing, last)) = lines.find(|(_, line)| self.closes(line, opening, margin)) else { break };
                found.push(Heredoc { opening, command: &text[command_start..end], body: end..closing });
                command_start = closing + last.len();
            } else if !line.trim_end().ends_with(['\\', '|']) {
                command_start = end;
            }
        }
        found
    }
}
