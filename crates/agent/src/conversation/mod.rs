//! The messages so far, saved as they are added.
//!
//! Providers reject a history with an unanswered call, so every call gets a result, even if the process was killed
//! while the call ran. Every message passes through here on its way to the model and to the file, and is masked here.

mod file;

use std::path::Path;
use std::sync::Arc;

use toolbang_tools::Secrets;

pub use self::file::ResumeError;
use self::file::{ConversationFile, Record};
use crate::message::{CallResult, Message, Output, Reply, Usage};

const LOST_RESULT: &str = "toolbang was stopped before this call finished. It may have run in part or in full: \
                           check its effects before you repeat it.";

/// One conversation with a model.
pub struct Conversation {
    id: String,
    messages: Vec<Message>,
    usage: Usage,
    /// The size of the last request and its reply, until a compaction makes that figure stale.
    context_tokens: Option<u64>,
    secrets: Arc<Secrets>,
    file: ConversationFile,
    save_problem: SaveProblem,
}

enum SaveProblem {
    None,
    Unreported(String),
    Reported,
}

impl Conversation {
    /// Starts an empty conversation, to be saved in `folder`.
    pub fn start(folder: &Path) -> Self {
        let id = format!("{:016x}", fastrand::u64(..));
        Self::empty(ConversationFile::new(folder, &id), id)
    }

    /// Continues the conversation `id` in `folder`, or else the latest one there.
    pub fn resume(folder: &Path, id: Option<&str>) -> Result<Self, ResumeError> {
        let id = id.map(str::to_owned).or_else(|| ConversationFile::latest(folder)).ok_or(ResumeError::NothingSaved)?;
        let (file, records) = ConversationFile::open(folder, &id)?;
        let mut conversation = Self::empty(file, id);
        for record in records {
            conversation.apply(record);
        }
        conversation.answer_open_calls(LOST_RESULT);
        Ok(conversation)
    }

    fn empty(file: ConversationFile, id: String) -> Self {
        let (messages, usage, secrets) = Default::default();
        Self { id, messages, usage, context_tokens: None, secrets, file, save_problem: SaveProblem::None }
    }

    /// The id to pass to [`Self::resume`].
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tokens of all its requests.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// How much of the model's context it took at the last reply, if the provider said.
    pub fn context_tokens(&self) -> Option<u64> {
        self.context_tokens
    }

    /// The model that wrote the last reply, as `provider:model`.
    pub fn last_model(&self) -> Option<&str> {
        self.last_reply().map(|(_, reply)| reply.model.as_str())
    }

    /// Whether the last message is a prompt or a result that the model has not answered.
    pub fn awaits_reply(&self) -> bool {
        matches!(self.messages.last(), Some(Message::User(_) | Message::Result(_)))
    }

    pub(crate) fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Masks these `secrets` from now on, and in earlier messages, which may date from before one was known.
    pub(crate) fn mask(&mut self, secrets: Arc<Secrets>) {
        if !Arc::ptr_eq(&self.secrets, &secrets) {
            self.messages.iter_mut().for_each(|message| message.mask_for_model(&secrets));
            self.secrets = secrets;
        }
    }

    pub(crate) fn push(&mut self, message: Message) {
        self.record(Record::Message(message));
    }

    /// Replaces every message. The file keeps the old ones.
    pub(crate) fn compact(&mut self, messages: Vec<Message>, usage: Usage) {
        self.record(Record::Compacted { messages, usage });
    }

    /// Gives `reason` as the result of each call that has none.
    pub(crate) fn answer_open_calls(&mut self, reason: &str) {
        let Some((index, reply)) = self.last_reply() else { return };
        let results = &self.messages[index + 1..];
        let is_answered =
            |id: &str| results.iter().any(|later| matches!(later, Message::Result(result) if result.id == id));
        let open: Vec<_> =
            reply.calls.iter().filter(|call| !is_answered(&call.id)).map(|call| call.id.clone()).collect();
        for id in open {
            self.push(Message::Result(CallResult { id, output: Output::failure(reason) }));
        }
    }

    /// Why saving fails, if that has not been reported yet. Later records try again, and the file catches up.
    pub(crate) fn take_save_problem(&mut self) -> Option<String> {
        let SaveProblem::Unreported(problem) = &mut self.save_problem else { return None };
        let problem = std::mem::take(problem);
        self.save_problem = SaveProblem::Reported;
        Some(problem)
    }

    fn last_reply(&self) -> Option<(usize, &Reply)> {
        self.messages.iter().enumerate().rev().find_map(|(index, message)| match message {
            Message::Reply(reply) => Some((index, reply)),
            _ => None,
        })
    }

    fn record(&mut self, mut record: Record) {
        record.messages_mut().iter_mut().for_each(|message| message.mask_for_model(&self.secrets));
        let mut stored = record.clone();
        stored.messages_mut().iter_mut().for_each(|message| message.mask_for_storing(&self.secrets));
        match (self.file.append(&stored), &self.save_problem) {
            (Ok(()), _) => self.save_problem = SaveProblem::None,
            (Err(error), SaveProblem::None) => {
                let path = self.file.path().display();
                self.save_problem = SaveProblem::Unreported(format!("cannot save the conversation to {path}: {error}"));
            }
            (Err(_), _) => {}
        }
        self.apply(record);
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Version(_) => {}
            Record::Message(message) => {
                if let Message::Reply(reply) = &message {
                    self.usage += reply.usage;
                    self.context_tokens = Some(reply.usage.total()).filter(|&tokens| tokens > 0);
                }
                self.messages.push(message);
            }
            Record::Compacted { messages, usage } => {
                self.usage += usage;
                self.context_tokens = None;
                self.messages = messages;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::message::ToolCall;

    #[test]
    fn a_file_cut_at_any_byte_resumes_with_every_call_answered() {
        let folder = tempfile::tempdir().unwrap();
        let mut whole = Conversation::start(folder.path());
        let calls = ["a", "b"].map(|id| ToolCall { id: id.into(), ..ToolCall::default() }).to_vec();
        whole.push(Message::User("héllo".into()));
        whole.push(Message::Reply(Reply { calls, ..Reply::default() }));
        whole.answer_open_calls("done");
        let bytes = fs::read(whole.file.path()).unwrap();

        for length in 0..=bytes.len() {
            fs::write(folder.path().join("cut.jsonl"), &bytes[..length]).unwrap();
            let mut resumed = Conversation::resume(folder.path(), Some("cut")).unwrap();
            assert!([0, 1, 4].contains(&resumed.messages.len()), "cut at {length}");
            resumed.push(Message::User("again".into()));
            let expected = resumed.messages.clone();
            drop(resumed);
            assert_eq!(Conversation::resume(folder.path(), Some("cut")).unwrap().messages, expected);
        }
    }

    #[test]
    fn saving_catches_up_after_a_failure() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("blocked");
        fs::write(&folder, "").unwrap();
        let mut conversation = Conversation::start(&folder);
        conversation.push(Message::User("one".into()));
        assert!(conversation.take_save_problem().unwrap().contains("cannot save"));
        assert_eq!(conversation.take_save_problem(), None);

        fs::remove_file(&folder).unwrap();
        conversation.push(Message::User("two".into()));
        drop(conversation);
        assert_eq!(Conversation::resume(&folder, None).unwrap().messages.len(), 2);
    }

    #[test]
    fn a_newer_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("new.jsonl"), "{\"version\":2}\n").unwrap();
        assert!(matches!(Conversation::resume(folder.path(), None), Err(ResumeError::Unreadable { line: 1, .. })));
    }
}
