//! Whether the job in the foreground is asking a question, and of what kind.
//!
//! The kernel's evidence comes first: whether the foreground job is blocked on the terminal, and
//! how it has set the tty. Wording decides only where that is missing or says nothing, as behind
//! ssh. Without evidence the answer is no.

use std::borrow::Cow;
use std::time::Duration;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::InputField;
use super::menu::MenuOption;
use super::silence::from_silence;
use super::wording::{self, ends_like_a_shell_prompt};
use crate::sys::{Foreground, HIDDEN_NAME, LineMode, Reading};

/// Silence before any verdict: a program reads between the lines of a burst, too.
pub const SETTLE: Duration = Duration::from_millis(50);
/// Silence before an event loop counts as waiting for us, and not for its next frame.
const EVENT_LOOP_SETTLE: Duration = Duration::from_millis(300);
/// Silence before wording alone counts.
pub const WORDING_SETTLE: Duration = Duration::from_millis(800);
pub(super) const RAW_SETTLE: Duration = Duration::from_secs(2);

/// Programs that pass the terminal on to another, and so read it whatever that one does.
pub(super) const RELAYS: [&str; 16] = [
    "ssh",
    "mosh-client",
    "telnet",
    "docker",
    "docker-compose",
    "podman",
    "nerdctl",
    "kubectl",
    "oc",
    "lxc",
    "incus",
    "adb",
    "script",
    "screen",
    "tmux",
    "tmux: client",
];
/// These relay only when they have put the tty in raw mode.
pub(super) const OCCASIONAL_RELAYS: [&str; 6] =
    ["sudo", "su", "doas", "run0", "machinectl", HIDDEN_NAME];

/// What sort of answer a program is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PromptKind {
    /// A password or the like, which is for a human to type.
    Secret,
    /// An ordinary question.
    Open,
    /// Single keys, as editors, pagers and menus take them.
    Raw,
    /// Nothing is recognised, but the program has long been silent in mid-line.
    Inferred,
}

/// A question that a terminal is showing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub kind: PromptKind,
    pub text: String,
    /// What the verdict rests on.
    pub evidence: Vec<Cow<'static, str>>,
    /// At a menu: the options that the screen shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<MenuOption>,
}

/// What can be seen of a terminal that has a job in the foreground.
#[derive(Clone, Debug, Default)]
pub struct JobEvidence {
    pub quiet: Duration,
    /// The last line that is not blank, trimmed.
    pub line: String,
    /// The cursor is still on that line.
    pub unfinished: bool,
    /// It starts with the line that was there, at a marked prompt, before a gap in the recording.
    pub is_known_prompt: bool,
    /// It is the prompt at which the job was last given one line, and it has come back since.
    pub repeats_prompt: bool,
    /// The input field that a menu library has drawn at the end of the text.
    pub field: InputField,
    pub full_screen: bool,
    /// Bracketed paste is on, as line editors have it while they prompt.
    pub editing: bool,
    pub mode: Option<LineMode>,
    pub unread_input: bool,
    pub job: Foreground,
}

impl Prompt {
    /// Whether a program merely takes keys, with nothing on show that asks for one. Test runners
    /// and development servers do that while they work.
    pub fn is_only_listening(&self) -> bool {
        let signs = ["full-screen", "frame", "unfinished-line"];
        self.kind == PromptKind::Raw && !signs.iter().any(|sign| self.rests_on(sign))
    }

    pub fn rests_on(&self, sign: &str) -> bool {
        self.evidence.iter().any(|each| each == sign)
    }
}

impl JobEvidence {
    pub fn is_raw(&self) -> bool {
        self.mode.is_some_and(|mode| !mode.canonical)
    }

    pub(super) fn hides_input(&self) -> bool {
        self.mode.is_some_and(|mode| mode.canonical && !mode.echo)
    }

    pub fn is_relayed(&self) -> bool {
        let runs = |names: &[&str]| self.job.names.iter().any(|n| names.contains(&n.as_str()));
        runs(&RELAYS) || (self.is_raw() && (self.job.holds_pty || runs(&OCCASIONAL_RELAYS)))
    }

    /// Whether the screen shows what looks like a shell waiting for a command.
    pub fn shows_shell_prompt(&self) -> bool {
        let other_prompt = wording::ends_like_a_prompt(&self.line) || self.is_worded();
        let looks_right = ends_like_a_shell_prompt(&self.line) || (self.editing && !other_prompt);
        self.unfinished && !self.full_screen && looks_right
    }

    /// The same, and so plainly that it could hardly be a question.
    pub fn shows_usual_shell_prompt(&self) -> bool {
        // A job in the background may have printed a line after the prompt.
        let is_bare = self.is_known_prompt || (!self.unfinished && self.editing);
        !self.full_screen
            && !self.is_worded()
            && (is_bare || (self.unfinished && wording::is_usual_shell_prompt(&self.line)))
    }

    /// Whether the line has a question's wording.
    pub fn is_worded(&self) -> bool {
        wording::asks_for_secret(&self.line) || wording::asks_openly(&self.line)
    }

    /// Whether a shell with this evidence reads as it does at its prompt, and not as `read` does.
    pub fn waits_for_command(&self) -> bool {
        let reads = match self.job.reading {
            Reading::Blocked => true,
            Reading::BlockedForByte | Reading::Multiplexed | Reading::Polling => self.is_raw(),
            Reading::No | Reading::Unknown => false,
        };
        reads && !self.unread_input
    }

    /// Whether the job sleeps, and the kernel will not say what it waits for.
    pub fn sleeps_unexplained(&self) -> bool {
        self.job.reading == Reading::Unknown && !self.job.working
    }

    /// Sets `line` to the last line of `text` or the label of its field. A long one loses its start.
    pub fn set_line(&mut self, text: &str) {
        const MAX_LINE: usize = 1000;
        let line;
        (self.field, line) = InputField::at_end_of(text);
        self.line = line[line.ceil_char_boundary(line.len().saturating_sub(MAX_LINE))..].into();
    }

    /// Whether the job has repeated its prompt, and is seen to wait for nothing else.
    pub fn is_back_at_prompt(&self) -> bool {
        self.repeats_prompt
            && self.job.reading >= Reading::Multiplexed
            && !self.job.working
            && !self.is_relayed()
    }

    pub(super) fn is_prompt_shaped(&self) -> bool {
        self.unfinished && !self.full_screen && wording::ends_like_a_prompt(&self.line)
    }

    /// Whether an interpreter's line editor has the cursor.
    pub(super) fn is_at_interpreter(&self) -> bool {
        // fzf's search line looks like node's prompt.
        let is_finder = self.job.names.iter().any(|name| name == "fzf");
        let is_in_line = self.is_raw() && self.unfinished && !self.full_screen;
        is_in_line && !is_finder && wording::is_repl_prompt(&self.line)
    }

    pub(super) fn is_server(&self) -> bool {
        // Editors listen on Unix sockets, for their plugins.
        self.job.serves_network || (self.job.serves_locally && !self.full_screen)
    }

    /// The kind of question that the tty's mode suggests.
    pub(super) fn kind_by_mode(&self) -> PromptKind {
        match self.is_raw() && !self.is_at_interpreter() {
            true => PromptKind::Raw,
            false => PromptKind::Open,
        }
    }
}

/// The question that the terminal is asking, if any. `also_secret` is the user's own wording.
pub fn classify(seen: &JobEvidence, also_secret: Option<&Regex>) -> Option<Prompt> {
    if (seen.quiet < SETTLE && !seen.is_back_at_prompt()) || seen.unread_input {
        return None;
    }
    let is_secret = also_secret.is_some_and(|pattern| pattern.is_match(&seen.line));
    let worded = if is_secret
        || (seen.field.is_secret && seen.is_raw())
        || wording::asks_for_secret(&seen.line)
    {
        Some(PromptKind::Secret)
    } else {
        wording::asks_openly(&seen.line).then_some(PromptKind::Open)
    };
    let blocked = matches!(seen.job.reading, Reading::Blocked | Reading::BlockedForByte);
    // Before it relays anything, ssh asks its own questions in the ordinary way.
    let asks_itself = blocked && !seen.is_raw() && (seen.unfinished || seen.hides_input());
    let (kind, basis) = match seen.job.reading {
        Reading::No => return None,
        _ if seen.is_relayed() && !asks_itself => (through_relay(seen, worded)?, "relay"),
        _ if blocked => (from_reader(seen, worded, SETTLE)?, "blocked-read"),
        Reading::Multiplexed => (
            from_reader(seen, worded, EVENT_LOOP_SETTLE)?,
            "waits-on-tty",
        ),
        Reading::Polling if seen.is_raw() || worded.is_some() => {
            (from_reader(seen, worded, EVENT_LOOP_SETTLE)?, "polling")
        }
        _ => (from_silence(seen, worded)?, "quiet"),
    };
    // An interpreter's prompt that is back needs no other support, and a session has many such turns.
    let is_routine = seen.repeats_prompt && seen.is_at_interpreter() && kind == PromptKind::Open;
    let further = [
        (seen.hides_input(), "echo-off"),
        (seen.is_raw(), "raw-mode"),
        (seen.full_screen, "full-screen"),
        (seen.field.is_framed, "frame"),
        (worded.is_some(), "wording"),
        (seen.unfinished && !seen.full_screen, "unfinished-line"),
    ];
    let further = if is_routine {
        &[(true, "repeated")][..]
    } else {
        &further
    };
    let further = further
        .iter()
        .copied()
        .filter_map(|(holds, name)| holds.then_some(name));
    Some(Prompt {
        kind,
        text: seen.line.clone(),
        evidence: std::iter::once(basis)
            .chain(further)
            .map(Cow::from)
            .collect(),
        options: Vec::new(),
    })
}

/// The job is known to be waiting for the terminal.
fn from_reader(
    seen: &JobEvidence,
    worded: Option<PromptKind>,
    settle: Duration,
) -> Option<PromptKind> {
    if seen.hides_input() {
        return Some(PromptKind::Secret);
    }
    let plainly_asking = seen.is_prompt_shaped()
        || seen.is_at_interpreter()
        || seen.is_back_at_prompt()
        || (seen.unfinished && worded.is_some());
    if !plainly_asking && (seen.is_server() || seen.job.working || seen.quiet < settle) {
        return None;
    }
    Some(worded.unwrap_or(seen.kind_by_mode()))
}

/// Only the screen tells what is happening at the far end.
fn through_relay(seen: &JobEvidence, worded: Option<PromptKind>) -> Option<PromptKind> {
    let at_editor = seen.editing && seen.unfinished && !seen.full_screen;
    if at_editor || seen.quiet >= WORDING_SETTLE {
        let shaped = (at_editor || seen.is_prompt_shaped()).then_some(PromptKind::Open);
        let is_menu = seen.field.is_framed || wording::ends_a_menu(&seen.line);
        let is_drawn = is_menu || (seen.full_screen && seen.quiet >= RAW_SETTLE);
        let drawn = is_drawn.then_some(PromptKind::Raw);
        return worded.or(shaped).or(drawn);
    }
    None
}

#[cfg(test)]
pub(super) mod tests {
    use super::PromptKind::{Open, Raw, Secret};
    use super::*;
    use crate::sys::Leaf;

    /// A line that ends in `\n` is finished. `traits` names what else is seen.
    pub fn verdict(
        reading: Reading,
        line: &str,
        quiet_ms: u64,
        traits: &str,
    ) -> Option<PromptKind> {
        let has = |name| traits.split(' ').any(|each| each == name);
        let seen = JobEvidence {
            field: InputField::default(),
            is_known_prompt: false,
            repeats_prompt: has("again"),
            quiet: Duration::from_millis(quiet_ms),
            line: line.trim().into(),
            unfinished: !line.ends_with('\n'),
            full_screen: has("full"),
            editing: has("editing"),
            mode: Some(LineMode {
                canonical: !has("raw"),
                echo: !has("raw") && !has("noecho"),
                kill: 0x15,
            }),
            unread_input: has("unread"),
            job: Foreground {
                reading,
                working: has("working"),
                serves_network: has("server"),
                is_guarded: has("guarded"),
                leaves: Vec::from_iter(
                    ["sleep", "cat", "bash"]
                        .into_iter()
                        .filter(|name| has(name))
                        .map(|name| Leaf {
                            name: name.into(),
                            has_tty_input: !has("detached"),
                            names_file: has("operand"),
                        }),
                ),
                names: vec![if has("ssh") { "ssh" } else { "program" }.into()],
                ..Foreground::default()
            },
        };
        classify(&seen, None).map(|prompt| prompt.kind)
    }

    #[test]
    fn a_blocked_read_is_a_question_in_any_words() {
        assert_eq!(verdict(Reading::Blocked, "zorble ", 50, ""), Some(Open));
        assert_eq!(verdict(Reading::Blocked, "\n", 50, ""), Some(Open));
        assert_eq!(
            verdict(Reading::Blocked, "Go? [y/N] ", 50, "noecho"),
            Some(Secret)
        );
        assert_eq!(verdict(Reading::Blocked, "pick\n", 50, "raw"), Some(Raw));
        assert_eq!(verdict(Reading::Blocked, "zorble ", 10, ""), None);
        assert_eq!(verdict(Reading::Blocked, "zorble ", 50, "unread"), None);
    }

    #[test]
    fn a_job_that_does_not_read_asks_nothing() {
        for traits in ["", "noecho", "raw"] {
            assert_eq!(verdict(Reading::No, "Password: ", 60_000, traits), None);
        }
    }

    #[test]
    fn a_server_with_shortcuts_is_running() {
        let help = "press h + enter to show help\n";
        assert_eq!(verdict(Reading::Multiplexed, help, 60_000, "server"), None);
        assert_eq!(
            verdict(Reading::Blocked, "building... ", 900, "working"),
            None
        );
        assert_eq!(
            verdict(Reading::Blocked, "Use port 81? ", 50, "server"),
            Some(Open)
        );
    }

    #[test]
    fn a_spinner_between_frames_is_running() {
        assert_eq!(
            verdict(Reading::Multiplexed, "⠋ thinking", 100, "raw"),
            None
        );
    }

    #[test]
    fn behind_ssh_only_the_screen_counts() {
        let remote = |line, quiet, traits: &str| {
            verdict(
                Reading::Multiplexed,
                line,
                quiet,
                &format!("ssh raw {traits}"),
            )
        };
        assert_eq!(remote("$ sleep 99\n", 60_000, ""), None);
        assert_eq!(remote("working...", 60_000, ""), None);
        assert_eq!(remote("[sudo] password for a: ", 800, ""), Some(Secret));
        assert_eq!(remote("a@host:~$ ", 50, "editing"), Some(Open));
        assert_eq!(remote("~", 2000, "full"), Some(Raw));
        assert_eq!(
            verdict(Reading::Blocked, "a's password: ", 50, "ssh noecho"),
            Some(Secret)
        );
    }

    #[test]
    fn an_interpreter_asks_openly() {
        for line in ["(Pdb) ", "(gdb) ", "> ", "sqlite> ", "... ", "In [7]: "] {
            assert_eq!(
                verdict(Reading::Multiplexed, line, 50, "raw"),
                Some(Open),
                "{line}"
            );
        }
    }

    #[test]
    fn a_prompt_that_is_back_with_its_reader_needs_no_silence() {
        let back = |reading, traits: &str| verdict(reading, ">>> ", 0, &format!("again {traits}"));
        assert_eq!(back(Reading::Multiplexed, "raw"), Some(Open));
        assert_eq!(back(Reading::Blocked, ""), Some(Open));
        for traits in ["working", "unread", "ssh raw"] {
            assert_eq!(back(Reading::Multiplexed, traits), None, "{traits}");
        }
        for reading in [Reading::Polling, Reading::Unknown, Reading::No] {
            assert_eq!(back(reading, "raw"), None, "{reading:?}");
        }
    }
}
