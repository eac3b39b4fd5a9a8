//! The commands, in the order of the help.

use super::Entry;
use super::Surplus::{Ignored, Kept};
use crate::commands::Edit::{self, Describe, Rename, Summarise};
use crate::commands::Toolset::{Agent, Mux, Task, Terminal};
use crate::commands::{
    Tool, agent, answer, attach, doctor, events, kill, log, ls, mux, new, note, peek, prune, run,
    screen, screenshot, send, skill, supervise, task, tell, transcript, version, wait,
};

const DESTRUCTIVE: u8 = Tool::DESTRUCTIVE;
const IDEMPOTENT: u8 = Tool::IDEMPOTENT;
const READS: u8 = Tool::READ_ONLY | IDEMPOTENT;
const WAITS: u8 = Tool::OPEN_WORLD | Tool::WAITS;
/// What is typed or started can do anything.
const STARTS: u8 = DESTRUCTIVE | Tool::OPEN_WORLD;
/// The same, and the call lasts for as long as that does.
const EXECUTES: u8 = STARTS | WAITS;
const CMD: &[Edit] = &[Rename("command", "cmd")];

#[rustfmt::skip]
pub const TERMINALS: &[Entry] = &[
    Entry::tool::<new::New>("new", Terminal, "Open a terminal", EXECUTES),
    Entry::tool::<run::Run>("run", Terminal, "Run a command", EXECUTES | Tool::RUNS_COMMAND).surplus(Kept),
    Entry::tool::<send::SendInput>("send", Terminal, "Type into a terminal", EXECUTES).surplus(Ignored),
    Entry::tool::<wait::Wait>("wait", Terminal, "Wait for a terminal", WAITS),
    Entry::tool::<peek::Peek>("peek", Terminal, "Look at a terminal", READS).surplus(Ignored),
    Entry::tool::<log::Log>("log", Terminal, "Read a journal", READS).surplus(Ignored),
    Entry::tool::<ls::Ls>("ls", Terminal, "List terminals", READS).surplus(Ignored),
    Entry::tool::<kill::Kill>("kill", Terminal, "End terminals", DESTRUCTIVE).surplus(Ignored),
    Entry::tool::<prune::Prune>("prune", Mux, "Delete dead terminals' journals", DESTRUCTIVE | IDEMPOTENT),
];

#[rustfmt::skip]
pub const AGENTS: &[Entry] = &[
    Entry::tool::<tell::Tell>("tell", Agent, "Message a coding agent", EXECUTES),
    Entry::tool::<screen::ReadScreen>("screen", Agent, "Read an agent's screen", READS),
    Entry::tool::<answer::Answer>("answer", Agent, "Answer an agent's dialog", STARTS),
    Entry::group("agent", "Let coding agents report their state and replies through hooks", &[
        Entry::tool::<agent::InstallHooks>("install", Agent, "Add hooks to an agent", IDEMPOTENT),
        Entry::tool::<agent::UninstallHooks>("uninstall", Agent, "Take hooks from an agent", DESTRUCTIVE | IDEMPOTENT),
        Entry::without_reply::<agent::ReportState>("state", agent::ReportState::run).surplus(Ignored),
    ]),
];

#[rustfmt::skip]
pub const FLEETS: &[Entry] = &[
    Entry::tool::<events::Events>("events", Terminal, "Wait for an event", WAITS).edited(&[
        Summarise("Wait for the next change of status among many terminals or panes, or for \
            the condition in on. The selectors combine with \"and\"."),
        Describe("max", "Return after this many events [default: the first]"),
        Describe("timeout", "How long to wait [default: 10m]"),
    ]),
    Entry::tool::<supervise::Supervise>("supervise", Agent, "Hand workers to a supervisor", EXECUTES),
    Entry::tool::<note::Report>("report", Terminal, "Report to your driver", 0),
    Entry::group("mux", "Work with any tmux session, window or pane; --socket default is your own tmux", &[
        Entry::tool::<mux::MuxLs>("ls", Mux, "List sessions, windows and panes", READS),
        Entry::tool::<mux::MuxCapture>("capture", Mux, "Read panes", READS),
        Entry::tool::<mux::MuxSearch>("search", Mux, "Search panes", READS),
        Entry::tool::<mux::NewSession>("new-session", Mux, "Open a session", STARTS).edited(CMD),
        Entry::tool::<mux::NewWindow>("new-window", Mux, "Open a window", STARTS).edited(CMD),
        Entry::tool::<mux::Split>("split", Mux, "Split a pane", STARTS).edited(CMD),
        Entry::tool::<mux::Rename>("rename", Mux, "Rename a session or window", IDEMPOTENT),
        Entry::tool::<mux::Resize>("resize", Mux, "Resize a pane or window", IDEMPOTENT),
        Entry::tool::<mux::Select>("select", Mux, "Move the focus", IDEMPOTENT),
        Entry::tool::<mux::Layout>("layout", Mux, "Lay out a window", IDEMPOTENT),
        Entry::tool::<mux::MuxSend>("send", Mux, "Type into any pane", EXECUTES).edited(&[
            Rename("terminal", "pane"),
            Rename("keys", "key"),
            Describe("pane", "The pane's id, or the exact name of a terminal or of a window with one pane"),
        ]),
        Entry::tool::<mux::MuxRun>("run", Mux, "Run a command in any pane", EXECUTES).surplus(Kept),
        Entry::tool::<mux::MuxKill>("kill", Mux, "End a session, window or pane", DESTRUCTIVE),
        Entry::tool::<mux::Adopt>("adopt", Mux, "Make a terminal of a pane", 0),
    ]),
];

#[rustfmt::skip]
pub const TASKS: &[Entry] = &[
    Entry::group("task", "Run agents on branches and worktrees of their own, then merge or drop their work", &[
        Entry::tool::<task::TaskStart>("start", Task, "Start a task", EXECUTES).edited(CMD),
        Entry::tool::<task::TaskLs>("ls", Task, "List tasks", READS),
        Entry::tool::<task::TaskReport>("report", Task, "Review a task", READS),
        Entry::tool::<task::TaskDiff>("diff", Task, "Show a task's changes", READS),
        Entry::tool::<task::TaskLog>("log", Task, "Read a task's log", READS),
        Entry::tool::<task::TaskComplete>("complete", Task, "Test and merge a task", EXECUTES),
        Entry::tool::<task::TaskAbort>("abort", Task, "Drop a task", DESTRUCTIVE),
    ]),
];

#[rustfmt::skip]
pub const PEOPLE: &[Entry] = &[
    Entry::without_reply::<attach::Attach>("attach", attach::Attach::run),
    Entry::tool::<note::Note>("note", Terminal, "Leave a note", 0),
    Entry::tool::<screenshot::Screenshot>("screenshot", Mux, "Draw a pane or window", READS),
];

#[rustfmt::skip]
pub const TRANSCRIPTS: &[Entry] = &[
    Entry::group("transcript", "Record what MCP calls do to tmux, check the record, and replay it", &[
        Entry::request::<transcript::RecordTranscript>("record"),
        Entry::request::<transcript::CheckTranscript>("check"),
        Entry::request::<transcript::ReplayTranscript>("replay"),
    ]),
];

#[rustfmt::skip]
pub const SETUP: &[Entry] = &[
    Entry::tool::<doctor::Doctor>("doctor", Terminal, "Check the machine", IDEMPOTENT).surplus(Ignored),
    Entry::group("skill", "Teach coding agents to use pairmux", &[
        Entry::tool::<skill::InstallSkill>("install", Agent, "Install the skill", DESTRUCTIVE | IDEMPOTENT),
    ]),
];

pub const VERSION: &[Entry] = &[Entry::request::<version::Version>("version").surplus(Ignored)];
