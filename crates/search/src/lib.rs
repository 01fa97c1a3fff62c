//! Ranks tools by how well they match a query.
//!
//! An [`Index`] ranks by keywords, offline and in any script. Once [`download_model`] or [`copy_model`] has put a
//! small embedding model into its folder, it ranks by meaning as well.
//!
//! ```
//! use toolbang_search::{Document, Index};
//!
//! let tool = |name: &str, description: &str| Document {
//!     name: name.into(),
//!     description: description.into(),
//!     parameters: Vec::new(),
//! };
//! let tools = vec![tool("deploy", "Ship a release."), tool("migrate", "Apply pending database migrations.")];
//! let index = Index::new(tools, "cache/search");
//! assert_eq!(index.search("update the databases", 5).positions, [1]);
//! ```

mod cache;
mod document;
mod embedder;
mod encoder;
mod error;
mod fuzzy;
mod index;
mod install;
mod keywords;
mod model;
mod model_input;
mod statistics;
mod token_vectors;
mod vector;
mod words;

pub use document::{Document, Parameter};
pub use error::{Error, FileError};
pub use index::{Index, Ranking};
pub use install::{DEFAULT_HUB, Installation, Progress, copy_model, download_model};
pub use model::{MODEL_REPOSITORY, model_folder};
