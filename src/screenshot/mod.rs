//! A pane or a whole window as a PNG.
//!
//! The font is embedded, so the same cells give the same pixels on any machine. This machine's
//! fonts are read only for a character that it lacks.

mod file;
mod glyph;
mod installed;
mod lines;
mod paint;
mod palette;
mod shapes;
mod sprite;
mod typeface;

pub use file::{check_file_name, save};

use paint::Bitmap;
use palette::ColourTable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sprite::Metrics;

use crate::config::Theme;
use crate::core::Context;
use crate::model::{Error, ErrorKind, Hint, ObjectKind, Result};
use crate::text::picture::Picture;

/// An image of this size takes 200 MB to draw, and is more than most viewers open.
const MAX_PIXELS: usize = 64_000_000;

/// What was drawn.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ImageInfo {
    /// Of the pane or window.
    pub id: String,
    columns: usize,
    rows: usize,
    pub width: usize,
    pub height: usize,
    /// The characters that are drawn as empty boxes.
    missing: Vec<char>,
}

/// Draws what `address` names, enlarged `scale` times. Returns the PNG, and advice on fonts.
pub fn draw(
    context: &Context,
    address: &str,
    theme: Theme,
    scale: u8,
) -> Result<(ImageInfo, Vec<u8>, Option<Hint>)> {
    let (id, picture) = capture(context, address)?;
    let metrics = Metrics::at(scale.into());
    let (width, height) = paint::size(&picture, metrics);
    if width * height > MAX_PIXELS {
        let fault =
            format!("{width}x{height} is more than the {MAX_PIXELS} pixels of a screenshot");
        return Err(Error::bad_args(fault).with_hint("use a smaller --scale, or draw one pane"));
    }
    let bitmap = Bitmap::paint(&picture, ColourTable::of(theme), metrics);
    let internal = |error| Error::new(ErrorKind::Internal, error);
    let png = bitmap.png().map_err(internal)?;
    let description = ImageInfo {
        id,
        columns: picture.width(),
        rows: picture.height(),
        width,
        height,
        missing: bitmap.missing.chars().collect(),
    };
    Ok((description, png, font_advice(&bitmap.missing)))
}

fn font_advice(missing: &str) -> Option<Hint> {
    let first = missing.chars().next()?;
    let count = missing.chars().count();
    Some(Hint::from(format!(
        "no font here has {count} of the characters, such as U+{:04X}, so each is an empty box; \
         install one that does, like Noto Sans CJK, Noto Color Emoji or a Nerd Font",
        first as u32
    )))
}

/// The id and the picture of what `word` names. A session stands for its current window.
fn capture(context: &Context, word: &str) -> Result<(String, Picture)> {
    let (server, target) = context.tmux_object(word, None, None).map_err(|error| {
        let ended = context.terminal(word).ok();
        let ended = ended.filter(|_| error.kind == ErrorKind::NoTerminal);
        ended.map_or(error, |terminal| terminal.dead())
    })?;
    let tmux = &server.context.endpoint.tmux;
    let mut infos = server.panes_in(&target);
    infos.retain(|info| target.kind != ObjectKind::Session || info.window_active);
    let gone = || server.missing(word, None);
    let first = infos.first().ok_or_else(gone)?;
    let (id, picture) = if target.kind == ObjectKind::Pane {
        (first.pane.as_str(), Picture::of_pane(tmux, &first.pane)?)
    } else {
        let panes = Vec::from_iter(infos.iter().map(|info| info.pane.clone()));
        let window = first.window_id.as_str();
        (window, Picture::of_window(tmux, window, &panes)?)
    };
    Ok((id.into(), picture.ok_or_else(gone)?))
}
