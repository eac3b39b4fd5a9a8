//! The count of calls that may wait for long. Each holds a thread and a few descriptors, so they
//! are refused before they could use up what a quick call needs.

use std::sync::Arc;

use crate::model::{Error, ErrorKind, Result};
use crate::sys;

pub const MOST: usize = 4096;
/// These fit under any system's default limit. Until there are more, that limit stays as it is,
/// because terminals inherit it.
const FEW: usize = 24;
/// A pipe for cancelling, the recorder's socket, the journal's files, and some to spare.
const DESCRIPTORS_EACH: u64 = 8;

#[derive(Default)]
pub struct Waits(Arc<()>);

/// Held for as long as a call runs.
pub struct Place {
    _share: Arc<()>,
}

impl Waits {
    pub fn enter(&self) -> Result<Place> {
        let waiting = Arc::strong_count(&self.0) - 1;
        let room = || MOST.min((sys::raise_descriptor_limit() / DESCRIPTORS_EACH) as usize);
        if waiting >= FEW && waiting >= room() {
            let message = format!("{waiting} calls are waiting, which is this server's limit");
            return Err(Error::new(ErrorKind::Busy, message)
                .with_hint("cancel some; one wait or events call can follow many terminals"));
        }
        Ok(Place {
            _share: self.0.clone(),
        })
    }
}
