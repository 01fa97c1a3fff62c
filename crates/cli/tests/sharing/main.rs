//! Tools that nobody wrote by hand: imported tasks, taps and skills.
//!
//! Tests that need a task runner or a package manager other than make and npm are ignored by default; `.ci/run` installs those and includes them.
#![cfg(test)]

mod import;
mod import_guard;
mod import_inheritance;
mod import_runners;
mod import_selection;
mod import_sources;
mod import_tags;
mod import_update;
mod skills;
mod tap_fetching;
mod tap_source;
mod taps;
