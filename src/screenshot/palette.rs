//! The default colours and the 16 ANSI colours of a screenshot, in a dark and a light set.

use crate::config::Theme;
use crate::text::picture::{Colour, Style};

pub type Rgb = [u8; 3];

/// How much of its colour faint text keeps, of 255.
const FAINT: u8 = 150;
const GREY: Colour = Colour::Indexed(8);

pub struct ColourTable {
    foreground: u32,
    background: u32,
    basic: [u32; 16],
    /// The indexes of the ANSI colours that are unreadable on the background.
    unreadable: &'static [u8],
}

const DARK: ColourTable = ColourTable {
    foreground: 0xd8dce4,
    background: 0x16181d,
    basic: [
        0x22252c, 0xe5646e, 0x7fc66f, 0xe2bb62, 0x5c9ff0, 0xc07fe0, 0x4fbdc8, 0xc4c9d4, 0x707888,
        0xff858d, 0x9fe38e, 0xf7d787, 0x85bcff, 0xdba2f7, 0x79dbe5, 0xffffff,
    ],
    unreadable: &[0],
};

const LIGHT: ColourTable = ColourTable {
    foreground: 0x24282f,
    background: 0xfcfcfa,
    basic: [
        0x24282f, 0xc22b38, 0x237a32, 0x946600, 0x1c5fcc, 0x8f3fb8, 0x0f7885, 0xb4b9c2, 0x687080,
        0xdd4450, 0x2f9642, 0xb07d0a, 0x3a7ce8, 0xa95bd1, 0x1a93a2, 0xffffff,
    ],
    unreadable: &[7, 15],
};

fn rgb(packed: u32) -> Rgb {
    let [_, channels @ ..] = packed.to_be_bytes();
    channels
}

/// `over` laid on `under`.
pub fn blend(under: Rgb, over: Rgb, opacity: u8) -> Rgb {
    let share = u32::from(opacity);
    std::array::from_fn(|at| {
        ((u32::from(over[at]) * share + u32::from(under[at]) * (255 - share) + 127) / 255) as u8
    })
}

impl ColourTable {
    pub fn of(theme: Theme) -> &'static Self {
        match theme {
            Theme::Light => &LIGHT,
            Theme::Dark | Theme::Auto => &DARK,
        }
    }

    pub fn background(&self) -> Rgb {
        rgb(self.background)
    }

    /// The colours of the character under the cursor, and of the cursor.
    pub fn cursor(&self) -> (Rgb, Rgb) {
        (self.background(), rgb(self.foreground))
    }

    /// `None` for the default colour, which depends on what is being coloured.
    pub fn resolve(&self, colour: Colour) -> Option<Rgb> {
        Some(match colour {
            Colour::Default => return None,
            Colour::Rgb(red, green, blue) => [red, green, blue],
            Colour::Indexed(index @ ..16) => rgb(self.basic[usize::from(index)]),
            Colour::Indexed(index @ 232..) => [8 + 10 * (index - 232); 3],
            Colour::Indexed(index) => [36, 6, 1].map(|step| match (index - 16) / step % 6 {
                0 => 0,
                level => 55 + 40 * level,
            }),
        })
    }

    /// The colours of the text and of what is behind it.
    pub fn colours(&self, mut style: Style) -> (Rgb, Rgb) {
        // The program may have chosen its colours for the other theme.
        if let (Colour::Indexed(index), Colour::Default) = (style.foreground, style.background)
            && self.unreadable.contains(&index)
        {
            style.foreground = GREY;
        }
        let default = rgb(self.foreground);
        let mut text = self.resolve(style.foreground).unwrap_or(default);
        let mut background = self.resolve(style.background).unwrap_or(self.background());
        if style.inverse {
            std::mem::swap(&mut text, &mut background);
        }
        let opacity = if style.faint { FAINT } else { u8::MAX };
        (blend(background, text, opacity), background)
    }
}
