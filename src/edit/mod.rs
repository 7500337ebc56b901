//! The one way to write YAML. Whatever is not changed keeps its bytes: comments, order, quotes and placeholders.
//!
//! A [`Fix`] rewrites keys and scalars in place. A [`Block`] sets, inserts, removes and moves fields.

mod block;
mod fix;
mod lines;
mod preview;

pub use block::{Block, Content, Field, Obstacle};
pub use fix::{Confidence, Edit, Fix, apply};
pub use preview::preview;
