//! Decodes the bytes from the user's terminal into keys, clicks and pastes. Any bytes are valid, in
//! any chunking.
//!
//! crossterm's reader is not used: it cannot hand the terminal to tmux for a while, spins when the
//! terminal hangs up, and takes the reply to a colour query for typing.

use crate::core::MAX_INPUT;

const ESCAPE: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// No key, mouse report or colour reply is longer.
const MAX_SEQUENCE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum InputEvent {
    /// One character, or a key by tmux's name for it.
    Key(String),
    Paste(String),
    Mouse(Mouse, u16, u16),
    /// The terminal's reply to the query for its background colour.
    Background {
        is_light: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mouse {
    Press,
    RightPress,
    Drag,
    Release,
    /// The number of rows to scroll down.
    Wheel(isize),
}

/// The character that a key types, if it types one.
pub fn typed(key: &str) -> Option<char> {
    key.parse().ok()
}

#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
    paste: Option<Vec<u8>>,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<InputEvent> {
        self.pending.extend(bytes);
        let (mut inputs, mut at) = (Vec::new(), 0);
        loop {
            let rest = &self.pending[at..];
            if let Some(paste) = &mut self.paste {
                let end = memchr::memmem::find(rest, PASTE_END);
                let len = end.unwrap_or(rest.len().saturating_sub(PASTE_END.len()));
                // One byte over the limit is enough for the paste to be refused.
                paste.extend(&rest[..len.min(MAX_INPUT + 1 - paste.len())]);
                at += len;
                if end.is_none() {
                    break;
                }
                inputs.push(InputEvent::Paste(String::from_utf8_lossy(paste).into()));
                (self.paste, at) = (None, at + PASTE_END.len());
            } else if rest.starts_with(PASTE_START) {
                (self.paste, at) = (Some(Vec::new()), at + PASTE_START.len());
            } else if let Some((len, input)) = decode_first(rest) {
                inputs.extend(input);
                at += len;
            } else {
                break;
            }
        }
        self.pending.drain(..at);
        inputs
    }

    /// Whether the pending bytes could be either a whole key or the start of a sequence.
    pub fn is_undecided(&self) -> bool {
        self.paste.is_none() && matches!(self.pending[..], [ESCAPE] | [ESCAPE, b'[' | b']' | b'O'])
    }

    /// Takes ambiguous pending bytes as a key, once no more have followed.
    pub fn decide(&mut self) -> Option<InputEvent> {
        let pending = self
            .is_undecided()
            .then(|| std::mem::take(&mut self.pending))?;
        Some(InputEvent::Key(match pending[..] {
            [_, second] => format!("M-{}", char::from(second)),
            _ => "Escape".into(),
        }))
    }
}

/// Decodes the first input in `bytes`. Returns its length too, or `None` if it is incomplete.
fn decode_first(bytes: &[u8]) -> Option<(usize, Option<InputEvent>)> {
    let within = &bytes[..bytes.len().min(MAX_SEQUENCE)];
    let overlong = (within.len() == MAX_SEQUENCE).then_some((MAX_SEQUENCE, None));
    match within {
        [ESCAPE] => None,
        [ESCAPE, ESCAPE, ..] => Some((1, Some(InputEvent::Key("Escape".into())))),
        [ESCAPE, b'[' | b'O', rest @ ..] => {
            let Some(end) = rest.iter().position(|byte| !(0x20..0x40).contains(byte)) else {
                return overlong;
            };
            if !rest[end].is_ascii_graphic() {
                return Some((end + 2, None));
            }
            // A terminal without SGR mouse reports sends three bytes that are no keys.
            if within.starts_with(b"\x1b[M") {
                return (within.len() >= 6).then_some((6, None));
            }
            let parameters = String::from_utf8_lossy(&rest[..end]);
            Some((end + 3, sequence(&parameters, rest[end])))
        }
        [ESCAPE, b']', rest @ ..] => {
            let Some(end) = rest.iter().position(u8::is_ascii_control) else {
                return overlong;
            };
            let len = match rest[end] {
                ESCAPE if *rest.get(end + 1)? == b'\\' => end + 4,
                0x07 => end + 3,
                _ => end + 2,
            };
            Some((len, background(&String::from_utf8_lossy(&rest[..end]))))
        }
        [ESCAPE, rest @ ..] => {
            let (len, key) = plain_key(rest)?;
            Some((len + 1, key.map(|key| InputEvent::Key(format!("M-{key}")))))
        }
        _ => plain_key(within).map(|(len, key)| (len, key.map(InputEvent::Key))),
    }
}

fn plain_key(bytes: &[u8]) -> Option<(usize, Option<String>)> {
    let name = match *bytes.first()? {
        b'\r' | b'\n' => "Enter".into(),
        b'\t' => "Tab".into(),
        0x7f | 0x08 => "BSpace".into(),
        0 => "C-Space".into(),
        byte @ ..0x20 => format!("C-{}", char::from(byte + 0x40).to_ascii_lowercase()),
        _ => {
            let chunk = bytes.utf8_chunks().next()?;
            return match chunk.valid().chars().next() {
                Some(c) => Some((c.len_utf8(), (!c.is_control()).then(|| c.into()))),
                None => Some((std::str::from_utf8(bytes).err()?.error_len()?, None)),
            };
        }
    };
    Some((1, Some(name)))
}

fn sequence(parameters: &str, last: u8) -> Option<InputEvent> {
    let numbers = parameters.trim_start_matches('<').split(';');
    let numbers = Vec::from_iter(numbers.map(|number| number.parse::<u16>().unwrap_or(0)));
    if let (true, &[button, column, row]) = (parameters.starts_with('<'), &numbers[..]) {
        // The mask removes Shift, Alt and Ctrl.
        let kind = match (button & !0b11100, last) {
            (0, b'M') => Mouse::Press,
            (0, b'm') => Mouse::Release,
            (2, b'M') => Mouse::RightPress,
            (32, b'M') => Mouse::Drag,
            (64, b'M') => Mouse::Wheel(-3),
            (65, b'M') => Mouse::Wheel(3),
            _ => return None,
        };
        let (column, row) = (column.checked_sub(1)?, row.checked_sub(1)?);
        return Some(InputEvent::Mouse(kind, column, row));
    }
    let name = match (last, numbers[0]) {
        (b'A', _) => "Up".into(),
        (b'B', _) => "Down".into(),
        (b'C', _) => "Right".into(),
        (b'D', _) => "Left".into(),
        (b'H', _) | (b'~', 1 | 7) => "Home".into(),
        (b'F', _) | (b'~', 4 | 8) => "End".into(),
        (b'Z', _) => "BTab".into(),
        (b'~', 2) => "IC".into(),
        (b'~', 3) => "DC".into(),
        (b'~', 5) => "PPage".into(),
        (b'~', 6) => "NPage".into(),
        (b'P'..=b'S', _) => format!("F{}", last - b'O'),
        (b'~', number @ 11..=15) => format!("F{}", number - 10),
        (b'~', number @ 17..=21) => format!("F{}", number - 11),
        (b'~', number @ 23..=24) => format!("F{}", number - 12),
        _ => return None,
    };
    let held = numbers.get(1).map_or(0, |code| code.saturating_sub(1));
    let prefixes = [(4, "C-"), (2, "M-"), (1, "S-")].into_iter();
    let prefixes = prefixes.filter_map(|(bit, prefix)| (held & bit != 0).then_some(prefix));
    Some(InputEvent::Key(String::from_iter(prefixes) + &name))
}

fn background(reply: &str) -> Option<InputEvent> {
    let share = |hex: &str| {
        let value = u16::from_str_radix(hex, 16).ok()?;
        Some(f32::from(value) / (16f32.powi(hex.len() as i32) - 1.0))
    };
    let mut parts = reply.strip_prefix("11;rgb:")?.split('/').map(share);
    let luma = 0.299 * parts.next()?? + 0.587 * parts.next()?? + 0.114 * parts.next()??;
    let is_light = luma > 0.5;
    Some(InputEvent::Background { is_light })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn keys_get_the_names_that_send_takes() {
        let bytes = "é\r\x7f\x03\x1bOA\x1b[1;5C\x1b[Z\x1b[6~\x1b[24~\x1bx\x1d".as_bytes();
        let names = "é Enter BSpace C-c Up C-Right BTab NPage F12 M-x C-]".split(' ');
        let expected = Vec::from_iter(names.clone().map(|name| InputEvent::Key(name.into())));
        assert_eq!(Decoder::default().feed(bytes), expected);
        for name in names.skip(1) {
            assert!(name.parse::<crate::model::Key>().is_ok(), "{name}");
        }
    }

    #[test]
    fn reports_and_pastes_are_never_keys() {
        let bytes = b"\x1b[<0;5;2M\x1b]11;rgb:ffff/ffff/f0f0\x1b\\\x1b[Mxyq\x1b[?1;2c\
                      \x1b[200~x\x1b[Ay\r\x1b[201~\x1b]11;rgb:10/10/20\x07";
        let expected = [
            InputEvent::Mouse(Mouse::Press, 4, 1),
            InputEvent::Background { is_light: true },
            InputEvent::Paste("x\x1b[Ay\r".into()),
            InputEvent::Background { is_light: false },
        ];
        assert_eq!(Decoder::default().feed(bytes), expected);
    }

    #[test]
    fn escape_is_a_key_once_nothing_follows() {
        let mut decoder = Decoder::default();
        assert_eq!(decoder.feed(b"\x1b"), []);
        assert_eq!(decoder.decide(), Some(InputEvent::Key("Escape".into())));
        assert_eq!(decoder.decide(), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn any_chunking_gives_the_same_input(
            bytes in proptest::string::bytes_regex(
                r"(?-u)(\x1b|\x1b\[|\x1b\]|\x1b\[20[01]~|<0;1;1M|0{40}|[\x00-\xff]|\xe6\x97\xa5){0,24}"
            ).unwrap(),
            size in 1..8usize,
        ) {
            let mut decoder = Decoder::default();
            let chunked = Vec::from_iter(bytes.chunks(size).flat_map(|chunk| decoder.feed(chunk)));
            prop_assert_eq!(chunked, Decoder::default().feed(&bytes));
        }
    }
}
