//! How much output a tool's reply may hold.

use rmcp::model::JsonObject;

use crate::commands::{Tool, ToolOutput};
use crate::model::Result;

/// A larger result would swamp a model's context, and some clients' buffers.
pub const MAX_RESULT: usize = 1 << 20;
/// Output of this size fits in a result even if JSON doubles each byte, as it does a line break.
const ALWAYS_FITS: u64 = 450 << 10;
/// A reply that is too large with this budget is so because of something other than its output.
const SMALLEST: u64 = 64 << 10;
const ARGUMENT: &str = "max_bytes";

/// The budget of the calls that give none, if the server has one of its own. 0 is no limit.
#[derive(Clone, Copy, Default)]
pub struct DefaultBudget(pub Option<u64>);

impl DefaultBudget {
    /// Has a tool's input schema name this default, in place of the command's.
    pub fn describe(self, schema: &mut JsonObject) {
        let properties = schema.get_mut("properties");
        let argument = properties.and_then(|all| all.get_mut(ARGUMENT));
        if let Some((bytes, argument)) = self.0.zip(argument) {
            let text = format!("Bytes of output to keep; 0 for all [default: {bytes}]");
            argument["description"] = text.into();
        }
    }

    /// Makes the call with a budget that lets its reply fit in a result, if the tool takes one.
    pub fn call(
        self,
        tool: &Tool,
        schema: &JsonObject,
        fields: JsonObject,
        call: impl Fn(JsonObject) -> Result<ToolOutput>,
    ) -> Result<ToolOutput> {
        let argument = schema.get("properties").and_then(|all| all.get(ARGUMENT));
        if argument.is_none() {
            return call(fields);
        }
        let call_with = |budget: Option<u64>| {
            let mut fields = fields.clone();
            fields.extend(budget.map(|bytes| (ARGUMENT.into(), bytes.into())));
            call(fields)
        };
        let given = fields.get(ARGUMENT).and_then(|bytes| bytes.as_u64());
        let wanted = given.or(self.0);
        let safe = wanted.map(|bytes| match bytes {
            1..ALWAYS_FITS => bytes,
            _ => ALWAYS_FITS,
        });
        // Only a call that changes nothing can be made again, and so can try for all that is wanted.
        if !tool.is(Tool::READ_ONLY) {
            return call_with(safe);
        }
        let (mut output, mut budget) = (call_with(wanted)?, safe.unwrap_or(ALWAYS_FITS));
        while budget >= SMALLEST && output.reply.to_json_line().len() > MAX_RESULT {
            output = call_with(Some(budget))?;
            budget /= 2;
        }
        Ok(output)
    }
}
