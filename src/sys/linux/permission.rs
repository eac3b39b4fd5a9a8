//! Which of the kernel's facts we may ask for.
//!
//! Yama writes each refused read of another process's `syscall` or `mem` file to the kernel's log,
//! with the reader's whole command line. That line may hold what `send` types, so such a read is
//! made only when it is known to be allowed.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use super::process;

const CAP_SYS_PTRACE: u32 = 19;

/// Whose memory Yama lets this process read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    Any,
    Descendants,
    Nobody,
}

impl Scope {
    /// `level` is the content of `ptrace_scope`.
    fn at(level: &str, is_privileged: bool) -> Self {
        match (level.trim(), is_privileged) {
            ("0", _) | ("1" | "2", true) => Self::Any,
            ("1", false) => Self::Descendants,
            _ => Self::Nobody,
        }
    }

    /// It is read each time, because a terminal's host outlives changes to the setting.
    fn current() -> Self {
        match fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope") {
            Ok(level) => Self::at(&level, is_privileged()),
            Err(_) if has_no_yama() => Self::Any,
            Err(_) => Self::Nobody,
        }
    }
}

/// A sandbox that hides the kernel's settings says nothing about Yama.
fn has_no_yama() -> bool {
    let settings = Path::new("/proc/sys/kernel");
    settings.join("ostype").exists() && matches!(settings.join("yama").try_exists(), Ok(false))
}

fn is_privileged() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("CapEff:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> CAP_SYS_PTRACE & 1 == 1)
}

/// Whether Yama would let us read the memory and the system calls of `pid`.
pub fn may_debug(pid: i32) -> bool {
    let own = std::process::id() as i32;
    let ancestry = || std::iter::successors(process(pid), |child| process(child.parent));
    shows_waits()
        && match Scope::current() {
            Scope::Any => true,
            Scope::Descendants => ancestry().any(|ancestor| ancestor.parent == own),
            Scope::Nobody => false,
        }
}

/// Whether the kernel says what a thread waits for. `PAIRMUX_EVIDENCE=portable` withholds that, and
/// every other fact that macOS lacks.
pub fn shows_waits() -> bool {
    static IS_PORTABLE: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("PAIRMUX_EVIDENCE").is_some_and(|value| value == "portable")
    });
    !*IS_PORTABLE
}

#[cfg(test)]
mod tests {
    use super::Scope::{self, Any, Descendants, Nobody};

    #[test]
    fn each_level_of_yama_has_its_scope() {
        let scopes = |is_privileged| {
            ["0\n", "1\n", "2\n", "3\n", ""].map(|level| Scope::at(level, is_privileged))
        };
        assert_eq!(scopes(false), [Any, Descendants, Nobody, Nobody, Nobody]);
        assert_eq!(scopes(true), [Any, Any, Any, Nobody, Nobody]);
    }
}
