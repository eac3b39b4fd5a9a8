//! The protocol's methods: listing the tools on offer, and calling one.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::budget::{DefaultBudget, MAX_RESULT};
use super::client::{self, ResultForm};
use super::order::TypingQueue;
use super::progress::ProgressReporter;
use super::reading_order::InReadingOrder;
use super::tool::OfferedTool;
use super::toolset;
use super::waits::Waits;
use crate::commands::{Tool, ToolOutput, Toolset};
use crate::core::{Cancel, Context};
use crate::transcript::LiveTranscript;

pub struct ToolServer {
    context: Context,
    tools: Vec<Arc<OfferedTool>>,
    instructions: String,
    waits: Waits,
    typing: TypingQueue,
    recording: Option<Arc<LiveTranscript>>,
}

impl ToolServer {
    pub fn new(
        context: &Context,
        chosen: &[Toolset],
        read_only: bool,
        budget: DefaultBudget,
        recording: Option<LiveTranscript>,
    ) -> Self {
        let tools = toolset::tools(chosen)
            .into_iter()
            .filter(|tool| !read_only || tool.is(Tool::READ_ONLY));
        Self {
            context: context.clone(),
            tools: tools
                .map(|tool| Arc::new(tool.with_budget(budget)))
                .collect(),
            instructions: toolset::instructions(chosen, read_only),
            waits: Waits::default(),
            typing: TypingQueue::default(),
            recording: recording.map(Arc::new),
        }
    }

    async fn call(
        &self,
        tool: Arc<OfferedTool>,
        arguments: JsonObject,
        call: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let internal =
            |error: &dyn std::error::Error| ErrorData::internal_error(error.to_string(), None);
        let form = tool.result_form(call);
        let permit = match tool.is(Tool::WAITS).then(|| self.waits.enter()).transpose() {
            Ok(permit) => permit,
            Err(refusal) => return Ok(result(Ok(refusal.into()), form)),
        };
        // Whichever way this function ends, dropping the guard ends the call's waiting.
        let (cancel, _guard) = Cancel::new().map_err(|error| internal(&error))?;
        // The runtime has one thread and starts its tasks in order, so calls reach this line in the
        // order in which they arrived, provided that nothing is awaited before it.
        let address = ["terminal", "pane"]
            .iter()
            .find_map(|name| arguments.get(*name)?.as_str());
        let address = address.filter(|_| tool.is(Tool::TYPES));
        let mut ticket = address.map(|address| self.typing.join(address));
        let context = Context {
            cancel: Some(cancel),
            on_typed: ticket.as_ref().map(|ticket| ticket.on_typed().into()),
            ..self.context.clone()
        };
        let progress = ProgressReporter::of(call, &tool, &arguments, &self.context);
        let printed = progress.printed.clone();
        let recorded = self.recording.clone().map(|to| (to, arguments.clone()));
        let work = async {
            if let Some(ticket) = &mut ticket {
                ticket.await_turn(&self.context).await;
            }
            let run = move || {
                let _permit = permit;
                let outcome = tool.call(arguments, &context, &|bytes| printed.push(bytes));
                let result = result(outcome, form);
                drop(ticket);
                if let Some((recording, arguments)) = recorded {
                    recording.add(&tool.name, tool.is(Tool::READ_ONLY), arguments, &result);
                }
                result
            };
            tokio::task::spawn_blocking(run).await
        };
        tokio::select! {
            biased;
            () = call.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
            finished = work => finished.map_err(|error| internal(&error)),
            never = progress.report() => match never {},
        }
    }
}

impl ServerHandler for ToolServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pairmux", crate::VERSION).with_title("pairmux"))
            .with_instructions(&self.instructions)
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        call: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if request.is_some_and(|request| request.cursor.is_some()) {
            return Err(ErrorData::invalid_params(
                "the list has one page, so no cursor is valid",
                None,
            ));
        }
        let described = self
            .tools
            .iter()
            .map(|tool| toolset::listed(tool, tool.result_form(&call)));
        Ok(ListToolsResult::with_all_items(described.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        call: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name) else {
            let why = toolset::why_absent(&request.name);
            return Err(ErrorData::invalid_params(why, None));
        };
        let arguments = client::tool_arguments(request.arguments.unwrap_or_default());
        Ok(self.call(tool.clone(), arguments, &call).await?.into())
    }
}

/// A reply as a tool's result. Bad arguments get no envelope, only an explanation.
fn result(outcome: Result<ToolOutput, String>, form: ResultForm) -> CallToolResult {
    let written = outcome.and_then(|ToolOutput { reply, png }| {
        let value = reply.to_value().map_err(|error| error.to_string())?;
        let text =
            serde_json::to_string(&InReadingOrder(&value)).map_err(|error| error.to_string())?;
        if text.len() > MAX_RESULT {
            return Err(format!(
                "the reply has {} bytes, which is over 1 MiB; ask for a narrower selection",
                text.len()
            ));
        }
        let image = png.map(|png| ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"));
        let content = std::iter::once(ContentBlock::text(text)).chain(image);
        let mut result = CallToolResult::success(content.collect());
        result.structured_content = (form == ResultForm::Structured).then_some(value);
        result.is_error = Some(reply.error().is_some());
        Ok(result)
    });
    written.unwrap_or_else(|why| CallToolResult::error(vec![ContentBlock::text(why)]))
}
