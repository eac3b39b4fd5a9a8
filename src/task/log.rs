//! What a task's agent printed, during the task and after it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context as _;

use super::record::replace;
use super::store::Task;
use crate::core::Pane;
use crate::model::Result;
use crate::text::Sink;

const FILE: &str = "agent.log";

impl Task<'_> {
    /// The file that holds its log: text once the task has ended, and the terminal's bytes before.
    pub fn log_path(&self) -> Result<Option<PathBuf>> {
        let saved = self.dir.join(FILE);
        if saved.exists() {
            return Ok(Some(saved));
        }
        let terminal = self.terminal()?;
        Ok(terminal.map(|terminal| terminal.journal.file("raw.log")))
    }

    fn render_terminal<S: Sink>(&self, sink: S) -> Result<S> {
        let Some(terminal) = self.terminal()? else {
            return Ok(sink);
        };
        let pane = Pane::open(terminal)?;
        let recording = pane.require_recording()?;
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
        if self.terminal()?.is_none() {
            return Ok(());
        }
        replace(&self.dir.join(FILE), |file| {
            let WriteSink(mut file, outcome) = self
                .render_terminal(WriteSink(BufWriter::new(file), Ok(())))
                .map_err(io::Error::other)?;
            outcome.and_then(|()| file.flush())
        })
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
