//! A pipe from a foreign pane, which lasts for one command.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::time::{Duration, Instant};

use anyhow::Context as _;

use crate::model::{Result, Size, quote_bytes};
use crate::shell::{Progress, Tracker};
use crate::text::{Excerpt, Limits, Renderer};
use crate::tmux::{PaneInfo, Script, Tmux};

/// A flood is read for this long at a time, so that the deadline is still heeded.
const BURST: Duration = Duration::from_millis(50);

/// The pane's output, through a FIFO. Should we be killed, `cat` ends at its next write.
pub struct Pipe {
    pub fifo: File,
    _dir: tempfile::TempDir,
    pub is_closed: bool,
    pub tracker: Tracker,
    /// What the tracker has been given, from the offset `unrendered_at` on.
    unrendered: Vec<u8>,
    unrendered_at: u64,
    pub renderer: Option<Renderer<Excerpt>>,
}

impl Pipe {
    pub fn open(tmux: &Tmux, info: &PaneInfo, token: &str, limits: Limits) -> Result<Self> {
        let dir = tempfile::tempdir().context("cannot create a temporary directory")?;
        let path = dir.path().join("output");
        nix::unistd::mkfifo(
            &path,
            nix::sys::stat::Mode::S_IRUSR | nix::sys::stat::Mode::S_IWUSR,
        )
        .context("cannot create a FIFO")?;
        let fifo = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(&path);
        let fifo = fifo.context("cannot open a FIFO")?;
        let command = [
            &b"exec cat >"[..],
            &quote_bytes(path.as_os_str().as_bytes()),
        ]
        .concat();
        let script = Script::of(["pipe-pane", "-O", "-t", info.pane.as_str()]);
        tmux.run(&script.args([Script::literal(&command, b"#%")]))?;
        let size = Size::new(info.width, info.height).unwrap_or_default();
        Ok(Self {
            fifo,
            _dir: dir,
            is_closed: false,
            tracker: Tracker::new(Some(token.into()), Progress::default()),
            unrendered: Vec::new(),
            unrendered_at: 0,
            renderer: Some(Renderer::new(size, Excerpt::new(limits))),
        })
    }

    /// Returns whether anything came.
    pub fn read(&mut self) -> bool {
        let (began, before, mut buffer) = (Instant::now(), self.tracker.position(), [0; 32 << 10]);
        while began.elapsed() < BURST {
            match self.fifo.read(&mut buffer) {
                Ok(count @ 1..) => self.take(&buffer[..count]),
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => break,
                // Until `cat` has opened it, a FIFO also reads as empty.
                _ => {
                    self.is_closed = self.tracker.position() > 0;
                    break;
                }
            }
        }
        self.tracker.position() > before
    }

    fn take(&mut self, bytes: &[u8]) {
        self.tracker.feed(bytes, 0, |_| {});
        self.unrendered.extend_from_slice(bytes);
        let (progress, base) = (&self.tracker.progress, self.unrendered_at);
        let index = |offset: u64| offset.saturating_sub(base) as usize;
        if let Some((command, renderer)) = progress.typed.zip(self.renderer.as_mut()) {
            let end = command.end.map_or(progress.scanned, |end| end.at);
            renderer.feed(&self.unrendered[index(command.output_at)..index(end)]);
        }
        self.unrendered.drain(..index(progress.scanned));
        self.unrendered_at = progress.scanned;
    }
}
