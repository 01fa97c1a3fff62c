//! Scripts as tools, through `serve` and the commands for writing tools.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod arguments;
mod call;
mod check;
mod check_confinement;
mod completions;
mod discovery;
mod dotenv;
mod examples;
mod failures;
mod header;
mod helpers;
mod list;
mod masking;
mod new;
mod permission;
mod processes;
mod protocol;
mod questions;
mod results;
mod review;
mod secret_commands;
mod services;
mod status;
mod tool_output;
mod words;
