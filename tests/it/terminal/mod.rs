//! The commands that drive terminals.

mod compatibility;
mod damage;
mod delivery;
#[cfg(target_os = "linux")]
mod inspection;
mod lifecycle;
mod menus;
mod nested;
mod output;
mod pipelines;
mod portable;
mod prompts;
mod reach;
mod replies;
mod screens;
mod sending;
mod servers;
mod setups;
mod state;
mod typing;
mod waiting;

use crate::support::tool;

fn signal(pid: i64, signal: nix::sys::signal::Signal) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid as i32), signal).unwrap();
}

/// Defines a test for each shell, from a function that takes the shell's name.
macro_rules! in_each_shell {
    ($($check:ident),+ $(,)?) => {$(
        mod $check {
            #[test]
            fn bash() { super::$check("bash") }
            #[test]
            fn zsh() { super::$check("zsh") }
            #[test]
            fn fish() { super::$check("fish") }
            #[test]
            fn dash() { super::$check("dash") }
        }
    )+};
}
use in_each_shell;
