//! A message that can arrive intact, and how to recognise it in a message box.

use unicode_width::UnicodeWidthChar;

use crate::model::{Error, ErrorKind, Result};
use crate::status::agent::{Agent, Screen};

/// Words that Claude Code takes for `/exit`.
const EXITS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];
/// A box with fewer rows than this has not scrolled.
const SCROLLED_ROWS: usize = 3;

/// Checked text.
#[derive(Debug)]
pub struct Message {
    text: String,
    /// The agent itself will act on it, and may show anything next.
    pub is_command: bool,
}

impl Message {
    /// Drops a byte order mark and the white space at either end, as the agents do, and reads CRLF
    /// as LF.
    pub fn new(bytes: &[u8], may_be_command: bool) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| {
            Error::bad_args("the message is not UTF-8")
                .with_hint("convert it, or name a file for the agent to read")
        })?;
        let text = text
            .trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
            .replace("\r\n", "\n");
        if text.is_empty() {
            return Err(Error::usage("the message is empty"));
        }
        if let Some(control) = text
            .chars()
            .find(|c| c.is_control() && !matches!(c, '\n' | '\t'))
        {
            let why = format!(
                "the message holds the control character U+{:04X}, which could end the paste or act as a key",
                u32::from(control)
            );
            return Err(
                Error::bad_args(why).with_hint("remove it, or name a file for the agent to read")
            );
        }
        let is_command = text.starts_with(['/', '!']) || EXITS.contains(&text.as_str());
        if is_command && !may_be_command {
            return Err(Error::new(
                ErrorKind::Unsafe,
                "the agent would run this message as a command of its own or of a shell",
            )
            .with_hint("start it with another word, or add --command if that is meant"));
        }
        Ok(Self { text, is_command })
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn has_tab(&self) -> bool {
        self.text.contains('\t')
    }

    /// What to paste. After a final `\` Enter would start a new line, and after a final `@file` or
    /// `/name` it would accept a completion; a space prevents both.
    pub fn pasted(&self) -> String {
        let last = self
            .text
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        let is_open =
            last.ends_with('\\') || last.contains('@') || last.starts_with(['/', '$', '#', ':']);
        // After a bare command a space would offer its arguments, and Enter would take the first.
        let is_bare_command = self.text.starts_with('/') && last == self.text;
        format!(
            "{}{}",
            self.text,
            if is_open && !is_bare_command { " " } else { "" }
        )
    }

    /// Whether the box, which was empty before the paste, holds this message and nothing else.
    pub fn is_in(&self, screen: &Screen) -> bool {
        let (draft, text) = match (&screen.draft, &screen.shell_draft) {
            (Some(draft), _) => (draft, self.text.as_str()),
            (None, Some(draft)) if self.text.starts_with('!') => (draft, &self.text[1..]),
            _ => return false,
        };
        let (shown, meant) = (visible(draft), visible(text));
        let is_marker = paste_marker(screen.agent)
            .and_then(|marker| shown.strip_prefix(&marker)?.split_once(']'))
            .is_some_and(|(_, after)| after.is_empty());
        let may_have_scrolled = screen.is_draft_cut || draft.split('\n').count() >= SCROLLED_ROWS;
        let has_scrolled = may_have_scrolled && meant.ends_with(&shown);
        !shown.is_empty() && (shown == meant || is_marker || has_scrolled)
    }

    /// Whether the box may hold this message, with or without something else.
    pub fn is_part_of(&self, screen: &Screen) -> bool {
        self.is_in(screen)
            || self.is_within(screen.draft.as_deref().unwrap_or_default(), screen.agent)
    }

    /// Whether some text on the agent's screen includes this message, or the stand-in for a paste.
    pub fn is_within(&self, shown: &str, agent: Option<Agent>) -> bool {
        let shown = visible(shown);
        shown.contains(&visible(&self.text))
            || paste_marker(agent).is_some_and(|marker| shown.contains(&marker))
    }
}

fn paste_marker(agent: Option<Agent>) -> Option<String> {
    agent?.paste_marker.as_deref().map(visible)
}

/// What survives wrapping and tmux's grid, which may drop what modifies an emoji.
fn visible(text: &str) -> String {
    let is_skin_tone = |c| ('\u{1f3fb}'..='\u{1f3ff}').contains(&c);
    text.replace(
        |c: char| c.is_whitespace() || c.width() == Some(0) || is_skin_tone(c),
        "",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str) -> Result<Message> {
        Message::new(text.as_bytes(), false)
    }

    fn is_in(text: &str, draft: &str) -> bool {
        let screen = Screen {
            agent: "claude".parse().ok(),
            ..Screen::idle(draft.into())
        };
        message(text).unwrap().is_in(&screen)
    }

    #[test]
    fn what_could_act_as_a_key_or_a_command_is_refused() {
        for text in [
            "a\x1b[201~\r",
            "a\rb",
            "a\u{9b}201~",
            "a\0",
            " \n!ls",
            "\u{feff}/clear",
            "exit",
            " ",
        ] {
            assert!(message(text).is_err(), "{text:?}");
        }
        assert!(Message::new(b"\xff", false).is_err());
        assert!(Message::new(b"/clear", true).unwrap().is_command);
    }

    #[test]
    fn a_saved_file_is_read_as_its_text() {
        assert_eq!(message("\u{feff}a\r\nb;\r\n").unwrap().pasted(), "a\nb;");
    }

    #[test]
    fn an_ending_that_would_catch_enter_gets_a_space() {
        assert_eq!(message("see @src").unwrap().pasted(), "see @src ");
        assert_eq!(message(r"in C:\").unwrap().pasted(), r"in C:\ ");
        assert_eq!(Message::new(b"/model", true).unwrap().pasted(), "/model");
    }

    #[test]
    fn the_box_must_hold_the_message_alone() {
        assert!(is_in("one two", "one\ntwo") && is_in("long", "[Pasted text #2 +3\nlines]"));
        assert!(is_in("a\nb\nc\nd", "b\nc\nd") && is_in("ok 👍🏽", "ok 👍"));
        for draft in [
            "",
            "one",
            "two",
            "one two!",
            "x[Pasted text #1]",
            "[Pasted text #1]x",
            "\n\n\n",
        ] {
            assert!(!is_in("one two", draft), "{draft:?}");
        }
    }
}
