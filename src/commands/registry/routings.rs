//! What a few commands need on other hosts. Any other is forwarded as it is.

use crate::commands::route::Routing;
use crate::commands::{args, events, host, screenshot, tell, wait};

pub const TURN: Routing = Routing {
    timeout: Some(args::TURN_TIMEOUT),
    ..Routing::PLAIN
};

pub const RUN: Routing = Routing {
    input: Some("command"),
    ..TURN
};

pub const MAKES_NAME: Routing = Routing {
    makes_name: true,
    ..Routing::PLAIN
};

pub const WAIT: Routing = Routing {
    timeout: Some(wait::DEFAULT_TIMEOUT),
    gather: Some(wait::gather),
    ..Routing::PLAIN
};

pub const LS: Routing = Routing {
    gather: Some(host::ls::gather),
    ..Routing::PLAIN
};

pub const EVENTS: Routing = Routing {
    gather: Some(events::hosts::gather),
    from_shell: Some(events::hosts::from_shell),
    ..Routing::PLAIN
};

pub const TELL: Routing = Routing {
    input: Some("text"),
    timeout: Some(tell::DEFAULT_TIMEOUT),
    ..Routing::PLAIN
};

pub const TASK_START: Routing = Routing {
    input: Some("prompt"),
    ..Routing::PLAIN
};

pub const ATTACH: Routing = Routing {
    from_shell: Some(host::attach::from_shell),
    ..Routing::PLAIN
};

pub const SCREENSHOT: Routing = Routing {
    from_shell: Some(screenshot::from_host),
    ..Routing::PLAIN
};
