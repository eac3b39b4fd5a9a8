//! Other people's text, made safe to print to a terminal.

use std::borrow::Cow;

/// `text` with an escape, such as `\u{1b}`, for each character that could hide or move other text.
pub fn defused(text: &str) -> Cow<'_, str> {
    let steers = |&(at, character): &(usize, char)| match character {
        '\n' | '\t' => false,
        '\r' => !text[at..].starts_with("\r\n"),
        // These change the direction of the text around them.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        other => other.is_control(),
    };
    let (mut safe, mut copied) = (String::new(), 0);
    for (at, character) in text.char_indices().filter(steers) {
        safe.push_str(&text[copied..at]);
        safe.extend(character.escape_default());
        copied = at + character.len_utf8();
    }
    if copied == 0 {
        text.into()
    } else {
        (safe + &text[copied..]).into()
    }
}

#[test]
fn only_what_steers_a_terminal_is_escaped() {
    assert_eq!(
        defused("a\x1b[2K\rb\u{9b}\u{202e}"),
        r"a\u{1b}[2K\rb\u{9b}\u{202e}"
    );
    assert_eq!(defused("é\tb\r\nc\n"), "é\tb\r\nc\n");
}
