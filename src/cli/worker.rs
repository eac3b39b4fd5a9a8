//! A call that has come from another machine. It runs as it would have here, and what it prints
//! goes back.

use std::io;

use serde_json::{Map, Value};

use super::grammar::Words;
use super::{dispatch, palette_of};
use crate::commands::registry::{self, CommandSpec};
use crate::commands::{Printed, ToolOutput};
use crate::core::{Cancel, Context};
use crate::host::worker::{self, FarCaller};
use crate::host::{Arguments, FarCall, Form, MAX_MESSAGE, Message};
use crate::model::{Error, Result, human_bytes};
use crate::tui::far;

/// `pairmux __call`
pub fn main() -> u8 {
    u8::from(worker::serve(answer).is_err())
}

fn answer(call: FarCall, cancel: Cancel, caller: &'static FarCaller) -> io::Result<()> {
    let form = call.form;
    match run(call, cancel, caller).and_then(|printed| messages(printed, form)) {
        Ok(messages) => messages
            .iter()
            .try_for_each(|(head, body)| caller.tell(head, body)),
        Err(error) => caller.tell(&end([1; 2], Some(error)), &[]),
    }
}

fn run(call: FarCall, cancel: Cancel, caller: &'static FarCaller) -> Result<Printed> {
    let unknown = || Error::too_old(format!("it has no {}", call.command));
    let command = registry::find(&call.command).ok_or_else(unknown);
    let fields = match call.arguments {
        Arguments::Tool(fields) => fields,
        Arguments::Line(arguments) => {
            command?;
            let line = call.command.split(' ').map(Into::into).chain(arguments);
            let mut words = Words::new(line.collect());
            (words.globals.json, words.globals.socket) = (!call.form.plain, call.socket);
            return dispatch(&mut words);
        }
    };
    let context = Context {
        cancel: Some(cancel),
        on_typed: Some((move || drop(caller.tell(&Message::Typed, &[]))).into()),
        ..Context::from_environment(call.socket.as_deref())?
    };
    if call.command == far::COMMAND {
        return far::serve(fields, &context, caller).map(|()| Printed::Exit(0));
    }
    let ToolOutput { reply, png } = call_tool(command?, fields, &context, caller)?;
    if let Some(png) = png {
        caller
            .tell(&Message::Image, &png)
            .map_err(anyhow::Error::from)?;
    }
    Ok(Printed::Reply(reply))
}

fn call_tool(
    command: &CommandSpec,
    fields: Map<String, Value>,
    context: &Context,
    caller: &FarCaller,
) -> Result<ToolOutput> {
    let tool = command
        .tool
        .as_ref()
        .ok_or_else(|| Error::too_old("it has no such tool"))?;
    let (schema, definition) = ((tool.input_schema)().to_value(), command.definition());
    let is_known = |field: &&String| {
        schema["properties"].get(field).is_some()
            || definition.get_arguments().any(|arg| arg.get_id() == *field)
    };
    if let Some(field) = fields.keys().find(|field| !is_known(field)) {
        return Err(Error::too_old(format!("it has no argument {field}")));
    }
    (tool.call)(fields, context, &|bytes| {
        drop(caller.tell(&Message::Progress, bytes))
    })
}

fn messages(printed: Printed, form: Form) -> Result<Vec<(Message, Vec<u8>)>> {
    let ending = |statuses, error| (end(statuses, error), Vec::new());
    let messages = match printed {
        Printed::Exit(status) => vec![ending([status; 2], None)],
        Printed::Text(text, status) => {
            vec![(Message::Output, text.into()), ending([status; 2], None)]
        }
        Printed::Reply(reply) => {
            let json = form.json.then(|| (Message::Json, reply.to_json_line()));
            let plain = form
                .plain
                .then(|| (Message::Plain, reply.to_plain(palette_of(form)).into()));
            let statuses = [false, true].map(|check| reply.exit_status(check));
            let last = ending(statuses, reply.error().cloned());
            json.into_iter().chain(plain).chain([last]).collect()
        }
    };
    if messages.iter().any(|(_, body)| body.len() > MAX_MESSAGE) {
        let most = human_bytes(MAX_MESSAGE as u64);
        let message = format!(
            "the call has run, but its reply is over {most}, the most that a host may send"
        );
        return Err(
            Error::bad_args(message).with_hint("read the output with log --follow, or in parts")
        );
    }
    Ok(messages)
}

fn end(exit_statuses: [u8; 2], error: Option<Error>) -> Message {
    Message::End {
        exit_statuses,
        error,
    }
}
