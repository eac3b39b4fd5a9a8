//! Did a dialog close, and another that looks the same open, while nobody was looking?
//!
//! The recording says so: in between, the agent printed words that are not on the screen now.

use std::collections::BTreeSet;

/// Shorter runs of letters are often parts of words, or units after a number.
const SHORTEST_WORD: usize = 4;
/// Moving a dialog's mark changes a hint or two. A turn prints more.
const ENOUGH_WORDS: usize = 3;

/// Whether `printed`, the raw output since a dialog was last seen, drew some other screen than
/// `capture`.
pub fn showed_something_else(printed: &[u8], capture: &str) -> bool {
    let shown = super::capture::flat(&super::capture::rows(capture.as_bytes()));
    let mut words = PrintedWords::default();
    vte::Parser::new().advance(&mut words, printed);
    let gone = words.all.iter().filter(|word| !shown.contains(*word));
    gone.count() >= ENOUGH_WORDS
}

#[derive(Default)]
struct PrintedWords {
    all: BTreeSet<String>,
    current: String,
}

impl PrintedWords {
    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.current);
        if word.chars().count() >= SHORTEST_WORD {
            self.all.insert(word);
        }
    }
}

impl vte::Perform for PrintedWords {
    fn print(&mut self, character: char) {
        match character.is_alphabetic() {
            true => self.current.push(character),
            false => self.end_word(),
        }
    }

    fn execute(&mut self, _: u8) {
        self.end_word();
    }

    fn csi_dispatch(&mut self, _: &vte::Params, _: &[u8], _: bool, _: char) {
        self.end_word();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redraw_or_a_new_title_is_not_another_screen() {
        let shown = "Allow execution of \x1b[1mShell\x1b[0m?\n1. Allow once";
        let redraw =
            b"\x1b]0;Action Required here today\x07Allow exec\x1b[5Gution of Shell? amend\n";
        assert!(!showed_something_else(redraw, shown));
        assert!(showed_something_else(
            b"Thinking (esc to cancel)\r\nType your message\n",
            shown
        ));
    }
}
