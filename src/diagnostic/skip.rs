//! What was not checked, and why.

use serde::{Deserialize, Serialize};

use crate::base::source::{Sources, Span};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skip {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub reason: String,
    pub kind: SkipKind,
    /// A missing renderer, a timeout or a limit kept a pool, a class or a group from being checked. The run fails.
    #[serde(rename = "blind", skip_serializing_if = "std::ops::Not::not")]
    pub is_blind: bool,
    /// Other files that go unchecked with it, such as an overlay's bases.
    #[serde(skip)]
    pub concerns: Vec<String>,
    /// It could be read, and the repo's variables turn it off.
    #[serde(skip)]
    pub is_switched_off: bool,
    /// The deployer itself stops there, so it hides nothing that reaches a cluster.
    #[serde(skip)]
    pub deploys_nothing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SkipKind {
    /// The bytes could not be had, or are not text.
    Unreadable,
    /// A template, chart or overlay did not turn into manifests.
    Unrendered,
    /// It is in a form, or needs a fact, that this tool does not have.
    Unsupported,
    /// It is past one of the stated limits.
    Limit,
    /// The cluster would not tell.
    Cluster,
    /// Some values are unknown, in an object that was otherwise checked.
    Placeholder,
}

impl SkipKind {
    pub fn file(self, file: impl Into<String>, reason: impl Into<String>) -> Skip {
        Skip {
            file: file.into(),
            line: None,
            reason: reason.into(),
            kind: self,
            is_blind: false,
            concerns: Vec::new(),
            is_switched_off: false,
            deploys_nothing: false,
        }
    }

    pub fn at(self, sources: &Sources, span: Span, reason: impl Into<String>) -> Skip {
        Skip { line: Some(sources.position(span).line), ..self.file(&sources.file(span.file).name, reason) }
    }

    /// In a few words, after a count.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::Unrendered => "not rendered",
            Self::Unsupported => "not supported",
            Self::Limit => "past a limit",
            Self::Cluster => "not read from the cluster",
            Self::Placeholder => "with placeholders",
        }
    }
}

impl Skip {
    /// Takes over the files of another that reads the same. False if it does not.
    pub fn absorb(&mut self, other: &mut Self) -> bool {
        let is_same =
            (&self.file, self.line, &self.reason, self.kind) == (&other.file, other.line, &other.reason, other.kind);
        if is_same {
            self.is_blind |= other.is_blind;
            self.concerns.append(&mut other.concerns);
        }
        is_same
    }

    pub fn blind_if(self, is_blind: bool) -> Self {
        Self { is_blind, ..self }
    }

    /// The files in which findings may be missing because of it.
    pub fn unchecked_files(&self) -> impl Iterator<Item = &String> {
        let files = (!self.is_placeholder()).then(|| self.concerns.iter().chain([&self.file]));
        files.into_iter().flatten()
    }

    pub fn is_placeholder(&self) -> bool {
        self.kind == SkipKind::Placeholder
    }
}
