//! Files that are private to their owner, and files that change in one step.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;

use anyhow::Context as _;
use tempfile::{NamedTempFile, TempPath};

/// Options that open a file for writing, creating it for its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Creates a directory, and any missing parents, for their owner alone.
pub fn private_dir(path: &Path) -> anyhow::Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces a file's content without emptying it first: that would make ext4 flush the file when
/// it is closed, and would need a new block on a full disk.
pub fn overwrite(file: &File, content: &[u8]) -> io::Result<()> {
    file.write_all_at(content, 0)?;
    let len = content.len() as u64;
    if file.metadata()?.len() > len {
        file.set_len(len)?;
    }
    Ok(())
}

/// Creates or replaces the file at `path`, so that no reader ever sees half of it. The file is
/// private unless `fill` changes its permissions.
pub fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let dir = path.parent().filter(|dir| !dir.as_os_str().is_empty());
    Ok(stage_file(dir.unwrap_or(Path::new(".")), fill)?.persist(path)?)
}

/// The first half of [`write_atomically`]: a complete temporary file in `dir`, ready to be renamed.
pub fn stage_file(
    dir: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<TempPath> {
    // The temporary file's random name would only confuse a message.
    let unnamed = |error: io::Error| {
        error
            .raw_os_error()
            .map_or(error.kind().into(), io::Error::from_raw_os_error)
    };
    let mut staged = NamedTempFile::new_in(dir).map_err(unnamed)?;
    fill(staged.as_file_mut())?;
    Ok(staged.into_temp_path())
}
