//! A scratch repository for testing the toolbang binary.
