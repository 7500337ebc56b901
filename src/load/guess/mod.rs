//! Every word list, and every guess from a name or a path. Nothing here parses a file or proves anything.
//!
//! A guess that shapes a result comes with its [`Clue`], so that a user can be told why.

pub mod cloud;
pub mod folders;
mod form;
pub mod names;
pub mod relevance;
mod repo_urls;
pub mod servers;
pub mod sniff;
pub mod versions;

use std::fmt;

pub use form::{CACHES, Form, KUSTOMIZATION_NAMES, is_template};
pub use repo_urls::{RepoUrls, Sighting};
pub use sniff::CONTROLLER_IMAGE;

#[derive(Clone, Debug)]
pub struct Guess<T> {
    pub value: T,
    pub clue: Clue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clue {
    /// A folder that it names holds pools.
    Source,
    /// A word in its own name or text.
    Word(&'static str),
    /// A word in the name of a folder above it.
    Under(&'static str),
    /// Its Applications, its paths and its server share the name, and no other cluster has it.
    SharedName,
    /// Nothing but its server's address is known.
    Address,
}

/// Completes a sentence that ends in "since".
impl fmt::Display for Clue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source => f.write_str("a folder that it names holds pools"),
            Self::Word(word) => write!(f, "it has the word `{word}`"),
            Self::Under(word) => write!(f, "it is in a folder called `{word}`"),
            Self::SharedName => f.write_str("its Applications, paths and server share that word"),
            Self::Address => f.write_str("only its server's address is known"),
        }
    }
}

/// The first of `words` that is a part of `name`, between punctuation and with any digits after it.
fn word_in(name: &str, words: &[&'static str]) -> Option<&'static str> {
    let parts = name.split(|c: char| !c.is_alphanumeric());
    let mut stems = parts.map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
    stems.find_map(|stem| words.iter().copied().find(|word| word.eq_ignore_ascii_case(stem)))
}
