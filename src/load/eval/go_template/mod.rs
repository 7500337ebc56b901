//! Fills in the templates of ApplicationSets and helmfiles. Each answer is the real tool's, or unknown.

mod execute;
mod flat;
mod functions;
mod lex;
mod parse;
mod value;

use execute::Execution;
pub use flat::flat;
use functions::Caller;
pub use functions::normalize;
use value::Value;

use crate::load::eval::{Traced, Traces, settle_key};
use crate::yaml::{self, Node};

/// How many actions, turns of loops and values one template may go through.
const MAX_STEPS: usize = 2_000_000;
/// How much one template, or one function, may write.
const MAX_BYTES: usize = 8 << 20;
/// How deep blocks, brackets, calls of templates and values may nest.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Argo CD's `{{path.basename}}`. A name that is not known stays as it is.
    Flat,
    /// Argo CD's `goTemplate`. A missing key prints `<no value>`.
    Go,
    /// The same with `missingkey=error`.
    GoStrict,
    /// A missing key is an error, and helmfile's own functions replace some of Sprig's.
    Helmfile,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The real tool fails too.
    #[error("{0}")]
    Invalid(String),
    #[error("it is past the limit of {MAX_STEPS} steps, of {MAX_BYTES} bytes, or of {MAX_DEPTH} levels of nesting")]
    Limit,
}

impl Error {
    fn invalid(cause: &str) -> Self {
        Self::Invalid(cause.into())
    }
}

#[derive(Clone, Copy)]
pub struct Filler<'a> {
    /// What is unknown in them, or may be in an open map, gives a placeholder.
    pub parameters: &'a Node,
    pub syntax: Syntax,
    pub traces: &'a Traces<'a>,
}

impl Filler<'_> {
    /// Fills in every string and key of a tree, or says why one cannot be.
    pub fn fill_tree(&self, node: &mut Node) -> Result<(), String> {
        self.fill_within(node, &mut None).map_err(|error| error.to_string())
    }

    pub fn fill(&self, template: &Node) -> Result<Traced, String> {
        self.fill_text(template, &mut None).map_err(|error| error.to_string())
    }

    /// `dot` keeps the parameters once they are converted, with the changes that a template makes to them.
    fn fill_within(&self, node: &mut Node, dot: &mut Option<Value>) -> Result<(), Error> {
        if node.written().is_some_and(|text| text.contains("{{")) {
            *node = self.traces.node(self.fill_text(node, dot)?, node.span);
        }
        if let yaml::Value::Map(entries) = &mut node.value {
            for entry in entries.iter_mut().filter(|entry| entry.key.contains("{{")) {
                let key = self.fill_text(&Node::text(&entry.key, entry.key_span), dot)?;
                settle_key(entry, &key.text);
            }
        }
        node.children_mut().try_for_each(|child| self.fill_within(child, dot))
    }

    fn fill_text(&self, template: &Node, dot: &mut Option<Value>) -> Result<Traced, Error> {
        if self.syntax == Syntax::Flat {
            return Ok(flat::fill(template, self.parameters, self.traces));
        }
        let dot = dot.get_or_insert_with(|| self.dot());
        Execution::new(self.syntax, self.traces).fill(template.written().unwrap_or_default(), template.span, dot)
    }

    fn dot(&self) -> Value {
        let dot = Value::from_node(self.parameters, self.syntax, self.traces);
        let metadata = dot.get("metadata").filter(|_| self.syntax != Syntax::Helmfile);
        for strings in metadata.iter().flat_map(Value::members) {
            if let Some(map) = strings.as_map() {
                map.borrow_mut().holds_strings = true;
            }
        }
        dot
    }
}
