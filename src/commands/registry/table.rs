//! The commands, in the order of the help.

use super::CommandSpec;
use super::Surplus::{Ignored, Kept};
use super::routings::{
    ATTACH, EVENTS, LS, MAKES_NAME, RUN, SCREENSHOT, TASK_START, TELL, TURN, WAIT,
};
use crate::commands::Edit::{self, Describe, Rename};
use crate::commands::Toolset::{Agent, Mux, Task, Terminal};
use crate::commands::{
    Tool, agent, answer, attach, choose, doctor, events, history, host, kill, log, ls, mux, new,
    note, peek, prune, restart, restore, run, screen, screenshot, send, skill, supervise, task,
    tell, transcript, version, wait,
};

const DESTRUCTIVE: u8 = Tool::DESTRUCTIVE;
const IDEMPOTENT: u8 = Tool::IDEMPOTENT;
const READS: u8 = Tool::READ_ONLY | IDEMPOTENT;
const WAITS: u8 = Tool::OPEN_WORLD | Tool::WAITS;
/// The tool types or starts something, which can then do anything.
const STARTS: u8 = DESTRUCTIVE | Tool::OPEN_WORLD;
/// Like `STARTS`, and the call can wait for what it started.
const EXECUTES: u8 = STARTS | WAITS;
const TYPES: u8 = Tool::TYPES;
const CMD: &[Edit] = &[Rename("command", "cmd")];

#[rustfmt::skip]
pub const TERMINALS: &[CommandSpec] = &[
    CommandSpec::tool::<new::New>("new", Terminal, "Open a terminal", EXECUTES).on_hosts(MAKES_NAME),
    CommandSpec::tool::<run::Run>("run", Terminal, "Run a command", EXECUTES | TYPES | Tool::RUNS_COMMAND).surplus(Kept).on_hosts(RUN),
    CommandSpec::tool::<send::SendInput>("send", Terminal, "Type into a terminal", EXECUTES | TYPES).surplus(Ignored).on_hosts(TURN),
    CommandSpec::request::<choose::Choose>("choose").on_hosts(TURN),
    CommandSpec::tool::<wait::Wait>("wait", Terminal, "Wait for a terminal", WAITS).on_hosts(WAIT),
    CommandSpec::tool::<peek::Peek>("peek", Terminal, "Look at a terminal", READS).surplus(Ignored),
    CommandSpec::tool::<log::Log>("log", Terminal, "Read a journal", READS).surplus(Ignored),
    CommandSpec::tool::<ls::Ls>("ls", Terminal, "List terminals", READS).surplus(Ignored).on_hosts(LS),
    CommandSpec::tool::<kill::Kill>("kill", Terminal, "End terminals", DESTRUCTIVE).surplus(Ignored),
    CommandSpec::tool::<history::History>("history", Terminal, "List a terminal's commands", READS),
    CommandSpec::tool::<restart::Restart>("restart", Terminal, "Start a terminal again", EXECUTES),
    CommandSpec::tool::<restore::Restore>("restore", Terminal, "Bring back lost terminals", WAITS | IDEMPOTENT),
    CommandSpec::tool::<prune::Prune>("prune", Mux, "Delete dead terminals' journals", DESTRUCTIVE | IDEMPOTENT),
];

#[rustfmt::skip]
pub const AGENTS: &[CommandSpec] = &[
    CommandSpec::tool::<tell::Tell>("tell", Agent, "Message a coding agent", EXECUTES | TYPES).on_hosts(TELL),
    CommandSpec::tool::<screen::ReadScreen>("screen", Agent, "Read an agent's screen", READS),
    CommandSpec::tool::<answer::Answer>("answer", Agent, "Answer an agent's dialog", STARTS | TYPES),
    CommandSpec::group("agent", "List and check coding agents' profiles, and let agents report through hooks", &[
        CommandSpec::tool::<agent::ListAgents>("ls", Agent, "List the known agents", READS),
        CommandSpec::tool::<agent::CheckProfiles>("check", Agent, "Check profiles against captures", READS),
        CommandSpec::tool::<agent::InstallHooks>("install", Agent, "Add hooks to an agent", IDEMPOTENT),
        CommandSpec::tool::<agent::UninstallHooks>("uninstall", Agent, "Take hooks from an agent", DESTRUCTIVE | IDEMPOTENT),
        CommandSpec::without_reply::<agent::ReportState>("state", agent::ReportState::run).surplus(Ignored),
    ]),
];

#[rustfmt::skip]
pub const FLEETS: &[CommandSpec] = &[
    CommandSpec::tool::<events::Events>("events", Terminal, "Wait for an event", WAITS).on_hosts(EVENTS),
    CommandSpec::tool::<supervise::Supervise>("supervise", Agent, "Hand workers to a supervisor", EXECUTES),
    CommandSpec::tool::<note::Report>("report", Terminal, "Report to your driver", 0),
    CommandSpec::group("mux", "Work with any tmux session, window or pane; --socket default is your own tmux", &[
        CommandSpec::tool::<mux::MuxLs>("ls", Mux, "List sessions, windows and panes", READS),
        CommandSpec::tool::<mux::MuxCapture>("capture", Mux, "Read panes", READS),
        CommandSpec::tool::<mux::MuxSearch>("search", Mux, "Search panes", READS),
        CommandSpec::tool::<mux::NewSession>("new-session", Mux, "Open a session", STARTS).edited(CMD).on_hosts(MAKES_NAME),
        CommandSpec::tool::<mux::NewWindow>("new-window", Mux, "Open a window", STARTS).edited(CMD),
        CommandSpec::tool::<mux::Split>("split", Mux, "Split a pane", STARTS).edited(CMD),
        CommandSpec::tool::<mux::Rename>("rename", Mux, "Rename a session or window", IDEMPOTENT),
        CommandSpec::tool::<mux::Resize>("resize", Mux, "Resize a pane or window", IDEMPOTENT),
        CommandSpec::tool::<mux::Select>("select", Mux, "Move the focus", IDEMPOTENT),
        CommandSpec::tool::<mux::Layout>("layout", Mux, "Lay out a window", IDEMPOTENT),
        CommandSpec::tool::<mux::MuxSend>("send", Mux, "Type into any pane", EXECUTES | TYPES).edited(&[
            Rename("terminal", "pane"),
            Rename("keys", "key"),
            Describe("pane", "The pane's id, or the exact name of a terminal or of a window with one pane"),
        ]),
        CommandSpec::tool::<mux::MuxRun>("run", Mux, "Run a command in any pane", EXECUTES | TYPES).surplus(Kept).on_hosts(RUN),
        CommandSpec::tool::<mux::MuxKill>("kill", Mux, "End a session, window or pane", DESTRUCTIVE),
        CommandSpec::tool::<mux::Adopt>("adopt", Mux, "Make a terminal of a pane", 0).on_hosts(MAKES_NAME),
    ]),
];

#[rustfmt::skip]
pub const TASKS: &[CommandSpec] = &[
    CommandSpec::group("task", "Run agents on branches and worktrees of their own, then merge or drop their work", &[
        CommandSpec::tool::<task::TaskStart>("start", Task, "Start a task", EXECUTES).edited(CMD).on_hosts(TASK_START),
        CommandSpec::tool::<task::TaskLs>("ls", Task, "List tasks", READS),
        CommandSpec::tool::<task::TaskReport>("report", Task, "Review a task", READS),
        CommandSpec::tool::<task::TaskDiff>("diff", Task, "Show a task's changes", READS),
        CommandSpec::tool::<task::TaskLog>("log", Task, "Read a task's log", READS),
        CommandSpec::tool::<task::TaskSync>("sync", Task, "Merge a task's base into it", EXECUTES),
        CommandSpec::tool::<task::TaskResume>("resume", Task, "Resume lost tasks", WAITS | IDEMPOTENT),
        CommandSpec::tool::<task::TaskComplete>("complete", Task, "Test and merge a task", EXECUTES),
        CommandSpec::tool::<task::TaskAbort>("abort", Task, "Drop a task", DESTRUCTIVE),
        CommandSpec::tool::<task::TaskTrust>("trust", Task, "Trust a repository's commands", DESTRUCTIVE | IDEMPOTENT),
    ]),
];

#[rustfmt::skip]
pub const HOSTS: &[CommandSpec] = &[
    CommandSpec::group("host", "Name other machines, so that NAME@HOST and --host reach them", &[
        CommandSpec::request::<host::AddHost>("add").only_here(),
        CommandSpec::request::<host::ListHosts>("ls").only_here(),
        CommandSpec::request::<host::RemoveHost>("remove").only_here(),
    ]),
];

#[rustfmt::skip]
pub const PEOPLE: &[CommandSpec] = &[
    CommandSpec::without_reply::<attach::Attach>("attach", attach::Attach::run).on_hosts(ATTACH),
    CommandSpec::tool::<note::Note>("note", Terminal, "Leave a note", 0),
    CommandSpec::tool::<screenshot::Screenshot>("screenshot", Mux, "Draw a pane or window", READS | Tool::DRAWS).on_hosts(SCREENSHOT),
];

#[rustfmt::skip]
pub const TRANSCRIPTS: &[CommandSpec] = &[
    CommandSpec::group("transcript", "Record what MCP calls do to tmux, check the record, and replay it", &[
        CommandSpec::request::<transcript::RecordTranscript>("record").only_here(),
        CommandSpec::request::<transcript::CheckTranscript>("check").only_here(),
        CommandSpec::request::<transcript::ReplayTranscript>("replay").only_here(),
    ]),
];

#[rustfmt::skip]
pub const SETUP: &[CommandSpec] = &[
    CommandSpec::tool::<doctor::Doctor>("doctor", Terminal, "Check the machine", IDEMPOTENT).surplus(Ignored),
    CommandSpec::group("skill", "Teach coding agents to use pairmux", &[
        CommandSpec::tool::<skill::InstallSkill>("install", Agent, "Install the skill", DESTRUCTIVE | IDEMPOTENT),
    ]),
];

pub const VERSION: &[CommandSpec] =
    &[CommandSpec::request::<version::Version>("version").surplus(Ignored)];
