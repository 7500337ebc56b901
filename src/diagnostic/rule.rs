//! What a rule is: its id, weight, explanation and examples, declared beside its check with [`rules!`].

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice on a manifest that works.
    Note,
    /// Very likely a mistake, or broken unless something outside the repo says otherwise.
    Warning,
    /// Proven to be rejected or not to work.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// kubectl or the API server rejects it.
    Apply,
    /// It is admitted, and goes wrong later.
    Runtime,
    /// It works.
    Advice,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Apply => "apply",
            Self::Runtime => "runtime",
            Self::Advice => "advice",
        }
    }
}

/// What sets a rule's findings apart for the code that folds, lowers or adds to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nature {
    Plain,
    /// Findings that cite its place, and suffer this harm, fold into it.
    Causes(Harm),
    Suffers(Harm),
    /// It folds into any other finding on the same key or value, as its explanation.
    StrayCharacter,
    /// A client that does not ask the API server to be strict has the field dropped instead.
    UnknownField,
    /// Whoever installs a chart by hand may give the value that it lacks.
    UnsetValue,
    /// It is known only once every other rule has run.
    UnusedIgnore,
    /// A change takes away what pods run on.
    Loss,
    /// A class may be made outside the repo, unless an earlier revision shows that it was here.
    MissingClass,
    /// An instance starts, and its node never joins the cluster.
    KeepsNodesOut,
}

/// What an InstanceGroup suffers from a fault that is reported elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Harm {
    WrongImage,
    MissingField,
}

#[derive(Debug)]
pub struct Rule {
    /// `category/name`.
    pub id: &'static str,
    /// The usual severity and stage. A finding says so where it differs.
    pub severity: Severity,
    pub stage: Stage,
    pub nature: Nature,
    pub doc: &'static str,
    pub bad: &'static str,
    pub good: &'static str,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

impl std::hash::Hash for Rule {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Rule {
    pub fn category(&self) -> &'static str {
        self.id.split_once('/').map_or(self.id, |(category, _)| category)
    }

    /// Whether `pattern` is this rule's id or category.
    pub fn is_named_by(&self, pattern: &str) -> bool {
        pattern == self.id || pattern == self.category()
    }

    /// The first paragraph of the explanation, on one line.
    pub fn summary(&self) -> String {
        self.doc.lines().map(str::trim).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The whole explanation, as Markdown.
    pub fn explanation(&self) -> String {
        dedent(self.doc)
    }

    /// The explanation and both examples.
    pub fn markdown(&self) -> String {
        let (bad, good) = (self.bad_example(), self.good_example());
        format!("{}\nBad:\n\n```yaml\n{bad}```\n\nGood:\n\n```yaml\n{good}```\n", self.explanation())
    }

    pub fn bad_example(&self) -> String {
        dedent(self.bad)
    }

    pub fn good_example(&self) -> String {
        dedent(self.good)
    }
}

fn dedent(text: &str) -> String {
    let lines = || text.trim_start_matches('\n').trim_end().lines();
    let margin = lines().filter(|line| !line.trim().is_empty()).map(crate::base::text::indent).min().unwrap_or(0);
    lines().flat_map(|line| [line.get(margin..).unwrap_or_default(), "\n"]).collect()
}

/// Declares a file's rules, and `RULES`, the list of them.
///
/// The doc comment is the rule's documentation, and its first paragraph the summary. Tests lint both examples:
/// the bad one must raise the rule, and the good one neither it nor any warning or error.
///
/// An example is a whole manifest, or parts under these comment lines, which replace keys of a valid AWS pool
/// and class, both named `default`: `# NodePool spec`, `# NodePool spec.template`,
/// `# NodePool spec.template.spec` and `# EC2NodeClass spec`. Whole objects can follow the parts after `---`.
/// `# file: NAME` starts another file, such as `.karp.yaml`, and a first line `# args: …` gives flags.
macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $name:ident = $id:literal, $severity:ident, $stage:ident,
       $(nature: $nature:expr,)? bad: $bad:expr, good: $good:expr;)+) => {
        $(
            $(#[doc = $doc])+
            pub static $name: $crate::diagnostic::rule::Rule = $crate::diagnostic::rule::Rule {
                id: $id,
                severity: $crate::diagnostic::rule::Severity::$severity,
                stage: $crate::diagnostic::rule::Stage::$stage,
                nature: {
                    #[allow(unused_imports)]
                    use $crate::diagnostic::rule::{Harm::*, Nature::*};
                    [$($nature,)? Plain][0]
                },
                doc: concat!($($doc, "\n"),+),
                bad: $bad,
                good: $good,
            };
        )+
        pub static RULES: &[&$crate::diagnostic::rule::Rule] = &[$(&$name),+];
    };
}
pub(crate) use rules;
