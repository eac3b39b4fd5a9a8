//! Terminal names and socket labels. Both end up in paths and tmux targets, so neither can hold
//! a separator or start with a dot.

use std::str::FromStr;

use derive_more::Display;

use super::sha256_hex;

/// Why a name or a label was refused.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid {what}")]
pub struct InvalidName {
    what: &'static str,
    text: String,
    /// The regular expression that a valid one matches.
    pub pattern: &'static str,
}

/// The name of a terminal or of a host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Display)]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Hosts are named by the same rule as terminals.
    pub fn of_host(text: &str) -> Result<Self, InvalidName> {
        let what = "host name";
        text.parse()
            .map_err(|invalid| InvalidName { what, ..invalid })
    }
}

impl FromStr for Name {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        if fits(text, 32, plain, b"_-") {
            return Ok(Self(text.into()));
        }
        Err(InvalidName {
            what: "terminal name",
            text: text.into(),
            pattern: "^[a-z0-9][a-z0-9_-]{0,31}$",
        })
    }
}

/// The label of a tmux server, as `tmux -L` takes it.
#[derive(Clone, Debug, PartialEq, Eq, Display)]
pub struct Socket(String);

impl Socket {
    const MAX_LEN: usize = 64;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The socket of the layer that the terminal `name` on this socket drives.
    pub fn child(&self, name: &Name) -> Self {
        let whole = format!("{self}-{name}");
        if whole.len() <= Self::MAX_LEN {
            return Self(whole);
        }
        let digest = sha256_hex(whole.as_bytes());
        Self(format!("{}-{}", &whole[..55], &digest[..8]))
    }
}

impl Default for Socket {
    fn default() -> Self {
        Self("pairmux".into())
    }
}

impl FromStr for Socket {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        if fits(text, Self::MAX_LEN, |b| b.is_ascii_alphanumeric(), b"_.-") {
            return Ok(Self(text.into()));
        }
        Err(InvalidName {
            what: "socket label",
            text: text.into(),
            pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
        })
    }
}

fn fits(text: &str, max_len: usize, plain: impl Fn(u8) -> bool, punctuation: &[u8]) -> bool {
    text.len() <= max_len
        && text.bytes().next().is_some_and(&plain)
        && text.bytes().all(|b| plain(b) || punctuation.contains(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_leave_their_directory() {
        for bad in [
            "",
            "..",
            "../x",
            "a/b",
            "A",
            "_a",
            "a.b",
            "é",
            &"x".repeat(33),
        ] {
            assert!(bad.parse::<Name>().is_err(), "{bad:?}");
        }
        for good in ["0", "a-b_c", &"x".repeat(32)] {
            assert!(good.parse::<Name>().is_ok(), "{good:?}");
        }
    }

    #[test]
    fn a_long_child_socket_is_shortened_and_stays_distinct() {
        let parent: Socket = "p".repeat(60).parse().unwrap();
        let one = parent.child(&"build-one".parse().unwrap());
        let two = parent.child(&"build-two".parse().unwrap());
        assert_eq!(one.as_str().len(), 64);
        assert_ne!(one, two);
        let short = Socket::default().child(&"build".parse().unwrap());
        assert_eq!(short.as_str(), "pairmux-build");
    }
}
