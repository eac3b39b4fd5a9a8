//! What particular clients do that the protocol does not ask for.

use rmcp::RoleServer;
use rmcp::model::JsonObject;
use rmcp::service::RequestContext;

/// Gemini CLI adds this argument to every tool for its own scheduler, and then passes it on.
const SCHEDULING_ARGUMENT: &str = "wait_for_previous";
/// Clients that give their model only the `structuredContent` of a result that has it.
const STRUCTURE_ONLY: [&str; 1] = ["codex-mcp-client"];

/// How a tool's result is given to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultForm {
    /// As content, and as `structuredContent` that fits the tool's `outputSchema`.
    Structured,
    /// Only as content, and with no schema.
    ContentOnly,
}

impl ResultForm {
    /// The form in which a picture reaches the model behind the client that made this request.
    pub fn for_pictures(request: &RequestContext<RoleServer>) -> Self {
        match request.client_info() {
            Some(client) if STRUCTURE_ONLY.contains(&client.name.as_str()) => Self::ContentOnly,
            _ => Self::Structured,
        }
    }
}

/// The arguments of a call that are meant for the tool.
pub fn tool_arguments(mut arguments: JsonObject) -> JsonObject {
    arguments.remove(SCHEDULING_ARGUMENT);
    arguments
}
