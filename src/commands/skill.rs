//! `skill install`: writes the skill that teaches coding agents to use pairmux.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Context, Request};
use crate::agent::agent_directory;
use crate::model::{Error, Result, hex};
use crate::reply::{Reply, Status, TextReply};
use crate::status::agent::Agent;
use crate::sys;

macro_rules! embedded {
    ($($path:literal,)+) => { &[$(($path, include_str!(concat!("../../skill/", $path)))),+] };
}

/// In path order, which the digest depends on.
const FILES: &[(&str, &str)] = embedded![
    "SKILL.md",
    "references/agents.md",
    "references/collaboration.md",
    "references/commands.md",
    "references/fleets.md",
    "references/hosts.md",
    "references/interactive.md",
    "references/tasks.md",
    "references/troubleshooting.md",
];

const SHARED: &str = "~/.agents";
/// Each agent's usual directory: under HOME if it starts with `~/`, else under the project.
const TARGETS: [(&str, &str); 14] = [
    ("claude-code", "~/.claude"),
    ("codex", SHARED),
    ("gemini", "~/.gemini"),
    ("cursor", ".cursor"),
    ("opencode", "~/.config/opencode"),
    ("copilot", "~/.copilot"),
    ("windsurf", "~/.codeium/windsurf"),
    ("kiro", "~/.kiro"),
    ("amp", "~/.config/amp"),
    ("cline", "~/.cline"),
    ("roo-code", "~/.roo"),
    ("kilo-code", "~/.kilo"),
    ("droid", "~/.factory"),
    ("agents", SHARED),
];

pub fn targets<'a>() -> impl Iterator<Item = &'a str> {
    TARGETS.into_iter().map(|(name, _)| name)
}

/// Install the skill that teaches a coding agent to use pairmux
#[derive(Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstallSkill {
    /// claude-code, codex, gemini, cursor, opencode, copilot, windsurf, kiro, amp, cline, roo-code,
    /// kilo-code, droid, agents, or all for each one that is set up here [default: claude-code]
    #[arg(long, short, value_name = "AGENT")]
    pub target: Option<String>,
    /// Say what would be written, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

impl Request for InstallSkill {
    type Body = TextReply;

    fn execute(self, context: &Context) -> Result<Reply<TextReply>> {
        let wanted = self.target.as_deref().unwrap_or(TARGETS[0].0);
        let all = wanted == "all";
        let targets = Vec::from_iter(TARGETS.iter().filter(|(name, _)| all || *name == wanted));
        if targets.is_empty() {
            let known = TARGETS.map(|(name, _)| name).join(", ");
            let error = Error::bad_args(format!("{wanted:?} is not an agent that pairmux knows"));
            return Err(error.with_hint(format!("the targets are {known} and all")));
        }
        let (version, digest) = (crate::VERSION, digest());
        let mut lines = vec![
            format!("source: embedded in pairmux {version}; bundle sha256:{digest}"),
            "only these files are written; others in the skill's directory are left alone".into(),
        ];
        let mut bases = Vec::new();
        for (name, directory) in targets {
            let own = own_directory(name);
            let base = match &own {
                // Codex reads skills from the directory that agents share, and never creates it.
                Some(own) if *directory != SHARED => own.clone(),
                _ => resolve(directory)?,
            };
            if all && !base.is_dir() && !own.is_some_and(|own| own.is_dir()) {
                lines.push(format!("skipped {name}: there is no {}", base.display()));
            } else if bases.contains(&base) {
                lines.push(format!(
                    "skipped {name}: it shares a directory with an earlier target"
                ));
            } else {
                let remark = match directory.starts_with('~') {
                    true => "",
                    false => "   (project-relative)",
                };
                for (file, content) in FILES {
                    let path = base.join("skills/pairmux").join(file);
                    if !self.dry_run {
                        write(&path, content)
                            .with_context(|| format!("cannot write {}", path.display()))?;
                    }
                    lines.push(format!("{name}: {}{remark}", path.display()));
                }
                bases.push(base);
            }
        }
        let status = match self.dry_run {
            true => Status::DryRun,
            false => Status::Installed,
        };
        let everywhere = ["skill", "install", "--target", "all"];
        Ok(Reply::text(status, lines.join("\n")).with_next([
            "an agent reads its skills when it starts, so start it again".into(),
            context.hints.command(everywhere),
        ]))
    }
}

/// Where an agent that has a profile keeps its files, which a variable of its own can move.
fn own_directory(target: &str) -> Option<PathBuf> {
    let agent: Agent = target.trim_end_matches("-code").parse().ok()?;
    agent_directory(agent, agent.profile().hooks.as_ref()?).ok()
}

fn resolve(directory: &str) -> anyhow::Result<PathBuf> {
    Ok(match directory.strip_prefix("~/") {
        Some(rest) => std::env::home_dir().context("HOME is not set")?.join(rest),
        None => std::path::absolute(directory).context("cannot find the current directory")?,
    })
}

fn write(path: &Path, content: &str) -> std::io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true).mode(0o755).create(dir)?;
    sys::write_atomically(path, |file| {
        file.write_all(content.as_bytes())?;
        file.set_permissions(Permissions::from_mode(0o644))
    })
}

fn digest() -> String {
    let mut bundle = Sha256::new();
    for (file, content) in FILES {
        bundle.update([file.as_bytes(), b"\0", &Sha256::digest(content)].concat());
    }
    hex(&bundle.finalize())
}
