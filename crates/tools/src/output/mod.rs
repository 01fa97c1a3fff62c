//! Shapes what a process prints into what a model can read, in flat memory.
//!
//! Each stream goes through three stages in this order: cleaning, masking, cutting. Masking follows cleaning because
//! a colour code may sit inside a secret, and precedes cutting because half a secret no longer matches.

mod capture;
mod cleaner;
mod excerpt;
mod log;
mod masker;
mod media;
mod page;
mod passthrough;
mod redraw;
mod reply;
mod shaper;
mod text;
mod transcript;
mod window;

pub use capture::Capture;
pub(crate) use cleaner::{Cleaner, clean};
pub use excerpt::failure_excerpt;
pub use masker::Masker;
pub use media::Image;
pub use page::Query;
pub use passthrough::{Masking, Passthrough};
pub use reply::{MAX_BYTES, MAX_FAILURE_BYTES, MAX_LINES, MAX_QUIET_BYTES, Reply};
pub use text::{abbreviate, printable, summary};
pub(crate) use transcript::Kept;
pub use transcript::Transcript;
