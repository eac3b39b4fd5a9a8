//! What a terminal runs to start a coding agent, or to resume one.

use std::os::unix::ffi::OsStrExt;

use anyhow::Context as _;

use super::command_line::{chosen_id, leaves_id_open, resuming};
use super::conversation::is_id;
use super::hooks::{HookSource, Hooks};
use crate::core::{Context, Occupant};
use crate::journal::{AgentRecipe, Conversation, StoredText};
use crate::model::{Error, Hint, Result, Text, hex, quote};
use crate::status::agent::Agent;
use crate::sys;

/// Starts the agent with its hooks, by the command `own` or else by its usual one. Also returns
/// advice if it has to start without them.
pub fn agent_occupant(
    agent: Agent,
    own: Option<Text>,
    context: &Context,
) -> Result<(Occupant, Option<Hint>)> {
    let hooks = agent.hooks.as_ref().map(|_| Hooks::of(agent)).transpose()?;
    let source = hooks.as_ref().map(Hooks::source);
    let home = agent.hooks.iter().flat_map(|hooks| &hooks.home_variable);
    let names = home
        .map(|(name, _)| name)
        .chain(&agent.conversation.variables);
    let value = |name| std::env::var_os(name).map(|value| StoredText::new(value.as_bytes()));
    let recipe = AgentRecipe {
        name: agent.name.into(),
        command: own.map(|own| StoredText::new(own.0.trim_ascii_end())),
        was_given_hooks: source == Some(HookSource::ThisRun),
        variables: names.map(|name| (name.clone(), value(name))).collect(),
    };
    let advice = (source == Some(HookSource::Missing)).then(|| {
        let install = context.hints.command(["agent", "install", agent.name]);
        install.because("before it starts, for tell --wait to return its replies")
    });
    Ok((fresh_occupant(recipe, context)?, advice))
}

/// Starts the agent as `recipe` says, in a new conversation.
pub fn fresh_occupant(recipe: AgentRecipe, context: &Context) -> Result<Occupant> {
    let agent: Agent = recipe.name.parse()?;
    let mut command = own_command(agent, &recipe);
    let text = command.lossy().into_owned();
    let mut id = chosen_id(&agent, &text)
        .filter(|id| is_id(id))
        .map(String::from);
    // Hooks name the conversation, and go on doing so when the user changes it.
    if let Some(flag) = &agent.conversation.id_flag
        && !recipe.was_given_hooks
        && leaves_id_open(&agent, &text)
    {
        let id = id.insert(random_uuid()?);
        command.0.extend(format!(" {} {id}", quote(flag)).bytes());
    }
    let conversation = id.map(|id| Conversation {
        agent: agent.name.into(),
        id,
        file: None,
        has_begun: false,
        process: None,
    });
    with_hooks(agent, command, recipe, conversation, context)
}

/// Starts the agent with the flags that `recipe` has, in the conversation that it was in.
pub fn resumed_occupant(
    recipe: AgentRecipe,
    conversation: Conversation,
    context: &Context,
) -> Result<Occupant> {
    let agent: Agent = recipe.name.parse()?;
    let own = String::from_utf8(own_command(agent, &recipe).0).unwrap_or_default();
    let Some(command) = resuming(&agent, &own, &conversation.id) else {
        return Err(match resume_hint(&conversation) {
            Some(by_hand) => Error::bad_args(format!(
                "its command does more than start {agent}, and no old command is run again"
            ))
            .with_hint(by_hand),
            None => Error::bad_args(format!("{agent} cannot resume a conversation by its id")),
        });
    };
    with_hooks(
        agent,
        Text(command.into()),
        recipe,
        Some(conversation),
        context,
    )
}

/// The agent's own command for going on with a conversation, if it has one.
pub fn resume_hint(conversation: &Conversation) -> Option<Hint> {
    let agent: Agent = conversation.agent.parse().ok()?;
    let command = resuming(&agent, agent.start_command(), &conversation.id)?;
    Some(Hint::from(command).because("resumes its conversation by hand"))
}

fn own_command(agent: Agent, recipe: &AgentRecipe) -> Text {
    let usual = || Text(format!("exec {}", agent.start_command()).into());
    recipe.command.as_ref().map_or_else(usual, StoredText::text)
}

fn with_hooks(
    agent: Agent,
    mut command: Text,
    recipe: AgentRecipe,
    conversation: Option<Conversation>,
    context: &Context,
) -> Result<Occupant> {
    if recipe.was_given_hooks && agent.hooks.is_some() {
        command.0 = Hooks::of(agent)?.add_to(&command.0, context)?;
    }
    Occupant::agent(command, recipe, conversation)
}

fn random_uuid() -> Result<String> {
    let digits = hex(&sys::random::<15>().context("cannot get random bytes")?);
    let [a, b, c, d, e] = [0..8, 8..12, 12..15, 15..18, 18..30].map(|part| &digits[part]);
    Ok(format!("{a}-{b}-4{c}-8{d}-{e}"))
}
