//! A command line and rules become a verdict.
//!
//! A [`Guard`] has `toolbang_shell` find every program that a line would start, and
//! applies its [`Rule`]s to each. Where it is unsure it says nothing: a false stop costs more trust than a missed
//! one. The rules catch drift, not an adversary. Its one [`Approval`] is the other way round, and needs certainty.

mod approval;
pub mod drift;
mod guard;
mod packages;
mod pattern;
mod projects;
mod python_environment;
mod redirect;
mod rewrite;
mod settings;
mod side_door;
mod test_runner;
mod verdict;

pub use approval::Approval;
pub use guard::Guard;
pub use packages::{Phantom, PhantomFinder, TextKind};
pub use pattern::{Pattern, PatternError};
pub use redirect::PROJECT_BINS;
pub use rewrite::Rewrite;
pub use settings::GuardSettings;
pub use verdict::{CalledTool, Judgement, Rule, Stop, Verdict};
