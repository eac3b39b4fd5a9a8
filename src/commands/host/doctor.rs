//! What `doctor` says of the hosts.

use std::time::Instant;

use super::CHECK_TIMEOUT;
use crate::core::Context;
use crate::host::{Greeting, Host, in_parallel};
use crate::model::{Error, ErrorKind, Hint, Result, own_host};

/// One finding for each host. A host that checks itself for a caller leaves its own hosts out.
pub fn findings(context: &Context) -> Vec<Result<(String, Option<Hint>)>> {
    let names = own_host().map_or_else(Host::names, |_| Vec::new());
    let until = Instant::now() + CHECK_TIMEOUT;
    in_parallel(&names, |name| {
        let host = Host::named(name)?;
        let greeting = host.probe(context, until)?;
        require_tmux(&host, &greeting)?;
        Ok((
            format!("{name} answers, with pairmux {}", greeting.version),
            None,
        ))
    })
}

pub(super) fn require_tmux(host: &Host, greeting: &Greeting) -> Result<()> {
    let missing = || {
        Error::new(ErrorKind::Tmux, format!("tmux is missing on {}", host.name))
            .with_hint("install tmux 3.2 or later there, where a non-interactive shell finds it")
    };
    greeting.has_tmux.then_some(()).ok_or_else(missing)
}
