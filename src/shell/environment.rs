//! Which of the caller's variables a terminal inherits.

use std::ffi::OsString;

/// Variables that describe the caller's own terminal or shell.
const CALLERS_OWN: [&str; 15] = [
    "TMUX",
    "TMUX_PANE",
    crate::tmux::REAL_ADDRESS,
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERM_SESSION_ID",
    "TERMCAP",
    "STY",
    "COLUMNS",
    "LINES",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "_",
];
/// Variables by which a coding agent finds that it is inside another, and refuses to start.
const AGENT_MARKERS: [&str; 15] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_PID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "CODEX_CI",
    "GEMINI_CLI",
    "GEMINI_SANDBOX",
    "OPENCODE",
    "CURSOR_AGENT",
];
/// Variables that belong to one session of a coding agent, which a terminal outlives.
const AGENT_SESSION: [&str; 7] = [
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CODEX_SESSION_ID",
    "CODEX_TOOL_CALL_ID",
    "GEMINI_CLI_IN_SHELL",
];
/// What coding agents set because their own shell has no keyboard. A terminal has one.
const NO_KEYBOARD: [(&str, &str); 4] = [
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GH_PROMPT_DISABLED", "1"),
    ("GCM_INTERACTIVE", "never"),
];

/// Whether a coding agent has started this process.
pub fn is_inside_agent() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    AGENT_MARKERS.iter().any(is_set)
}

pub(super) fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    let is_inside_agent = is_inside_agent();
    std::env::vars_os().filter(move |(name, value)| {
        let mut dropped = CALLERS_OWN
            .iter()
            .chain(&AGENT_MARKERS)
            .chain(&AGENT_SESSION);
        let is_agents = |setting: &(&str, &str)| name == setting.0 && value == setting.1;
        !(dropped.any(|each| name == each) || is_inside_agent && NO_KEYBOARD.iter().any(is_agents))
    })
}
