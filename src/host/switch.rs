//! Many calls on one transport. The link and the server each have one end of it.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::BorrowedFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags};

use super::protocol::Packet;
use super::wire::{Frame, Wire};
use crate::sys;

pub struct Switch {
    /// The transport.
    pub trunk: Wire,
    /// The socket of each call's caller or worker.
    pub channels: BTreeMap<u32, Wire>,
    /// When the trunk last brought anything.
    pub heard_at: Instant,
}

pub enum Traffic {
    FromTrunk(Frame<Packet>),
    /// The frame has its channel's number.
    FromChannel(Frame<Packet>),
    /// The channel's other end has gone, and the channel is removed.
    Ended(u32),
    /// The descriptor with this index, among the others that were given, can be read.
    Readable(usize),
}

impl Switch {
    pub fn new(trunk: Wire) -> Self {
        Self {
            trunk,
            channels: BTreeMap::new(),
            heard_at: Instant::now(),
        }
    }

    /// Sleeps until there is traffic, or until `until`. It is an error if the trunk has ended.
    pub fn next(&mut self, others: &[BorrowedFd<'_>], until: Instant) -> io::Result<Vec<Traffic>> {
        let mut sources = Vec::from_iter(others.iter().map(|fd| PollFd::new(fd, PollFlags::IN)));
        let wires = std::iter::once(&self.trunk).chain(self.channels.values());
        sources.extend(wires.flat_map(Wire::wake_sources));
        let left = until.saturating_duration_since(Instant::now());
        let mut ready = sys::poll(&mut sources, Some(left)).into_iter();
        let readable = (0..others.len()).filter(|_| ready.next() == Some(true));
        let mut traffic = Vec::from_iter(readable.map(Traffic::Readable));
        let mut is_ready = |wire: &Wire| {
            let own = ready.by_ref().take(wire.wake_sources().count());
            own.filter(|is_ready| *is_ready).count() > 0
        };
        if is_ready(&self.trunk) && self.trunk.transfer()? {
            self.heard_at = Instant::now();
        }
        while let Some(frame) = self.trunk.take()? {
            traffic.push(Traffic::FromTrunk(frame));
        }
        self.channels.retain(|&channel, wire| {
            let mut read = |wire: &mut Wire| -> io::Result<()> {
                wire.transfer()?;
                while let Some(frame) = wire.take()? {
                    traffic.push(Traffic::FromChannel(Frame { channel, ..frame }));
                }
                Ok(())
            };
            let is_open = !is_ready(wire) || read(wire).is_ok();
            traffic.extend((!is_open).then_some(Traffic::Ended(channel)));
            is_open
        });
        Ok(traffic)
    }

    pub fn send_to_trunk(&mut self, frame: &Frame<Packet>) {
        self.trunk.send(frame.channel, &frame.head, &frame.body);
    }

    pub fn send_to_channel(&mut self, frame: &Frame<Packet>) {
        if let Some(wire) = self.channels.get_mut(&frame.channel) {
            wire.send(0, &frame.head, &frame.body);
        }
    }
}
