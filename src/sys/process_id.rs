//! Telling one process from any other that has had its pid, even before a reboot.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Process, process, system};

/// Stands for a boot that is known only to have been an earlier one.
const EARLIER_BOOT: u32 = 0;

/// One process, told apart from any later one that gets its pid.
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: i32,
    /// Its start time, in the kernel's units. Linux counts them from each boot.
    pub started: u64,
    /// Missing in the records of earlier releases, and where the start time says enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    boot: Option<u32>,
}

/// An id from an earlier release's record is equal to the same process's id of today.
impl PartialEq for ProcessId {
    fn eq(&self, other: &Self) -> bool {
        let boots = self.boot.zip(other.boot);
        (self.pid, self.started) == (other.pid, other.started)
            && boots.is_none_or(|(own, other)| own == other)
    }
}

impl Process {
    pub fn id(&self) -> ProcessId {
        ProcessId {
            pid: self.pid,
            started: self.started,
            boot: system::boot_id(),
        }
    }
}

impl ProcessId {
    /// The process as it is now, unless it has ended.
    pub fn find(self) -> Option<Process> {
        process(self.pid).filter(|found| found.id() == self)
    }

    /// If this id names no boot and was recorded before the current one, the same id as one that
    /// finds nothing.
    pub fn expired(self, recorded_at: Timestamp) -> Option<Self> {
        let is_old = self.boot.is_none() && recorded_at < system::boot_time()?;
        is_old.then_some(Self {
            boot: Some(EARLIER_BOOT),
            ..self
        })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_pid_and_a_start_time_from_another_boot_find_nothing() {
        let own = process(std::process::id() as i32).unwrap().id();
        let with_boot = |boot| ProcessId { boot, ..own };
        assert!(own.find().is_some() && with_boot(None).find().is_some());
        assert!(with_boot(own.boot.map(|boot| !boot)).find().is_none());
        assert!(with_boot(None).expired(Timestamp::now()).is_none());
        let expired = with_boot(None).expired(Timestamp::UNIX_EPOCH).unwrap();
        assert!(expired.find().is_none());
    }
}
