//! A script becomes a tool, and a call becomes a result.
