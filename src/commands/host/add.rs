//! `host add`.

use std::time::Instant;

use super::doctor::require_tmux;
use super::{CHECK_TIMEOUT, HostRow, HostsReply};
use crate::commands::Request;
use crate::core::Context;
use crate::host::{Host, Transport, install};
use crate::model::{Error, ErrorKind, Name, Result};
use crate::reply::{Reply, Status};

/// Name another machine, so that NAME@HOST and --host reach it
///
/// It needs pairmux and tmux. Nothing is stored unless the connection works.
#[derive(clap::Args)]
pub struct AddHost {
    /// What to call it: lowercase letters, digits, - and _
    #[arg(value_name = "HOST")]
    name: String,
    /// Reach it with your own ssh and its configuration
    #[arg(long, value_name = "DEST")]
    ssh: Option<String>,
    /// Reach it with a command that takes ours as arguments, such as 'docker exec -i box'
    #[arg(long, value_name = "CMD")]
    exec: Option<String>,
    /// Copy this binary there, if the system and the processor match
    #[arg(long)]
    install: bool,
}

impl Request for AddHost {
    type Body = HostsReply;

    fn execute(self, context: &Context) -> Result<Reply<HostsReply>> {
        let (name, transport) = (Name::of_host(&self.name)?, self.transport()?);
        let earlier = Host::exists(&name)
            .then(|| Host::named(&name))
            .transpose()?;
        if earlier
            .as_ref()
            .is_some_and(|host| host.record.transport != transport)
        {
            let remove = context.hints.command(["host", "remove", name.as_str()]);
            let message = format!("{name} is already the name of another host");
            return Err(Error::new(ErrorKind::Exists, message).with_hint(remove));
        }
        let was_installed = earlier.as_ref().is_some_and(|host| host.record.installed);
        let host = Host::new(name, transport, self.install || was_installed)?;
        if self.install {
            install(&host)?;
        }
        let greeting = host.probe(context, Instant::now() + CHECK_TIMEOUT)?;
        host.save()?;
        let next = match require_tmux(&host, &greeting) {
            Err(error) => format!("{error}; install it there").into(),
            Ok(()) => {
                let terminal = format!("t@{}", host.name);
                context
                    .hints
                    .command(["run", &terminal, "hostname", "--create"])
            }
        };
        let hosts = vec![HostRow::new(self.name, Some(&host), Ok(greeting))];
        Ok(Reply::new(Status::Created, HostsReply { hosts }).with_next([next]))
    }
}

impl AddHost {
    fn transport(&self) -> Result<Transport> {
        match (
            self.ssh.as_deref().map(str::trim),
            self.exec.as_deref().map(str::trim),
        ) {
            (Some(destination), None)
                if destination.starts_with('-') || destination.contains(char::is_whitespace) =>
            {
                Err(
                    Error::bad_args(format!("{destination:?} is not a destination of ssh"))
                        .with_hint(
                            "put options in ~/.ssh/config, or give the whole ssh command to --exec",
                        ),
                )
            }
            (Some(destination), None) if !destination.is_empty() => {
                Ok(Transport::Ssh(destination.into()))
            }
            (None, Some(command)) if !command.is_empty() => Ok(Transport::Exec(command.into())),
            _ => Err(Error::usage("give either --ssh or --exec")),
        }
    }
}
