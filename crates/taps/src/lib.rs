//! Tools, skills and servers shared through git repositories.
