//! What clients and recorders say to each other.
//!
//! A request is the version, a letter, a 32-bit little-endian length and that many bytes. Replies
//! are single letters. Recorders outlive upgrades: one hangs up on a version that it does not
//! know, and a client replaces a recorder whose checkpoint names another version.

pub const VERSION: u8 = 1;
/// Something has changed; look at the files.
pub const WAKE: u8 = b'w';
/// A `Send` has been handed to tmux.
pub const SENT: u8 = b's';
/// Room for the longest command, with every byte escaped for a nested shell.
const MAX_PAYLOAD: usize = 32 << 20;
const HEADER_LEN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecorderRequest<'a> {
    /// Type these bytes, all together.
    Type(&'a [u8]),
    /// The same, and confirm it.
    Send(&'a [u8]),
    /// Wake me, once, when the log is longer than this. Marks always wake every client.
    WakeBeyond(u64),
    /// Wake everyone: the index has changed.
    WakeAll,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decoded<'a> {
    /// A request and the number of bytes that it took.
    Request(RecorderRequest<'a>, usize),
    Incomplete,
    Invalid,
}

impl<'a> RecorderRequest<'a> {
    pub fn encode(self) -> Vec<u8> {
        let frame = |letter: u8, payload: &[u8]| {
            let len = u32::try_from(payload.len()).unwrap_or(u32::MAX);
            [&[VERSION, letter][..], &len.to_le_bytes(), payload].concat()
        };
        match self {
            Self::Type(bytes) => frame(b't', bytes),
            Self::Send(bytes) => frame(b's', bytes),
            Self::WakeBeyond(offset) => frame(b'b', &offset.to_le_bytes()),
            Self::WakeAll => frame(b'a', &[]),
        }
    }

    pub fn decode(bytes: &'a [u8]) -> Decoded<'a> {
        let Some((&[version, letter, len @ ..], rest)) = bytes.split_first_chunk::<HEADER_LEN>()
        else {
            return Decoded::Incomplete;
        };
        let len = u32::from_le_bytes(len) as usize;
        if version != VERSION || len > MAX_PAYLOAD {
            return Decoded::Invalid;
        }
        let Some(payload) = rest.get(..len) else {
            return Decoded::Incomplete;
        };
        let request = match (letter, payload.try_into()) {
            (b't', _) => Self::Type(payload),
            (b's', _) => Self::Send(payload),
            (b'b', Ok(offset)) => Self::WakeBeyond(u64::from_le_bytes(offset)),
            (b'a', _) => Self::WakeAll,
            _ => return Decoded::Invalid,
        };
        Decoded::Request(request, HEADER_LEN + len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_acted_on_only_when_whole() {
        for request in [
            RecorderRequest::Send(b"ab"),
            RecorderRequest::WakeBeyond(7),
            RecorderRequest::WakeAll,
        ] {
            let frame = request.encode();
            assert_eq!(
                RecorderRequest::decode(&frame),
                Decoded::Request(request, frame.len())
            );
            for len in 0..frame.len() {
                assert_eq!(RecorderRequest::decode(&frame[..len]), Decoded::Incomplete);
            }
        }
    }

    #[test]
    fn another_version_or_an_absurd_length_is_refused() {
        assert_eq!(RecorderRequest::decode(b"\x02a\0\0\0\0"), Decoded::Invalid);
        assert_eq!(
            RecorderRequest::decode(b"\x01t\xff\xff\xff\xff"),
            Decoded::Invalid
        );
    }
}
