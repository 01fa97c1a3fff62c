//! Holds every tool error to the size of a script's, whoever wrote it.

use toolbang_tools::Reply;
use toolbang_tools::output::MAX_FAILURE_BYTES;

use crate::{Answer, Toolbox};

impl Toolbox {
    /// An error that is too long becomes the lines that explain it. Any other answer stays as it is.
    pub(super) fn shorten_error(&self, answer: Answer) -> Answer {
        let reply = match answer {
            Answer::Reply(reply) if reply.failed && reply.text.len() > MAX_FAILURE_BYTES => reply,
            Answer::Server(result) if result.is_error == Some(true) => {
                let reply = Answer::Server(result.clone()).into_raw_reply();
                if reply.text.len() <= MAX_FAILURE_BYTES {
                    return Answer::Server(result);
                }
                reply
            }
            _ => return answer,
        };
        Answer::Reply(Reply { text: self.executor.shape_failure("error", &reply.text), ..reply })
    }
}
