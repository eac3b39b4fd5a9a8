//! Taking a report from an agent's hook.
//!
//! A hook's payload holds the user's prompt. Only the reply and what a dialog asks about are
//! kept, and only for a pane that pairmux drives.

use std::time::Duration;

use jiff::Timestamp;

use super::conversation::learn_from_hook;
use super::payload::HookPayload;
use crate::core::{Caller, Context, Pane, Terminal, program_of};
use crate::journal::{Activity, AgentReport, Journal, Reporter, TurnEnd};
use crate::shell::Phase;
use crate::sys;
use crate::sys::{Process, ProcessId};

/// How long the mark of the command that we run in may take to reach the log.
const MARK_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_NAME: usize = 64;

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
    let payload = HookPayload::read(payload);
    let agent = nearest_agent();
    let home = ReportHome::find(context, agent.as_ref())?;
    let name = name.filter(|name| name.len() <= MAX_NAME && !name.contains(char::is_control));
    if !payload.concerns(state, name.as_deref()) || agent.as_ref().is_some_and(is_helper) {
        return None;
    }
    let reporter = agent.as_ref().map(lifetime).or_else(|| home.reporter())?;
    if let Some(name) = name.as_deref().filter(|_| home.terminal.is_some()) {
        learn_from_hook(&home.journal, name, agent.as_ref(), state, &payload);
    }
    let earlier = home.journal.agent_report();
    let earlier = earlier.filter(|earlier| earlier.reporter == reporter);
    let report = next_report(context, earlier, state, name, reporter, &payload);
    // The turn comes first, so that whoever sees the report finds it in the log.
    if let Some(turn) = report.turn.as_ref().filter(|turn| turn.at == report.at) {
        let _ = home.journal.append_turn(turn);
    }
    home.journal.write_agent_report(&report).ok()?;
    home.terminal?.wake_followers().ok()
}

/// The report that follows `earlier`, which is the same agent's.
fn next_report(
    context: &Context,
    earlier: Option<AgentReport>,
    state: Activity,
    agent: Option<String>,
    reporter: Reporter,
    payload: &HookPayload,
) -> AgentReport {
    let at = Timestamp::now();
    let fresh = AgentReport {
        version: AgentReport::VERSION,
        at,
        state: Activity::Idle,
        agent: None,
        reporter,
        turn: None,
        started: None,
        reports_starts: false,
        background: false,
        subject: None,
    };
    let earlier = earlier.unwrap_or(fresh);
    let was = earlier.state;
    let mut report = AgentReport {
        at,
        state,
        agent,
        subject: None,
        ..earlier
    };
    match state {
        Activity::Working if payload.starts_turn(was) => {
            (report.started, report.reports_starts, report.background) = (Some(at), true, false);
        }
        Activity::Idle if payload.starts_session() => report.reports_starts = true,
        Activity::Idle => {
            report.background = payload.leaves_subagent();
            report.turn = Some(TurnEnd {
                at,
                reply: payload.reply(context, report.agent.as_deref(), report.started),
                error: payload.error(),
                started: report.started,
                background: report.background,
            });
        }
        Activity::Blocked => {
            report.subject = match (was, payload.subject()) {
                // A notice may follow the request, and have no details.
                (Activity::Blocked, None) => earlier.subject,
                // Of two requests in a row, there is no telling which is on the screen.
                (Activity::Blocked, subject) if subject != earlier.subject => None,
                (_, subject) => subject,
            }
        }
        Activity::Working | Activity::Gone => {}
    }
    report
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
