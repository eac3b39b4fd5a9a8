//! Shorter descriptions for the tools of the default set. Every client gives that list to its model
//! in every conversation, so a test holds it to 18 KB. The command line's help has the details.

use crate::commands::Edit::{self, Describe, Summarise};
use crate::commands::Toolset;

/// The descriptions that differ for the tool of this command.
pub const fn of(name: &str, toolset: Toolset) -> &'static [Edit] {
    match name.as_bytes() {
        _ if !matches!(toolset, Toolset::Terminal) => &[],
        b"new" => NEW,
        b"run" => RUN,
        b"send" => SEND,
        b"wait" => WAIT,
        b"peek" => PEEK,
        b"log" => LOG,
        b"ls" => LS,
        b"kill" => KILL,
        b"history" => HISTORY,
        b"restart" => RESTART,
        b"restore" => RESTORE,
        b"note" => NOTE,
        b"report" => REPORT,
        b"events" => EVENTS,
        _ => &[],
    }
}

const TERMINAL: Edit = Describe("terminal", "Name or pane id");
const MAX_BYTES: Edit = Describe("max_bytes", "Output limit; 0 for all [default: 65536]");
const HEAD: Edit = Describe("head", "First lines to keep");
const TAIL: Edit = Describe("tail", "Last lines to keep");
const UNTIL_PORT: Edit = Describe("until_port", "Return once this local port accepts");
const UNTIL_URL: Edit = Describe("until_url", "Return once this http URL answers");
const PREV: Edit = Describe("prev", "Of the name's previous terminal");
const FORCE: Edit = Describe("force", "Even in a layer above yours");

const NEW: &[Edit] = &[
    Summarise("Open a terminal: a shell that keeps its state, or one program"),
    Describe("agent", "Start this coding agent, with hooks"),
    Describe("command", "A program to run in place of a shell"),
    Describe("name", "a-z, 0-9, - and _ [default: t1, t2...]"),
    Describe("shell", "The shell to start"),
    Describe("timeout", "For an until [default: 60s]"),
    Describe("until", "Return when a line matches this regex"),
    UNTIL_PORT,
    UNTIL_URL,
    MAX_BYTES,
];

const RUN: &[Edit] = &[
    Summarise(
        "Run a command in a terminal's shell and return its output and exit code. At a question \
         or the timeout it returns too, and the command goes on.",
    ),
    TERMINAL,
    Describe("command", "It may have several lines"),
    Describe("create", "Open the terminal if absent or dead"),
    Describe("cwd", "With create: its directory"),
    Describe("env", "With create: NAME=VALUE"),
    Describe("shell", "With create: its shell"),
    Describe("size", "With create: such as 80x24"),
    Describe("detach", "Only start it; wait done gives the result"),
    Describe("nested", "Run in the shell behind ssh, docker or sudo"),
    Describe("head", "First lines to keep [default: 50]"),
    Describe("tail", "Last lines to keep [default: 200]"),
    Describe("timeout", "Such as 20m [default: 60s]"),
    Describe("until", "Return when a line matches this regex"),
    UNTIL_PORT,
    UNTIL_URL,
    MAX_BYTES,
];

const SEND: &[Edit] = &[
    Summarise(
        "Answer or drive what runs in a terminal. The order is mouse, sequence, text, keys, \
         enter. What is typed is never stored.",
    ),
    TERMINAL,
    Describe("keys", "Such as Escape, Up, F2 or C-c"),
    Describe("sequence", "Texts and keys to send in this order"),
    Describe("paste", "Paste the text, so no line is submitted"),
    Describe("choose", "Pick the menu option with this label, and wait"),
    Describe("toggle", "With choose: tick it, without Enter"),
    Describe("click", "Click on this text"),
    Describe(
        "wait",
        "Return what follows, or the screen, once it asks again or ends",
    ),
    Describe("until", "Wait, but also for this regex"),
    HEAD,
    TAIL,
    MAX_BYTES,
];

const WAIT: &[Edit] = &[
    Summarise(
        "Block until one of the conditions holds, or a terminal dies. Without one: until the \
         shell is idle or a program asks.",
    ),
    Describe("terminal", "Name or pane id, or several with commas"),
    Describe("done", "Until the command ends; add prompt"),
    Describe("command_id", "Until this cmd_id, or \"last\", has ended"),
    Describe("idle_ms", "Until idle or asking, and silent this long"),
    Describe("pattern", "Until a new line matches, or the command fails"),
    Describe("since", "Seek the pattern from this cursor on"),
    Describe("visible", "Until the screen matches"),
    Describe("gone", "Until the screen does not match"),
    Describe("port", "Until this local port accepts"),
    Describe("url", "Until this http URL answers"),
    Describe("human", "Until a human answers or leaves a note"),
    Describe("notify", "Notify the human first"),
    HEAD,
    MAX_BYTES,
];

const PEEK: &[Edit] = &[
    TERMINAL,
    Describe("screen", "The screen, its cursor and highlights"),
    Describe("since", "Only output after this cursor"),
    Describe("tail", "Lines to show [default: 60]"),
    MAX_BYTES,
];

const LOG: &[Edit] = &[
    Summarise(
        "Read a terminal's output, live or dead: the last 500 lines, or all that is selected",
    ),
    Describe("command_id", "Select by cmd_id, or \"last\""),
    Describe("since", "Select what follows this cursor"),
    Describe("turns", "Select a coding agent's replies"),
    Describe("max_matches", "Show at most this many matches"),
    Describe("max_bytes", "Output limit; 0 for all"),
    PREV,
    HEAD,
    TAIL,
];

const LS: &[Edit] = &[Describe("tree", "Also the terminals that these opened")];

const KILL: &[Edit] = &[
    Summarise("End a terminal, its job, and the terminals that it opened. Its output stays."),
    Describe("terminal", "Name or pane id, or several with commas"),
    Describe("grace", "Send SIGTERM and wait first, such as 5s"),
    FORCE,
];

const HISTORY: &[Edit] = &[PREV];

const RESTART: &[Edit] = &[
    Summarise("Start a terminal's shell or program again, ending it first if it lives"),
    FORCE,
];

const RESTORE: &[Edit] = &[Summarise(
    "Start lost terminals again, as after a reboot. Agents resume; no old command reruns.",
)];

const NOTE: &[Edit] = &[Summarise("Leave a note for whoever drives a terminal")];

const REPORT: &[Edit] = &[Summarise(
    "Leave a note for whoever drives the terminal that you run in",
)];

const EVENTS: &[Edit] = &[
    Summarise(
        "Wait for the next change of status among many terminals or panes, or for the condition \
         in on. Selectors combine with \"and\".",
    ),
    Describe("terminal", "Only paths that match, such as w*"),
    Describe("tree", "Also the terminals that these opened"),
    Describe("branch", "Only panes on this git branch"),
    Describe("session", "Only this session's panes"),
    Describe("window", "Only this window's panes"),
    Describe("pane", "Only this pane"),
    Describe(
        "status",
        "Only to idle, running, awaiting-input or dead; with commas",
    ),
    Describe("on", "Return when this holds, or already does"),
    Describe("assume_busy", "With on: count work that has already ended"),
    Describe("pattern", "Report new lines that match"),
    Describe("lines", "Lines in each match [default: 50]"),
    Describe("interval", "For polling other panes [default: 1s]"),
    Describe("notify", "Notify the human of each event"),
    Describe("since", "Start after this cursor, missing nothing"),
    Describe("max", "Events to return [default: the first]"),
    Describe("timeout", "How long to wait [default: 10m]"),
];
