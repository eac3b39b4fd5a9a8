//! One line of text being edited, with the keys of a shell's line editor.

use super::input::typed;
use crate::core::MAX_INPUT;
use crate::tui::InputEvent;

#[derive(Clone, Default)]
pub struct Field {
    pub label: &'static str,
    /// Shown while the text is empty.
    pub placeholder: String,
    pub text: String,
    /// A byte offset.
    pub cursor: usize,
    /// The text is never drawn or kept as a draft, and neither is its length.
    pub is_secret: bool,
}

impl Field {
    pub fn new(label: &'static str, placeholder: &str) -> Self {
        Self {
            label,
            placeholder: placeholder.into(),
            ..Self::default()
        }
    }

    pub fn with_text(self, text: &str) -> Self {
        Self {
            text: text.into(),
            cursor: text.len(),
            ..self
        }
    }

    /// Applies an editing key or a paste. Returns whether the input was used.
    pub fn edit(&mut self, input: &InputEvent) -> bool {
        let key = match input {
            InputEvent::Key(key) => key.as_str(),
            InputEvent::Paste(text) => {
                // Terminals paste line breaks as CR. A trailing one would submit the text twice.
                let text = text.replace("\r\n", "\n").replace('\r', "\n");
                self.insert(text.trim_end_matches('\n'));
                return true;
            }
            _ => return false,
        };
        let (before, after) = self.text.split_at(self.cursor);
        let left = self.cursor - before.chars().next_back().map_or(0, char::len_utf8);
        let right = self.cursor + after.chars().next().map_or(0, char::len_utf8);
        let is_in_word = |c: char| !c.is_whitespace();
        let word = before.trim_end().trim_end_matches(is_in_word).len();
        let next_word = self.text.len() - after.trim_start().trim_start_matches(is_in_word).len();
        match key {
            "Left" | "C-b" => self.cursor = left,
            "Right" | "C-f" => self.cursor = right,
            "C-Left" | "M-b" => self.cursor = word,
            "C-Right" | "M-f" => self.cursor = next_word,
            "Home" | "C-a" => self.cursor = 0,
            "End" | "C-e" => self.cursor = self.text.len(),
            "BSpace" => self.erase(left..self.cursor),
            "DC" | "C-d" => self.erase(self.cursor..right),
            "C-w" | "M-BSpace" => self.erase(word..self.cursor),
            "C-u" => self.erase(0..self.cursor),
            "C-k" => self.erase(self.cursor..self.text.len()),
            "M-Enter" => self.insert("\n"),
            _ if typed(key).is_some() => self.insert(key),
            _ => return false,
        }
        true
    }

    /// The text may grow just past the limit, so that the request fails instead of being cut.
    fn insert(&mut self, text: &str) {
        if self.text.len() <= MAX_INPUT {
            self.text.insert_str(self.cursor, text);
            self.cursor += text.len();
        }
    }

    fn erase(&mut self, range: std::ops::Range<usize>) {
        self.cursor = range.start;
        self.text.replace_range(range, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn editing_goes_by_characters_and_words() {
        let mut field = Field::default().with_text("日本 two é");
        for key in [
            "BSpace", "C-w", "Left", "Left", "x", "DC", "Home", "M-f", "!",
        ] {
            assert!(field.edit(&InputEvent::Key(key.into())));
        }
        field.edit(&InputEvent::Paste("a\r\nb\r".into()));
        assert_eq!(field.text, "日x!a\nb ");
        assert!(!field.edit(&InputEvent::Key("Enter".into())));
    }
}
