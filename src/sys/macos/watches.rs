//! Watching directories with kqueue.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::kqueue::{Event, EventFilter, EventFlags, VnodeEvents, kevent, kqueue};
use rustix::fs::{Mode, OFlags};

use crate::sys::Touched;

pub struct Watches {
    queue: OwnedFd,
    /// A directory is watched for as long as it is open.
    dirs: BTreeMap<PathBuf, OwnedFd>,
}

impl Watches {
    pub fn new() -> rustix::io::Result<Self> {
        Ok(Self {
            queue: kqueue()?,
            dirs: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, dir: &Path) -> rustix::io::Result<()> {
        let opened = rustix::fs::open(dir, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        let filter = EventFilter::Vnode {
            vnode: opened.as_raw_fd(),
            flags: VnodeEvents::WRITE,
        };
        let flags = EventFlags::ADD | EventFlags::CLEAR;
        self.exchange(&[Event::new(filter, flags, std::ptr::null_mut())], 0)?;
        self.dirs.insert(dir.into(), opened);
        Ok(())
    }

    pub fn take(&mut self) -> Vec<Touched> {
        let has_changed = self
            .exchange(&[], self.dirs.len())
            .is_ok_and(|count| count > 0);
        self.dirs.retain(|dir, _| !has_changed || dir.exists());
        Vec::from_iter(has_changed.then_some(Touched::Unknown))
    }

    /// Registers `changes`, and takes up to `room` events without waiting. Returns their number.
    fn exchange(&self, changes: &[Event], room: usize) -> rustix::io::Result<usize> {
        let mut events = vec![MaybeUninit::<Event>::uninit(); room];
        // SAFETY: the kernel forgets a registration when its descriptor is closed.
        let taken = unsafe { kevent(&self.queue, changes, &mut events[..], Some(Duration::ZERO)) };
        taken.map(|(filled, _)| filled.len())
    }
}

impl AsFd for Watches {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}
