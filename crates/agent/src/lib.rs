//! A small agent that uses a repository's tools with any model.
//!
//! An [`Agent`] takes turns in a [`Conversation`] with the model behind a [`Client`]. Its tools are a
//! [`Toolbox`](toolbang_toolbox::Toolbox) and a few built-ins. It never prints: a [`Frontend`] gets its events and answers
//! its questions.

mod agent;
mod approval;
mod builtin;
mod compaction;
mod conversation;
mod dispatch;
mod event;
mod message;
mod prompt;
mod provider;
mod settings;
mod work;

pub use agent::{Agent, TurnError};
pub use conversation::{Conversation, ResumeError};
pub use event::{Answer, CallView, Event, Frontend, Question};
pub use message::{Output, ToolCall, Usage};
pub use provider::{Client, Model, Provider, ProviderError, SetupError, UnknownModel};
pub use settings::RunSettings;
