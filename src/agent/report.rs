//! Taking a report from an agent's hook.
//!
//! A hook's payload holds the user's prompt. Only the reply is kept, and only for a pane that
//! pairmux drives.

use std::io::{self, BufReader, IsTerminal, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use crate::core::{Caller, Context, Pane, Terminal, program_of};
use crate::journal::{Activity, AgentReport, Journal, Reporter, TurnEnd};
use crate::shell::Phase;
use crate::status::agent::Agent;
use crate::sys;
use crate::sys::{Process, ProcessId};

/// Agents write the payload at once, but a script may leave us a pipe that stays silent.
const PAYLOAD_TIMEOUT: Duration = Duration::from_millis(500);
/// Payloads hold whole files that a tool wrote.
const MAX_PAYLOAD: u64 = 64 << 20;
/// How long the mark of the command that we run in may take to reach the log.
const MARK_TIMEOUT: Duration = Duration::from_millis(200);
/// The end of a session file that is searched for the latest reply.
const TRANSCRIPT_TAIL: u64 = 2 << 20;
const MAX_NAME: usize = 64;

/// What we read of a payload.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(alias = "last-assistant-message", alias = "prompt_response")]
    last_assistant_message: Option<String>,
    transcript_path: Option<PathBuf>,
    hook_event_name: Option<String>,
    notification_type: Option<String>,
    error: Option<serde_json::Value>,
    /// Only from Codex's `notify`.
    #[serde(rename = "thread-id")]
    thread: Option<String>,
}

/// Where a report goes.
struct ReportHome {
    journal: Journal,
    terminal: Option<Terminal>,
}

/// Records what the calling hook says of its agent. The payload comes on standard input unless it
/// is given. Returns `None` if there was nothing to record, or nowhere to record it.
pub fn record_report(
    context: &Context,
    state: Activity,
    name: Option<String>,
    payload: Option<&str>,
) -> Option<()> {
    // Read even outside pairmux, since an agent may mind a pipe that is closed early.
    let payload = read_payload(payload).unwrap_or_default();
    let agent = nearest_agent();
    let home = ReportHome::find(context, agent.as_ref())?;
    if !payload.concerns(state) || agent.as_ref().is_some_and(is_helper) {
        return None;
    }
    let at = Timestamp::now();
    let error = payload
        .error
        .as_ref()
        .map(|error| error.as_str().map_or_else(|| error.to_string(), Into::into));
    let turn = match state {
        Activity::Idle if payload.hook_event_name.as_deref() != Some("SessionStart") => {
            Some(TurnEnd {
                at,
                reply: payload.reply(name.as_deref()),
                error,
            })
        }
        _ => home.journal.agent_report().and_then(|earlier| earlier.turn),
    };
    let report = AgentReport {
        version: AgentReport::VERSION,
        at,
        state,
        agent: name.filter(|name| name.len() <= MAX_NAME && !name.contains(char::is_control)),
        reporter: agent.as_ref().map(lifetime).or_else(|| home.reporter())?,
        turn,
    };
    home.journal.write_agent_report(&report).ok()?;
    home.terminal?.wake_followers().ok()
}

fn read_payload(given: Option<&str>) -> Option<Payload> {
    match given {
        Some(given) => serde_json::from_str(given).ok(),
        None if io::stdin().is_terminal() => None,
        None => {
            let input = BufReader::new(StdinWithTimeout.take(MAX_PAYLOAD));
            serde_json::Deserializer::from_reader(input)
                .into_iter()
                .next()?
                .ok()
        }
    }
}

impl Payload {
    fn reply(self, agent: Option<&str>) -> Option<String> {
        let reported = self.last_assistant_message?;
        let saved = || {
            let find = agent?.parse::<Agent>().ok()?.saved_reply?;
            let mut file =
                std::fs::File::open(self.transcript_path.filter(|path| path.is_file())?).ok()?;
            let start = file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL);
            let mut tail = Vec::new();
            file.seek(SeekFrom::Start(start)).ok()?;
            file.read_to_end(&mut tail).ok()?;
            find(&String::from_utf8_lossy(&tail))
        };
        // The file may be a turn behind.
        let bare = |text: &str| text.replace(char::is_whitespace, "");
        let saved = saved().filter(|saved| bare(&reported).contains(&bare(saved)));
        Some(saved.unwrap_or(reported))
    }

    /// Whether the event is about the conversation on the screen.
    fn concerns(&self, state: Activity) -> bool {
        let notice = self
            .notification_type
            .as_deref()
            .filter(|_| state == Activity::Blocked);
        let asks = notice.is_none_or(|notice| notice.to_lowercase().contains("permission"));
        asks && self.thread.as_deref().is_none_or(is_saved_thread)
    }
}

/// Codex also notifies of its hidden requests, such as for a title. Those have no session file.
fn is_saved_thread(id: &str) -> bool {
    let saved = || {
        let home = super::hooks::home("codex".parse::<Agent>().ok()?).ok()?;
        let (home, id) = (
            glob::Pattern::escape(home.to_str()?),
            glob::Pattern::escape(id),
        );
        glob::glob(&format!("{home}/sessions/*/*/*/rollout-*{id}*"))
            .ok()?
            .next()
    };
    saved().is_some()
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

fn ancestors() -> impl Iterator<Item = Process> {
    sys::ancestry().skip(1)
}

/// The agent whose hook we are, if it is of a kind that we know.
fn nearest_agent() -> Option<Process> {
    ancestors().find(|process| program_of(process).agent().is_some())
}

/// An agent that another has started for a job has the same environment and hooks, but no screen.
fn is_helper(agent: &Process) -> bool {
    agent.group != agent.foreground || program_of(agent).is_headless()
}

fn lifetime(process: &Process) -> Reporter {
    Reporter::Process(process.id())
}

impl ReportHome {
    fn find(context: &Context, agent: Option<&Process>) -> Option<Self> {
        let caller = Caller::from_environment();
        let own_pane = caller.pane(context);
        let holds_us = |terminal: &Terminal| {
            let leader = terminal.meta.leader.and_then(ProcessId::find);
            leader.is_some_and(|leader| agent.is_none_or(|agent| agent.group == leader.foreground))
                && own_pane
                    .as_ref()
                    .is_none_or(|(_, id)| terminal.meta.pane_id == id.as_str())
        };
        if let Some(terminal) = caller.terminal(context).filter(holds_us) {
            return Some(Self {
                journal: terminal.journal.clone(),
                terminal: Some(terminal),
            });
        }
        let (layer, id) = own_pane?;
        let journal = layer.endpoint.store.pane_journal(id.as_str());
        journal.dir().exists().then_some(Self {
            journal,
            terminal: None,
        })
    }

    /// Whose report it is, when no known agent made it: the job that has the terminal.
    fn reporter(&self) -> Option<Reporter> {
        let Some(terminal) = &self.terminal else {
            let group = ancestors()
                .map(|process| process.foreground)
                .find(|group| *group > 0)?;
            return sys::process(group).as_ref().map(lifetime);
        };
        let mut pane = Pane::connect(terminal.clone()).ok()?;
        let first = sys::process(pane.leader()?.foreground);
        // A shell starts us, or a pipeline that feeds us, as a job that ends at once. We then speak
        // for its whole command line.
        let own = sys::process(std::process::id() as i32)?;
        let is_step = !terminal.meta.is_program()
            && ancestors()
                .next()
                .is_some_and(|parent| parent.group != own.group && own.group == own.foreground);
        if !is_step {
            return first.as_ref().map(lifetime);
        }
        pane.await_recorded(MARK_TIMEOUT, |now| now.progress().phase == Phase::Command)
            .ok()?;
        Some(Reporter::Command(pane.recording()?.progress().phase_at))
    }
}
