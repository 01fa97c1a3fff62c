//! How each client is brought to ask about the right calls, once.

use rmcp::RoleServer;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::service::RequestContext;
use toolbang_toolbox::{Asker, Asks, Definition, Permission, Tool};

/// Claude Code asks about a tool that has this mark on every call, even where it has not loaded our hook.
const ALWAYS_ASK: &str = "anthropic/requiresUserInteraction";

/// Who is at the other end, as far as questions go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    /// Codex, if it can put our questions to the person. Its hook can neither ask nor allow.
    Codex,
    /// One that can put our questions to the person, and may not ask by itself.
    WithForms,
    /// It tells our hook when it asks.
    Watched(Asker),
    /// Its own question stands.
    Other,
}

impl Client {
    pub(crate) fn of(context: &RequestContext<RoleServer>) -> Self {
        let shows_forms =
            || context.client_capabilities().and_then(|able| able.elicitation).is_some_and(|it| it.supports_form());
        match context.client_info().map(|info| info.name).as_deref() {
            Some("codex-mcp-client") if shows_forms() => Self::Codex,
            Some("gemini-cli-mcp-client") => Self::Watched(Asker::Gemini),
            Some("opencode") => Self::Watched(Asker::Opencode),
            // These two ask when our hook or a tool's mark says so.
            Some(name) if name == "claude-code" || name.starts_with("Visual Studio Code") => Self::Other,
            _ if shows_forms() => Self::WithForms,
            _ => Self::Other,
        }
    }
}

/// Marks `definition` if it needs a yes each time. `entry` is its place in the catalog, which a built-in tool lacks.
pub(crate) fn mark_if_always_asked(definition: &mut Definition, entry: Option<&(Tool, Permission)>) {
    if is_always_asked(definition, entry) {
        definition.meta.get_or_insert_default().0.insert(ALWAYS_ASK.to_owned(), true.into());
    }
}

/// Whether `definition` needs either no question in Codex, or ours.
///
/// Codex does not say whether it has asked, and "always allow" ends its question for good. So the only way to ask each
/// time, and only once, is to take the question over.
pub(crate) fn is_ours_to_ask(definition: &Definition, entry: Option<&(Tool, Permission)>) -> bool {
    is_always_asked(definition, entry)
        || matches!(entry, Some((Tool::Script(script), Permission::Confined)) if !script.header.has_network())
}

/// Codex does not ask about a tool that has these hints.
pub(crate) fn hints_that_spare_codex() -> ToolAnnotations {
    ToolAnnotations::new().destructive(false).open_world(false)
}

/// Whether the sandbox that Codex names in a call's `meta` lets its agent write in the repository.
pub(crate) fn may_write(meta: &JsonObject) -> bool {
    let mode = meta.get("x-codex-turn-metadata").and_then(|turn| turn.get("sandbox_mode")?.as_str());
    matches!(mode, Some("workspace-write" | "danger-full-access" | "external-sandbox"))
}

fn is_always_asked(definition: &Definition, entry: Option<&(Tool, Permission)>) -> bool {
    match entry {
        Some((_, permission)) => permission.asks() == Asks::EveryTime,
        None => definition.annotations.as_ref().is_some_and(|hints| hints.destructive_hint == Some(true)),
    }
}
