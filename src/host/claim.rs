//! The host's record of the calls that have begun, which is why none begins twice.
//!
//! A worker claims its call by binding a socket that is named after the call's id. Only one can do
//! so. A later attempt finds the worker there, or else a dead socket, which shows that the call did
//! begin.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;

use crate::core::Context;
use crate::model::{Result, hex};
use crate::sys;

const PREFIX: &str = "call.";
/// A caller lets its call begin for at most this long after its first attempt.
pub const BEGIN_WITHIN: Duration = Duration::from_secs(3600);
/// So a dead claim that is this old protects nothing.
const KEEP_FOR: Duration = Duration::from_secs(86_400);

pub struct Claims(PathBuf);

impl Claims {
    pub fn open() -> Result<Self> {
        let context = Context::from_environment(None)?;
        Ok(Self(context.endpoint.runtime.directory()?.into()))
    }

    pub fn socket(&self, id: u64) -> PathBuf {
        self.0.join(format!("{PREFIX}{id:016x}"))
    }

    /// A value that lasts only as long as the claims do. After a reboot, or on another machine that
    /// has taken the host's name, a claim that is missing proves nothing.
    pub fn epoch(&self) -> Result<String> {
        let path = self.0.join("epoch");
        let read_or_make = || -> io::Result<String> {
            if !path.exists() {
                let token = hex(&sys::random::<8>()?);
                let staged = sys::stage_file(&self.0, |file| file.write_all(token.as_bytes()))?;
                // If another server has got there first, its value counts.
                let _ = staged.persist_noclobber(&path);
            }
            let boot = sys::boot_id().unwrap_or_default();
            Ok(format!("{}-{boot:x}", std::fs::read_to_string(&path)?))
        };
        Ok(read_or_make().with_context(|| format!("cannot write {}", path.display()))?)
    }

    /// Removes the old claims that workers have left.
    pub fn sweep(&self) {
        let is_old = |path: &Path| {
            let made = path.metadata().and_then(|metadata| metadata.modified());
            made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > KEEP_FOR))
        };
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            let is_claim = entry.file_name().to_string_lossy().starts_with(PREFIX);
            if is_claim && is_old(&entry.path()) && sys::connect(&entry.path()).is_err() {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
