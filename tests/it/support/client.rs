//! An MCP client that speaks the protocol line by line, and holds each result to its tool's schema.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{Job, Sandbox, schema};

pub struct Client {
    server: Job,
    replies: Lines<BufReader<ChildStdout>>,
    pub tools: Vec<Value>,
}

impl Client {
    /// A client of `mcp serve FLAGS`.
    pub fn new(s: &Sandbox, flags: &[&str]) -> Self {
        Self::of(s, s.pairmux(&["mcp", "serve"]).args(flags))
    }

    /// A client that has said nothing yet.
    pub fn silent(s: &Sandbox, server: &mut Command) -> Self {
        let mut server = s.spawn(server.stdin(Stdio::piped()));
        let replies = BufReader::new(server.child().stdout.take().unwrap()).lines();
        Self {
            server,
            replies,
            tools: Vec::new(),
        }
    }

    pub fn of(s: &Sandbox, server: &mut Command) -> Self {
        Self::named("t", s, server)
    }

    /// A client that gives this name in its handshake.
    pub fn named(name: &str, s: &Sandbox, server: &mut Command) -> Self {
        let mut client = Self::silent(s, server);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}});
        let greeting = client.request("initialize", hello);
        assert_eq!(greeting["result"]["protocolVersion"], "2025-06-18");
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let mut listed = client.request("tools/list", json!({}));
        client.tools = serde_json::from_value(listed["result"]["tools"].take()).unwrap();
        client
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        writeln!(self.server.child().stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn read(&mut self) -> Value {
        serde_json::from_str(&self.read_line()).unwrap()
    }

    pub fn read_line(&mut self) -> String {
        self.replies.next().unwrap().unwrap()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": "now", "method": method, "params": params}));
        let response = self.read();
        assert_eq!(response["id"], "now", "{response}");
        response
    }

    /// Starts a call, and leaves its result to [`Self::read`].
    pub fn begin(&mut self, id: usize, tool: &str, arguments: Value) {
        let params = json!({"name": format!("pairmux_{tool}"), "arguments": arguments});
        self.write(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let name = format!("pairmux_{tool}");
        let params = json!({"name": name, "arguments": arguments});
        let result = self.request("tools/call", params)["result"].take();
        if let Some(reply) = result.get("structuredContent") {
            let tool = self.tools.iter().find(|tool| tool["name"] == name).unwrap();
            schema::assert_published(reply);
            let mut described = tool["outputSchema"].clone();
            // Any call to a host can fail with this, and no tool spends bytes on saying so.
            if let Some(members) = described.get_mut("properties") {
                members["delivery"] = json!({"type": "string"});
            }
            schema::assert_fits(reply, &schema::strict(described), &name);
        }
        result
    }

    /// The envelope in a call's result.
    #[track_caller]
    pub fn reply(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        let reply = result.get("structuredContent").cloned();
        reply.unwrap_or_else(|| panic!("no envelope: {result}"))
    }

    /// Closes the server's input, after which it must say nothing and exit 0.
    #[track_caller]
    pub fn leave(mut self) {
        drop(self.server.child().stdin.take());
        assert!(self.replies.next().is_none() && self.server.output().status.success());
    }
}
