//! Colour for plain replies. It marks the verdict and sets advice back, and leaves output alone.

use std::fmt::Display;

use super::Status;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    /// For a pipe or a file.
    Plain,
    /// For a terminal whose user wants no colour.
    Monochrome,
    Colour,
}

/// Only the terminal's own first colours, so that they suit its theme.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Good = 32,
    Bad = 31,
    Attention = 33,
    Busy = 36,
    Faint = 2,
}

impl Tone {
    pub(super) fn of(status: Status, exit_code: Option<i32>) -> Self {
        use Status::*;
        match status {
            Error | Issues => Self::Bad,
            Done | Dead if exit_code.is_some_and(|code| code != 0) => Self::Bad,
            AwaitingInput | Timeout | Interrupted | Note => Self::Attention,
            Running => Self::Busy,
            Dead => Self::Faint,
            _ => Self::Good,
        }
    }
}

impl Palette {
    pub(super) fn paint(self, tone: Tone, text: impl Display) -> String {
        match self {
            Self::Plain | Self::Monochrome => text.to_string(),
            Self::Colour => format!("\x1b[{}m{text}\x1b[0m", tone as u8),
        }
    }
}
