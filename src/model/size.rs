//! The size of a terminal, and sizes on disk.

use std::str::FromStr;

use derive_more::Display;
use serde::Serialize;

/// A text that is not a terminal size.
#[derive(Debug, thiserror::Error)]
#[error("a size is COLSxROWS, such as 120x40, each from 2 to 1000")]
pub struct InvalidSize;

/// Columns and rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[display("{columns}x{rows}")]
pub struct Size {
    columns: u16,
    rows: u16,
}

impl Size {
    /// The renderer keeps a screenful of cells, so this bounds its memory.
    const RANGE: std::ops::RangeInclusive<u16> = 2..=1000;

    pub fn new(columns: u16, rows: u16) -> Option<Self> {
        let valid = Self::RANGE.contains(&columns) && Self::RANGE.contains(&rows);
        valid.then_some(Self { columns, rows })
    }

    pub fn columns(self) -> usize {
        self.columns.into()
    }

    pub fn rows(self) -> usize {
        self.rows.into()
    }
}

impl Default for Size {
    fn default() -> Self {
        Self {
            columns: 220,
            rows: 50,
        }
    }
}

impl FromStr for Size {
    type Err = InvalidSize;

    fn from_str(text: &str) -> Result<Self, InvalidSize> {
        let (columns, rows) = text.split_once(['x', 'X']).ok_or(InvalidSize)?;
        let number = |text: &str| text.parse().map_err(|_| InvalidSize);
        Self::new(number(columns)?, number(rows)?).ok_or(InvalidSize)
    }
}

impl Serialize for Size {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

super::json_string!(Size);

/// A number of bytes in binary units, rounded down: `555B`, `9KB`, `270MB`, `1.5GB`.
pub fn human_bytes(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) / 10 {
        0 => format!("{bytes}B"),
        1 => format!("{}KB", bytes >> 10),
        2 => format!("{}MB", bytes >> 20),
        _ => format!("{:.1}GB", bytes as f64 / f64::from(1 << 30)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_bounded() {
        assert_eq!("80x24".parse::<Size>().unwrap().to_string(), "80x24");
        for text in ["80", "0x24", "80x", "1001x24", "-1x5", "80x24x2"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn bytes_are_floored() {
        let shown = [0, 555, 10_239, 270 << 20, 3 << 29].map(human_bytes);
        assert_eq!(shown, ["0B", "555B", "9KB", "270MB", "1.5GB"]);
    }
}
