//! The look of a cell, and the SGR sequences that change it.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colour {
    /// The viewer's own.
    #[default]
    Default,
    /// One of xterm's 256, of which the first 16 are the viewer's to choose.
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Underline {
    #[default]
    None,
    Single,
    Double,
    Curly,
    Dotted,
    Dashed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub foreground: Colour,
    pub background: Colour,
    /// By default that of the text.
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
    pub fn select(&mut self, params: &vte::Params) {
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
                [code @ (39 | 49 | 59)] => *self.layer(code) = Colour::Default,
                [code @ (38 | 48 | 58), ref joined @ ..] => {
                    let colour = match *joined {
                        [] => extended(params.by_ref().filter_map(|each| each.first().copied())),
                        [2, _colour_space, red, green, blue] => extended([2, red, green, blue]),
                        _ => extended(joined.iter().copied()),
                    };
                    *self.layer(code) = colour.unwrap_or_default();
                }
                _ => {}
            }
        }
    }

    fn layer(&mut self, code: u16) -> &mut Colour {
        match code / 10 {
            3 => &mut self.foreground,
            4 => &mut self.background,
            _ => &mut self.underline_colour,
        }
    }

    /// The same, with the colours of `ground` in place of the default ones.
    pub fn on(mut self, ground: Self) -> Self {
        if self.foreground == Colour::Default {
            self.foreground = ground.foreground;
        }
        if self.background == Colour::Default {
            self.background = ground.background;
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
