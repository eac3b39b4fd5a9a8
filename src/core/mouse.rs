//! Aiming the mouse at a pane's program.

use crate::core::{Keyboard, Pane};
use crate::model::{Error, ErrorKind, MouseAction, Point, Result, ScrollDirection};
use crate::status::menu::Menu;
use crate::text::picture::{PaneScreen, Position};

/// The places that a refusal lists for a text that is there several times.
const MAX_PLACES: usize = 10;

/// What a caller wants done with the mouse.
#[derive(Clone, Debug)]
pub enum Mouse {
    ClickText(String),
    ClickAt(Point),
    Scroll(ScrollDirection),
}

impl Mouse {
    /// The bytes that tell the pane's program of it. Fails unless they would be read as the mouse.
    pub fn aim(&self, pane: &Pane, keyboard: &Keyboard) -> Result<Vec<u8>> {
        let screen = pane.require_screen()?;
        // A program that crashed may have left the mode on.
        let bytes = match keyboard.is_at_prompt() {
            true => Err("the shell is at its prompt, and takes no mouse".into()),
            false => self.bytes_for(&screen),
        };
        bytes.map_err(|why| {
            Error::new(ErrorKind::Unsafe, format!("nothing was sent: {why}"))
                .with_hint(pane.hint("peek").args(["--screen"]))
        })
    }

    fn bytes_for(&self, screen: &PaneScreen) -> std::result::Result<Vec<u8>, String> {
        let encoding = screen
            .mouse
            .ok_or("the program has not asked for the mouse, and would read it as keys")?;
        let (action, at) = match self {
            Self::ClickText(text) => (MouseAction::Click, place_of(text, screen)?),
            Self::ClickAt(at) => (MouseAction::Click, *at),
            Self::Scroll(direction) => (MouseAction::Scroll(*direction), focus_of(screen).into()),
        };
        let (columns, rows) = (screen.picture.width(), screen.picture.height());
        if at.column > columns || at.row > rows {
            return Err(format!("{at} is outside the screen of {columns}x{rows}"));
        }
        let bytes = encoding.bytes(action, at);
        bytes.ok_or_else(|| format!("the program's mouse encoding cannot reach {at}"))
    }
}

/// The first cell of a text that is on the screen once.
fn place_of(text: &str, screen: &PaneScreen) -> std::result::Result<Point, String> {
    match &screen.picture.find(text)[..] {
        [] => Err(format!("{text:?} is not on the screen")),
        [only] => Ok((*only).into()),
        several => {
            let places = several.iter().take(MAX_PLACES);
            let places = Vec::from_iter(places.map(|at| Point::from(*at).to_string())).join(" ");
            let count = several.len();
            Err(format!(
                "{text:?} is on the screen {count} times; --click-at takes one of {places}"
            ))
        }
    }
}

/// Where a person would have the pointer to scroll: over the menu, the cursor or the middle.
fn focus_of(screen: &PaneScreen) -> Position {
    let selected = Menu::read(screen).and_then(|menu| Some(menu.options[menu.selected()?].start));
    let (columns, rows) = (screen.picture.width(), screen.picture.height());
    // On the last row, the cursor is in a command line and not in what scrolls.
    let cursor = screen.picture.cursor.filter(|at| at.row + 1 < rows);
    selected.or(cursor).unwrap_or(Position {
        column: columns / 2,
        row: rows / 2,
    })
}
