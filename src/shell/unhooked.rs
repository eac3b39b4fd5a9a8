//! Shells that we have no hooks for. `run` types a command there, and after it a `printf` of `$?`.

use std::path::Path;

/// Those that are known to understand that line.
const WITH_STATUS: [&str; 5] = ["csh", "tcsh", "rbash", "lksh", "osh"];
/// Those that are known not to.
const OTHER_LANGUAGES: [&str; 9] = [
    "nu", "elvish", "xonsh", "pwsh", "ion", "murex", "ysh", "rc", "es",
];

fn is_among(names: &[&str], program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    names.contains(&name.trim_start_matches('-'))
}

/// Whether `run` is known to work in this shell, with hooks or without.
pub fn takes_commands(program: &Path) -> bool {
    super::Dialect::of(program).is_some() || is_among(&WITH_STATUS, program)
}

/// Whether `run` is known not to work in it.
pub fn is_another_language(program: &Path) -> bool {
    is_among(&OTHER_LANGUAGES, program)
}
