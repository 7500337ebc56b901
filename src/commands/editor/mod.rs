//! What an editor shows and offers, in bytes of text. `lsp` puts it into the protocol.

mod actions;
mod completion;
mod fields;
mod hints;
mod labels;
mod offer;
mod schemas;
mod workspace;

pub use actions::{Action, actions, fix_all};
pub use completion::Question;
pub use fields::description_at;
pub use hints::{Hint, definition, hints};
pub use offer::{Offer, OfferKind};
pub use schemas::schemas;
pub use workspace::{View, Workspace};
