//! `PAIRMUX_LOG`: a trace of the evidence behind each verdict.
//!
//! Nothing that was typed, and no text from a screen, may be passed to it.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::OnceLock;

/// Adds a line to the trace, if there is one. Otherwise `line` is not called.
pub fn trace(line: impl FnOnce() -> String) {
    static DESTINATION: OnceLock<Option<File>> = OnceLock::new();
    if let Some(mut file) = DESTINATION.get_or_init(open).as_ref() {
        let (now, pid) = (jiff::Timestamp::now(), std::process::id());
        let _ = file.write_all(format!("{now:.3} [{pid}] {}\n", line()).as_bytes());
    }
}

/// A value with a slash names a file to append to. Any other but `0` means standard error.
fn open() -> Option<File> {
    let value =
        std::env::var_os("PAIRMUX_LOG").filter(|value| !value.is_empty() && value != "0")?;
    match value.as_encoded_bytes().contains(&b'/') {
        true => super::private_file().append(true).open(value).ok(),
        false => Some(std::io::stderr().as_fd().try_clone_to_owned().ok()?.into()),
    }
}
