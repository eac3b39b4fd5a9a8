//! Shell quoting: the one place where text becomes a word of a command line.

use std::borrow::Cow;

/// `word` for a command that people read and POSIX shells run: bare where that is safe.
pub fn quote(word: &str) -> Cow<'_, str> {
    let bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !word.is_empty() && word.bytes().all(bare) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// Any bytes but NUL as one word, which sh, bash, zsh and fish all read the same way.
///
/// Backslashes stay outside the quotes, where fish would treat them as escapes, and no two quotes
/// meet, which zsh's `RC_QUOTES` would turn into one.
pub fn quote_bytes(word: &[u8]) -> Vec<u8> {
    if word.is_empty() {
        return b"\"\"".to_vec();
    }
    let special = |byte: &u8| matches!(byte, b'\'' | b'\\');
    let mut quoted = Vec::with_capacity(word.len() + 2);
    for run in word.chunk_by(|a, b| !special(a) && !special(b)) {
        match run {
            [byte] if special(byte) => quoted.extend([b'\\', *byte]),
            _ => {
                quoted.push(b'\'');
                quoted.extend_from_slice(run);
                quoted.push(b'\'');
            }
        }
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unsafe_words_are_quoted() {
        assert_eq!(quote("a=b,c/d"), "a=b,c/d");
        assert_eq!(quote(""), "''");
        assert_eq!(quote("it's $x"), r"'it'\''s $x'");
    }

    #[test]
    fn quotes_and_backslashes_stay_outside() {
        assert_eq!(quote_bytes(br"a''b\c"), br"'a'\'\''b'\\'c'");
    }
}
