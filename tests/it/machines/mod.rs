//! Users' machines: their sandboxes, their tmux.conf and plug-ins, their shells and their agents.

mod callers;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod sandboxes;
mod tmux_conf;
