//! A small agent that uses a repository's tools with any model.
