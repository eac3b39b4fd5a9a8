//! An MCP client for one server in the sandbox: one JSON-RPC message a line, one call at a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::Builder;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use serde_json::{Value, json};

use super::interrupt::receive;
use super::sandbox::Sandbox;
use crate::core::Context;
use crate::model::{Error, Result, Span, quote};
use crate::sys;
use crate::text::{abridged, one_line};
use crate::transcript::format::ServerInfo;

/// The latest version with a handshake. A server may choose an earlier one; tool calls are the
/// same.
const PROTOCOL: &str = "2025-11-25";
const MAX_MESSAGE: u64 = 64 << 20;
/// A server that lists more pages of tools than this is taken to be looping.
const MAX_PAGES: usize = 1000;
/// How long a server gets to exit by itself once its input has closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
const METHOD_NOT_FOUND: i32 = -32601;

pub struct McpClient<'a> {
    server: Child,
    /// Threads do the reading and writing, since a server may stop doing either.
    outgoing: Option<Sender<String>>,
    incoming: Receiver<Vec<u8>>,
    /// The server's standard error.
    log: PathBuf,
    /// The last line of its output that was not a JSON-RPC message, for error messages.
    stray_line: String,
    requests: u64,
    timeout: Span,
    context: &'a Context,
}

impl<'a> McpClient<'a> {
    /// Starts the shell command `command` as the server, or else pairmux's own server.
    pub fn start(
        sandbox: &mut Sandbox,
        command: Option<&str>,
        timeout: Span,
        context: &'a Context,
    ) -> Result<Self> {
        let log = sandbox.root().join("server.log");
        let mut start = || -> io::Result<_> {
            let (program, arguments) = match command {
                Some(line) => (
                    "/bin/sh".into(),
                    vec!["-c".into(), with_absolute_paths(line)],
                ),
                None => {
                    let arguments = ["mcp", "serve", "--toolsets", "all"];
                    (sys::own_path()?, arguments.map(String::from).into())
                }
            };
            let ((input, mut to_server), (from_server, output)) = (io::pipe()?, io::pipe()?);
            let (outgoing, unsent) = mpsc::channel::<String>();
            let (received, incoming) = mpsc::sync_channel(16);
            Builder::new().spawn(move || {
                let mut lines = unsent.iter();
                lines.try_for_each(|line| to_server.write_all(line.as_bytes()))
            })?;
            Builder::new().spawn(move || lines(from_server).try_for_each(|l| received.send(l)))?;
            let mut server = sandbox.command(&program);
            server.args(arguments).stdin(input).stdout(output);
            let server = server.stderr(Stdio::from(File::create(&log)?)).spawn()?;
            sandbox.adopt(&[server.id() as i32]);
            Ok((server, outgoing, incoming))
        };
        let (server, outgoing, incoming) = start().context("cannot start the server")?;
        Ok(Self {
            server,
            outgoing: Some(outgoing),
            incoming,
            log,
            stray_line: String::new(),
            requests: 0,
            timeout,
            context,
        })
    }

    pub fn initialize(&mut self) -> Result<ServerInfo> {
        let hello = json!({
            "protocolVersion": PROTOCOL,
            "capabilities": {},
            "clientInfo": {"name": "pairmux-transcript", "version": crate::VERSION},
        });
        let mut result = self.require("initialize", hello)?;
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        Ok(serde_json::from_value(result["serverInfo"].take()).unwrap_or_default())
    }

    /// Each tool's name, and whether it is declared to change nothing.
    pub fn tools(&mut self) -> Result<BTreeMap<String, bool>> {
        let (mut tools, mut params) = (BTreeMap::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let page = self.require("tools/list", params)?;
            for tool in page["tools"].as_array().into_iter().flatten() {
                let is_read = tool["annotations"]["readOnlyHint"] == true;
                tools.extend(tool["name"].as_str().map(|name| (name.into(), is_read)));
            }
            match page["nextCursor"].as_str() {
                None | Some("") => return Ok(tools),
                Some(cursor) => params = json!({"cursor": cursor}),
            }
        }
        Err(self.failure("has a list of tools that never ends".into()))
    }

    /// Makes the call of step `number`. A JSON-RPC error becomes a failed tool result.
    pub fn call(&mut self, tool: &str, arguments: Value, number: usize) -> Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        let answer = self.request("tools/call", params, &format!("/steps/{number} ({tool})"))?;
        let failed = |text| json!({"content": [{"type": "text", "text": text}], "isError": true});
        Ok(answer.unwrap_or_else(failed))
    }

    /// The result of a request that has to succeed.
    fn require(&mut self, method: &str, params: Value) -> Result<Value> {
        let answer = self.request(method, params, method)?;
        answer.map_err(|refusal| self.failure(format!("refused {method} with {refusal}")))
    }

    /// Returns the result object, or the server's JSON-RPC error. `what` names the request in
    /// messages.
    fn request(
        &mut self,
        method: &str,
        params: Value,
        what: &str,
    ) -> Result<std::result::Result<Value, String>> {
        self.requests += 1;
        let (id, deadline) = (self.requests, self.timeout.deadline());
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        loop {
            let line =
                receive(&self.incoming, deadline, self.context)?.map_err(|why| match why {
                    RecvTimeoutError::Timeout => self
                        .failure(format!("did not answer {what} in {}", self.timeout))
                        .with_hint("if it needs longer, raise --timeout"),
                    _ => self.failure(format!("ended before it answered {what}")),
                })?;
            if line.len() as u64 > MAX_MESSAGE {
                return Err(self.failure(format!("answered {what} with more than 64 MiB")));
            }
            let Ok(mut message @ Value::Object(_)) = serde_json::from_slice(&line) else {
                self.stray_line = String::from_utf8_lossy(&line).into();
                continue;
            };
            let error = &message["error"];
            if message["method"].is_string() {
                self.answer_server(&message);
            } else if error.is_object() && (message["id"] == id || message["id"].is_null()) {
                let reason = error["message"].as_str().unwrap_or_default();
                return Ok(Err(format!("error {}: {reason}", error["code"])));
            } else if message["id"] == id {
                let result = Some(message["result"].take()).filter(Value::is_object);
                let empty = || self.failure(format!("answered {what} without a result"));
                return result.map(Ok).ok_or_else(empty);
            }
        }
    }

    /// Answers a request from the server. We declare no capabilities, so only `ping` succeeds.
    fn answer_server(&self, message: &Value) {
        let Some(id) = message.get("id") else { return };
        let error = json!({"code": METHOD_NOT_FOUND, "message": "a recording cannot answer that"});
        self.send(match message["method"] == "ping" {
            true => json!({"jsonrpc": "2.0", "id": id, "result": {}}),
            false => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        });
    }

    fn send(&self, message: Value) {
        if let Some(outgoing) = &self.outgoing {
            // If the server has gone, the wait for its answer reports that.
            let _ = outgoing.send(format!("{message}\n"));
        }
    }

    fn failure(&self, fault: String) -> Error {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let printed = Vec::from_iter(log.lines().chain(self.stray_line.lines()));
        let mut message = format!("the server {fault}");
        for line in &printed[printed.len().saturating_sub(10)..] {
            message.push_str(&format!("\n  {}", one_line(&abridged(line, 300))));
        }
        Error::bad_args(message).with_hint(
            "--server takes a command that speaks MCP on standard input and output; it starts in \
             an empty directory, with a new HOME and only your PATH",
        )
    }
}

impl Drop for McpClient<'_> {
    fn drop(&mut self) {
        self.outgoing = None;
        let deadline = Instant::now() + EXIT_TIMEOUT;
        let left = || deadline.checked_duration_since(Instant::now());
        while left().is_some_and(|left| self.incoming.recv_timeout(left).is_ok()) {}
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// The lines of `input`. One that is longer than [`MAX_MESSAGE`] is cut one byte past it.
fn lines(input: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut input = BufReader::new(input);
    std::iter::from_fn(move || {
        let (mut line, mut limited) = (Vec::new(), input.by_ref().take(MAX_MESSAGE + 1));
        (limited.read_until(b'\n', &mut line).ok()? > 0).then_some(line)
    })
}

/// Makes each unquoted word absolute that names an existing file, as in `node build/index.js`,
/// because the command will start in the sandbox.
fn with_absolute_paths(command: &str) -> String {
    let mut open_quote = None;
    let words = command.split(' ').map(|word| {
        let is_bare = open_quote.is_none() && quote(word) == word;
        for mark in word.chars().filter(|c| matches!(c, '\'' | '"')) {
            open_quote = match open_quote {
                None => Some(mark),
                open => open.filter(|open| *open != mark),
            };
        }
        let is_here = is_bare && word.contains(['/', '.']) && Path::new(word).exists();
        match std::path::absolute(word) {
            Ok(path) if is_here => quote(&path.to_string_lossy()).into_owned(),
            _ => word.into(),
        }
    });
    Vec::from_iter(words).join(" ")
}
