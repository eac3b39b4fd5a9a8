//! The transport: one JSON-RPC message on each line. Unlike rmcp's own, it answers a malformed or
//! oversized message with an error and keeps running.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ErrorCode, ProtocolVersion, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::reading_order::InReadingOrder;

const MAX_MESSAGE: usize = 8 << 20;
/// Once the client has closed our input, calls that are nearly done get this long to answer.
pub const SHUTDOWN_GRACE: Duration = Duration::from_millis(200);

/// The ids of the requests that have not been answered or cancelled, as JSON.
type InFlight = Arc<Mutex<HashSet<String>>>;

type SharedOutput = Arc<Mutex<File>>;

pub struct Stdio {
    incoming: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    in_flight: InFlight,
    output: SharedOutput,
}

/// Starts reading. The future completes shortly after the end of the input.
pub fn open() -> io::Result<(Stdio, impl Future<Output = ()>)> {
    let (input, output) = take_standard_streams()?;
    let output = Arc::new(Mutex::new(output));
    let errors = output.clone();
    let (sender, incoming) = mpsc::unbounded_channel();
    let (closing, closed) = oneshot::channel::<()>();
    let in_flight = InFlight::default();
    let mut filter = MessageFilter {
        in_flight: in_flight.clone(),
        initialized: false,
    };
    std::thread::Builder::new().spawn(move || {
        let _closing = closing;
        let mut input = BufReader::with_capacity(64 << 10, input);
        while let Some(line) = read_line(&mut input) {
            let delivered = match line.and_then(|line| filter.admit(&line)) {
                Ok(Some(message)) => sender.send(message).is_ok(),
                Ok(None) => true,
                Err(error) => write(&errors, &error).is_ok(),
            };
            if !delivered {
                return;
            }
        }
    })?;
    let ended = async {
        let _ = closed.await;
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    let transport = Stdio {
        incoming,
        in_flight,
        output,
    };
    Ok((transport, ended))
}

/// Moves the protocol to descriptors of its own, so that no child, and no path such as
/// `/dev/stdin` in an argument, can take a message or garble one.
fn take_standard_streams() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok((input.into(), output.into()))
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        let answered = match &message {
            ServerJsonRpcMessage::Response(response) => Some(json!(response.id)),
            ServerJsonRpcMessage::Error(error) => Some(json!(error.id)),
            _ => None,
        };
        if let Some(id) = answered {
            forget_request(&self.in_flight, &id);
        }
        std::future::ready(match &message {
            ServerJsonRpcMessage::Response(response)
                if matches!(response.result, ServerResult::CallToolResult(_)) =>
            {
                write(&self.output, &InReadingOrder(&json!(message)))
            }
            _ => write(&self.output, &message),
        })
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn forget_request(in_flight: &InFlight, id: &Value) {
    if let Ok(mut ids) = in_flight.lock() {
        ids.remove(&id.to_string());
    }
}

fn write(output: &SharedOutput, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
    output.write_all(&line)
}

fn error(id: &Value, code: ErrorCode, message: impl std::fmt::Display) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code.0, "message": message.to_string()}})
}

/// The next line, or the error for one that is too long. `None` at the end of the input.
fn read_line(input: &mut impl BufRead) -> Option<Result<Vec<u8>, Value>> {
    let mut line = Vec::new();
    let mut limited = input.take(MAX_MESSAGE as u64 + 1);
    let count = limited.read_until(b'\n', &mut line).ok()?;
    if count > MAX_MESSAGE && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
        let why = "the message is longer than 8 MiB";
        return Some(Err(error(&Value::Null, ErrorCode::INVALID_REQUEST, why)));
    }
    (count > 0).then_some(Ok(line))
}

/// Validates messages, and passes on only those that rmcp handles correctly.
struct MessageFilter {
    in_flight: InFlight,
    initialized: bool,
}

impl MessageFilter {
    /// Returns the message to pass on, `None` to drop it, or the JSON-RPC error to answer with.
    fn admit(&mut self, line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Value> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let line = line.trim_ascii();
        if line.is_empty() {
            return Ok(None);
        }
        let message: Value = serde_json::from_slice(line)
            .map_err(|fault| error(&Value::Null, ErrorCode::PARSE_ERROR, fault))?;
        let id = Some(message["id"].clone())
            .filter(|id| id.is_string() || id.is_i64())
            .unwrap_or_default();
        let invalid = |why| Err(error(&id, ErrorCode::INVALID_REQUEST, why));
        let Some(fields) = message.as_object().filter(|_| message["jsonrpc"] == "2.0") else {
            return invalid("a message is one JSON-RPC 2.0 object");
        };
        if fields.contains_key("result") || fields.contains_key("error") {
            // The server sends no requests, so any response is stray.
            return Ok(None);
        }
        let members = ["jsonrpc", "id", "method", "params"];
        let known = fields.keys().all(|key| members.contains(&key.as_str()));
        let Some(method) = message["method"].as_str().filter(|_| known) else {
            return invalid("a request has jsonrpc, id, method and params, and nothing else");
        };
        if !fields.contains_key("id") {
            if method == "notifications/cancelled" {
                forget_request(&self.in_flight, &message["params"]["requestId"]);
            }
            let notification = serde_json::from_value(message).ok();
            return Ok(notification.filter(|_| self.initialized));
        }
        // From protocol 2026-07-28 on there is no handshake, and each request names the version.
        let meta = &message["params"]["_meta"];
        let version = &meta["io.modelcontextprotocol/protocolVersion"];
        let is_self_contained = !version.is_null();
        let is_acceptable = meta["io.modelcontextprotocol/clientCapabilities"].is_object()
            && ProtocolVersion::KNOWN_VERSIONS
                .iter()
                .any(|known| version == known.as_str());
        let (is_handshake, is_ping) = (method == "initialize", method == "ping");
        if id.is_null() {
            return invalid("an id is a string or an integer");
        } else if is_handshake && self.initialized {
            return invalid("the session is already initialized");
        } else if !(self.initialized || is_handshake || is_ping || is_self_contained) {
            return invalid("initialize comes first");
        }
        let is_ours = matches!(method, "initialize" | "tools/call" | "tools/list");
        let begins_session = is_handshake || (is_acceptable && method != "server/discover");
        let bad_params = |why: &dyn std::fmt::Display| error(&id, ErrorCode::INVALID_PARAMS, why);
        let request: ClientJsonRpcMessage =
            serde_json::from_value(message).map_err(|fault| bad_params(&fault))?;
        // rmcp takes a known method with the wrong parameters for an unknown one.
        if let ClientJsonRpcMessage::Request(inner) = &request
            && is_ours
            && matches!(inner.request, rmcp::model::ClientRequest::CustomRequest(_))
        {
            return Err(bad_params(&"the parameters do not fit the method"));
        }
        let in_flight = self.in_flight.lock();
        if in_flight.is_ok_and(|mut ids| !ids.insert(id.to_string())) {
            return invalid("a request with this id is still running");
        }
        self.initialized |= begins_session;
        Ok(Some(request))
    }
}
