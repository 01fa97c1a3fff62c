//! A command line and rules become a verdict.
