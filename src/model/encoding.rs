//! Text files as editors save them.

/// A file that is in no encoding that we read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8; save the file as UTF-8")]
pub struct Undecodable {
    pub line: usize,
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark, without any such mark.
pub fn decode_file(bytes: &[u8]) -> Result<String, Undecodable> {
    let after = |text: &str| Undecodable {
        line: text.split('\n').count(),
    };
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        _ => {
            let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
            return match bytes.utf8_chunks().next() {
                Some(chunk) if !chunk.invalid().is_empty() => Err(after(chunk.valid())),
                chunk => Ok(chunk.map_or("", |chunk| chunk.valid()).to_owned()),
            };
        }
    };
    let (units, odd) = rest.as_chunks::<2>();
    let mut text = String::new();
    for character in char::decode_utf16(units.iter().copied().map(unit)) {
        text.push(character.map_err(|_| after(&text))?);
    }
    match odd {
        [] => Ok(text),
        _ => Err(after(&text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding_and_are_dropped() {
        let saved: [&[u8]; 4] = [
            b"a\xc3\xa9",
            b"\xef\xbb\xbfa\xc3\xa9",
            b"\xff\xfea\0\xe9\0",
            b"\xfe\xff\0a\0\xe9",
        ];
        for bytes in saved {
            assert_eq!(decode_file(bytes).as_deref(), Ok("aé"));
        }
    }

    #[test]
    fn another_encoding_is_refused_at_its_line() {
        assert_eq!(decode_file(b"a\nb\xe9\n"), Err(Undecodable { line: 2 }));
        assert_eq!(decode_file(b"\xff\xfe\n\0a"), Err(Undecodable { line: 2 }));
    }
}
