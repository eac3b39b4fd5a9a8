//! `mcp serve --record`: a transcript of the calls that a running server gets.
//!
//! Each call is appended, before its reply is sent, by one write that ends with the closing
//! brackets. So the file is valid JSON between calls, and a call costs no more as the file grows.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::format::{LIVE_ENDING, RecordedStep, ServerInfo, Transcript, storable};
use super::{file, json};
use crate::core::Context;
use crate::core::topology::Topology;
use crate::model::Result;
use crate::sys::private_file;

const WITHHELD: &str = "[withheld]";
/// The arguments of a send that are recorded. Any other might contain what was typed.
const KEPT_ARGUMENTS: &str = "terminal pane timeout max_bytes generation";
/// The members of a send's reply that are recorded, since they cannot quote what was typed.
const KEPT_MEMBERS: &str = "schema status terminal mode id cmd_id cursor exit_code duration_ms";

pub struct LiveTranscript {
    path: PathBuf,
    /// Not the context of any one call, so that a cancelled call is recorded too.
    context: Context,
    /// Held while tmux is read too, so that the states are in the order of their steps.
    tail: Mutex<FileEnd>,
}

/// The end of the file.
struct FileEnd {
    file: File,
    /// Where [`LIVE_ENDING`] starts.
    offset: u64,
    has_steps: bool,
    state: Topology,
}

impl LiveTranscript {
    /// Creates a file that only its owner can read. An existing file at `path` is renamed first.
    pub fn create(path: &Path, context: &Context) -> Result<Self> {
        let server = ServerInfo {
            name: "pairmux".into(),
            version: crate::VERSION.into(),
        };
        let state = storable(Topology::read(context)?);
        let mut empty = Transcript::new(server, context.endpoint.tmux.version()?, state.clone());
        empty.live = true;
        let create = || -> io::Result<FileEnd> {
            let heading = serde_json::to_string(&empty)?;
            rename_existing(path)?;
            let mut tail = FileEnd {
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

    /// Appends a call and its MCP tool result. An error here never fails the call, and is reported
    /// on standard error.
    pub fn add(
        &self,
        tool: &str,
        read_only: bool,
        arguments: Map<String, Value>,
        result: &impl Serialize,
    ) {
        let mut step =
            RecordedStep::default().with_result(serde_json::to_value(result).unwrap_or_default());
        (step.tool, step.read_only, step.arguments) = (tool.into(), read_only, arguments);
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

impl FileEnd {
    fn append(&mut self, text: &str) -> io::Result<()> {
        let write = |text: &str| {
            let bytes = [text, LIVE_ENDING].concat().into_bytes();
            self.file.write_all_at(&bytes, self.offset)
        };
        if let Err(error) = write(text) {
            // Restore the ending. That works on a full disk, since its bytes are already allocated.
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
fn rename_existing(path: &Path) -> io::Result<()> {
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

/// Removes from a send everything that could contain what it typed. An echo may be edited, wrapped
/// or coloured, so searching for the text would not be enough.
fn withhold_input(step: &mut RecordedStep) {
    let withhold = |members: &mut Map<String, Value>, kept: &str| {
        for (name, value) in members {
            if !value.is_boolean() && !kept.split(' ').any(|kept| kept == name) {
                *value = WITHHELD.into();
            }
        }
    };
    withhold(&mut step.arguments, KEPT_ARGUMENTS);
    if let Some(Value::Object(reply)) = &mut step.structured_content {
        let error = reply.get("error").map(|error| error["code"].clone());
        withhold(reply, KEPT_MEMBERS);
        reply
            .extend(error.map(|code| ("error".into(), json!({"code": code, "message": WITHHELD}))));
    }
    let text = step.structured_content.as_ref().map(Value::to_string);
    step.content = vec![json!({"type": "text", "text": text.as_deref().unwrap_or(WITHHELD)})];
}
