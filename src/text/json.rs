//! Lines of JSON, as replies and events are written.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

/// Writes `value` as one line of compact JSON.
pub fn json_line(mut out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut out,
        ExtraEscapes,
    ))?;
    out.write_all(b"\n")
}

/// Also escapes the line separators that some readers split on.
struct ExtraEscapes;

impl Formatter for ExtraEscapes {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        let mut written = 0;
        for (at, special) in fragment.match_indices(['\u{2028}', '\u{2029}']) {
            out.write_all(&fragment.as_bytes()[written..at])?;
            for character in special.chars() {
                write!(out, "\\u{:04x}", u32::from(character))?;
            }
            written = at + special.len();
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}
