//! Frames, and a pair of descriptors that carries them without ever blocking.
//!
//! A frame is three big-endian numbers of 32 bits (the lengths of its head and body, and its
//! channel), a head in JSON, a body of any bytes, and [`END`].

use std::collections::VecDeque;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{MAX_PACKET, Packet};
use crate::sys;

const HEADER: usize = 12;
/// Text never holds this byte, so a login script that prints into the stream is noticed.
const END: u8 = 0xf5;
const MAX_HEAD: usize = 2 << 20;
/// The most that one read takes.
pub const CHUNK: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub struct Frame<H> {
    /// Which call it belongs to. Only the link and the server have several.
    pub channel: u32,
    pub head: H,
    pub body: Vec<u8>,
}

pub fn encode(channel: u32, head: &impl Serialize, body: &[u8]) -> Vec<u8> {
    // Heads are plain data, which always serializes.
    let head = serde_json::to_vec(head).unwrap_or_default();
    let header = [head.len() as u32, body.len() as u32, channel].map(u32::to_be_bytes);
    [header.as_flattened(), &head, body, &[END]].concat()
}

/// Takes the first frame from `bytes`, once all of it is there.
pub fn decode<H: DeserializeOwned>(
    bytes: &mut Vec<u8>,
    max_body: usize,
) -> io::Result<Option<Frame<H>>> {
    let garbled = || io::Error::new(io::ErrorKind::InvalidData, "what it sent is garbled");
    let ([head_len, body_len, channel, ..], _) = bytes.as_chunks::<4>() else {
        return Ok(None);
    };
    let [head_len, body_len] = [head_len, body_len].map(|len| u32::from_be_bytes(*len) as usize);
    if head_len > MAX_HEAD || body_len > max_body {
        return Err(garbled());
    }
    let end = HEADER + head_len + body_len;
    match bytes.get(end) {
        None => return Ok(None),
        Some(&END) => {}
        Some(_) => return Err(garbled()),
    }
    let (head, body) = bytes[HEADER..end].split_at(head_len);
    let frame = Frame {
        channel: u32::from_be_bytes(*channel),
        head: serde_json::from_slice(head).map_err(|_| garbled())?,
        body: body.into(),
    };
    bytes.drain(..=end);
    Ok(Some(frame))
}

pub struct Wire {
    reader: OwnedFd,
    writer: OwnedFd,
    /// What has been read and not taken.
    pub unread: Vec<u8>,
    unwritten: VecDeque<u8>,
}

impl Wire {
    pub fn new(reader: OwnedFd, writer: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&reader, true)?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        Ok(Self {
            reader,
            writer,
            unread: Vec::new(),
            unwritten: VecDeque::new(),
        })
    }

    /// For a socket or a pty, which goes both ways.
    pub fn duplex(both: impl Into<OwnedFd>) -> io::Result<Self> {
        let both = both.into();
        Self::new(both.try_clone()?, both)
    }

    pub fn send(&mut self, channel: u32, head: &Packet, body: &[u8]) {
        self.write(&encode(channel, head, body));
    }

    /// Writes what fits now, and leaves the rest to [`Self::transfer`].
    pub fn write(&mut self, bytes: &[u8]) {
        self.unwritten.extend(bytes);
        self.flush();
    }

    /// How many bytes the other end has yet to take.
    pub fn backlog(&self) -> usize {
        self.unwritten.len()
    }

    fn flush(&mut self) {
        while !self.unwritten.is_empty() {
            match rustix::io::write(&self.writer, self.unwritten.as_slices().0) {
                Ok(count) => drop(self.unwritten.drain(..count)),
                Err(Errno::AGAIN | Errno::INTR) => return,
                // Reading finds the end too, but only after the other side's last words.
                Err(_) => self.unwritten.clear(),
            }
        }
    }

    pub fn wake_sources(&self) -> impl Iterator<Item = PollFd<'_>> {
        let writable = (self.backlog() > 0).then(|| PollFd::new(&self.writer, PollFlags::OUT));
        std::iter::once(PollFd::new(&self.reader, PollFlags::IN)).chain(writable)
    }

    /// Writes and reads what it can, and says whether anything came. The end of input is an error.
    pub fn transfer(&mut self) -> io::Result<bool> {
        self.flush();
        self.unread.reserve(CHUNK);
        match rustix::io::read(
            &self.reader,
            rustix::buffer::spare_capacity(&mut self.unread),
        ) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(_) => Ok(true),
            Err(Errno::AGAIN | Errno::INTR) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub fn take(&mut self) -> io::Result<Option<Frame<Packet>>> {
        decode(&mut self.unread, MAX_PACKET)
    }

    /// Sleeps until this or one of `others` is ready, and says which of those are.
    pub fn sleep(&self, others: &[BorrowedFd<'_>], until: Instant) -> Vec<bool> {
        let others_readable = others.iter().map(|fd| PollFd::new(fd, PollFlags::IN));
        let mut sources = Vec::from_iter(others_readable.chain(self.wake_sources()));
        let left = until.saturating_duration_since(Instant::now());
        let mut ready = sys::poll(&mut sources, Some(left));
        ready.truncate(others.len());
        ready
    }

    /// The next frame. It is an error if none comes in time.
    pub fn receive(&mut self, until: Instant) -> io::Result<Frame<Packet>> {
        loop {
            if let Some(frame) = self.take()? {
                return Ok(frame);
            }
            self.sleep(&[], until);
            if !self.transfer()? && Instant::now() >= until {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn frames(stream: &[u8], piece: usize) -> io::Result<Vec<Frame<Packet>>> {
        let (mut unread, mut found) = (Vec::new(), Vec::new());
        for piece in stream.chunks(piece) {
            unread.extend(piece);
            while let Some(frame) = decode(&mut unread, MAX_PACKET)? {
                found.push(frame);
            }
        }
        Ok(found)
    }

    #[test]
    fn a_packet_from_a_later_release_is_passed_over() {
        let later = encode(1, &serde_json::json!({"type": "novel", "size": 3}), b"abc");
        assert_eq!(frames(&later, 99).unwrap()[0].head, Packet::Unknown);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_split_gives_the_same_frames(bodies: Vec<Vec<u8>>, piece in 1..40usize) {
            let stream = bodies.iter().flat_map(|body| encode(7, &Packet::Data, body));
            let found = frames(&Vec::from_iter(stream), piece).unwrap();
            prop_assert_eq!(Vec::from_iter(found.into_iter().map(|frame| frame.body)), bodies);
        }

        #[test]
        fn text_in_the_stream_never_gives_a_wrong_frame(noise in "[ -~\n]{1,30}", at in 0..32usize) {
            let mut stream = encode(7, &Packet::Data, b"result").repeat(2);
            stream.splice(at..at, noise.bytes());
            prop_assert!(frames(&stream, 1).unwrap_or_default().is_empty());
        }
    }
}
