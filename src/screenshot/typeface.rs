//! Finds each cell's sprite: drawn as a shape, from the embedded font, or from an installed font.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use ab_glyph::FontRef;
use dejavu::sans_mono;
use unicode_width::UnicodeWidthChar;

use super::glyph::{self, GlyphFit};
use super::installed::Installed;
use super::shapes;
use super::sprite::{Metrics, Sprite};
use crate::text::picture::StyledCell;

pub struct Typeface {
    cell: Metrics,
    /// Regular, bold, italic, and both.
    embedded: [Option<FontRef<'static>>; 4],
    installed: LazyCell<Vec<Installed>>,
    /// A cache of sprites, by text, width and face.
    drawn: HashMap<(char, String, u8, usize), Sprite>,
    /// The characters that no font has.
    pub missing: BTreeSet<char>,
}

impl Typeface {
    pub fn new(cell: Metrics) -> Self {
        let faces = [
            sans_mono::regular(),
            sans_mono::bold(),
            sans_mono::oblique(),
            sans_mono::bold_oblique(),
        ];
        Self {
            cell,
            embedded: faces.map(|face| FontRef::try_from_slice(face).ok()),
            installed: LazyCell::new(Installed::all),
            drawn: HashMap::new(),
            missing: BTreeSet::new(),
        }
    }

    pub fn sprite(&mut self, cell: &StyledCell) -> &Sprite {
        let face = usize::from(cell.style.bold) + 2 * usize::from(cell.style.italic);
        let key = (cell.character, cell.marks.clone(), cell.width, face);
        if !self.drawn.contains_key(&key) {
            let sprite = self.cluster(cell, face);
            self.drawn.insert(key.clone(), sprite);
        }
        &self.drawn[&key]
    }

    fn cluster(&mut self, cell: &StyledCell, face: usize) -> Sprite {
        let room = self.cell.spanning(cell.width);
        let placement = match cell.width {
            1 => GlyphFit::AsDesigned,
            _ => GlyphFit::Fitted,
        };
        let base = self.emoji(cell, room);
        let base = base.or_else(|| self.find(cell.character, face, room, placement));
        let mut sprite = base.unwrap_or_else(|| {
            self.missing.insert(cell.character);
            shapes::empty_box(room)
        });
        // Joiners, selectors and tags ask for a ligature, which would take a shaping engine.
        let is_accent = |mark: &char| {
            mark.width() == Some(0)
                && !matches!(mark, '\u{200b}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0000}'..)
        };
        for mark in cell.marks.chars().filter(is_accent) {
            match self.find(mark, face, room, GlyphFit::Fitted) {
                Some(accent) => sprite.accent(&accent, room),
                None => drop(self.missing.insert(mark)),
            }
        }
        sprite
    }

    /// Text fonts have plain forms of many emoji, so a font for emoji is asked first.
    fn emoji(&self, cell: &StyledCell, room: Metrics) -> Option<Sprite> {
        let is_emoji = cell.width == 2
            && matches!(cell.character, '\u{a9}'..'\u{2e80}' | '\u{1f000}'..'\u{20000}');
        let fonts = is_emoji.then(|| self.installed.iter())?;
        let for_emoji = fonts.filter(|font| font.is_for_emoji());
        first_of(for_emoji, cell.character, room)
    }

    fn find(
        &self,
        character: char,
        face: usize,
        room: Metrics,
        placement: GlyphFit,
    ) -> Option<Sprite> {
        if character.is_whitespace() {
            return Some(Sprite::default());
        }
        let mut faces = [face, 0].into_iter().flat_map(|face| &self.embedded[face]);
        shapes::draw(character, room)
            .or_else(|| faces.find_map(|font| glyph::draw(font, character, room, placement)))
            .or_else(|| first_of(self.installed.iter(), character, room))
    }
}

fn first_of<'a>(
    mut fonts: impl Iterator<Item = &'a Installed>,
    character: char,
    room: Metrics,
) -> Option<Sprite> {
    fonts.find_map(|font| glyph::draw(font.having(character)?, character, room, GlyphFit::Fitted))
}
