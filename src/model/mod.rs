//! The values that every other module shares: addresses, names, durations, keys, sizes and errors.
//! Whatever a user writes is checked once, here, when it is parsed.

mod address;
mod duration;
mod encoding;
mod error;
mod hint;
mod host;
mod key;
mod mouse;
mod name;
mod pattern;
mod quote;
mod size;
mod text;
mod url;

pub use address::{Address, Leaf, MAX_DEPTH, ObjectKind, PaneId, TmuxObject};
pub use duration::{Age, Span};
pub use encoding::decode_file;
pub use error::{Delivery, Error, ErrorKind, Result};
pub use hint::{Hint, Hints};
pub use host::{
    for_reader_here, own_host, set_own_host, split_host, with_host, with_own_host, without_own_host,
};
pub use key::{CursorKeys, Key};
pub use mouse::{MouseAction, MouseEncoding, Point, ScrollDirection};
pub use name::{InvalidName, Name, Socket};
pub use pattern::compile_pattern;
pub use quote::{quote, quote_bytes};
pub use size::{Size, human_bytes};
pub use text::Text;
pub use url::HttpUrl;

use sha2::{Digest, Sha256};

/// For `skip_serializing_if`: replies and records leave out what is empty.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The SHA-256 of `data`, in lowercase hex.
pub fn sha256_hex(data: &[u8]) -> String {
    hex(&Sha256::digest(data))
}

/// `bytes` in lowercase hex.
pub fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles
        .filter_map(|nibble| char::from_digit(nibble.into(), 16))
        .collect()
}

/// FNV-1a: a quick hash that, unlike the standard library's, is the same in every release.
pub fn fingerprint(data: &[u8]) -> u64 {
    data.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// Lets a type that parses from a string be read from JSON, and described as a string in schemas.
macro_rules! json_string {
    ($type:ident) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" })
            }
        }
    };
}
pub(crate) use json_string;
