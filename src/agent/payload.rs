//! The JSON that an agent gives to a hook. The agents name the same things in different ways.

use std::io::{self, BufReader, IsTerminal, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::hooks::agent_directory;
use crate::core::{Check, Context, follow};
use crate::journal::Activity;
use crate::status::agent::{Agent, TranscriptFormat};
use crate::sys;

/// Agents write the payload at once, but a script may leave us a pipe that stays silent.
const PAYLOAD_TIMEOUT: Duration = Duration::from_millis(500);
/// Payloads hold whole files that a tool wrote.
const MAX_PAYLOAD: u64 = 64 << 20;
/// The end of a session file that is searched for the latest reply.
const TRANSCRIPT_TAIL: u64 = 2 << 20;
/// How long an agent may take to write the end of its turn to that file. It waits for us meanwhile.
const TRANSCRIPT_TIMEOUT: Duration = Duration::from_secs(3);
const TRANSCRIPT_POLL: Duration = Duration::from_millis(25);
/// A longer subject would not fit a reply, and the report is read at every probe.
const MAX_SUBJECT: usize = 64 << 10;

pub struct HookPayload(Value);

impl HookPayload {
    /// Reads standard input, unless the payload is given. One that is missing or damaged is empty.
    pub fn read(given: Option<&str>) -> Self {
        let parsed = match given {
            Some(given) => serde_json::from_str(given).ok(),
            None if io::stdin().is_terminal() => None,
            None => {
                let input = BufReader::new(StdinWithTimeout.take(MAX_PAYLOAD));
                let mut values = serde_json::Deserializer::from_reader(input).into_iter();
                values.next().and_then(Result::ok)
            }
        };
        Self(parsed.unwrap_or_default())
    }

    fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.0[name].as_str())
    }

    /// Whether the event is about the conversation on the screen.
    pub fn concerns(&self, state: Activity, agent: Option<&str>) -> bool {
        let notice = self
            .text(&["notification_type"])
            .filter(|_| state == Activity::Blocked);
        let asks = |notice: String| notice.contains("permission") || notice == "elicitation_dialog";
        // Compacting starts a new session in the middle of a turn.
        let is_compaction = self.starts_session() && self.0["source"] == "compact";
        let thread = self.text(&["thread-id"]);
        notice.map(str::to_lowercase).is_none_or(asks)
            && !is_compaction
            && thread.is_none_or(|id| is_saved_thread(id, agent).unwrap_or(true))
    }

    pub fn conversation_id(&self) -> Option<&str> {
        self.text(&["session_id", "sessionId", "thread-id"])
    }

    pub fn transcript_path(&self) -> Option<&Path> {
        let path = Path::new(self.text(&["transcript_path"])?);
        path.is_absolute().then_some(path)
    }

    /// Whether the agent says that this conversation has no file, as a side chat has none.
    pub fn is_unsaved(&self) -> bool {
        self.0.get("transcript_path").is_some_and(Value::is_null)
    }

    pub fn starts_session(&self) -> bool {
        self.0["hook_event_name"] == "SessionStart"
    }

    /// Whether a report of work is the start of a turn. `was` is the state before it.
    pub fn starts_turn(&self, was: Activity) -> bool {
        match self.text(&["hook_event_name"]) {
            Some(_) => self
                .text(&["prompt"])
                .is_some_and(|prompt| !prompt.is_empty()),
            None => matches!(was, Activity::Idle | Activity::Gone),
        }
    }

    /// Whether a turn ends with a subagent at work. A shell, such as a server, may run for ever.
    pub fn leaves_subagent(&self) -> bool {
        let mut tasks = self.0["background_tasks"].as_array().into_iter().flatten();
        tasks.any(|task| {
            let kind = task["type"].as_str().unwrap_or_default();
            let is_shell = ["shell", "bash", "monitor"]
                .iter()
                .any(|it| kind.contains(it));
            !is_shell && matches!(task["status"].as_str(), Some("running" | "pending"))
        })
    }

    pub fn error(&self) -> Option<String> {
        match &self.0["error"] {
            Value::Null => None,
            Value::String(error) => Some(error.clone()),
            other => Some(other.to_string()),
        }
    }

    /// The whole command, plan or change that a dialog asks about.
    pub fn subject(&self) -> Option<String> {
        let input = ["tool_input", "toolInput", "details"]
            .iter()
            .find_map(|name| self.0.get(name));
        let Some(input) = input else {
            let (_, asked) = self.text(&["message"])?.split_once("Run command: ")?;
            return (asked.len() <= MAX_SUBJECT).then(|| asked.into());
        };
        let members = |names: &[&str]| {
            let found = names.iter().filter_map(|name| input[name].as_str());
            Some(Vec::from_iter(found).join("\n")).filter(|text| !text.is_empty())
        };
        let subject = members(&["command", "plan", "fileDiff", "diff"])
            .or_else(|| members(&["file_path", "content", "old_string", "new_string"]));
        subject.filter(|subject| subject.len() <= MAX_SUBJECT)
    }

    /// The reply of the turn that ends, which began at `started`.
    pub fn reply(
        &self,
        context: &Context,
        agent: Option<&str>,
        started: Option<Timestamp>,
    ) -> Option<String> {
        let names = [
            "last_assistant_message",
            "last-assistant-message",
            "prompt_response",
        ];
        let reported = self.text(&names);
        // The session file may be a turn behind, so it needs proof that it is not.
        let saved = || {
            let path = Path::new(self.text(&["transcript_path"])?);
            let hooks = agent?.parse::<Agent>().ok()?.profile().hooks.as_ref()?;
            let format = hooks.transcript.as_ref()?;
            let Some(reported) = reported else {
                return format.last_reply(&await_transcript(context, path, format, started?)?);
            };
            let bare = |text: &str| text.replace(char::is_whitespace, "");
            let saved = format.last_reply(&transcript_tail(path)?);
            saved.filter(|saved| bare(reported).contains(&bare(saved)))
        };
        saved().or(reported.map(Into::into))
    }
}

/// The end of a session file, once it has the end of the turn that began at `started`.
fn await_transcript(
    context: &Context,
    path: &Path,
    format: &TranscriptFormat,
    started: Timestamp,
) -> Option<String> {
    let complete = follow(&mut &*context, Instant::now() + TRANSCRIPT_TIMEOUT, |_| {
        let tail = transcript_tail(path).unwrap_or_default();
        Ok(match format.has_end_since(&tail, started) {
            Some(false) => Check::again_in(TRANSCRIPT_POLL),
            has_end => Check::Holds(has_end.map(|_| tail)),
        })
    });
    complete.ok()??
}

fn transcript_tail(path: &Path) -> Option<String> {
    let mut file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL);
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(start)).ok()?;
    file.read_to_end(&mut tail).ok()?;
    Some(String::from_utf8_lossy(&tail).into())
}

/// Whether the thread has a session file. `None` if the profile does not say where those are.
fn is_saved_thread(id: &str, agent: Option<&str>) -> Option<bool> {
    let agent = agent?.parse::<Agent>().ok()?;
    let hooks = agent.profile().hooks.as_ref()?;
    let file = hooks
        .thread_file
        .as_ref()?
        .replace("{id}", &glob::Pattern::escape(id));
    let directory = glob::Pattern::escape(agent_directory(agent, hooks).ok()?.to_str()?);
    Some(
        glob::glob(&format!("{directory}/{file}"))
            .ok()?
            .next()
            .is_some(),
    )
}

/// Standard input, which ends when it has been silent for a while.
struct StdinWithTimeout;

impl Read for StdinWithTimeout {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stdin = io::stdin();
        match sys::wait_readable(&[stdin.as_fd()], Some(PAYLOAD_TIMEOUT))[..] {
            [true] => Ok(rustix::io::read(&stdin, buffer)?),
            _ => Ok(0),
        }
    }
}
