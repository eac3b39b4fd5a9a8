//! The dashboard's calls to a host. There they run the same sources and actions as it does here.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::actions::{RowAction, RowOutcome};
use super::sources::{ListedTerminal, PreviewContent, preview, terminals};
use super::{Item, ItemKind, JobTarget};
use crate::commands::host::attach;
use crate::commands::registry;
use crate::commands::route::{FarReply, Invocation};
use crate::core::{Context, Finished};
use crate::host::worker::FarCaller;
use crate::host::{Arguments, Exchange, FarCall, Form, Host, Message, Patience};
use crate::model::{Delivery, Error, ErrorKind, PaneId, Result};
use crate::status::Prompt;

/// What these calls have in place of a command's name.
pub const COMMAND: &str = "tui";
/// How long an action waits for a host that has gone silent.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
enum FarRequest {
    /// These two stream. `interval` is the time between polls.
    Terminals {
        interval: Duration,
    },
    Preview {
        row: FarRow,
        interval: Duration,
    },
    Act {
        row: FarRow,
        action: RowAction,
    },
}

/// A terminal as the dashboard showed it.
#[derive(Serialize, Deserialize)]
struct FarRow {
    terminal: Option<(String, Timestamp)>,
    pane: Option<PaneId>,
    question: Option<Prompt>,
    finished: Option<Finished>,
}

impl FarRow {
    fn of(item: &Item) -> Self {
        Self {
            terminal: item.terminal.clone(),
            pane: item.pane.clone(),
            question: item.question.clone(),
            finished: item.attention.finished.clone(),
        }
    }

    fn into_item(self, root: &Context) -> Result<Item> {
        let path = self.terminal.clone().unwrap_or_default().0;
        let mut item = Item::new(
            ItemKind::Terminal,
            String::new(),
            &path,
            &root.terminal(&path)?.context,
        );
        (item.terminal, item.pane, item.question) = (self.terminal, self.pane, self.question);
        item.attention.finished = self.finished;
        Ok(item)
    }
}

impl FarRequest {
    fn to_call(&self, host: &Host, root: &Context) -> FarCall {
        let fields = serde_json::to_value(self).and_then(serde_json::from_value);
        FarCall {
            host: Some(host.name.to_string()),
            command: COMMAND.into(),
            arguments: Arguments::Tool(fields.unwrap_or_default()),
            socket: root.hints.socket().map(ToString::to_string),
            form: Form::JSON,
            input: None,
            viewer: None,
            linger: 3 * GRACE,
        }
    }

    /// Streams until `root` is cancelled.
    fn watch<T: DeserializeOwned>(
        &self,
        host: &Host,
        root: &Context,
        mut hear: impl FnMut(Result<T>),
    ) {
        host.watch(
            root,
            || self.to_call(host, root),
            |heard| {
                hear(heard.and_then(|body| read(host, &body)));
                true
            },
        );
    }
}

fn read<T: DeserializeOwned>(host: &Host, body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        Error::new(
            ErrorKind::Unreachable,
            format!("cannot read what {} sent: {error}", host.name),
        )
    })
}

pub fn watch_terminals(
    host: &Host,
    root: &Context,
    interval: Duration,
    hear: impl FnMut(Result<Vec<ListedTerminal>>),
) {
    FarRequest::Terminals { interval }.watch(host, root, hear);
}

pub fn watch_preview(
    host: &Host,
    item: &Item,
    root: &Context,
    interval: Duration,
    hear: impl FnMut(Result<PreviewContent>),
) {
    let row = FarRow::of(item);
    FarRequest::Preview { row, interval }.watch(host, root, hear);
}

pub fn act(host: &Host, item: &Item, action: RowAction, root: &Context) -> Result<RowOutcome> {
    let request = FarRequest::Act {
        row: FarRow::of(item),
        action,
    };
    let call = |_| request.to_call(host, root);
    let patience = Patience {
        deadline: Instant::now(),
        grace: GRACE,
    };
    let mut exchange = Exchange::new(host, root, patience, &call)?;
    let (mut reply, mut outcome) = (FarReply::new(Form::JSON), Vec::new());
    loop {
        let frame = exchange.next().map_err(|error| match error.delivery {
            Some(Delivery::Unconfirmed) => {
                error.with_hint("it may have taken effect; look before you repeat it")
            }
            _ => error,
        })?;
        match frame.head {
            Message::Output => outcome = frame.body,
            head if reply.take(&head, frame.body) => {
                return reply.checked(host).and_then(|_| read(host, &outcome));
            }
            _ => {}
        }
    }
}

/// Shows a row's terminal on the user's own, which the dashboard has released.
pub fn visit(host: &Host, item: &Item, root: &Context) -> Result<()> {
    let command = registry::find("attach").ok_or_else(|| Error::usage("there is no attach"))?;
    let path = [item.terminal.clone().unwrap_or_default().0.into()];
    let mut call = Invocation::of_line(command, "attach", &command.definition(), &[], &path);
    call.socket = root.hints.socket().map(ToString::to_string);
    attach::visit(host, &call.with(attach::NESTED, true), root)?.into_result()
}

/// On a host: does what a dashboard asks.
pub fn serve(fields: Map<String, Value>, root: &Context, caller: &FarCaller) -> Result<()> {
    fn send(caller: &FarCaller, value: &impl Serialize) {
        // If the caller has gone, the call is cancelled.
        let _ = caller.tell(
            &Message::Output,
            &serde_json::to_vec(value).unwrap_or_default(),
        );
    }
    match serde_json::from_value(fields.into()).map_err(Error::too_old)? {
        FarRequest::Terminals { interval } => {
            let Err(error) = terminals::report(
                root,
                interval,
                &|listed| send(caller, &listed),
                &mpsc::channel().0,
            );
            return Err(error);
        }
        FarRequest::Preview { row, interval } => {
            preview::watch(root, interval, &row.into_item(root)?, &mut |shown| {
                send(caller, &shown)
            });
        }
        FarRequest::Act { row, action } => {
            send(
                caller,
                &JobTarget::at(root, &row.into_item(root)?)?.act(action)?,
            );
        }
    }
    Ok(())
}
