//! Limits the number of calls that may wait for long. Each holds a thread and a few descriptors, so
//! further ones are refused before they could starve quick calls.

use std::sync::Arc;

use crate::model::{Error, ErrorKind, Result};
use crate::sys;

pub const MAX_WAITS: usize = 4096;
/// This many fit under any system's default limit on descriptors. The limit is raised only for
/// more, because new terminals inherit it.
const WAITS_WITHIN_DEFAULT_LIMIT: usize = 24;
/// A pipe for cancelling, the recorder's socket, the journal's files, and some to spare.
const DESCRIPTORS_EACH: u64 = 8;

#[derive(Default)]
pub struct Waits(Arc<()>);

/// Held for as long as a call runs.
pub type WaitPermit = Arc<()>;

impl Waits {
    pub fn enter(&self) -> Result<WaitPermit> {
        let waiting = Arc::strong_count(&self.0) - 1;
        let room = || MAX_WAITS.min((sys::raise_descriptor_limit() / DESCRIPTORS_EACH) as usize);
        if waiting >= WAITS_WITHIN_DEFAULT_LIMIT && waiting >= room() {
            let message = format!("{waiting} calls are waiting, which is this server's limit");
            return Err(Error::new(ErrorKind::Busy, message)
                .with_hint("cancel some; one wait or events call can follow many terminals"));
        }
        Ok(self.0.clone())
    }
}
