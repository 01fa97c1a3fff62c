//! How the agent reports what it does, and asks for permission. It never prints.

use std::time::Duration;

use crate::message::{Output, ToolCall, Usage};
use crate::provider::ProviderError;

/// Something that has just happened. Its text comes from a model or a tool, and is not safe to put on a terminal.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A request is on its way to the model.
    Requesting,
    /// The next piece of the reply's text.
    TextDelta(&'a str),
    /// The request failed and will be sent again. The pieces so far are void.
    Retrying {
        /// What went wrong.
        error: &'a ProviderError,
        /// How long until the next try.
        delay: Duration,
    },
    /// The reply is complete.
    Replied {
        /// The model's reasoning, if it shows any.
        thinking: &'a str,
        /// The whole text, which may be empty.
        text: &'a str,
        /// Whether it calls no tool, and so ends the turn.
        is_answer: bool,
    },
    /// The conversation's tokens so far, after a request.
    Spent(Usage),
    /// A call is about to run, or to be refused.
    Called(CallView<'a>),
    /// The latest line of a running call.
    Progress {
        /// The call's id.
        id: &'a str,
        /// The line.
        line: &'a str,
    },
    /// A call is over.
    Finished(CallView<'a>, &'a Output),
    /// Something that the person should know, and that does not end the turn.
    Notice(&'a str),
}

/// A call, with what is known about it before it runs.
#[derive(Clone, Copy, Debug)]
pub struct CallView<'a> {
    /// The call.
    pub call: &'a ToolCall,
    /// The source of its tool: `builtin`, `local`, a tap or a server.
    pub source: &'a str,
    /// The change that it would make to a file.
    pub diff: Option<&'a str>,
}

/// A call that needs the person's permission.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// What would run.
    pub view: CallView<'a>,
    /// Why it asks, when that is more than the default.
    pub reason: Option<&'a str>,
    /// What "always" would cover. `None` if it is not on offer.
    pub always: Option<&'a str>,
}

/// What the person said.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Run it this once.
    Yes,
    /// Run it, and do not ask about its like again.
    Always,
    /// Do not run it. The text, which may be empty, goes to the model.
    No(String),
    /// Do not run it, and end the turn.
    Stop,
}

/// Whoever the agent works for.
pub trait Frontend: Sync {
    /// Takes note of an event.
    fn report(&self, event: Event<'_>);

    /// Puts a question to the person. `None` if there is nobody to ask.
    fn ask(&self, question: Question<'_>) -> impl Future<Output = Option<Answer>>;
}
