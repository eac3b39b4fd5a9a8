//! The hosts that the user has added: one file each, beside the settings.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use super::Transport;
use crate::config;
use crate::model::{Error, Name, Result, hex};
use crate::sys;

const EXTENSION: &str = "json";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    pub name: Name,
    pub record: HostRecord,
}

/// What is stored of a host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostRecord {
    #[serde(flatten)]
    pub transport: Transport,
    /// `host add --install` has put a copy of pairmux there, which is preferred to any other.
    #[serde(default)]
    pub installed: bool,
    /// Differs each time that the host is added, so that it then gets a new link.
    #[serde(default)]
    token: String,
}

fn directory() -> anyhow::Result<PathBuf> {
    let settings = config::path().context("there is nowhere to keep hosts: set HOME")?;
    Ok(settings.with_file_name("hosts"))
}

fn file_of(name: &Name) -> anyhow::Result<PathBuf> {
    Ok(directory()?.join(format!("{name}.{EXTENSION}")))
}

impl Host {
    pub fn new(name: Name, transport: Transport, installed: bool) -> Result<Self> {
        let token = hex(&sys::random::<4>().context("cannot get random bytes")?);
        let record = HostRecord {
            transport,
            installed,
            token,
        };
        Ok(Self { name, record })
    }

    /// The names of all hosts, in order.
    pub fn names() -> Vec<Name> {
        let entries = directory().ok().and_then(|dir| dir.read_dir().ok());
        let name = |entry: std::fs::DirEntry| {
            let path =
                Some(entry.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))?;
            path.file_stem()?.to_str()?.parse().ok()
        };
        let mut names = Vec::from_iter(entries.into_iter().flatten().flatten().filter_map(name));
        names.sort();
        names
    }

    pub fn exists(name: &Name) -> bool {
        file_of(name).is_ok_and(|path| path.exists())
    }

    pub fn named(name: &Name) -> Result<Self> {
        let path = file_of(name)?;
        let record = match config::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Error::no_host(name));
            }
            text => text.and_then(|text| Ok(serde_json::from_str(&text)?)),
        };
        let record = record.map_err(|error| {
            Error::bad_args(format!("cannot read {}: {error}", path.display()))
                .with_hint(format!("pairmux host remove {name}   # then add it again"))
        })?;
        let name = name.clone();
        Ok(Self { name, record })
    }

    pub fn save(&self) -> Result<()> {
        let path = file_of(&self.name)?;
        sys::private_dir(&directory()?)?;
        let saved = sys::write_atomically(&path, |file| {
            serde_json::to_writer(&*file, &self.record)?;
            file.write_all(b"\n")
        });
        Ok(saved.with_context(|| format!("cannot write {}", path.display()))?)
    }

    pub fn forget(name: &Name) -> Result<()> {
        let path = file_of(name)?;
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::no_host(name)),
            removed => Ok(removed.with_context(|| format!("cannot remove {}", path.display()))?),
        }
    }
}

/// Does `work` for every item at once, so that one slow host holds up no other.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    /// Each takes a few descriptors, and this many fit under any system's default limit.
    const FEW: usize = 32;
    if items.len() > FEW {
        sys::raise_descriptor_limit();
    }
    let work = &work;
    std::thread::scope(|scope| {
        let start = |item| std::thread::Builder::new().spawn_scoped(scope, move || work(item));
        let threads = Vec::from_iter(items.iter().map(start));
        let results = threads.into_iter().map(|thread| {
            let outcome = thread.context("cannot start a thread")?.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        results.collect()
    })
}
