//! What every other folder builds on: source files and spans, paths and text.

pub mod heredoc;
pub mod paths;
pub mod progress;
pub mod secrets;
mod sole;
pub mod source;
pub mod suggest;
pub mod text;

pub use sole::sole;
