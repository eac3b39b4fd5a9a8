//! The size of a cell in pixels, and the small image of one character.

/// Samples along each side of a pixel, for smooth edges.
const SAMPLES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    /// Also the thickness of a thin line.
    pub scale: usize,
    pub width: usize,
    pub height: usize,
    /// From the top of the cell.
    pub baseline: usize,
}

impl Metrics {
    pub fn at(scale: usize) -> Self {
        Self {
            scale,
            width: 10 * scale,
            height: 20 * scale,
            baseline: 15 * scale,
        }
    }

    /// The metrics of a character that is `columns` cells wide.
    pub fn spanning(self, columns: u8) -> Self {
        let width = self.width * usize::from(columns);
        Self { width, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ink {
    pub opacity: u8,
    /// Set where the character has colours of its own, as an emoji has.
    pub colour: Option<[u8; 3]>,
}

/// Pixels, at offsets from the top left of the cell, which may lie outside it.
#[derive(Clone, Debug, Default)]
pub struct Sprite(Vec<(isize, isize, Ink)>);

impl Sprite {
    /// Fills the points of the cell, given in pixels, for which `is_inside` holds.
    pub fn of_shape(cell: Metrics, is_inside: impl Fn(f32, f32) -> bool) -> Self {
        Self::of_coverage(cell, |x, y| {
            let within = |step: usize| (step as f32 + 0.5) / SAMPLES as f32;
            let is_hit = |at: &usize| is_inside(x + within(at % SAMPLES), y + within(at / SAMPLES));
            (0..SAMPLES * SAMPLES).filter(is_hit).count() as f32 / (SAMPLES * SAMPLES) as f32
        })
    }

    /// Gives each pixel of the cell the share of ink that `coverage` says.
    pub fn of_coverage(cell: Metrics, coverage: impl Fn(f32, f32) -> f32) -> Self {
        let mut sprite = Self::default();
        for y in 0..cell.height as isize {
            for x in 0..cell.width as isize {
                sprite.add(x, y, coverage(x as f32, y as f32), None);
            }
        }
        sprite
    }

    pub fn add(&mut self, x: isize, y: isize, coverage: f32, colour: Option<[u8; 3]>) {
        let opacity = (coverage * 255.0).round() as u8;
        if opacity > 0 {
            self.0.push((x, y, Ink { opacity, colour }));
        }
    }

    pub fn pixels(&self) -> impl Iterator<Item = (isize, isize, Ink)> {
        self.0.iter().copied()
    }

    /// Adds an accent, which is lifted if it belongs above a letter and this one is tall.
    pub fn accent(&mut self, mark: &Self, cell: Metrics) {
        let top = self.pixels().map(|(_, y, _)| y).min();
        let bottom = mark.pixels().map(|(_, y, _)| y).max();
        let bottom = bottom.filter(|bottom| *bottom < cell.baseline as isize / 2);
        let overlap = top.zip(bottom).map_or(0, |(top, bottom)| bottom + 1 - top);
        let lift = |(x, y, ink)| (x, y - overlap.max(0), ink);
        self.0.extend(mark.pixels().map(lift));
    }
}
