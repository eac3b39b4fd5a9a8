//! `.events/removed.jsonl`: the terminals that were pruned or replaced, for whoever resumes
//! `events` afterwards. It is kept only once `events` has been called, and holds no output or text.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Store, json_lines};
use crate::model::Name;
use crate::sys::private_file;

const FILE: &str = "removed.jsonl";

/// A terminal whose journal was about to go, and how much that journal had to tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Removal {
    pub at: Timestamp,
    /// The [`Store::key`] of its layer.
    pub layer: String,
    pub name: String,
    pub created_at: Timestamp,
    #[serde(flatten)]
    pub extent: Extent,
}

/// How far the files from which a terminal's events are made have got.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Extent {
    pub life: u32,
    /// Where the last command or note ends in the index.
    pub news: u64,
    pub turns: u64,
}

impl super::Journal {
    pub fn extent(&self, life: u32) -> Extent {
        Extent {
            life,
            news: self.index().end_of_news().unwrap_or(u64::MAX),
            turns: self.turns_len(),
        }
    }
}

impl Store {
    /// The directory that the readers of events share, in every layer.
    pub fn events_dir(&self) -> PathBuf {
        self.root().join(".events")
    }

    /// Must be called before the journal of `name` is deleted or set aside. It may fail silently,
    /// since a full disk must not stop `prune`. Readers then notice only that the journal is gone.
    pub fn announce_removal(&self, name: &Name) {
        let journal = self.journal(name);
        let Some(meta) = self.events_dir().exists().then(|| journal.meta()).flatten() else {
            return;
        };
        let removal = Removal {
            at: Timestamp::now(),
            layer: self.key().into(),
            name: name.to_string(),
            created_at: meta.created_at,
            extent: journal.extent(meta.life),
        };
        // The first newline ends any line that a full disk has torn.
        let line = format!(
            "\n{}\n",
            serde_json::to_string(&removal).unwrap_or_default()
        );
        let file = private_file()
            .append(true)
            .open(self.events_dir().join(FILE));
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    /// Where the next removal will be written.
    pub fn removals_len(&self) -> u64 {
        let file = self.events_dir().join(FILE).metadata();
        file.map_or(0, |found| found.len())
    }

    /// The removals from that position on, each with the position after it.
    pub fn removals_since(&self, position: u64) -> Vec<(u64, Removal)> {
        json_lines(File::open(self.events_dir().join(FILE)), position).collect()
    }
}
