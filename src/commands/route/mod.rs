//! Which machine a call is for. This is decided here, for the command line and for MCP alike.
//!
//! A command needs no code for hosts. Its addresses are found by the names of its arguments, the
//! call is sent as it was given, and the host runs it as its own command line would. The few
//! commands that also act on this machine, or join the replies of several, say so in the registry.

mod far_reply;
mod forward;
mod invocation;
mod parts;

pub use far_reply::FarReply;
pub use forward::Listener;
pub use invocation::Invocation;
pub use parts::Parts;

use super::{Call, Printed, ToolOutput};
use crate::core::Context;
use crate::host::worker::far_caller;
use crate::host::{Form, Host};
use crate::model::{Error, Name, Result, Span, split_host};
use crate::reply::AnyReply;
use crate::task::ShowProgress;

/// Arguments that name what a call acts on. Without a host, such a name means this machine.
const TARGETS: [&str; 6] = [
    "terminal",
    "terminals",
    "more_terminals",
    "target",
    "supervisor",
    "worker",
];
/// Arguments that may have a host too, and without one go wherever the rest of the call goes.
const FOLLOWERS: [&str; 4] = ["pane", "window", "session", "branch"];
const ALL_HOSTS: &str = "all_hosts";

/// Does a call that is not only for this machine, in place of just forwarding it.
pub type Gather = fn(&Routed, &Context) -> Result<Box<dyn AnyReply>>;
pub type FromShell = fn(&Routed, &Call<'_>) -> Result<Printed>;

/// What the registry says of a command on other hosts.
#[derive(Clone, Copy)]
pub struct Routing {
    /// Its argument `name` is an address too: that of what it makes.
    pub makes_name: bool,
    /// The argument for which `-` means standard input.
    pub input: Option<&'static str>,
    /// The default of a `--timeout` that covers the whole call.
    pub timeout: Option<Span>,
    pub gather: Option<Gather>,
    /// On the command line, this comes before `gather`.
    pub from_shell: Option<FromShell>,
}

/// A call that involves a host.
pub struct Routed {
    /// As the caller gave it.
    pub whole: Invocation,
    /// What each machine is to do. `None` is this one.
    pub parts: Vec<(Option<Host>, Invocation)>,
}

impl Routing {
    pub const PLAIN: Self = Self {
        makes_name: false,
        input: None,
        timeout: None,
        gather: None,
        from_shell: None,
    };

    fn is_address(&self, argument: &str) -> bool {
        TARGETS.contains(&argument)
            || FOLLOWERS.contains(&argument)
            || (self.makes_name && argument == "name")
    }
}

/// An address without its host, and that host. After an `@`, only a name that has been added is a
/// host, since a window or a branch may be called `me@box`.
fn locate(address: &str) -> (&str, Option<Name>) {
    match split_host(address.trim()).filter(|(_, host)| Host::exists(host)) {
        Some((target, host)) => (target, Some(host)),
        None => (address, None),
    }
}

/// `None` for a call that is only for this machine. `named` is the value of `--host`.
pub fn route(call: &Invocation, named: Option<&str>) -> Result<Option<Routed>> {
    let named = named.map(Name::of_host).transpose()?;
    let Some(routing) = call.command.routing.filter(|_| far_caller().is_none()) else {
        let refusal = || Error::usage(format!("{} acts only on this machine", call.words));
        return named.map_or(Ok(None), |_| Err(refusal()));
    };
    let mut machines = Vec::from_iter(named.clone().map(Some));
    for (argument, address) in call.addresses(|argument| routing.is_address(argument)) {
        let machine = locate(&address).1.or(named.clone());
        if (machine.is_some() || TARGETS.contains(&argument)) && !machines.contains(&machine) {
            machines.push(machine);
        }
    }
    let names_host = machines.iter().any(Option::is_some);
    if call.has(ALL_HOSTS) {
        if names_host {
            return Err(Error::usage("--all-hosts excludes --host and NAME@HOST"));
        }
        machines = std::iter::once(None)
            .chain(Host::names().into_iter().map(Some))
            .collect();
    } else if !names_host {
        return Ok(None);
    } else if named.is_some() && machines.len() > 1 {
        return Err(Error::usage("--host and an address name different hosts"));
    }
    let part = |machine: &Option<Name>| {
        let mut part = call.clone().without(ALL_HOSTS);
        part.edit_addresses(
            |argument| routing.is_address(argument),
            |argument, address| {
                let (target, host) = locate(address);
                let follows =
                    named.is_some() || call.has(ALL_HOSTS) || !TARGETS.contains(&argument);
                (host == *machine || (host.is_none() && follows)).then(|| target.into())
            },
        );
        Ok((machine.as_ref().map(Host::named).transpose()?, part))
    };
    Ok(Some(Routed {
        parts: machines.iter().map(part).collect::<Result<_>>()?,
        whole: call.clone(),
    }))
}

impl Routed {
    pub fn run_from_shell(&self, call: &Call<'_>) -> Result<Printed> {
        let routing = self.whole.routing();
        match (routing.from_shell, routing.gather) {
            (Some(run), _) => run(self, call),
            (None, Some(gather)) => gather(self, call.context).map(Printed::Reply),
            (None, None) => Ok(self.forward(call.context, Listener::shell(call))?.into()),
        }
    }

    pub fn run_as_tool(&self, context: &Context, progress: ShowProgress<'_>) -> Result<ToolOutput> {
        if let Some(gather) = self.whole.routing().gather {
            let reply = gather(self, context)?;
            return Ok(ToolOutput { reply, png: None });
        }
        let listener = Listener {
            progress,
            ..Listener::NONE
        };
        let mut reply = self.forward(context, listener)?;
        Ok(ToolOutput {
            png: reply.png.take(),
            reply: Box::new(reply),
        })
    }

    /// Chooses the form of the replies, which is otherwise JSON.
    pub fn reply_in(&mut self, form: Form) {
        self.whole.form = form;
        self.parts.iter_mut().for_each(|(_, part)| part.form = form);
    }

    pub fn covers_all_hosts(&self) -> bool {
        self.whole.has(ALL_HOSTS)
    }

    /// The one host that the call is for, and the call as that host gets it.
    pub fn only_part(&self) -> Result<(&Host, &Invocation)> {
        match &self.parts[..] {
            [(Some(host), part)] => Ok((host, part)),
            _ => Err(Error::bad_args(format!(
                "{} acts on one machine at a time",
                self.whole.words
            ))
            .with_hint("give every name the same @HOST, or make a call for each machine")),
        }
    }

    pub fn forward(&self, context: &Context, listener: Listener<'_>) -> Result<FarReply> {
        let (host, part) = self.only_part()?;
        part.forward(host, context, part.patience(), listener)
    }
}

#[test]
fn every_argument_that_takes_a_terminal_is_known_as_an_address() {
    for (words, command) in super::registry::all_commands() {
        let (definition, Some(routing)) = (command.definition(), command.routing) else {
            continue;
        };
        let first = definition.get_positionals().next();
        let placeholder = first.and_then(|arg| Some(arg.get_value_names()?[0].as_str()));
        if let (Some(arg), Some("NAME" | "TARGET" | "PANE" | "BRANCH")) = (first, placeholder) {
            let id = arg.get_id().as_str();
            assert!(
                routing.is_address(id),
                "{words}: add {id} to TARGETS, or rename it"
            );
        }
    }
}
