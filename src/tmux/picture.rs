//! Captures a pane or a window as a picture. Sizes, cursor and screens come from one tmux call, so
//! they are consistent.

use super::{Script, Tmux};
use crate::model::{Error, ErrorKind, Hints, PaneId, Result, hex};
use crate::sys;
use crate::text::picture::{Clusters, Picture, Position, Style, Tile, WindowFrame};

/// Many times what a monitor shows. tmux allows a hundred times more, which would take gigabytes.
const MAX_CELLS: usize = 1_000_000;
/// How often a window is read again because its panes have changed meanwhile.
const ATTEMPTS: usize = 5;

/// In the order in which [`PaneDetails::parse`] takes them.
const FIELDS: [&str; 19] = [
    "pane_id",
    "pane_width",
    "pane_height",
    "?#{&&:#{cursor_flag},#{==:#{pane_dead},0}},#{cursor_x},",
    "cursor_y",
    "?#{&&:#{window_zoomed_flag},#{==:#{pane_active},0}},1,0",
    "E:window-style",
    "?pane_active,#{E:window-active-style},",
    "window_width",
    "window_height",
    "pane-border-lines",
    "pane-border-status",
    "version",
    "pane_left",
    "pane_top",
    "pane_active",
    "pane_floating_flag",
    "?pane_active,#{E:pane-active-border-style},#{E:pane-border-style}",
    "?#{==:#{pane-border-status},off},,#{T:pane-border-format}",
];

/// Everything about a pane that drawing it needs, except its screen.
struct PaneDetails {
    id: PaneId,
    width: usize,
    height: usize,
    cursor: Option<Position>,
    /// Another pane is zoomed.
    covered: bool,
    base_style: Style,
    frame: WindowFrame,
    tile: Tile,
}

impl PaneDetails {
    fn parse<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || fields.next();
        Some(Self {
            id: next()?.parse().ok()?,
            width: next()?.parse().ok()?,
            height: next()?.parse().ok()?,
            cursor: (next()?.parse().ok())
                .zip(next()?.parse().ok())
                .map(|(column, row)| Position { column, row }),
            covered: next()? == "1",
            base_style: {
                let window = Style::described(next()?);
                Style::described(next()?).on(window)
            },
            frame: WindowFrame {
                width: next()?.parse().ok()?,
                height: next()?.parse().ok()?,
                lines: next()?.into(),
                titles: next()?.into(),
                clusters: Clusters::of_tmux(next()?),
            },
            tile: Tile {
                picture: Picture::default(),
                left: next()?.parse().ok()?,
                top: next()?.parse().ok()?,
                active: next()? == "1",
                floating: next()? == "1",
                border: Style::described(next()?),
                title: next()?.into(),
            },
        })
    }

    fn picture(&self, screen: &str) -> Result<Picture> {
        let (width, height) = within_limit(self.width, self.height)?;
        let mut picture = Picture::parse(screen.as_bytes(), width, height, self.frame.clusters);
        for cell in &mut picture.cells {
            cell.style = cell.style.on(self.base_style);
        }
        // After a character in the last column, tmux has the cursor beyond it.
        picture.cursor = self.cursor.map(|at| Position {
            column: at.column.min(width.saturating_sub(1)),
            ..at
        });
        Ok(picture)
    }
}

pub(super) fn within_limit(width: usize, height: usize) -> Result<(usize, usize)> {
    if width * height <= MAX_CELLS {
        return Ok((width, height));
    }
    let fault = format!("{width}x{height} is more than the {MAX_CELLS} cells of a picture");
    Err(Error::bad_args(fault).with_hint("make the window smaller with `pairmux mux resize`"))
}

/// The panes of the window that `target` is or is in, and the screens of `panes`.
/// `None` if any of them has gone.
fn read(
    tmux: &Tmux,
    target: &str,
    panes: &[PaneId],
) -> Result<Option<(Vec<PaneDetails>, Vec<String>)>> {
    let nonce = hex(&sys::random::<6>().map_err(anyhow::Error::from)?);
    let [part, row, field] = ['P', 'R', 'F'].map(|kind| format!("<{kind}{nonce}>"));
    let format = row.clone() + &FIELDS.map(|name| format!("#{{{name}}}{field}")).concat();
    let mut script = Script::of(["list-panes", "-t", target, "-F", &format]);
    for pane in panes {
        // Without -N, a row loses the coloured blanks at its end.
        let capture = ["capture-pane", "-peN", "-t", pane.as_str()];
        script = script.then(["display", "-p", &part]).then(capture);
    }
    let printed = match tmux.run(&script) {
        Err(error) if error.is_gone() => return Ok(None),
        printed => printed?,
    };
    let heading = format!("{part}\n");
    let mut parts = printed.split(&heading);
    let lines = parts.next().unwrap_or_default().split(&row).skip(1);
    let parse = |line: &str| PaneDetails::parse(line.split(&field));
    let listed: Option<_> = lines.map(parse).collect();
    let listed = listed.ok_or_else(|| {
        Error::new(ErrorKind::Tmux, "tmux's list of panes cannot be read")
            .with_hint(Hints::doctor())
    })?;
    Ok(Some((listed, parts.map(String::from).collect())))
}

impl Picture {
    /// A pane's screen, in one tmux call. `None` if it has gone.
    pub fn of_pane(tmux: &Tmux, pane: &PaneId) -> Result<Option<Self>> {
        let found = read(tmux, pane.as_str(), std::slice::from_ref(pane))?;
        let (listed, screens) = found.unwrap_or_default();
        let listed = listed.iter().find(|listed| listed.id == *pane);
        let both = listed.zip(screens.first());
        both.map(|(listed, screen)| listed.picture(screen))
            .transpose()
    }

    /// The window with this id, as a viewer sees it. `None` if it has gone.
    ///
    /// It takes one tmux call if `expected` are its panes, and otherwise more.
    pub fn of_window(tmux: &Tmux, window: &str, expected: &[PaneId]) -> Result<Option<Self>> {
        let mut panes = expected.to_vec();
        for _ in 0..ATTEMPTS {
            let Some((mut listed, screens)) = read(tmux, window, &panes)? else {
                if panes.is_empty() {
                    return Ok(None);
                }
                panes.clear();
                continue;
            };
            listed.retain(|pane| !pane.covered);
            let screen =
                |pane: &PaneDetails| screens.get(panes.iter().position(|id| *id == pane.id)?);
            match listed.iter().map(screen).collect::<Option<Vec<_>>>() {
                Some(screens) => return compose(&listed, &screens),
                None => panes = listed.into_iter().map(|pane| pane.id).collect(),
            }
        }
        let fault = format!("the panes of {window} keep changing");
        Err(Error::new(ErrorKind::Busy, fault).with_hint("try again"))
    }
}

fn compose(listed: &[PaneDetails], screens: &[&String]) -> Result<Option<Picture>> {
    let Some(PaneDetails { frame, .. }) = listed.first() else {
        return Ok(None);
    };
    within_limit(frame.width, frame.height)?;
    let tile = |(pane, screen): (&PaneDetails, &&String)| {
        Ok(Tile {
            picture: pane.picture(screen)?,
            ..pane.tile.clone()
        })
    };
    let tiles: Result<Vec<_>> = listed.iter().zip(screens).map(tile).collect();
    Ok(Some(frame.compose(&tiles?)))
}
