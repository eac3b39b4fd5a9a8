//! Key names, as tmux spells them, and the bytes that a terminal sends for each.

use std::str::FromStr;

/// A name that is not a key's.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not the name of a key")]
pub struct UnknownKey(String);

/// Which of the two encodings of the arrow keys the program has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CursorKeys {
    Normal,
    Application,
}

/// A key with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    base: Base,
    /// xterm's modifier bits.
    modifiers: u8,
}

const SHIFT: u8 = 1;
const META: u8 = 2;
const CONTROL: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    Character(char),
    Arrow(char),
    /// F1 to F4.
    Function(char),
    /// Home and End: a number when plain, a letter when modified.
    Edge(u8, char),
    Numbered(u8),
    BackTab,
}

impl Key {
    pub const ENTER: Self = Self::plain(Base::Character('\r'));
    pub const TAB: Self = Self::plain(Base::Character('\t'));
    pub const SPACE: Self = Self::plain(Base::Character(' '));
    pub const UP: Self = Self::plain(Base::Arrow('A'));
    pub const DOWN: Self = Self::plain(Base::Arrow('B'));
    pub const RIGHT: Self = Self::plain(Base::Arrow('C'));
    pub const LEFT: Self = Self::plain(Base::Arrow('D'));
    pub const PAGE_UP: Self = Self::plain(Base::Numbered(5));
    pub const PAGE_DOWN: Self = Self::plain(Base::Numbered(6));

    /// A summary of the valid names, for messages.
    pub const NAMES: &str = "Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PPage \
        NPage IC DC F1-F12, each after any of C- M- S-, or a character after C- or M-";

    const fn plain(base: Base) -> Self {
        Self { base, modifiers: 0 }
    }

    /// The bytes that pressing the key sends.
    pub fn bytes(self, cursor_keys: CursorKeys) -> Vec<u8> {
        let code = self.modifiers + 1;
        let has_meta = self.modifiers & META != 0;
        let meta = if has_meta { "\x1b" } else { "" };
        match (self.base, self.modifiers) {
            (Base::Character(c), _) => format!("{meta}{c}"),
            (Base::BackTab, _) => format!("{meta}\x1b[Z"),
            (Base::Arrow(c), 0) if cursor_keys == CursorKeys::Normal => format!("\x1b[{c}"),
            (Base::Arrow(c) | Base::Function(c), 0) => format!("\x1bO{c}"),
            (Base::Edge(n, _) | Base::Numbered(n), 0) => format!("\x1b[{n}~"),
            (Base::Arrow(c) | Base::Function(c) | Base::Edge(_, c), _) => {
                format!("\x1b[1;{code}{c}")
            }
            (Base::Numbered(n), _) => format!("\x1b[{n};{code}~"),
        }
        .into_bytes()
    }
}

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(text: &str) -> Result<Self, UnknownKey> {
        let mut modifiers = 0;
        let mut rest = text;
        while let Some((prefix, tail)) = rest.split_at_checked(2) {
            modifiers |= match prefix {
                "S-" => SHIFT,
                "M-" => META,
                "C-" => CONTROL,
                _ => break,
            };
            rest = tail;
        }
        let lone = rest.parse::<char>().ok();
        let character = lone.filter(|c| modifiers & (META | CONTROL) != 0 && !c.is_control());
        named(rest)
            .or(character.map(Base::Character))
            .and_then(|base| modified(base, modifiers))
            .map(|base| Self { base, modifiers })
            .ok_or_else(|| UnknownKey(text.into()))
    }
}

fn named(name: &str) -> Option<Base> {
    Some(match name {
        "Enter" => Base::Character('\r'),
        "Escape" => Base::Character('\x1b'),
        "Tab" => Base::Character('\t'),
        "Space" => Base::Character(' '),
        "BSpace" => Base::Character('\x7f'),
        "BTab" => Base::BackTab,
        "Up" => Base::Arrow('A'),
        "Down" => Base::Arrow('B'),
        "Right" => Base::Arrow('C'),
        "Left" => Base::Arrow('D'),
        "Home" => Base::Edge(1, 'H'),
        "End" => Base::Edge(4, 'F'),
        "IC" | "Insert" => Base::Numbered(2),
        "DC" | "Delete" => Base::Numbered(3),
        "PPage" | "PageUp" | "PgUp" => Base::Numbered(5),
        "NPage" | "PageDown" | "PgDn" => Base::Numbered(6),
        "F1" => Base::Function('P'),
        "F2" => Base::Function('Q'),
        "F3" => Base::Function('R'),
        "F4" => Base::Function('S'),
        "F5" => Base::Numbered(15),
        "F6" => Base::Numbered(17),
        "F7" => Base::Numbered(18),
        "F8" => Base::Numbered(19),
        "F9" => Base::Numbered(20),
        "F10" => Base::Numbered(21),
        "F11" => Base::Numbered(23),
        "F12" => Base::Numbered(24),
        _ => return None,
    })
}

/// Folds Control and Shift into a character. A combination that a terminal cannot express, such
/// as `C-Enter`, is refused rather than sent as another key.
fn modified(base: Base, modifiers: u8) -> Option<Base> {
    let Base::Character(c) = base else {
        return Some(base);
    };
    let c = match (modifiers & (CONTROL | SHIFT), c) {
        (0, _) => c,
        (SHIFT, '\t') => return Some(Base::BackTab),
        (SHIFT, 'a'..='z') => c.to_ascii_uppercase(),
        (CONTROL, ' ' | '@'..='_' | 'a'..='z') => char::from(c as u8 & 0x1f),
        (CONTROL, '/' | '-') => '\x1f',
        (CONTROL, '?') => '\x7f',
        (CONTROL, '\x7f') => '\x08',
        _ => return None,
    };
    Some(Base::Character(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(name: &str, mode: CursorKeys) -> String {
        String::from_utf8(name.parse::<Key>().unwrap().bytes(mode)).unwrap()
    }

    #[test]
    fn modifiers_are_encoded_as_xterm_does() {
        for (name, sent) in [
            ("C-c", "\x03"),
            ("C-Space", "\0"),
            ("M-.", "\x1b."),
            ("M--", "\x1b-"),
            ("C-M-a", "\x1b\x01"),
            ("S-Up", "\x1b[1;2A"),
            ("C-Home", "\x1b[1;5H"),
            ("M-F5", "\x1b[15;3~"),
            ("S-Tab", "\x1b[Z"),
            ("Home", "\x1b[1~"),
        ] {
            assert_eq!(bytes(name, CursorKeys::Normal), sent, "{name}");
        }
    }

    #[test]
    fn arrows_follow_the_programs_mode() {
        assert_eq!(bytes("Up", CursorKeys::Normal), "\x1b[A");
        assert_eq!(bytes("Up", CursorKeys::Application), "\x1bOA");
    }

    #[test]
    fn characters_and_impossible_keys_are_refused() {
        for name in [
            "", "y", "enter", "F13", "C-", "S-a", "C-Enter", "S-Enter", "C-é",
        ] {
            assert!(name.parse::<Key>().is_err(), "{name:?}");
        }
    }
}
