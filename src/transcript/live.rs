//! `mcp serve --record`: the transcript of a server at work.
//!
//! Each call is added by one write that ends with the closing brackets, before its reply is sent.
//! So the file is a whole document between calls, and a call costs no more as it grows.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::format::{LIVE_ENDING, Server, Step, Transcript, storable};
use super::{file, json};
use crate::core::Context;
use crate::core::topology::Topology;
use crate::model::Result;
use crate::sys::private_file;

const WITHHELD: &str = "[withheld]";
/// The arguments of a send that say where and how to type. Any other may say what.
const HARMLESS: &str = "terminal pane timeout max_bytes generation";
/// The members of a send's reply that cannot quote it.
const MUTE: &str = "schema status terminal mode id cmd_id cursor exit_code duration_ms";

pub struct LiveTranscript {
    path: PathBuf,
    /// Without any call's cancellation: a cancelled call is recorded too.
    context: Context,
    /// Held while tmux is read too, so that the states are in the order of their steps.
    tail: Mutex<Tail>,
}

/// The end of the file.
struct Tail {
    file: File,
    /// Where the ending starts.
    offset: u64,
    has_steps: bool,
    state: Topology,
}

impl LiveTranscript {
    /// Starts a file that only its owner can read. An earlier one at `path` gets a number.
    pub fn create(path: &Path, context: &Context) -> Result<Self> {
        let server = Server {
            name: "pairmux".into(),
            version: crate::VERSION.into(),
        };
        let state = storable(Topology::read(context)?);
        let mut empty = Transcript::new(server, context.endpoint.tmux.version()?, state.clone());
        empty.live = true;
        let create = || -> io::Result<Tail> {
            let heading = serde_json::to_string(&empty)?;
            set_aside(path)?;
            let mut tail = Tail {
                file: private_file().create_new(true).open(path)?,
                offset: 0,
                has_steps: false,
                state,
            };
            tail.append(heading.strip_suffix("]}").unwrap_or(&heading))?;
            Ok(tail)
        };
        Ok(Self {
            tail: Mutex::new(create().map_err(|error| file::unwritable(path, error))?),
            path: path.into(),
            context: context.clone(),
        })
    }

    /// Adds a call that has ended with the MCP tool result `result`. Trouble here never fails the
    /// call, and is reported on standard error.
    pub fn add(
        &self,
        tool: &str,
        read_only: bool,
        arguments: Map<String, Value>,
        result: &impl Serialize,
    ) {
        let mut step = Step {
            tool: tool.into(),
            read_only,
            arguments,
            ..Step::default()
        }
        .with_result(serde_json::to_value(result).unwrap_or_default());
        if json::mentions(tool, &["send"]) {
            withhold_input(&mut step);
        }
        let mut tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        match Topology::read(&self.context) {
            Ok(state) => tail.state = storable(state),
            Err(error) => step.caption = format!("The state is that of the call before: {error}"),
        }
        step.tmux = tail.state.clone();
        let comma = if tail.has_steps { "," } else { "" };
        let line = serde_json::to_string(&step).map_err(io::Error::from);
        match line.and_then(|line| tail.append(&format!("{comma}\n{line}"))) {
            Ok(()) => tail.has_steps = true,
            Err(error) => eprintln!(
                "pairmux mcp serve: a call of {tool} is missing from {}: {error}",
                self.path.display()
            ),
        }
    }
}

impl Tail {
    fn append(&mut self, text: &str) -> io::Result<()> {
        let write = |text: &str| {
            let bytes = [text, LIVE_ENDING].concat().into_bytes();
            self.file.write_all_at(&bytes, self.offset)
        };
        if let Err(error) = write(text) {
            // On a full disk, the bytes that the ending had are still ours.
            self.file.set_len(self.offset + LIVE_ENDING.len() as u64)?;
            write("")?;
            return Err(error);
        }
        self.offset += text.len() as u64;
        Ok(())
    }
}

/// Renames `calls.json` to `calls.1.json`, or to the first such name that is free. Clients start
/// their server again and again with the same arguments.
fn set_aside(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(found) if found.len() == 0 => return fs::remove_file(path),
        Ok(_) => {}
        Err(error) => return Err(error),
    }
    for number in 1.. {
        let mut extension = std::ffi::OsString::from(format!("{number}"));
        if let Some(own) = path.extension() {
            extension.extend([".".as_ref(), own]);
        }
        let numbered = path.with_extension(extension);
        match private_file().create_new(true).open(&numbered) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            reserved => return reserved.and_then(|_| fs::rename(path, numbered)),
        }
    }
    Ok(())
}

/// Takes out of a send all that could hold what it typed: an echo may be edited, wrapped or
/// coloured, so no search for the text would do.
fn withhold_input(step: &mut Step) {
    let withhold = |members: &mut Map<String, Value>, kept: &str| {
        for (name, value) in members {
            if !value.is_boolean() && !kept.split(' ').any(|kept| kept == name) {
                *value = WITHHELD.into();
            }
        }
    };
    withhold(&mut step.arguments, HARMLESS);
    if let Some(Value::Object(reply)) = &mut step.structured_content {
        let error = reply.get("error").map(|error| error["code"].clone());
        withhold(reply, MUTE);
        reply
            .extend(error.map(|code| ("error".into(), json!({"code": code, "message": WITHHELD}))));
    }
    let text = step.structured_content.as_ref().map(Value::to_string);
    step.content = vec![json!({"type": "text", "text": text.as_deref().unwrap_or(WITHHELD)})];
}
