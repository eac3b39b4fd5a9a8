//! Being woken by changes in directories. Only Linux does that here; elsewhere, and when the
//! kernel has no watches left, a [`DirWatch`] says that its owner has to look.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

/// Something in a watched directory was made, written, renamed or removed.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Touched {
    File(PathBuf),
    Directory,
    /// There were more changes than the kernel had room for.
    Unknown,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct DirWatch {
    source: Option<OwnedFd>,
    dirs: BTreeMap<i32, PathBuf>,
    is_complete: bool,
}

impl DirWatch {
    fn of(source: Option<OwnedFd>) -> Self {
        Self {
            is_complete: source.is_some(),
            source,
            dirs: BTreeMap::new(),
        }
    }

    /// It becomes readable at each change.
    pub fn source(&self) -> Option<BorrowedFd<'_>> {
        self.source.as_ref().map(AsFd::as_fd)
    }

    /// Whether every directory that was added is watched.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

#[cfg(target_os = "linux")]
impl DirWatch {
    pub fn new() -> Self {
        use rustix::fs::inotify::{CreateFlags, init};
        Self::of(init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
    }

    /// A directory that does not exist is passed over, and one that is watched already is fine.
    pub fn add(&mut self, dir: &Path) {
        use rustix::fs::inotify::{WatchFlags as On, add_watch};
        let flags = On::CLOSE_WRITE | On::CREATE | On::DELETE | On::MOVE;
        match self
            .source
            .as_ref()
            .map(|source| add_watch(source, dir, flags))
        {
            Some(Ok(watch)) => drop(self.dirs.insert(watch, dir.into())),
            Some(Err(rustix::io::Errno::NOENT)) => {}
            _ => self.is_complete = false,
        }
    }

    /// The changes since the last call.
    pub fn take(&mut self) -> Vec<Touched> {
        use std::os::unix::ffi::OsStrExt;

        use rustix::fs::inotify::{ReadFlags, Reader};
        let (mut touched, mut buffer) = (Vec::new(), [std::mem::MaybeUninit::uninit(); 4096]);
        let mut reader = self
            .source
            .as_ref()
            .map(|source| Reader::new(source, &mut buffer));
        while let Some(Ok(event)) = reader.as_mut().map(Reader::next) {
            let name = event
                .file_name()
                .map(|name| std::ffi::OsStr::from_bytes(name.to_bytes()));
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

#[cfg(not(target_os = "linux"))]
impl DirWatch {
    pub fn new() -> Self {
        Self::of(None)
    }

    pub fn add(&mut self, _: &Path) {}

    pub fn take(&mut self) -> Vec<Touched> {
        Vec::new()
    }
}
