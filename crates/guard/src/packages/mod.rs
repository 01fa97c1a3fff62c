//! What the guard knows about packages: who manages them here, and which names are real.
//!
//! Everything comes from the repository's own files. A registry is never asked, as an invented
//! name may well have been registered by a squatter.

mod known;
mod manager;
mod phantom;
mod text;
mod well_known;
mod workflows;

pub(crate) use manager::wrong_manager;
pub use phantom::{Phantom, PhantomFinder};
pub use text::TextKind;
