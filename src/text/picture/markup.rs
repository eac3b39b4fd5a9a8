//! tmux's own notation for styles: `fg=red,bold` in an option, and `#[…]` within a title.

use super::parse::Writer;
use super::{Clusters, Colour, Picture, Style, Underline};

const NAMES: [&str; 8] = [
    "black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
];

impl Style {
    /// The style that an option's value describes. Words that are not understood change nothing.
    pub fn described(words: &str) -> Self {
        Self::default().amended(words, Self::default())
    }

    fn amended(mut self, words: &str, base: Self) -> Self {
        for word in words.to_ascii_lowercase().split([',', ' ', '|']) {
            let negated = word.strip_prefix("no");
            let on = negated.is_none();
            match (word.split_once('='), negated.unwrap_or(word)) {
                (Some(("fg", name)), _) => {
                    self.foreground = colour(name).unwrap_or(base.foreground)
                }
                (Some(("bg", name)), _) => {
                    self.background = colour(name).unwrap_or(base.background)
                }
                _ if word == "none" => self = Self::default().on(self),
                (_, "default") => self = base,
                (_, "bold" | "bright") => self.bold = on,
                (_, "dim") => self.faint = on,
                (_, "italics") => self.italic = on,
                (_, "reverse") => self.inverse = on,
                (_, "hidden") => self.hidden = on,
                (_, "strikethrough") => self.struck = on,
                (_, "overline") => self.overline = on,
                (_, "underscore") if on => self.underline = Underline::Single,
                (_, "underscore") => self.underline = Underline::None,
                _ => {}
            }
        }
        self
    }
}

fn colour(name: &str) -> Option<Colour> {
    if let Some(digits) = name.strip_prefix('#') {
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        return Some(Colour::Rgb(red, green, blue));
    }
    let bright = name.strip_prefix("bright");
    let basic = bright.unwrap_or(name);
    let named = NAMES.iter().position(|each| *each == basic);
    let index = match named {
        Some(index) => index as u8 + bright.map_or(0, |_| 8),
        None => name.trim_start_matches(char::is_alphabetic).parse().ok()?,
    };
    Some(Colour::Indexed(index))
}

/// The left, middle and right parts of a title, each a row of at most `room` columns.
pub fn title(mut text: &str, base: Style, room: usize, clusters: Clusters) -> [Picture; 3] {
    let mut parts = [(); 3].map(|()| Writer::new(room, 1, clusters));
    let (mut style, mut part) = (base, 0);
    while let Some(character) = text.chars().next() {
        let styled = text.strip_prefix("#[").and_then(|t| t.split_once(']'));
        if let Some((words, rest)) = styled {
            (style, text) = (style.amended(words, base), rest);
            let sides = ["align=left", "centre", "align=right"];
            let side = sides.iter().position(|side| words.contains(side));
            part = side.unwrap_or(part);
            continue;
        }
        let rest = &text[character.len_utf8()..];
        text = text.strip_prefix("##").unwrap_or(rest);
        parts[part].write(character, style);
    }
    parts.map(|mut part| {
        part.picture.width = part.at.column.min(room);
        part.picture.cells.truncate(part.picture.width);
        part.picture
    })
}
