//! Names for sessions and windows.

use std::ffi::OsString;

use crate::model::{Error, Hint, ObjectKind, Result, TmuxObject};
use crate::tmux::{Script, ServerSnapshot};

/// Far more than a status line shows, and well within tmux's limit for one call.
const MAX_NAME: usize = 1000;

/// A session's or a window's name, escaped for tmux. A name is refused if tmux would change it, or
/// if it could not be used as an address.
pub fn checked_name(name: &str, kind: ObjectKind) -> Result<OsString> {
    let is_id = name
        .strip_prefix(['$', '@', '%'])
        .is_some_and(|rest| rest.parse::<u64>().is_ok());
    let fault = if name.is_empty() || name.len() > MAX_NAME {
        format!("it must be from 1 to {MAX_NAME} bytes long")
    } else if name.contains(char::is_control) || name.contains('\\') {
        "tmux would rewrite its backslashes and control characters".into()
    } else if kind == ObjectKind::Session && name.contains(['.', ':']) {
        "tmux would turn each . and : in it into _".into()
    } else if is_id {
        "it would be taken for an id".into()
    } else {
        return Ok(Script::literal(name.as_bytes(), b"#"));
    };
    let message = format!("that is not a valid name for a {kind}: {fault}");
    Err(Error::bad_args(message).with_hint("choose another name"))
}

/// A warning if tmux has stored a different name from the one that it was given.
pub fn name_warning(snapshot: &ServerSnapshot, target: &TmuxObject, wanted: &str) -> Option<Hint> {
    let info = snapshot.panes.iter().find(|info| info.is_in(target))?;
    let actual = match target.kind {
        ObjectKind::Session => &info.session_name,
        _ => &info.window_name,
    };
    (actual != wanted)
        .then(|| format!("tmux calls {} {actual:?}, not {wanted:?}", target.id).into())
}
