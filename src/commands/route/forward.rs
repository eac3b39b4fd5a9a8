//! Sending a call to a host, and doing here what it asks for meanwhile.
//!
//! A host is not trusted. It gets standard input, and causes a notification, only if the call's own
//! arguments say so.

use std::io;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{FarReply, Invocation, Routing};
use crate::commands::{Call, Tool};
use crate::core::Context;
use crate::events::notify;
use crate::host::{Exchange, FarCall, Frame, Host, Message, Patience};
use crate::model::{Delivery, Error, Hint, Hints, Result, Span};
use crate::task::ShowProgress;

/// The deadline of a call that waits for nothing.
const QUICK: Duration = Duration::from_secs(10);
/// How long a host may be away after a call's deadline, and in a call that has none.
const GRACE: Duration = Duration::from_secs(3);
const OPEN_ENDED_GRACE: Duration = Duration::from_secs(60);

/// Where a call's output goes before its end.
#[derive(Clone, Copy)]
pub struct Listener<'a> {
    pub print: &'a dyn Fn(&[u8]) -> io::Result<()>,
    pub progress: ShowProgress<'a>,
}

impl<'a> Listener<'a> {
    pub const NONE: Self = Self {
        print: &|_| Err(io::Error::other("nothing was to be streamed")),
        progress: &|_| {},
    };

    pub fn shell(call: &'a Call<'_>) -> Self {
        Self {
            print: &call.print,
            ..Self::NONE
        }
    }
}

impl Invocation {
    fn timeout(&self) -> Option<Span> {
        let given = self
            .text("timeout")
            .and_then(|text| text.parse::<Span>().ok());
        match self.routing().timeout {
            Some(default) => given.or(Some(default)),
            // For these commands, zero means no limit.
            None => given.filter(|span| !span.0.is_zero()),
        }
    }

    fn is_tool(&self, flag: u8) -> bool {
        self.command.tool.as_ref().is_some_and(|tool| tool.is(flag))
    }

    pub fn patience(&self) -> Patience {
        let (timeout, grace) = match self.timeout() {
            Some(timeout) => (timeout.0, GRACE),
            None if self.is_tool(Tool::WAITS) || self.has("follow") => (QUICK, OPEN_ENDED_GRACE),
            None => (QUICK, GRACE),
        };
        let deadline = Instant::now() + timeout;
        Patience { deadline, grace }
    }

    /// The call as it is sent, once it has taken `spent` to reach the host.
    pub fn far_call(&self, host: &Host, patience: Patience, spent: Duration) -> FarCall {
        let spent = Duration::from_secs(spent.as_secs());
        let timeout = self
            .timeout()
            .filter(|_| self.routing().timeout.is_some() && !spent.is_zero());
        let shortened = timeout.map(|timeout| {
            let left = Span(timeout.0.saturating_sub(spent));
            self.clone().with("timeout", left.to_string())
        });
        FarCall {
            host: Some(host.name.to_string()),
            command: self.words.clone(),
            arguments: shortened.as_ref().unwrap_or(self).arguments(),
            socket: self.socket.clone(),
            form: self.form,
            input: None,
            viewer: None,
            linger: patience.deadline.saturating_duration_since(Instant::now())
                + patience.grace * 2,
        }
    }

    /// Runs the call on `host`. An error of the command's own is in the reply.
    pub fn forward(
        &self,
        host: &Host,
        context: &Context,
        mut patience: Patience,
        listener: Listener<'_>,
    ) -> Result<FarReply> {
        let began = Instant::now();
        let input = self
            .reads_input()
            .then(|| context.read_input())
            .transpose()?;
        let input = input.map(|input| BASE64_STANDARD.encode(input));
        // As on this machine, the timeout starts once the input has ended.
        patience.deadline += began.elapsed();
        let call = |spent| FarCall {
            input: input.clone(),
            ..self.far_call(host, patience, spent)
        };
        let mut exchange = Exchange::new(host, context, patience, &call)?;
        let (mut reply, mut may_notify) = (FarReply::new(self.form), self.has("notify"));
        loop {
            let Frame { head, body, .. } =
                exchange.next().map_err(|error| self.advised(error, host))?;
            match head {
                Message::Output => {
                    if let Err(error) = (listener.print)(&reply.made_safe(&body)) {
                        return Ok(reply.cut_off(&error));
                    }
                }
                Message::Progress => (listener.progress)(&body),
                Message::Typed => context.on_typed.iter().for_each(|hook| hook.0()),
                Message::Attention { prompt } if std::mem::take(&mut may_notify) => {
                    let labels = self.labels(host);
                    let labels = Vec::from_iter(labels.iter().map(String::as_str));
                    reply
                        .warnings
                        .extend(notify::call_human(context, &labels, prompt.as_ref()));
                }
                head if reply.take(&head, body) => return reply.checked(host),
                _ => {}
            }
        }
    }

    /// What the caller calls the things that the call acts on.
    fn labels(&self, host: &Host) -> Vec<String> {
        let routing: Routing = self.routing();
        let addresses = self.addresses(|field| routing.is_address(field));
        let label = |(_, address): &(_, String)| format!("{}@{}", address.trim(), host.name);
        addresses.iter().map(label).collect()
    }

    /// Says in an error of the link whether the call may have taken effect, and how to find out.
    pub fn advised(&self, mut error: Error, host: &Host) -> Error {
        if error.delivery != Some(Delivery::Unconfirmed) || self.is_tool(Tool::READ_ONLY) {
            return error;
        }
        error.message += "; the call had been sent, and may have taken effect";
        let look = self.way_to_find_out(host);
        error.with_hint(look.because("once the host is back, and before you repeat the call"))
    }

    fn way_to_find_out(&self, host: &Host) -> Hint {
        let socket = self.socket.as_ref().and_then(|label| label.parse().ok());
        let hints = socket.map_or_else(Hints::default, Hints::naming);
        let on_host = ["--host", host.name.as_str()];
        match (self.words.split_once(' '), &self.labels(host)[..]) {
            (Some((group @ ("task" | "mux"), _)), _) if !self.is_tool(Tool::TYPES) => {
                hints.command([group, "ls"]).args(on_host)
            }
            (_, [label]) if self.words == "run" => hints.command(["history", label, "--tail", "3"]),
            (_, [label]) => hints.command(["peek", label]),
            _ => hints.command(["ls"]).args(on_host),
        }
    }
}
