//! The dashboard's colours, reduced to what the user's terminal supports.

use ratatui::style::{Color, Modifier, Style};

use crate::config;
use crate::text::picture::{self, Colour, Underline};

/// What a colour is used for, and its index in a palette. Indexes below 16 are the ANSI colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Bad = 1,
    Good = 2,
    Alert = 3,
    Accent = 4,
    Branch = 5,
    Agent = 6,
    Text = 16,
    Muted,
    Border,
    Base,
    Raised,
    Selected,
    AlertFill,
}

#[rustfmt::skip]
const DARK: [u32; 23] = [
    0x23262f, 0xf27983, 0x8fd18a, 0xf5b83d, 0x7aa8f7, 0xc39bf0, 0x6fd0dc, 0xc3c8d4,
    0x6b7386, 0xff959d, 0xa9e6a4, 0xffd06b, 0x9dc0ff, 0xd7b8fb, 0x93e3ec, 0xf4f6fa,
    0xd9dde6, 0x868ea1, 0x3a4051, 0x15171d, 0x20242e, 0x2b3347, 0x352b14,
];
#[rustfmt::skip]
const LIGHT: [u32; 23] = [
    0x262a33, 0xc4303c, 0x26772f, 0xa35a00, 0x2c5ccc, 0x8440bd, 0x0b7482, 0xb4b9c4,
    0x6a7180, 0xdb4551, 0x338f3e, 0xb87400, 0x4576e6, 0x9b59d4, 0x148b9b, 0xe8eaee,
    0x262a33, 0x666d7c, 0xc6cad3, 0xfcfbf9, 0xefefee, 0xdce5f8, 0xfdefcf,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    None,
    Indexed,
    #[default]
    True,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ColourScheme {
    pub is_light: bool,
    /// No theme was chosen, so the terminal's background colour decides.
    pub is_automatic: bool,
    pub depth: Depth,
    /// The terminal draws box drawing and shapes two columns wide, so ASCII stands in for them.
    pub is_ascii: bool,
}

impl ColourScheme {
    pub fn from_environment(chosen: config::Theme) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        // tmux converts true colour by itself for a client that lacks it.
        let has_true_colour = matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit")
            || !variable("TMUX").is_empty();
        let colours = variable("COLORFGBG");
        let looks_light = colours.ends_with(";15") || colours.ends_with(";7");
        let is_automatic = chosen == config::Theme::Auto;
        Self {
            is_light: chosen == config::Theme::Light || (is_automatic && looks_light),
            is_automatic,
            depth: match has_true_colour {
                _ if !variable("NO_COLOR").is_empty() => Depth::None,
                true => Depth::True,
                false => Depth::Indexed,
            },
            is_ascii: variable("PAIRMUX_TUI_AMBIGUOUS_WIDTH") == "2",
        }
    }

    fn rgb(self, channels: [u8; 3]) -> Color {
        match self.depth {
            Depth::None => Color::Reset,
            Depth::Indexed => Color::Indexed(nearest(channels)),
            Depth::True => Color::Rgb(channels[0], channels[1], channels[2]),
        }
    }

    fn numbered(self, index: usize) -> Color {
        let [_, channels @ ..] = if self.is_light { LIGHT } else { DARK }[index].to_be_bytes();
        self.rgb(channels)
    }

    pub fn colour(self, role: Role) -> Color {
        self.numbered(role as usize)
    }

    pub fn ink(self, role: Role) -> Style {
        match (self.depth, role) {
            (Depth::None, Role::Muted | Role::Border) => Style::new().dim(),
            _ => Style::new().fg(self.colour(role)),
        }
    }

    pub fn background(self, role: Role) -> Style {
        match (self.depth, role) {
            (Depth::None, Role::Selected) => Style::new().reversed(),
            _ => Style::new().bg(self.colour(role)),
        }
    }

    /// The style of a label with a solid background.
    pub fn chip(self, role: Role) -> Style {
        match self.depth {
            Depth::None => Style::new().reversed().bold(),
            _ => self.ink(Role::Base).bg(self.colour(role)).bold(),
        }
    }

    /// Converts the style of a pane's text. Blinking is dropped, since it would compete with
    /// alerts.
    pub fn convert(self, style: picture::Style) -> Style {
        let colour = |colour| match colour {
            _ if self.depth == Depth::None => None,
            Colour::Default => None,
            Colour::Indexed(index @ ..16) => Some(self.numbered(index.into())),
            Colour::Indexed(index) => Some(Color::Indexed(index)),
            Colour::Rgb(red, green, blue) => Some(self.rgb([red, green, blue])),
        };
        let mut shown = Style::new();
        (shown.fg, shown.bg) = (colour(style.foreground), colour(style.background));
        for (is_set, modifier) in [
            (style.bold, Modifier::BOLD),
            (style.faint, Modifier::DIM),
            (style.italic, Modifier::ITALIC),
            (style.underline != Underline::None, Modifier::UNDERLINED),
            (style.inverse, Modifier::REVERSED),
            (style.struck, Modifier::CROSSED_OUT),
        ] {
            shown.add_modifier.set(modifier, is_set);
        }
        shown
    }
}

/// The closest of xterm's colour cube and its greys.
fn nearest(wanted: [u8; 3]) -> u8 {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let step = |channel: u8| (0..6).min_by_key(|at| LEVELS[*at].abs_diff(channel));
    let distance = |other: [u8; 3]| -> u32 {
        let squared = |at: usize| u32::from(wanted[at].abs_diff(other[at])).pow(2);
        (0..3).map(squared).sum()
    };
    let cube = wanted.map(|channel| step(channel).unwrap_or(0));
    let mean = wanted.map(u32::from).iter().sum::<u32>() / 3;
    let grey = (mean.saturating_sub(3) / 10).min(23) as u8;
    match distance([8 + 10 * grey; 3]) < distance(cube.map(|at| LEVELS[at])) {
        true => 232 + grey,
        false => (16 + 36 * cube[0] + 6 * cube[1] + cube[2]) as u8,
    }
}

/// The ASCII replacement for a symbol, for terminals that draw such symbols two columns wide.
pub fn in_ascii(character: char) -> Option<char> {
    Some(match character {
        '─' | '━' | '═' | '·' | '–' => '-',
        '│' | '┃' | '║' | '▌' => '|',
        '\u{2500}'..='\u{257f}' | '✓' | '±' => '+',
        '◆' | '▲' => '!',
        '★' => '@',
        '⊘' => '?',
        '≠' => '%',
        '●' | '•' | '◐' | '◓' | '◑' | '◒' => '*',
        '○' | '◇' => 'o',
        '✗' | '×' => 'x',
        '▸' | '›' | '→' => '>',
        '←' => '<',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '…' | '↵' => '~',
        '⎇' | '✎' | '■' | '▣' => '#',
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_that_xterm_has_is_found_exactly() {
        for (rgb, index) in [
            ([255, 135, 0], 208),
            ([0; 3], 16),
            ([238; 3], 255),
            ([18; 3], 233),
        ] {
            assert_eq!(nearest(rgb), index);
        }
    }

    #[test]
    fn every_ink_can_be_read_on_every_ground() {
        let luminance = |colour: u32| {
            let [_, channels @ ..] = colour.to_be_bytes();
            let [r, g, b] = channels.map(|c| ((f64::from(c) / 255.0 + 0.055) / 1.055).powf(2.4));
            0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
        };
        use Role::*;
        for palette in [DARK, LIGHT] {
            for ink in [Bad, Good, Alert, Accent, Branch, Agent, Text, Muted] {
                for background in [Base, Raised, Selected, AlertFill] {
                    let ratio =
                        luminance(palette[ink as usize]) / luminance(palette[background as usize]);
                    assert!(ratio.max(1.0 / ratio) > 3.5, "{ink:?} on {background:?}");
                }
            }
        }
    }
}
