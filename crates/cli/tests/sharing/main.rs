//! Tools that nobody wrote by hand: imported tasks, taps and skills.
//!
//! Tests that need pnpm, just, Task or mise are ignored by default; `.ci/run` installs those and includes them.
#![cfg(test)]

mod import;
mod import_guard;
mod import_inheritance;
mod import_runners;
mod skills;
mod tap_fetching;
mod tap_source;
mod taps;
