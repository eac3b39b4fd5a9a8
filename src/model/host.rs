//! The `@HOST` at the end of an address, and the name of this machine when it is the host.

use std::sync::OnceLock;

use super::{Error, Name};

static OWN_HOST: OnceLock<Name> = OnceLock::new();

/// Says that this process serves a caller on another machine, who calls this one `name`. From then
/// on, labels and hints are written for that caller.
pub fn set_own_host(name: Name) {
    OWN_HOST.get_or_init(|| name);
}

pub fn own_host() -> Option<&'static Name> {
    OWN_HOST.get()
}

/// The two parts of `TARGET@HOST`, if `address` has that form. A window's id, `@3`, does not.
pub fn split_host(address: &str) -> Option<(&str, Name)> {
    let (target, host) = address.rsplit_once('@')?;
    let is_window_id = target.is_empty() || target.ends_with('/');
    Some((target, host.parse().ok().filter(|_| !is_window_id)?))
}

/// `address` on `host`, whether or not it says so already.
pub fn with_host(address: &str, host: &Name) -> String {
    let suffix = format!("@{host}");
    format!(
        "{}{suffix}",
        address.strip_suffix(&suffix).unwrap_or(address)
    )
}

/// What the caller has to write for something that is called `address` on this machine.
pub fn with_own_host(address: String) -> String {
    match own_host() {
        Some(host) => with_host(&address, host),
        None => address,
    }
}

/// The reverse of [`with_own_host`].
pub fn without_own_host(address: &str) -> &str {
    let own = own_host().and_then(|own| split_host(address).filter(|(_, host)| host == own));
    own.map_or(address, |(target, _)| target)
}

/// Labels and hints as a reader on this machine needs them, such as a supervisor.
pub fn for_reader_here(text: String) -> String {
    match own_host() {
        Some(host) => text
            .replace(&format!(" --host {host}"), "")
            .replace(&format!("@{host}"), ""),
        None => text,
    }
}

impl Error {
    /// For a call that its caller's pairmux has accepted, and this one does not understand.
    pub fn too_old(fault: impl std::fmt::Display) -> Self {
        let (version, host) = (
            env!("CARGO_PKG_VERSION"),
            own_host().map_or("the host", Name::as_str),
        );
        Self::bad_args(format!(
            "pairmux {version} on {host} is too old for this call: {fault}"
        ))
        .with_hint("upgrade it there, or repeat its `pairmux host add` with --install")
    }

    pub fn no_host(name: &Name) -> Self {
        Self::bad_args(format!("no host is called {name}")).with_hint("pairmux host ls")
    }
}

#[test]
fn only_a_name_after_a_target_is_a_host() {
    let parts = |text| split_host(text).map(|(target, host)| format!("{target} on {host}"));
    assert_eq!(parts("w/t@gpu-1").unwrap(), "w/t on gpu-1");
    assert_eq!(parts("@3@gpu").unwrap(), "@3 on gpu");
    assert_eq!(parts("me@box@gpu").unwrap(), "me@box on gpu");
    for text in ["t", "@3", "w/@3", "t@", "me@box: ~", "t@a.b"] {
        assert_eq!(parts(text), None, "{text}");
    }
}
