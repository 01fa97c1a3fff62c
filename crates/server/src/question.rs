//! Puts a question to the person through the client, in both eras of the protocol.
//!
//! Before 2026-07-28 we send a request, and wait. Since then, the call ends with `input_required`, and the client makes it
//! again with the answer and a token of ours. A token is good for one answer, to the very call that was asked about.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rmcp::RoleServer;
use rmcp::model::{
    ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema, InputRequest,
    InputRequiredResult, InputResponses, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use toolbang_toolbox::{Asks, Call, Permit, Question};
use toolbang_tools::output::{abbreviate, printable};
use uuid::Uuid;

/// Questions that a client never answers stay behind, so the oldest is forgotten beyond this many.
const MAX_WAITING: usize = 32;

/// A question shows no more of the arguments than this.
const MAX_SHOWN_CHARS: usize = 4000;

/// The name of the question, and of the one field of its form.
const RUN: &str = "run";

/// Why a call that was asked about does not run, or not yet. The messages are for the model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoPermit {
    #[error("The tool has not run yet: the user is being asked.")]
    Asking(Box<InputRequiredResult>),
    #[error(
        "`{0}` did not run: it needs the user's yes, and they declined or could not be asked. Do not work around it; \
         tell them. They can run it with `toolbang call {0}`."
    )]
    NoYes(String),
    #[error("`{0}` did not run: the answer that came with it is not for this call, or was used before. Call it again.")]
    WrongToken(String),
}

/// The questions of one client.
#[derive(Default)]
pub(crate) struct Questions {
    waiting: Mutex<VecDeque<Waiting>>,
}

struct Waiting {
    token: String,
    folder: PathBuf,
    question: Question,
}

impl Questions {
    /// Asks about a call that would run in `folder`.
    pub(crate) async fn ask(
        &self,
        question: Question,
        folder: &Path,
        context: &RequestContext<RoleServer>,
    ) -> Result<Permit, NoPermit> {
        let form = form(&question);
        if context.protocol_version().is_none_or(|version| version < ProtocolVersion::V_2026_07_28) {
            let answer = context.ct.run_until_cancelled(context.peer.create_elicitation(form)).await;
            return follow(question, answer.and_then(Result::ok));
        }
        let token = Uuid::new_v4().to_string();
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.truncate(MAX_WAITING - 1);
        waiting.push_front(Waiting { token: token.clone(), folder: folder.to_owned(), question });
        let requests = [(RUN.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form)))];
        Err(NoPermit::Asking(Box::new(InputRequiredResult::new(Some(requests.into()), Some(token)))))
    }

    /// Takes the `answers` that came with a repeated `call`. The permit is for the tool as it was when we asked.
    pub(crate) fn resume(
        &self,
        token: &str,
        call: &Call,
        folder: &Path,
        answers: Option<&InputResponses>,
    ) -> Result<Permit, NoPermit> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let found = waiting.iter().position(|it| it.token == token).and_then(|index| waiting.remove(index));
        let is_same = |asked: &Call| asked.name() == call.name() && asked.arguments() == call.arguments();
        let found = found.filter(|it| it.folder == folder && is_same(it.question.call()));
        let Waiting { question, .. } = found.ok_or_else(|| NoPermit::WrongToken(call.name().to_owned()))?;
        follow(question, answers.and_then(|answers| ElicitResult::deserialize(answers.get(RUN)?).ok()))
    }
}

/// The form has a field because Codex, with full access, accepts an empty form without showing it.
fn form(question: &Question) -> ElicitRequestParams {
    let (call, permission) = (question.call(), question.permission());
    let arguments = serde_json::to_string(&call.arguments()).unwrap_or_default();
    let reason = match permission.asks() {
        Asks::Never => format!("`{}` may write, and this session is read-only.", call.name()),
        _ => permission.sentence_about(call.name()),
    };
    let message = format!("{reason} Run it with {}?", abbreviate(&arguments, MAX_SHOWN_CHARS));
    let schema = ElicitationSchema::builder().required_bool_with(RUN, |field| field.title("Run it"));
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: printable(&message).into_owned(),
        requested_schema: schema.build_unchecked(),
    }
}

/// Anything but a clear yes is a no.
fn follow(question: Question, answer: Option<ElicitResult>) -> Result<Permit, NoPermit> {
    let form = answer.filter(|answer| answer.action == ElicitationAction::Accept).and_then(|answer| answer.content);
    if form.is_some_and(|form| form[RUN] == true) {
        Ok(question.answered_yes())
    } else {
        Err(NoPermit::NoYes(question.call().name().to_owned()))
    }
}
