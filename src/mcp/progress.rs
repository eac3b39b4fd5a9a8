//! Progress notifications for a long call, if its caller asked for them. They count seconds, and
//! quote the latest line of output where there is one.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{JsonObject, ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};

use super::tool::OfferedTool;
use crate::commands::{Tool, registry};
use crate::core::Context;
use crate::reply::OutputText;
use crate::text::{one_line, render};

/// The shortest and longest time between notifications. It grows with the call, and stays well
/// under the minute after which clients give up.
const GAPS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(10));
const MAX_LINE: usize = 200;
const KEPT_BYTES: usize = 1024;

/// The end of what a call has printed so far.
#[derive(Clone, Default)]
pub struct OutputTail(Arc<Mutex<Vec<u8>>>);

impl OutputTail {
    pub fn push(&self, bytes: &[u8]) {
        if let Ok(mut kept) = self.0.lock() {
            // The output comes from a pipe, so no tty has turned LF into CRLF.
            for &byte in bytes {
                kept.extend((byte == b'\n').then_some(b'\r').into_iter().chain([byte]));
            }
            let surplus = kept.len().saturating_sub(KEPT_BYTES);
            kept.drain(..surplus);
        }
    }

    fn text(&self) -> Option<String> {
        Some(render(&self.0.lock().ok()?))
    }
}

pub struct ProgressReporter {
    listener: Option<(Peer<RoleServer>, ProgressToken)>,
    pub printed: OutputTail,
    /// The arguments that say where the call's command runs.
    terminal: Option<(Context, JsonObject)>,
}

impl ProgressReporter {
    pub fn of(
        call: &RequestContext<RoleServer>,
        tool: &OfferedTool,
        arguments: &JsonObject,
        context: &Context,
    ) -> Self {
        let token = call.meta.get_progress_token();
        let address = || {
            let mut address = arguments.clone();
            address.retain(|name, _| name == "terminal" || name == "host");
            (context.clone(), address)
        };
        let terminal = (token.is_some() && tool.is(Tool::RUNS_COMMAND)).then(address);
        Self {
            listener: token.map(|token| (call.peer.clone(), token)),
            printed: OutputTail::default(),
            terminal,
        }
    }

    /// Sends notifications until the future is dropped.
    pub async fn report(self) -> Infallible {
        let Some((peer, token)) = &self.listener else {
            return std::future::pending().await;
        };
        let began = Instant::now();
        loop {
            tokio::time::sleep((began.elapsed() / 10).clamp(GAPS.0, GAPS.1)).await;
            let seconds = began.elapsed().as_secs();
            let text = self.latest().await.unwrap_or_default();
            let line = text.lines().rfind(|line| !line.trim().is_empty());
            let mut note = ProgressNotificationParam::new(token.clone(), seconds as f64);
            note.message = Some(match line {
                Some(line) => one_line(line).chars().take(MAX_LINE).collect(),
                None => format!("waiting for {seconds}s"),
            });
            // If the client has gone, the end of its input ends the call.
            let _ = peer.notify_progress(note).await;
        }
    }

    async fn latest(&self) -> Option<String> {
        let Some((context, address)) = self.terminal.clone() else {
            return self.printed.text();
        };
        let peek = move || {
            let fields =
                JsonObject::from_iter([("tail".into(), 1.into())].into_iter().chain(address));
            let peeked = registry::find("peek")?.call_tool("peek", fields, &context, &|_| {});
            serde_json::from_value::<OutputText>(peeked.ok()?.reply.to_value().ok()?).ok()
        };
        Some(tokio::task::spawn_blocking(peek).await.ok()??.output)
    }
}
