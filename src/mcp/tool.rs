//! A command of the registry as a tool: how it is described, and how it is called.

use std::sync::{Arc, OnceLock};

use rmcp::RoleServer;
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::service::RequestContext;
use serde_json::Value;

use super::budget::DefaultBudget;
use super::client::ResultForm;
use super::input;
use crate::commands::registry::CommandSpec;
use crate::commands::{Tool, ToolOutput};
use crate::core::Context;
use crate::reply::compact_schema;
use crate::task::ShowProgress;

pub struct OfferedTool {
    pub name: String,
    pub tool: &'static Tool,
    /// The command, and the words that call it.
    command: (&'static CommandSpec, String),
    reply_schema: fn() -> Value,
    input_schema: OnceLock<JsonObject>,
    budget: DefaultBudget,
}

impl OfferedTool {
    /// `words` are those that call the command on the command line.
    pub fn of(words: &str, entry: &'static CommandSpec) -> Option<Self> {
        Some(Self {
            name: format!("pairmux_{}", words.replace([' ', '-'], "_")),
            tool: entry.tool.as_ref()?,
            command: (entry, words.into()),
            reply_schema: entry.reply_schema?,
            input_schema: OnceLock::new(),
            budget: DefaultBudget::default(),
        })
    }

    pub fn with_budget(self, budget: DefaultBudget) -> Self {
        Self { budget, ..self }
    }

    pub fn is(&self, flag: u8) -> bool {
        self.tool.is(flag)
    }

    fn input_schema(&self) -> &JsonObject {
        self.input_schema.get_or_init(|| {
            input::edited(
                input::trimmed(self.command.0.tool_arguments(self.tool)),
                self.tool.edits,
            )
        })
    }

    pub fn result_form(&self, request: &RequestContext<RoleServer>) -> ResultForm {
        match self.is(Tool::DRAWS) {
            true => ResultForm::for_pictures(request),
            false => ResultForm::Structured,
        }
    }

    pub fn describe(&self, form: ResultForm) -> rmcp::model::Tool {
        let mut schema = self.input_schema().clone();
        self.budget.describe(&mut schema);
        let description = schema.remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default();
        let annotations = ToolAnnotations::new()
            .read_only(self.is(Tool::READ_ONLY))
            .destructive(self.is(Tool::DESTRUCTIVE))
            .idempotent(self.is(Tool::IDEMPOTENT))
            .open_world(self.is(Tool::OPEN_WORLD));
        let described = rmcp::model::Tool::new(self.name.clone(), description.to_owned(), schema)
            .with_title(self.tool.title)
            .with_annotations(annotations);
        if form == ResultForm::ContentOnly {
            return described;
        }
        let output = compact_schema((self.reply_schema)());
        let output = output.as_object().cloned().unwrap_or_default();
        described.with_raw_output_schema(Arc::new(output))
    }

    /// Runs the tool. A request that fails is still an output; `Err` explains malformed arguments.
    pub fn call(
        &self,
        arguments: JsonObject,
        context: &Context,
        progress: ShowProgress<'_>,
    ) -> Result<ToolOutput, String> {
        let invalid = |fault| format!("invalid arguments for {}: {fault}", self.name);
        let fields =
            input::fields(self.input_schema(), self.tool.edits, arguments).map_err(invalid)?;
        let call = |fields| {
            self.command
                .0
                .call_tool(&self.command.1, fields, context, progress)
        };
        match self
            .budget
            .call(self.tool, self.input_schema(), fields, call)
        {
            Err(error) if error.is_usage() => Err(invalid(input::without_flags(&error.message))),
            outcome => Ok(outcome.unwrap_or_else(ToolOutput::from)),
        }
    }
}
