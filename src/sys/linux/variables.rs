//! Reading the global variables that another program exports. This needs the right to debug it.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::{Mutex, PoisonError};

use elf::ElfStream;
use elf::endian::NativeEndian;

use super::permission::may_debug;

/// An executable's device and inode, the names that were looked up in it, and what was found.
type SymbolLookup = ((u64, u64), &'static [&'static str], Option<Vec<u64>>);

/// The values of some `int` variables of a process. `None` if any of them cannot be read.
pub fn exported_integers(pid: i32, names: &'static [&'static str]) -> Option<Vec<i32>> {
    let memory = may_debug(pid).then(|| File::open(format!("/proc/{pid}/mem")).ok())??;
    let entry = entry_point(pid)?;
    let read = |distance: u64| {
        let mut bytes = [0; 4];
        memory
            .read_exact_at(&mut bytes, entry.wrapping_add(distance))
            .ok()?;
        Some(i32::from_ne_bytes(bytes))
    };
    distances(pid, names)?.into_iter().map(read).collect()
}

/// The address at which the process's executable began to run.
fn entry_point(pid: i32) -> Option<u64> {
    let vector = fs::read(format!("/proc/{pid}/auxv")).ok()?;
    let mut pairs = vector.as_chunks().0.chunks_exact(2);
    let entry = pairs.find(|pair| u64::from_ne_bytes(pair[0]) == libc::AT_ENTRY)?;
    Some(u64::from_ne_bytes(entry[1]))
}

/// How far each variable lies from the entry point. A listing asks about many copies of one shell.
fn distances(pid: i32, names: &'static [&'static str]) -> Option<Vec<u64>> {
    static KNOWN: Mutex<Vec<SymbolLookup>> = Mutex::new(Vec::new());
    let file = File::open(format!("/proc/{pid}/exe")).ok()?;
    let id = file.metadata().map(|file| (file.dev(), file.ino())).ok()?;
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., distances)) = known.iter().find(|each| each.0 == id && each.1 == names) {
        return distances.clone();
    }
    let distances = look_up(file, names);
    known.push((id, names, distances.clone()));
    distances
}

fn look_up(file: File, names: &[&str]) -> Option<Vec<u64>> {
    let mut executable = ElfStream::<NativeEndian, _>::open_stream(file).ok()?;
    let entry = executable.ehdr.e_entry;
    let (symbols, strings) = executable.dynamic_symbol_table().ok()??;
    let distance = |name: &&str| {
        let mut integers = symbols.iter().filter(|symbol| symbol.st_size == 4);
        let found = integers.find(|symbol| strings.get(symbol.st_name as usize).ok() == Some(name));
        Some(found?.st_value.wrapping_sub(entry))
    };
    names.iter().map(distance).collect()
}
