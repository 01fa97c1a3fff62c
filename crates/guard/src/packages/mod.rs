//! What the guard knows about packages: who manages them here, and which names are real.
//!
//! Everything comes from the repository's own files. A registry is never asked, as an invented
//! name may well have been registered by a squatter.

mod install;
mod known;
mod manager;
mod phantom;
mod registry;
mod text;
mod translate;
mod well_known;

pub(crate) use install::Install;
pub use manager::node_manager;
pub(crate) use manager::{has_node_lock_file, wrong_manager};
pub use phantom::{Phantom, PhantomFinder};
pub(crate) use registry::Registry;
pub use text::TextKind;
