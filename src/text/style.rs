//! Colours and attributes, and the one parser of the SGR sequences that set them.

use serde::{Deserialize, Serialize};

/// Calls `each` with every character of `bytes`, control characters included, and the style in
/// force there. Other escape sequences are dropped. Returns the style in force at the end.
///
/// A style lasts beyond a line feed, which is how `capture-pane -e` writes it.
pub fn read_styled(bytes: &[u8], each: impl FnMut(char, Style)) -> Style {
    let mut reader = StyleReader(Style::default(), each);
    vte::Parser::new().advance(&mut reader, bytes);
    reader.0
}

struct StyleReader<F>(Style, F);

impl<F: FnMut(char, Style)> vte::Perform for StyleReader<F> {
    fn print(&mut self, character: char) {
        self.1(character, self.0);
    }

    fn execute(&mut self, byte: u8) {
        self.print(byte.into());
    }

    fn csi_dispatch(&mut self, params: &vte::Params, private: &[u8], _: bool, action: char) {
        if action == 'm' && private.is_empty() {
            self.0.apply(params);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    /// The default colour of whichever terminal shows the text.
    #[default]
    Default,
    /// One of xterm's 256, of which the first 16 depend on the terminal's theme.
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Underline {
    #[default]
    None,
    Single,
    Double,
    Curly,
    Dotted,
    Dashed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Style {
    pub foreground: Colour,
    pub background: Colour,
    /// `Default` means the colour of the text.
    pub underline_colour: Colour,
    pub underline: Underline,
    pub bold: bool,
    pub faint: bool,
    pub italic: bool,
    pub blink: bool,
    pub inverse: bool,
    /// The text is there, but must not be shown.
    pub hidden: bool,
    pub struck: bool,
    pub overline: bool,
}

impl Style {
    /// Applies the parameters of one SGR sequence.
    fn apply(&mut self, params: &vte::Params) {
        let mut params = params.iter();
        while let Some(param) = params.next() {
            match *param {
                [0] => *self = Self::default(),
                [1] => self.bold = true,
                [2] => self.faint = true,
                [3] => self.italic = true,
                [4] | [4, 1] => self.underline = Underline::Single,
                [21] | [4, 2] => self.underline = Underline::Double,
                [4, 3] => self.underline = Underline::Curly,
                [4, 4] => self.underline = Underline::Dotted,
                [4, 5] => self.underline = Underline::Dashed,
                [24] | [4, 0] => self.underline = Underline::None,
                [5 | 6] => self.blink = true,
                [7] => self.inverse = true,
                [8] => self.hidden = true,
                [9] => self.struck = true,
                // tmux puts a colon into every attribute of two digits.
                [53] | [5, 3] => self.overline = true,
                [22] => (self.bold, self.faint) = (false, false),
                [23] => self.italic = false,
                [25] => self.blink = false,
                [27] => self.inverse = false,
                [28] => self.hidden = false,
                [29] => self.struck = false,
                [55] => self.overline = false,
                [code @ 30..=37] => self.foreground = Colour::Indexed(code as u8 - 30),
                [code @ 40..=47] => self.background = Colour::Indexed(code as u8 - 40),
                [code @ 90..=97] => self.foreground = Colour::Indexed(code as u8 - 82),
                [code @ 100..=107] => self.background = Colour::Indexed(code as u8 - 92),
                [code @ (39 | 49 | 59)] => *self.colour_for(code) = Colour::Default,
                [code @ (38 | 48 | 58), ref joined @ ..] => {
                    let colour = match *joined {
                        [] => extended(params.by_ref().filter_map(|each| each.first().copied())),
                        [2, _colour_space, red, green, blue] => extended([2, red, green, blue]),
                        _ => extended(joined.iter().copied()),
                    };
                    *self.colour_for(code) = colour.unwrap_or_default();
                }
                _ => {}
            }
        }
    }

    fn colour_for(&mut self, code: u16) -> &mut Colour {
        match code / 10 {
            3 => &mut self.foreground,
            4 => &mut self.background,
            _ => &mut self.underline_colour,
        }
    }

    /// This style, with the colours of `base` in place of the default ones.
    pub fn on(mut self, base: Self) -> Self {
        if self.foreground == Colour::Default {
            self.foreground = base.foreground;
        }
        if self.background == Colour::Default {
            self.background = base.background;
        }
        self
    }
}

fn extended(numbers: impl IntoIterator<Item = u16>) -> Option<Colour> {
    let mut numbers = numbers.into_iter();
    let mut next = || u8::try_from(numbers.next()?).ok();
    match next()? {
        2 => Some(Colour::Rgb(next()?, next()?, next()?)),
        5 => Some(Colour::Indexed(next()?)),
        _ => None,
    }
}
