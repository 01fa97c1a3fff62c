//! Package managers: which one a project uses, and what their commands install.

mod install;
mod manager;
mod registry;
mod translate;

pub use install::Install;
pub use manager::{Manager, has_node_lock_file, managers_of, node_manager};
pub use registry::Registry;
pub use translate::translate;
