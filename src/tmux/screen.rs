//! Reading a pane's screen together with its cursor and modes, in one call so that they agree.

use super::picture::within_limit;
use super::{Script, Tmux};
use crate::model::{CursorKeys, Error, ErrorKind, MouseEncoding, PaneId, Result};
use crate::text::picture::{Clusters, PaneScreen, Picture, Position};

/// Numbers, in the order in which [`parse`] takes them, and then tmux's version.
const FORMAT: &str = "#{pane_pid} #{pane_width} #{pane_height} #{cursor_x} #{cursor_y} \
    #{cursor_flag} #{alternate_on} #{keypad_cursor_flag} #{mouse_any_flag} #{mouse_sgr_flag} \
    #{mouse_utf8_flag}|#{version}";

impl Tmux {
    /// The pid of a pane's first process, which tells whose pane it is, and its screen. `None` if
    /// the pane has gone.
    pub fn screen(&self, pane: &PaneId) -> Result<Option<(i32, PaneScreen)>> {
        let script = Script::of(["display-message", "-p", "-t", pane.as_str(), FORMAT]);
        // Without -N, a row loses the coloured blanks at its end.
        match self.run(&script.then(["capture-pane", "-peN", "-t", pane.as_str()])) {
            Err(error) if error.is_gone() => Ok(None),
            printed => parse(&printed?).map(Some),
        }
    }
}

/// Reads the values of [`FORMAT`], and the capture below them.
pub fn parse(printed: &str) -> Result<(i32, PaneScreen)> {
    let (fields, capture) = printed.split_once('\n').unwrap_or_default();
    let (numbers, version) = fields.split_once('|').unwrap_or_default();
    let numbers = Vec::from_iter(numbers.split(' ').map_while(|it| it.parse::<usize>().ok()));
    let [pid, width, height, column, row, ref flags @ ..] = numbers[..] else {
        return Err(unreadable());
    };
    let flags = <[usize; 6]>::try_from(flags).map_err(|_| unreadable())?;
    let [shows_cursor, is_alternate, keypad, mouse, sgr, utf8] = flags.map(|flag| flag == 1);
    let (width, height) = within_limit(width, height)?;
    let clusters = Clusters::of_tmux(version);
    let mut picture = Picture::parse(capture.as_bytes(), width, height, clusters);
    // After a character in the last column, tmux has the cursor beyond it.
    let column = column.min(width.saturating_sub(1));
    let cursor = Position { column, row };
    picture.cursor = shows_cursor.then_some(cursor);
    let screen = PaneScreen {
        picture,
        cursor,
        is_alternate,
        cursor_keys: match keypad {
            true => CursorKeys::Application,
            false => CursorKeys::Normal,
        },
        mouse: mouse.then_some(match (sgr, utf8) {
            (true, _) => MouseEncoding::Sgr,
            (_, true) => MouseEncoding::Utf8,
            _ => MouseEncoding::Legacy,
        }),
    };
    Ok((pid as i32, screen))
}

fn unreadable() -> Error {
    Error::new(ErrorKind::Tmux, "tmux's account of the pane cannot be read")
        .with_hint("pairmux doctor")
}
