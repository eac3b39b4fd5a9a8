//! What a task's agent printed, during the task and after it.
//!
//! A terminal's journal is deleted by `prune`, and set aside when its name is reused. So a live
//! task holds a hard link to the journal's `raw.log`, and an ended one a copy as text.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context as _;

use super::record::replace;
use super::store::Task;
use crate::core::{Pane, Terminal, dropped_notice};
use crate::journal::Journal;
use crate::model::{Result, Size};
use crate::shell::{Progress, Tracker};
use crate::sys::private_dir;
use crate::text::{Renderer, Sink};

const FILE: &str = "agent.log";

const RAW: &str = "raw.log";
/// A terminal's exit mark is among the last bytes that it prints.
const EXIT_WINDOW: u64 = 64 << 10;

impl Task<'_> {
    /// The directories for the link to its terminal's log, best first. A hard link cannot cross
    /// file systems, so the second is beside the journals.
    fn link_dirs(&self) -> Option<[PathBuf; 2]> {
        let address = self.record.terminal.as_ref()?;
        let token = address.token.as_ref()?;
        token.chars().all(|c| c.is_ascii_hexdigit()).then(|| {
            let name = format!("log-{token}");
            let beside_journals = address.state_root.join(".tasks").join(&name);
            [self.dir.join(name), beside_journals]
        })
    }

    /// Links to the terminal's log, unless that is done already. Returns whether there is a link.
    pub fn link_log(&self, terminal: &Terminal) -> bool {
        let dirs = Vec::from_iter(self.link_dirs().into_iter().flatten());
        let link = |dir: &PathBuf| {
            // Not `private_dir` for the task's own directory, which may just have been archived.
            let is_made = fs::create_dir(dir).is_ok()
                || (!dir.starts_with(&self.dir) && private_dir(dir).is_ok());
            let is_linked = fs::hard_link(terminal.journal.file(RAW), dir.join(RAW)).is_ok();
            if is_made && !is_linked {
                let _ = fs::remove_dir(dir);
            }
            is_linked
        };
        dirs.iter().any(|dir| dir.join(RAW).exists()) || dirs.iter().any(link)
    }

    /// Deletes the link, once the log has been saved or is not wanted.
    pub fn unlink_log(&self) {
        for dir in self.link_dirs().into_iter().flatten() {
            let _ = fs::remove_dir_all(dir);
        }
    }

    /// Where the log is if the terminal has gone: behind the link, or for a task that has no link,
    /// in the journal that was set aside.
    fn remaining_log(&self) -> Option<Journal> {
        let set_aside = || {
            let address = self.record.terminal.as_ref()?;
            let layer = address.layer(&self.store.context).ok()?;
            let journal = layer.endpoint.store.archive(&address.name.parse().ok()?);
            (journal.meta()?.identity() == address.token.as_ref()).then_some(journal)
        };
        let mut links = self.link_dirs()?.into_iter().map(Journal::at);
        let link = links.find(|journal| journal.file(RAW).exists());
        link.or_else(set_aside)
    }

    /// The agent's exit code according to the log, for a task whose terminal has gone.
    pub fn logged_exit_code(&self) -> Option<i32> {
        let raw = self.remaining_log()?.raw().ok()?;
        let token = self.record.terminal.as_ref()?.token.clone();
        let (mut tracker, end) = (Tracker::new(token, Progress::default()), raw.len());
        let feed = |bytes: &[u8]| tracker.feed(bytes, 0, drop);
        raw.read_all(end.saturating_sub(EXIT_WINDOW)..end, feed)
            .ok()?;
        Some(tracker.progress.exit?.code)
    }
    /// The file that holds its log: text once the task has ended, and the terminal's bytes before.
    pub fn log_path(&self) -> Result<Option<PathBuf>> {
        let saved = self.dir.join(FILE);
        if saved.exists() {
            return Ok(Some(saved));
        }
        let journal = self.terminal()?.map(|terminal| terminal.journal);
        let journal = journal.or_else(|| self.remaining_log());
        Ok(journal.map(|journal| journal.file(RAW)))
    }

    fn render_terminal<S: Sink>(&self, mut sink: S) -> Result<S> {
        let Some(terminal) = self.terminal()? else {
            let mut renderer = Renderer::new(Size::default(), sink);
            if let Some(journal) = self.remaining_log() {
                let raw = journal.raw()?;
                raw.read_all(0..raw.len(), |bytes| renderer.feed(bytes))?;
            }
            return Ok(renderer.finish());
        };
        let pane = Pane::open(terminal)?;
        let recording = pane.require_recording()?;
        if let dropped @ 1.. = recording.dropped_in(0..recording.position()) {
            sink.text(&dropped_notice(dropped));
            sink.end_line();
        }
        Ok(recording.render(0..recording.position(), sink)?.finish())
    }

    /// Passes all of its log to `sink`.
    pub fn read_log<S: Sink>(&self, mut sink: S) -> Result<S> {
        let path = self.dir.join(FILE);
        if !path.exists() {
            return self.render_terminal(sink);
        }
        let failed = || format!("cannot read {}", path.display());
        for line in BufReader::new(File::open(&path).with_context(failed)?).lines() {
            sink.text(&line.with_context(failed)?);
            sink.end_line();
        }
        Ok(sink)
    }

    /// Copies the terminal's text into the task's directory, which outlives the journal.
    pub fn save_log(&self) -> Result<()> {
        if self.terminal()?.is_none() && self.remaining_log().is_none() {
            return Ok(());
        }
        replace(&self.dir.join(FILE), |file| {
            let WriteSink(mut file, outcome) = self
                .render_terminal(WriteSink(BufWriter::new(file), Ok(())))
                .map_err(io::Error::other)?;
            outcome.and_then(|()| file.flush())
        })?;
        self.unlink_log();
        Ok(())
    }
}

/// A sink that writes, and remembers its first failure.
struct WriteSink<W>(W, io::Result<()>);

impl<W: Write> Sink for WriteSink<W> {
    fn text(&mut self, piece: &str) {
        if self.1.is_ok() {
            self.1 = self.0.write_all(piece.as_bytes());
        }
    }

    fn end_line(&mut self) {
        self.text("\n");
    }
}
