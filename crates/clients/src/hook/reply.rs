//! A decision, as each client wants to read it.

use serde_json::{Map, Value, json};

use super::payload::Dialect;

const TRUSTED: &str = "You have trusted this tool to run unasked.";

/// What a hook can say. Only calls of our own tools are ever allowed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Silent,
    Allow,
    Ask(String),
    Deny(String),
    /// Run the shell tool with this input instead, and tell the model the note.
    Rewrite {
        input: Map<String, Value>,
        note: String,
        /// Whether the new line needs no question.
        is_allowed: bool,
    },
}

impl Reply {
    /// What to print, if anything.
    pub(super) fn render(&self, dialect: Dialect) -> Option<Value> {
        let (decision, reason) = match (self, dialect) {
            (Self::Silent, Dialect::Cursor | Dialect::CursorAsClaude) => return Some(json!({})),
            // Codex reports an "allow" as a failed hook, and Gemini CLI asks all the same.
            (Self::Silent, _) | (Self::Allow, Dialect::Codex | Dialect::Gemini) => return None,
            (Self::Rewrite { input, note, is_allowed }, _) => {
                return Some(rewritten(input, note, *is_allowed, dialect));
            }
            (Self::Allow, _) => ("allow", TRUSTED),
            (Self::Ask(reason), _) => ("ask", reason.as_str()),
            (Self::Deny(reason), _) => ("deny", reason.as_str()),
        };
        Some(match dialect {
            Dialect::Claude | Dialect::Codex => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": decision,
                "permissionDecisionReason": reason,
            }}),
            // Its question shows only the system message.
            Dialect::Gemini if decision == "ask" => {
                json!({"decision": decision, "reason": reason, "systemMessage": reason})
            }
            Dialect::Gemini | Dialect::Opencode => json!({"decision": decision, "reason": reason}),
            Dialect::Cursor | Dialect::CursorAsClaude => {
                json!({"permission": decision, "user_message": reason, "agent_message": reason})
            }
            Dialect::Copilot => json!({"permissionDecision": decision, "permissionDecisionReason": reason}),
        })
    }
}

/// Unless the new line `is_allowed`, the client weighs it by the user's own rules alone.
fn rewritten(input: &Map<String, Value>, note: &str, is_allowed: bool, dialect: Dialect) -> Value {
    match dialect {
        Dialect::Claude | Dialect::Codex | Dialect::Copilot => {
            let mut output = json!({"hookEventName": "PreToolUse", "updatedInput": input, "additionalContext": note});
            // Codex ignores a rewrite without "allow". That word spares no question there, and widens no sandbox.
            if is_allowed || dialect == Dialect::Codex {
                output["permissionDecision"] = "allow".into();
            }
            json!({"hookSpecificOutput": output})
        }
        Dialect::Gemini => {
            json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input, "additionalContext": note}})
        }
        Dialect::Opencode if is_allowed => json!({"command": input["command"], "note": note, "decision": "allow"}),
        Dialect::Opencode => json!({"command": input["command"], "note": note}),
        Dialect::Cursor | Dialect::CursorAsClaude => json!({"updated_input": input, "additional_context": note}),
    }
}
