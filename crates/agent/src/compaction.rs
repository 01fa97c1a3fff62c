//! Makes a conversation smaller, so that it fits the model's context again.
//!
//! The model sums up everything before the latest step. That step and the user's request stay word for word. When there
//! is nothing left to sum up, the step's results are halved.

use std::fmt::Write;

use serde_json::Value;

use crate::event::Event;
use crate::message::{Message, Usage};
use crate::provider::{Client, ProviderError, ReplyLimits, Request};

const INSTRUCTIONS: &str = "Sum up this transcript of a coding agent's work, so that the agent can go on without it. \
    Keep the user's goals and constraints, what was done and changed, file paths, findings, and what remains. \
    Be brief. Reply with the summary alone.";
const SUMMARY_HEADING: &str = "[Summary of the conversation so far]\n";
/// Below this many bytes, halving a text saves too little to be worth what is lost.
const SMALLEST_CUT: usize = 400;

/// Fewer or shorter messages that stand in for a conversation.
pub(crate) struct Compacted {
    pub messages: Vec<Message>,
    pub usage: Usage,
}

/// Sums up the earlier part of `messages`. `None` if there is no such part.
pub(crate) async fn summarise(
    messages: &[Message],
    client: &Client,
    limits: ReplyLimits,
    report: impl Fn(Event<'_>),
) -> Result<Option<Compacted>, ProviderError> {
    let latest = messages.iter().rposition(|message| !matches!(message, Message::Result(_))).unwrap_or(0);
    let (earlier, kept) = messages.split_at(latest);
    let request = messages.iter().rposition(|message| matches!(message, Message::User(_))).filter(|&at| at < latest);
    let is_summary = |message: &Message| matches!(message, Message::User(text) if text.starts_with(SUMMARY_HEADING));
    if earlier.iter().enumerate().all(|(index, message)| is_summary(message) || Some(index) == request) {
        return Ok(None);
    }

    let mut transcript = transcript(earlier);
    let reply = loop {
        let asked = [Message::User(format!("<transcript>\n{transcript}</transcript>\n\n{INSTRUCTIONS}"))];
        let summing_up = Request { system: "You write summaries.", tools: &[], messages: &asked };
        let only_retries = |event: Event<'_>| {
            if matches!(event, Event::Retrying { .. }) {
                report(event);
            }
        };
        match client.complete(summing_up, limits, only_retries).await {
            Ok(completion) => break completion.reply,
            Err(error) if error.is_overflow() && halve(&mut transcript) => {}
            Err(error) => return Err(error),
        }
    };
    let summary = if reply.text.trim().is_empty() {
        // The ends of the transcript are a poor summary, but better than none.
        while transcript.len() > 4 * SMALLEST_CUT && halve(&mut transcript) {}
        transcript
    } else {
        reply.text
    };

    let mut compacted = vec![Message::User(format!("{SUMMARY_HEADING}{}", summary.trim()))];
    compacted.extend(request.map(|at| messages[at].clone()));
    compacted.extend_from_slice(kept);
    Ok(Some(Compacted { messages: compacted, usage: reply.usage }))
}

/// Halves the results, the summary and the arguments in `messages`, and drops images. `None` if all are short already.
pub(crate) fn shorten(messages: &[Message]) -> Option<Compacted> {
    let mut messages = messages.to_vec();
    let mut changed = false;
    for message in &mut messages {
        match message {
            Message::Result(result) => {
                changed |= halve(&mut result.output.text) | !std::mem::take(&mut result.output.images).is_empty();
            }
            Message::Reply(reply) => {
                for argument in reply.calls.iter_mut().flat_map(|call| call.arguments.values_mut()) {
                    if let Value::String(text) = argument {
                        changed |= halve(text);
                    }
                }
            }
            Message::User(text) => changed |= text.starts_with(SUMMARY_HEADING) && halve(text),
        }
    }
    changed.then_some(Compacted { messages, usage: Usage::default() })
}

fn transcript(messages: &[Message]) -> String {
    let mut text = String::new();
    for message in messages {
        let _ = match message {
            Message::User(said) => writeln!(text, "User: {said}"),
            Message::Result(result) => writeln!(text, "Result: {}", result.output.text),
            Message::Reply(reply) => writeln!(text, "Agent: {}", reply.text).and_then(|()| {
                reply.calls.iter().try_for_each(|call| {
                    writeln!(text, "Call: {} {}", call.name, Value::Object(call.arguments.clone()))
                })
            }),
        };
    }
    text
}

/// Takes out the middle half of `text`, unless it is short.
fn halve(text: &mut String) -> bool {
    if text.len() < SMALLEST_CUT {
        return false;
    }
    let middle = text.floor_char_boundary(text.len() / 4)..text.ceil_char_boundary(text.len() / 4 * 3);
    text.replace_range(middle, "\n[... cut to fit the context ...]\n");
    true
}
