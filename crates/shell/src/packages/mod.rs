//! Package managers: which one a project uses, and what their commands install.

mod install;
mod manager;
mod node_workspace;
mod package_json;
mod project;
mod pyproject;
mod registry;
mod translate;

pub use install::Install;
pub use manager::Manager;
pub use node_workspace::{Member, NodeWorkspace};
pub use package_json::PackageJson;
pub use project::{InUse, PNPM_WORKSPACE, has_node_lock_file, managers_in_use, node_manager};
pub use pyproject::{PyProject, Section};
pub use registry::Registry;
pub use translate::Translation;
