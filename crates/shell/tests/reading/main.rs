//! What is found in shell text, which is read and never run.

mod danger;
mod limits;
mod plain;
mod quoting;
mod variables;
