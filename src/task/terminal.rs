//! A task's terminal: finding it from any layer, reading its state, and ending it.

use std::fs;

use schemars::JsonSchema;
use serde::Serialize;

use super::record::{Stage, TerminalRef, is_alive, replace};
use super::store::Task;
use crate::core::{AgentSummary, Attention, Context, Endpoint, Pane, Terminal, kill_terminals};
use crate::journal::{Activity, Ended, TaskLink};
use crate::model::{Error, ErrorKind, Result};
use crate::status::{PaneStatus, Prompt};
use crate::text::{Excerpt, Limits, one_line};

/// Keeps the exit code for after `prune` has deleted the journal.
const EXIT_FILE: &str = "exit";
/// How much of the last line a listing shows.
const LAST_LINE: Limits = Limits::tail(1, 400);
/// How many bytes at the end of the log are rendered to find that line.
const LAST_LINE_WINDOW: u64 = 4 << 10;

/// The status of a task's agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TaskStatus {
    Running,
    AwaitingInput,
    #[default]
    Done,
    Failed,
    Lost,
}

impl std::fmt::Display for TaskStatus {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// What a task's agent is doing.
#[derive(Default)]
pub struct AgentActivity {
    pub status: TaskStatus,
    pub exit_code: Option<i32>,
    pub prompt: Option<Prompt>,
    pub last_line: String,
    pub agent: AgentSummary,
    pub attention: Attention,
    /// The agent may still change files without being given anything new to do.
    pub is_working: bool,
}

impl TerminalRef {
    /// The caller's context, moved to the layer that holds the terminal.
    pub fn layer(&self, caller: &Context) -> Result<Context> {
        let own = &caller.endpoint;
        if own.socket().as_str() == self.socket && own.store.root() == self.state_root {
            return Ok(caller.clone());
        }
        let tmux = own.tmux.sibling(self.socket.parse()?);
        Ok(caller.moved_to(Endpoint::new(tmux, self.state_root.clone())))
    }
}

impl Task<'_> {
    /// Its terminal, live or dead, unless that has been pruned or replaced.
    pub fn terminal(&self) -> Result<Option<Terminal>> {
        let Some(address) = &self.record.terminal else {
            return Ok(None);
        };
        let layer = address.layer(&self.store.context)?;
        let found = layer.find(&address.name.parse()?)?;
        Ok(found.filter(|terminal| match &address.token {
            Some(_) => terminal.meta.identity() == address.token.as_ref(),
            None => terminal.meta.created_at >= address.named_at,
        }))
    }

    /// Writes into the terminal's journal whose it is, which makes the branch a name for it.
    pub fn label_terminal(&self, terminal: &Terminal) {
        // Without the link, the terminal still has its own name.
        let _ = terminal.journal.write_task_link(&TaskLink {
            branch: self.record.branch.clone(),
            repository: self.repo().root.clone(),
            has_ended: self.record.has_ended(),
        });
    }

    /// Whether a start got as far as a running agent.
    pub fn has_had_agent(&self) -> bool {
        let address = self.record.terminal.as_ref();
        self.record.stage >= Stage::Started
            || address.is_some_and(|address| address.token.is_some())
    }

    /// Whether its terminal's first process is alive, even if this caller cannot find the terminal.
    fn has_live_leader(&self) -> bool {
        let address = self.record.terminal.as_ref();
        address.is_some_and(|address| address.leader.is_some_and(is_alive))
    }

    pub fn activity(&self) -> Result<AgentActivity> {
        let mut activity = AgentActivity::default();
        let mut is_live = self.record.stage < Stage::Started && !self.record.is_half_started();
        let (exit_file, mut is_lost) = (self.dir.join(EXIT_FILE), false);
        if self.record.has_ended() {
            activity.exit_code = self.record.exit_code;
        } else if let Some(terminal) = self.terminal()? {
            // This is for tasks that were started by a release that made no link.
            if self.record.stage == Stage::Started {
                self.link_log(&terminal);
                if terminal.journal.task_link().is_none() {
                    self.label_terminal(&terminal);
                }
            }
            let mut pane = Pane::open(terminal)?;
            let observed = pane.observe()?;
            is_live = observed.status != PaneStatus::Dead;
            let is_between_turns = observed.agent_is(Activity::Idle);
            activity.is_working = is_live && !is_between_turns;
            activity.attention = pane.attention(&observed);
            activity.agent = AgentSummary::of(&observed);
            activity.last_line = match observed.agent {
                // The last line of an agent's screen is only its footer.
                Some(agent) => {
                    let question = observed.prompt.as_ref().map(|prompt| prompt.text.clone());
                    let dialog = activity.attention.dialog.as_ref();
                    let gist = dialog.map(|dialog| one_line(&dialog.gist));
                    let said = agent.reply.or(gist).or(question);
                    Excerpt::of(&said.unwrap_or_default(), LAST_LINE).text
                }
                None => {
                    let recording = pane.require_recording()?;
                    recording.show_last(LAST_LINE_WINDOW, LAST_LINE)?.cut.text
                }
            };
            activity.prompt = observed.prompt;
            activity.exit_code = pane.exit_code();
            is_lost = pane.ended() == Some(Ended::Lost);
            if pane
                .terminal()
                .is_some_and(|terminal| terminal.meta.life > 0)
            {
                // It may hold the code of an earlier life.
                let _ = fs::remove_file(&exit_file);
            }
            if let Some(code) = activity.exit_code.filter(|_| !exit_file.exists()) {
                let _ = replace(&exit_file, |file| Ok(serde_json::to_writer(file, &code)?));
            }
        } else {
            activity.is_working = self.has_live_leader();
            is_live |= activity.is_working;
            let saved = fs::read_to_string(exit_file).unwrap_or_default();
            activity.exit_code = saved.parse().ok().or_else(|| self.logged_exit_code());
        }
        activity.status = match (is_live, &activity.prompt, activity.exit_code) {
            (true, Some(_), _) => TaskStatus::AwaitingInput,
            (true, ..) => TaskStatus::Running,
            _ if is_lost => TaskStatus::Lost,
            (false, _, Some(0)) => TaskStatus::Done,
            (false, ..) => TaskStatus::Failed,
        };
        Ok(activity)
    }

    pub fn require_agent_idle(&self) -> Result<()> {
        let activity = self.activity()?;
        let (Some(address), true) = (&self.record.terminal, activity.is_working) else {
            return Ok(());
        };
        let (state, verb) = match activity.status {
            TaskStatus::AwaitingInput => ("is waiting for an answer", "peek"),
            _ => ("is still at work", "wait"),
        };
        let hints = address.layer(&self.store.context)?.hints;
        let branch = &self.record.branch;
        let message = format!("the agent of {branch} {state}; let it finish, or kill its terminal");
        Err(Error::new(ErrorKind::Busy, message).with_hint(hints.command([verb, &address.name])))
    }

    /// Ends the agent and whatever else the task left running, so that nothing more is written to
    /// the worktree. Fails unless the terminal is known to have ended.
    pub fn end_terminal(&mut self) -> Result<()> {
        let sessions = self.sessions();
        if let Some(terminal) = self.terminal()? {
            // The survivors of lower layers are only named, while the terminal's own are ended below.
            let below = terminal.context.below(&terminal.name);
            if below.endpoint.store.dir().exists() {
                let killed = kill_terminals(&below, &below.terminals()?)?;
                self.warnings.extend(killed.survivors_warning());
            }
            kill_terminals(&terminal.context, std::slice::from_ref(&terminal))?;
        } else if self.has_live_leader() {
            let message = "the task's terminal is alive, and out of reach from here";
            let hint = "run the command with the TMUX_TMPDIR that the task was started with";
            return Err(Error::new(ErrorKind::Busy, message).with_hint(hint));
        }
        self.end_leftovers(&sessions)?;
        if self.has_live_leader() {
            let error = Error::new(ErrorKind::Busy, "the task's terminal could not be ended");
            return Err(error.with_hint("end its processes, and run the command again"));
        }
        Ok(())
    }
}
