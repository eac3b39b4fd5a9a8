//! Links the release binary statically, at a fixed address, on Linux with glibc.
//!
//! Starting the process is most of what a call costs, and two small processes stand behind every
//! terminal. Without the dynamic loader and without relocations, a start takes about half the time
//! and far less private memory. `-C target-feature=+crt-static` also links statically, but only a
//! cargo configuration can ask for it, and `cargo install --git` reads none from the package.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that the standard library asks the linker for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=PAIRMUX_LINK_DYNAMIC");
    if !wanted() {
        return Ok(());
    }
    let Some(archives) = ARCHIVES.into_iter().map(locate).collect::<Option<Vec<_>>>() else {
        println!("cargo::warning=no static C library here: pairmux will start more slowly");
        return Ok(());
    };
    // A linker script under each shared library's name leads the linker to the archives instead.
    let scripts = PathBuf::from(variable("OUT_DIR"));
    for library in SHARED {
        let script = format!("GROUP({})\n", archives.join(" "));
        fs::write(scripts.join(format!("lib{library}.so")), script)?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", scripts.display());
    println!("cargo::rustc-link-arg-bins=-static");
    println!("cargo::rustc-link-arg-bins=-no-pie");
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn wanted() -> bool {
    variable("PROFILE") == "release"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && variable("PAIRMUX_LINK_DYNAMIC").is_empty()
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
}

/// The quoted path of an archive, if the C compiler knows it.
fn locate(archive: &str) -> Option<String> {
    let found = Command::new("cc")
        .arg(format!("-print-file-name={archive}"))
        .output()
        .ok()?;
    let path = String::from_utf8(found.stdout).ok()?;
    let path = path.trim();
    Path::new(path).is_absolute().then(|| format!("\"{path}\""))
}
