//! Handing a command to a shell without our hooks or our files: one behind ssh, in a container,
//! or of a kind that we do not know. Everything has to go through its terminal.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::delivery::{evaluable, shown};
use crate::model::quote_bytes;

/// Short enough for the line buffer of any tty in canonical mode.
const LINE_LEN: usize = 512;

/// The empty script, which lets a shell that is ready for one go back to its prompt.
pub const RELEASE: &[u8] = b"\n";

/// The two things to type at a POSIX shell. The first line starts a loop that reads without the
/// line editor and says when it is ready; the script then goes to that loop, as printable ASCII.
pub struct Exchange {
    pub opening: Vec<u8>,
    pub script: Vec<u8>,
}

/// The `printf` that prints a mark. `fields` may hold a `%d`.
fn print_mark(fields: &str, token: &str, id: u64) -> String {
    format!(r"printf '\033]7779;{fields};pm={token}.0.{id}\007'")
}

impl Exchange {
    /// `prompt` is the shell's current prompt, on a screen `columns` wide.
    pub fn new(command: &[u8], token: &str, id: u64, prompt: &str, columns: usize) -> Self {
        Self::marked_by(command, token, id, (prompt, columns), str::to_owned)
    }

    /// The same with marks in another form: `recast` rewrites the shell code that prints them.
    pub fn marked_by(
        command: &[u8],
        token: &str,
        id: u64,
        (prompt, columns): (&str, usize),
        recast: impl Fn(&str) -> String,
    ) -> Self {
        let opening = format!(
            " __pm_s=$? __pm_c=; stty -echo 2>/dev/null; {}; while IFS= read -r __pm_l && \
             [ -n \"$__pm_l\" ]; do __pm_c=$__pm_c$__pm_l; done; stty echo 2>/dev/null; \
             eval \"$(printf %b \"$__pm_c\")\"\r",
            recast(&print_mark("ready", token, id))
        );
        let rows = (prompt.width() + opening.len() - 2) / columns + 1;
        let script = [
            // Erasing from a screen's very first cell would make tmux keep it all as scrollback.
            format!(r"printf '\033[{rows}A\r \033[J\r%s\n' ").as_bytes(),
            &quote_bytes(format!("{prompt}{}", shown(command)).as_bytes()),
            format!("\n__pm_t=pm={token}.0.{id} __pm_c=").as_bytes(),
            &quote_bytes(&evaluable(command)),
            b"\n",
            &super::without_comments(&recast(include_str!("shims/nested.sh"))),
        ]
        .concat();
        Self {
            opening: opening.into_bytes(),
            script: in_lines(&script),
        }
    }
}

/// `script` as `printf %b` reads it, in lines, with an empty one after the last.
fn in_lines(script: &[u8]) -> Vec<u8> {
    let mut escaped = String::with_capacity(script.len());
    for &byte in script {
        match byte {
            // At the start of a line, ssh takes `~` for itself.
            b' '..=b'}' if byte != b'\\' => escaped.push(byte.into()),
            _ => drop(write!(escaped, "\\0{byte:03o}")),
        }
    }
    let lines = escaped.as_bytes().chunks(LINE_LEN).chain([&b""[..]]);
    lines.flat_map(|line| [line, b"\r"].concat()).collect()
}

/// The line to type at a shell of an unknown kind, if `command` can be typed safely.
pub fn with_sentinel(command: &[u8], token: &str, id: u64) -> Option<Vec<u8>> {
    let command = command.trim_ascii();
    let altered = |byte: &u8| byte.is_ascii_control() || b"!#".contains(byte);
    if command.len() > LINE_LEN || command.iter().any(altered) {
        return None;
    }
    let is_ended = matches!(command, [.., before, b';' | b'&'] if *before != b'\\');
    let begin = format!("{}; ", print_mark("begin", token, id));
    let separator = if is_ended { "" } else { ";" };
    let end = format!("{separator} {} $?\r", print_mark("p;%d", token, id));
    Some([begin.as_bytes(), command, end.as_bytes()].concat())
}
