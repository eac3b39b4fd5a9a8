//! `packaging/release.py` on the binary under test, and each package in the hands of its own tool.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{CHECKOUT, VERSION, platform, publish, refuses, serve, succeeds};
use crate::support::{self, Sandbox};

/// It runs in the tests' own environment, where cargo has its sources.
fn release(folder: &Path) -> Command {
    let mut command = Command::new(format!("{CHECKOUT}/packaging/release.py"));
    command
        .arg("--output")
        .arg(folder)
        .env_remove("PAIRMUX_RELEASE_URL");
    command
}

fn file_ending(folder: &Path, end: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .find(|path| path.to_str().unwrap().ends_with(end))
        .unwrap()
}

#[track_caller]
fn assert_works(sandbox: &Sandbox, binary: &Path) {
    assert!(
        fs::read(binary).unwrap() == fs::read(support::binary()).unwrap(),
        "{binary:?} has other bytes"
    );
    let printed = succeeds(sandbox.command(binary).args([
        "run",
        "t",
        "echo $((6 * 7))",
        "--create",
        "--check",
    ]));
    assert!(printed.contains("\n42\n"), "{printed}");
    succeeds(sandbox.command(binary).args(["kill", "t"]));
}

#[test]
fn every_package_holds_the_same_working_binary() {
    let sandbox = Sandbox::new();
    let dist = sandbox.root.join("dist");
    let url = serve(&dist);
    succeeds(release(&dist).args(["--binary", &support::binary(), "--url", &url]));
    let sh = |script: &str| succeeds(sandbox.command("sh").args(["-ec", script]));

    sh(&format!("curl -fsS {url}/install.sh | sh"));
    assert_works(&sandbox, &sandbox.home.join(".local/bin/pairmux"));

    let notices = sh(&format!(
        "tar -xzOf ../dist/*.gz pairmux-rs-{VERSION}-{}/NOTICES",
        platform()
    ));
    for embedded in [
        "\nvte ",
        "\nrmcp ",
        "Bitstream Vera",
        "The Rust standard library",
    ] {
        assert!(notices.contains(embedded), "{embedded}");
    }
    assert!(!notices.contains("\nproptest ") && !notices.contains("\nserde_derive "));

    let venv = sandbox.root.join("venv");
    succeeds(Command::new("python3").args(["-m", "venv"]).arg(&venv));
    sh("../venv/bin/pip install --no-index --disable-pip-version-check ../dist/*.whl");
    assert_works(&sandbox, &venv.join("bin/pairmux"));

    if cfg!(target_os = "linux") {
        assert!(sh("dpkg-deb --field ../dist/*.deb Depends").starts_with("tmux (>= 3.2)"));
        sh("dpkg-deb --extract ../dist/*.deb deb");
        assert_works(&sandbox, &sandbox.cwd.join("deb/usr/bin/pairmux"));
        assert!(sh("rpm -qp --requires ../dist/*.rpm").contains("tmux >= 3.2"));
        let digest = sh(&format!("sha256sum <'{}'", support::binary()));
        assert!(
            sh("rpm -qp --dump ../dist/*.rpm").contains(&format!("{} 0100755 root", &digest[..64]))
        );
        for listing in [
            sh("dpkg-deb --contents ../dist/*.deb"),
            sh("rpm -qpl ../dist/*.rpm"),
        ] {
            for file in [
                "man1/pairmux.1.gz",
                "completions/pairmux\n",
                "/_pairmux",
                "pairmux.fish",
                "NOTICES",
            ] {
                assert!(listing.contains(file), "no {file} in {listing}");
            }
        }
    }
}

#[test]
fn the_index_covers_the_archives_of_every_platform() {
    let sandbox = Sandbox::new();
    let own = publish(&sandbox, VERSION, "true");
    let dist = own.parent().unwrap();
    let other = format!("pairmux-rs-{VERSION}-macos-x86_64.tar.gz");
    fs::write(dist.join(&other), "abc").unwrap();
    succeeds(release(dist).args([
        "--index-only",
        "--url",
        "https://example.invalid/v{version}/",
    ]));

    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let formula = fs::read_to_string(file_ending(dist, ".rb")).unwrap();
    let source =
        format!("url \"https://example.invalid/v{VERSION}/{other}\"\n      sha256 \"{digest}\"");
    assert!(
        formula.contains(&source) && formula.contains(&platform()),
        "{formula}"
    );
    let sums = fs::read_to_string(dist.join("SHA256SUMS")).unwrap();
    assert!(
        sums.contains(&format!("{digest}  {other}\n")) && sums.contains("  install.ps1\n"),
        "{sums}"
    );
}

#[test]
fn a_release_that_would_be_wrong_is_not_made() {
    let sandbox = Sandbox::new();
    let dist = sandbox.root.join("dist");
    sandbox.stub("old", "echo 0.5.2");
    refuses(
        release(&dist)
            .arg("--binary")
            .arg(sandbox.root.join("bin/old")),
        "is version '0.5.2'",
    );
    refuses(
        release(&dist).args(["--index-only", "--url", "https://example.invalid/it's"]),
        "is not the URL",
    );
    refuses(release(&dist).arg("--index-only"), "has no archive");
    assert!(!dist.exists());
}
