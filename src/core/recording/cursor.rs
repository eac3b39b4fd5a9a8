//! Cursors: positions in one terminal's output that a caller can hand back.

use super::Recording;
use crate::core::Terminal;
use crate::model::{Error, ErrorKind, Result, fingerprint};

impl Terminal {
    /// What tells this terminal from any other, and from an earlier one with its name.
    fn generation(&self) -> u32 {
        let (socket, created) = (
            self.context.endpoint.socket(),
            self.meta.created_at.as_nanosecond(),
        );
        fingerprint(format!("{socket}/{}/{created}", self.name).as_bytes()) as u32
    }

    pub fn cursor(&self, offset: u64) -> String {
        format!("{:08x}-{offset:x}", self.generation())
    }
}

impl Recording {
    /// The offset that a caller's cursor stands for.
    pub fn offset_of(&self, cursor: &str) -> Result<u64> {
        let terminal = &self.terminal;
        let parts = cursor.split_once('-').and_then(|(generation, offset)| {
            u32::from_str_radix(generation, 16)
                .ok()
                .zip(u64::from_str_radix(offset, 16).ok())
        });
        let error = match parts {
            Some((generation, offset))
                if generation == terminal.generation() && offset <= self.position() =>
            {
                return Ok(offset);
            }
            Some(_) => Error::new(
                ErrorKind::Stale,
                format!(
                    "the cursor is from another terminal, or from an earlier {}",
                    terminal.label()
                ),
            ),
            None => Error::bad_args(format!("{cursor:?} is not a cursor")),
        };
        Err(error.with_hint(
            terminal
                .hint("peek")
                .because("its reply has a fresh cursor"),
        ))
    }
}
