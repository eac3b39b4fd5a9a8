//! Which boot of the machine this is. Pids and start times begin again at each.

use std::io::Read;
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};

/// The first digits of the kernel's random id for this boot.
pub fn boot_id() -> Option<u32> {
    static ID: OnceLock<Option<u32>> = OnceLock::new();
    *ID.get_or_init(|| {
        let mut digits = [0; 8];
        let mut file = std::fs::File::open("/proc/sys/kernel/random/boot_id").ok()?;
        file.read_exact(&mut digits).ok()?;
        u32::from_str_radix(str::from_utf8(&digits).ok()?, 16).ok()
    })
}

pub fn boot_time() -> Option<Timestamp> {
    let uptime = std::fs::read_to_string("/proc/uptime").ok()?;
    let seconds: i64 = uptime.split_once('.')?.0.parse().ok()?;
    let uptime = SignedDuration::from_secs(seconds + 1);
    Timestamp::now().checked_sub(uptime).ok()
}
