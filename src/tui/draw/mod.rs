//! Draws the dashboard's state into a frame. Nothing here reads a clock or a file.

mod bars;
mod canvas;
mod cards;
mod detail;
mod modal;
mod pager;
mod preview;
mod review;
mod screen;
mod tree;

use ratatui::layout::Rect;

use self::canvas::Canvas;
use crate::tui::{App, Hit};

/// From this width on, the tree is drawn beside the preview.
const SIDE_BY_SIDE_WIDTH: u16 = 90;
/// In a narrower terminal of at least this height, the tree is drawn above the preview.
const STACKED_HEIGHT: u16 = 20;
const MIN_TREE_HEIGHT: u16 = 3;
/// The least width on either side of the divider.
const MIN_PANEL_WIDTH: u16 = 24;

#[derive(Clone, Copy)]
pub struct Clock {
    /// Seconds since the epoch.
    pub second: i64,
    /// The step that spinners are at.
    pub tick: usize,
}

/// Also stores in `app` what depends on the size: scroll positions and clickable areas.
pub fn frame(app: &mut App, area: Rect, clock: Clock) -> Canvas {
    let mut canvas = Canvas::new(area, app.theme, clock);
    let (header, rest) = split_rows(area, 1);
    let (body, footer) = split_rows(rest, rest.height.saturating_sub(1));
    bars::header(&mut canvas, header, app);
    match &mut app.pager {
        Some(open) if open.review.is_some() => review::draw(&mut canvas, body, open),
        Some(open) => pager::draw(&mut canvas, body, open),
        None => panels(&mut canvas, body, app),
    }
    bars::footer(&mut canvas, footer, app);
    if let Some(open) = &mut app.modal {
        modal::draw(&mut canvas, area, open);
    }
    if !app.reports.is_empty() {
        modal::report(&mut canvas, body, &app.reports);
    }
    (app.area, app.hits) = (area, std::mem::take(&mut canvas.hits));
    canvas.finish()
}

fn panels(canvas: &mut Canvas, body: Rect, app: &mut App) {
    let is_roomy = body.width >= SIDE_BY_SIDE_WIDTH || body.height >= STACKED_HEIGHT;
    if app.outline.items.is_empty() {
        preview::welcome(canvas, body, app);
    } else if app.is_zoomed || (!is_roomy && app.typing_target().is_some()) {
        preview::draw(canvas, body, app);
    } else if body.width >= SIDE_BY_SIDE_WIDTH {
        let default = (body.width * 3 / 8).clamp(38, 60);
        let width = app.tree_width.unwrap_or(default);
        let width = width.clamp(MIN_PANEL_WIDTH, body.width - MIN_PANEL_WIDTH);
        let right = Rect::new(body.x + width, body.y, body.width - width, body.height);
        tree::draw(canvas, Rect { width, ..body }, &mut app.outline);
        preview::draw(canvas, right, app);
        canvas.hit(Rect::new(right.x - 1, body.y, 2, body.height), Hit::Divider);
    } else if is_roomy {
        // The tree gives way to what is being approved.
        let selected = app.outline.selected();
        let needed = selected.map_or(0, |item| {
            cards::needed_height(item, body.width.saturating_sub(2))
        });
        let spare = usize::from(body.height).saturating_sub(needed + 2) as u16;
        let height = (body.height * 2 / 5).min(spare.max(MIN_TREE_HEIGHT));
        let (top, bottom) = split_rows(body, height);
        tree::draw(canvas, top, &mut app.outline);
        preview::draw(canvas, bottom, app);
    } else {
        tree::draw(canvas, body, &mut app.outline);
    }
}

/// The first `count` rows of an area, and the rest.
fn split_rows(area: Rect, count: u16) -> (Rect, Rect) {
    let height = count.min(area.height);
    let rest = Rect::new(area.x, area.y + height, area.width, area.height - height);
    (Rect { height, ..area }, rest)
}

/// Takes the first row off an area. It is empty if there is none left.
fn take_row(area: &mut Rect) -> Rect {
    let row;
    (row, *area) = split_rows(*area, 1);
    row
}

fn inset(area: Rect, columns: u16) -> Rect {
    area.inner(ratatui::layout::Margin::new(columns, 0))
}
