//! What a mouse can do, and the bytes that a terminal sends for it.

use std::str::FromStr;

use derive_more::Display;
use schemars::JsonSchema;
use serde::Deserialize;

/// The form in which a program has asked to be told of the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MouseEncoding {
    /// xterm's first form, with one byte for each number. curses programs often ask for it.
    Legacy,
    /// The same, with one UTF-8 character for each number.
    Utf8,
    /// Decimal numbers.
    Sgr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MouseAction {
    /// The left button is pressed and released.
    Click,
    /// The wheel is turned by one notch.
    Scroll(ScrollDirection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum ScrollDirection {
    Up,
    Down,
}

/// A text that does not name a cell.
#[derive(Debug, thiserror::Error)]
#[error("a place is COL,ROW, such as 12,3, each counted from 1")]
pub struct InvalidPoint;

/// A cell of the screen, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[display("{column},{row}")]
pub struct Point {
    pub column: usize,
    pub row: usize,
}

impl FromStr for Point {
    type Err = InvalidPoint;

    fn from_str(text: &str) -> Result<Self, InvalidPoint> {
        let (column, row) = text.split_once(',').ok_or(InvalidPoint)?;
        let number = |text: &str| text.trim().parse().ok().filter(|number| *number > 0);
        let both = number(column).zip(number(row));
        both.map(|(column, row)| Self { column, row })
            .ok_or(InvalidPoint)
    }
}

super::json_string!(Point);

const LEFT_BUTTON: usize = 0;
/// The two older encodings do not say which button was released.
const ANY_RELEASE: usize = 3;
const WHEEL_UP: usize = 64;
const WHEEL_DOWN: usize = 65;
/// They add this to each number, to keep it clear of the control characters.
const OFFSET: usize = 32;
/// The last character that UTF-8 writes in two bytes.
const MAX_UTF8: usize = 0x7ff;

impl MouseEncoding {
    /// The bytes for an action, or `None` if this encoding cannot name a cell so far out.
    pub fn bytes(self, action: MouseAction, at: Point) -> Option<Vec<u8>> {
        let button = match action {
            MouseAction::Click => LEFT_BUTTON,
            MouseAction::Scroll(ScrollDirection::Up) => WHEEL_UP,
            MouseAction::Scroll(ScrollDirection::Down) => WHEEL_DOWN,
        };
        let Point { column, row } = at;
        let (press, release) = match self {
            Self::Sgr => {
                let report = |end| format!("\x1b[<{button};{column};{row}{end}").into_bytes();
                (report('M'), report('m'))
            }
            _ => (
                self.packed([button, column, row])?,
                self.packed([ANY_RELEASE, column, row])?,
            ),
        };
        Some(match action {
            MouseAction::Click => [press, release].concat(),
            MouseAction::Scroll(_) => press,
        })
    }

    fn packed(self, numbers: [usize; 3]) -> Option<Vec<u8>> {
        let mut bytes = b"\x1b[M".to_vec();
        for code in numbers.map(|number| number.saturating_add(OFFSET)) {
            match self {
                Self::Utf8 if code <= MAX_UTF8 => {
                    bytes.extend(char::from_u32(code as u32)?.to_string().bytes())
                }
                _ => bytes.push(code.try_into().ok()?),
            }
        }
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::MouseEncoding::{Legacy, Sgr, Utf8};
    use super::*;

    fn click(encoding: MouseEncoding, at: &str) -> Option<Vec<u8>> {
        encoding.bytes(MouseAction::Click, at.parse().unwrap())
    }

    #[test]
    fn a_click_is_a_press_and_a_release_in_each_encoding() {
        assert_eq!(
            click(Sgr, "300,2").unwrap(),
            b"\x1b[<0;300;2M\x1b[<0;300;2m"
        );
        assert_eq!(click(Legacy, "1,2").unwrap(), b"\x1b[M !\"\x1b[M#!\"");
        assert_eq!(
            click(Utf8, "200,1").unwrap(),
            "\x1b[M è!\x1b[M#è!".as_bytes()
        );
    }

    #[test]
    fn the_legacy_encoding_ends_at_column_223() {
        assert_eq!(click(Legacy, "223,1").unwrap()[4], 255);
        assert_eq!(click(Legacy, "224,1"), None);
    }

    #[test]
    fn the_wheel_has_no_release() {
        let down = MouseAction::Scroll(ScrollDirection::Down);
        let at = Point { column: 3, row: 4 };
        assert_eq!(Sgr.bytes(down, at).unwrap(), b"\x1b[<65;3;4M");
    }

    #[test]
    fn a_point_is_two_numbers_from_one() {
        for text in ["0,1", "1", "1,2,3", "-1,2", "a,b"] {
            assert!(text.parse::<Point>().is_err(), "{text}");
        }
    }
}
