//! Cursors of events: short names for a reader's [`Positions`], which are too long to pass around.
//!
//! They are saved in `.events/cursors.jsonl`, which all readers append to without a lock. A line
//! holds either all of a reader's positions, or the changes since an earlier line. A cursor is the
//! layer's fingerprint, a line's offset and that line's checksum. Terminals never write here.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::position::Positions;
use crate::core::Context;
use crate::journal::JournalLimit;
use crate::model::{Error, ErrorKind, Result, fingerprint};
use crate::sys::{self, private_dir, private_file};

const FILE: &str = "cursors.jsonl";
/// About 400,000 events. Older cursors expire.
const KEPT: JournalLimit = JournalLimit::of(64 << 20);
/// A cursor needs at most this many lines to be read, from at most this far back.
const MAX_LINES: usize = 500;
const MAX_REACH: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
struct Line {
    /// The offset of the line that this one changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<u64>,
    /// On a line with all positions. It keeps the cursors of two state directories apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    #[serde(flatten)]
    positions: Positions,
}

/// The lines that a reader's latest cursor rests on.
struct Chain {
    cursor: String,
    first: u64,
    last: u64,
    lines: usize,
}

/// Gives out the cursors of one call.
pub struct Cursors {
    file: io::Result<File>,
    layer: u32,
    positions: Positions,
    chain: Option<Chain>,
}

/// Where a call starts.
pub enum Origin {
    Now,
    After(Positions),
    /// Now, in place of a cursor that is too old.
    Expired,
}

impl Cursors {
    /// Also returns what the cursor `since` stands for.
    pub fn open(context: &Context, since: Option<&str>) -> Result<(Self, Origin)> {
        let store = &context.endpoint.store;
        let (dir, mut options) = (store.events_dir(), private_file());
        let made = private_dir(&dir).map_err(io::Error::other);
        let mut cursors = Self {
            file: made.and_then(|()| options.read(true).append(true).open(dir.join(FILE))),
            layer: fingerprint(store.key().as_bytes()) as u32,
            positions: Positions::default(),
            chain: None,
        };
        let origin = since.map_or(Ok(Origin::Now), |cursor| cursors.resume(cursor));
        let again = context
            .hints
            .command(["events", "--wait", "--timeout", "0"]);
        let hint = again.because("its reply has a fresh cursor");
        Ok((cursors, origin.map_err(|error| error.with_hint(hint))?))
    }

    fn resume(&mut self, cursor: &str) -> Result<Origin> {
        let numbers = cursor
            .split('-')
            .map(|part| u64::from_str_radix(part, 16).ok());
        let foreign = || {
            let message = "the cursor is not from events on this socket and state directory";
            Error::new(ErrorKind::Stale, message)
        };
        let last = match Option::<Vec<_>>::from_iter(numbers).as_deref() {
            Some(&[layer, offset, _]) if layer == u64::from(self.layer) => offset,
            Some([_, _, ..]) => return Err(foreign()),
            _ => return Err(Error::bad_args(format!("{cursor:?} is not a cursor"))),
        };
        let unreadable = |error| anyhow::anyhow!("cannot read the cursors of events: {error}");
        let file = self.file.as_ref().map_err(unreadable)?;
        let (mut lines, mut next, mut first) = (Vec::new(), Some(last), last);
        while let Some(offset) = next {
            let text = line_at(file, offset).unwrap_or_default();
            if offset < KEPT.kept_from(file.metadata().map_or(0, |found| found.len())) {
                return Ok(Origin::Expired);
            }
            let is_named = offset < last || self.name(offset, &text) == cursor;
            let line = serde_json::from_slice::<Line>(&text)
                .ok()
                .filter(|_| is_named);
            let line = line
                .filter(|line| line.after < Some(offset))
                .ok_or_else(foreign)?;
            (next, first) = (line.after, offset);
            lines.push(line.positions);
        }
        self.chain = Some(Chain {
            cursor: cursor.into(),
            first,
            last,
            lines: lines.len(),
        });
        for changes in lines.into_iter().rev() {
            self.positions.apply(changes);
        }
        Ok(Origin::After(self.positions.clone()))
    }

    fn name(&self, offset: u64, line: &[u8]) -> String {
        format!(
            "{:08x}-{offset:x}-{:08x}",
            self.layer,
            fingerprint(line) as u32
        )
    }

    /// The cursor after these changes. `None` if it cannot be saved, as on a full disk.
    pub fn advance(&mut self, changes: Positions) -> Option<String> {
        let changes = self.positions.apply(changes);
        if !changes.is_empty() || self.chain.is_none() {
            let chain = self.chain.take();
            self.chain = self.save(changes, chain);
        }
        Some(self.chain.as_ref()?.cursor.clone())
    }

    fn save(&self, changes: Positions, chain: Option<Chain>) -> Option<Chain> {
        let mut file = self.file.as_ref().ok()?;
        let len = file.metadata().ok()?.len();
        let chain = chain.filter(|it| it.lines < MAX_LINES && len < it.first + MAX_REACH);
        let line = Line {
            after: chain.as_ref().map(|chain| chain.last),
            at: chain.is_none().then(Timestamp::now),
            positions: chain
                .as_ref()
                .map_or_else(|| self.positions.clone(), |_| changes),
        };
        let mut text = serde_json::to_vec(&line).ok()?;
        text.push(b'\n');
        // In one write, so that no other reader's line can come in the middle of it.
        file.write(&text)
            .ok()
            .filter(|count| *count == text.len())?;
        let end = file.stream_position().ok()?;
        let last = end - text.len() as u64;
        if KEPT.kept_from(end) > KEPT.kept_from(last) {
            let _ = sys::punch_hole(file, 0..KEPT.kept_from(end));
        }
        Some(Chain {
            cursor: self.name(last, &text),
            first: chain.as_ref().map_or(last, |chain| chain.first),
            last,
            lines: chain.map_or(1, |chain| chain.lines + 1),
        })
    }
}

fn line_at(mut file: &File, offset: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    // What has been dropped reads as zeros, for any length.
    if reader.fill_buf()?.starts_with(b"{") {
        reader.read_until(b'\n', &mut line)?;
    }
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::super::position::Position;
    use super::*;
    use crate::core::Endpoint;
    use crate::tmux::Tmux;

    fn context(root: &tempfile::TempDir, socket: &str) -> Context {
        let endpoint = Endpoint::new(Tmux::new(socket.parse().unwrap()), root.path().into());
        Context::at(endpoint, Default::default())
    }

    fn at(path: &str, index: u64) -> Positions {
        let position = Position {
            index,
            ..Position::default()
        };
        Positions::of_one(path, Some(position))
    }

    fn resumed(context: &Context, cursor: &str) -> Result<Origin> {
        Ok(Cursors::open(context, Some(cursor))?.1)
    }

    #[test]
    fn every_cursor_stands_for_its_own_positions_among_those_of_other_readers() {
        let root = tempfile::tempdir().unwrap();
        let context = context(&root, "a");
        let [mut own, mut other] = [(); 2].map(|()| Cursors::open(&context, None).unwrap().0);
        own.advance(at("first", 7));
        let cursors = Vec::from_iter((0..1200).map(|index| {
            other.advance(at("other", index));
            own.advance(at("t", index)).unwrap()
        }));
        for index in [0, 498, 499, 500, 1199] {
            let Ok(Origin::After(all)) = resumed(&context, &cursors[index]) else {
                panic!("cursor {index} is not resumed");
            };
            let indexes = Vec::from_iter(all.terminals.values().flatten().map(|it| it.index));
            assert_eq!(indexes, [7, index as u64]);
        }
    }

    #[test]
    fn a_cursor_can_be_foreign_malformed_or_expired() {
        let [root, other_root] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let first = |context: &Context| Cursors::open(context, None).unwrap().0.advance(at("t", 1));
        let (own, elsewhere) = (context(&root, "a"), context(&other_root, "a"));
        let (cursor, _) = (first(&own).unwrap(), first(&elsewhere));
        let kind = |context, cursor| resumed(context, cursor).err().map(|error| error.kind);
        let other_socket = context(&root, "b");
        assert_eq!(kind(&other_socket, &cursor), Some(ErrorKind::Stale));
        assert_eq!(kind(&elsewhere, &cursor), Some(ErrorKind::Stale));
        assert_eq!(kind(&own, "7ac152a6-94"), Some(ErrorKind::Stale));
        assert_eq!(kind(&own, "soon"), Some(ErrorKind::BadArgs));
        let file = private_file().open(own.endpoint.store.events_dir().join(FILE));
        file.unwrap().set_len(1 << 30).unwrap();
        assert!(matches!(resumed(&own, &cursor), Ok(Origin::Expired)));
    }
}
