//! Watching directories with inotify.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::shows_waits;
use crate::sys::Touched;

pub struct Watches {
    source: OwnedFd,
    dirs: BTreeMap<i32, PathBuf>,
}

impl Watches {
    pub fn new() -> rustix::io::Result<Self> {
        Ok(Self {
            source: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?,
            dirs: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, dir: &Path) -> rustix::io::Result<()> {
        let mut flags = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        flags.set(WatchFlags::CLOSE_WRITE, shows_waits());
        let watch = inotify::add_watch(&self.source, dir, flags)?;
        self.dirs.insert(watch, dir.into());
        Ok(())
    }

    pub fn take(&mut self) -> Vec<Touched> {
        let (mut touched, mut buffer) = (Vec::new(), [MaybeUninit::uninit(); 4096]);
        let mut reader = inotify::Reader::new(&self.source, &mut buffer);
        while let Ok(event) = reader.next() {
            let name = event
                .file_name()
                .map(|name| OsStr::from_bytes(name.to_bytes()));
            if event.events().contains(ReadFlags::IGNORED) {
                self.dirs.remove(&event.wd());
            } else if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                touched.push(Touched::Unknown);
            } else if event.events().contains(ReadFlags::ISDIR) {
                touched.push(Touched::Directory);
            } else if let Some((dir, name)) = self.dirs.get(&event.wd()).zip(name) {
                touched.push(Touched::File(dir.join(name)));
            }
        }
        touched
    }
}

impl AsFd for Watches {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.source.as_fd()
    }
}
