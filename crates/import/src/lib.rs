//! A repository's existing tasks become tool scripts.
