//! Layers, events, supervision, and panes that are not ours.

mod addresses;
mod callbacks;
mod events;
mod layers;
mod matches;
mod pane_io;
mod resumed;
mod supervise;
mod topology;

use std::io::{BufRead, BufReader};
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use jsonschema::Validator;
use serde_json::Value;

use crate::support::{Job, Reply, Sandbox, until};

static EVENT_SCHEMA: LazyLock<Validator> = LazyLock::new(|| {
    let schema = serde_json::from_str(include_str!("../../../docs/events.schema.json"));
    jsonschema::validator_for(&schema.unwrap()).unwrap()
});

/// A running `events`, and the lines that it has written.
pub struct Stream {
    job: Job,
    lines: Receiver<Value>,
    pub snapshot: Value,
}

impl Stream {
    /// Returns once it is watching.
    pub fn open(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut stream = Self::start(sandbox, arguments);
        stream.snapshot = stream.next();
        assert_eq!(stream.snapshot["type"], "snapshot", "{}", stream.snapshot);
        stream
    }

    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut job = sandbox.spawn(sandbox.pairmux(&["events"]).args(arguments));
        let (output, (sender, lines)) = (job.child().stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut lines = BufReader::new(output).lines();
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
        });
        Self {
            job,
            lines,
            snapshot: Value::Null,
        }
    }

    #[track_caller]
    pub fn next(&self) -> Value {
        let line = self.lines.recv_timeout(Duration::from_secs(60));
        let event = line.expect("another event");
        if let Err(fault) = EVENT_SCHEMA.validate(&event) {
            panic!("docs/events.schema.json does not describe {event}: {fault}");
        }
        event
    }

    /// The next event that is more than a change of lock, layer or command, in a few words.
    #[track_caller]
    fn news(&self) -> String {
        loop {
            let event = self.next();
            let (path, status) = (text(&event["path"]), text(&event["terminal"]["status"]));
            match text(&event["type"]) {
                "changed" if event["from"].is_null() => {}
                "changed" => return format!("{path} {status}"),
                "matched" => {
                    return format!(
                        "{} {}",
                        text(&event["on"]),
                        each(&event["matches"], "path").join(" ")
                    );
                }
                kind => return format!("{kind} {path}{}", text(&event["reason"])),
            }
        }
    }

    #[track_caller]
    fn expect(&self, expected: &[&str]) {
        for wanted in expected {
            assert_eq!(self.news(), *wanted);
        }
    }

    #[track_caller]
    fn skip_to(&self, wanted: &str) {
        while self.news() != wanted {}
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One member of each item of an array.
fn each<'a>(items: &'a Value, member: &str) -> Vec<&'a str> {
    items
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| text(&item[member]))
        .collect()
}

/// Every pane of a reply's topology.
fn panes(reply: &Reply) -> Vec<&Value> {
    fn items<'a>(parent: &'a Value, member: &str) -> std::slice::Iter<'a, Value> {
        parent[member].as_array().unwrap().iter()
    }
    let windows =
        items(&reply["topology"], "sessions").flat_map(|session| items(session, "windows"));
    windows.flat_map(|window| items(window, "panes")).collect()
}

impl Sandbox {
    fn with_terminals(paths: &[&str]) -> Self {
        let sandbox = Self::new();
        for path in paths {
            sandbox.pm(&["new", "--name", path]).expect("created");
        }
        sandbox
    }

    /// A sandbox with a session `s` that a person opened, whose pane `%0` is at a prompt.
    fn with_pane(shell: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("home/.bash_profile", ". ~/.bashrc\n");
        sandbox.tmux(&[
            "new-session",
            "-d",
            "-s",
            "s",
            "-n",
            "w",
            "-x",
            "100",
            "-y",
            "30",
            shell,
            "-i",
        ]);
        // tmux 3.2 ignores the size of a detached session.
        sandbox.tmux(&["resize-window", "-x", "100", "-y", "30"]);
        sandbox.until_pane("%0", "idle");
        sandbox
    }

    #[track_caller]
    fn mux(&self, arguments: &[&str]) -> Reply {
        self.pm(&[&["mux"], arguments].concat())
    }

    #[track_caller]
    fn until_pane(&self, id: &str, status: &str) {
        until(status, || {
            panes(&self.mux(&["ls"]))
                .iter()
                .any(|pane| pane["id"] == id && pane["status"] == status)
        });
    }

    /// Enters a line in a pane as a person would.
    fn enter(&self, pane: &str, line: &str) {
        self.tmux(&["send-keys", "-t", pane, "-l", &format!("{line}\r")]);
    }

    /// The reply of `pairmux --json COMMAND`, run inside a terminal.
    #[track_caller]
    fn inside(&self, path: &str, command: &str) -> Value {
        let reply = self
            .pm(&["run", path, &format!("pairmux --json {command}")])
            .expect("done");
        serde_json::from_str(reply.output()).unwrap()
    }
}
