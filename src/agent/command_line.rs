//! Turning the shell command that started an agent into one that resumes its conversation.
//!
//! Words are kept as they were written, so that the shell expands them anew and no value from the
//! environment is ever stored.

use crate::model::quote;
use crate::status::agent::Profile;

/// Commands that only prepare the shell, and so may run again.
const PREPARATIONS: [&str; 4] = ["cd", "export", "unset", "umask"];

/// The command that resumes the conversation `id` with the flags of `command`, and with none of
/// its messages. `None` if `command` does more than start the agent, or it cannot be resumed by id.
pub fn resuming(profile: &Profile, command: &str, id: &str) -> Option<String> {
    let template = profile
        .resume
        .as_deref()
        .filter(|text| text.contains("{id}"))?;
    let template = AgentCommand::parse(profile, template)?;
    let own = AgentCommand::parse(profile, command)?;
    let resume = template.arguments.join(" ").replace("{id}", &quote(id));
    let rules = &profile.conversation;
    let is_dropped = |flag: &str| {
        has(&rules.drops, flag)
            || rules.id_flag.as_deref() == Some(flag)
            || template
                .arguments
                .iter()
                .any(|word| flag_of(word) == Some(flag))
    };
    let mut kept = vec![own.start, &resume];
    // The flag that the next word would be a value of.
    let mut open = None;
    for word in own
        .arguments
        .iter()
        .copied()
        .take_while(|word| *word != "--")
    {
        let owner = flag_of(word).or(open);
        if owner.map_or(rules.keeps_operands, |flag| !is_dropped(flag)) {
            kept.push(word);
        }
        open = match flag_of(word) {
            Some(flag) => Some(flag).filter(|_| flag.len() == bare(word).len()),
            None => open.filter(|flag| has(&rules.lists, flag)),
        };
        open.take_if(|flag| has(&rules.switches, flag));
    }
    Some(kept.join(" "))
}

/// Whether a flag can be added to `command` to give its conversation an id.
pub fn leaves_id_open(profile: &Profile, command: &str) -> bool {
    let rules = &profile.conversation;
    let chooses = |word: &&str| {
        *word == "--"
            || flag_of(word).is_some_and(|flag| {
                has(&rules.drops, flag) || rules.id_flag.as_deref() == Some(flag)
            })
    };
    AgentCommand::parse(profile, command).is_some_and(|own| !own.arguments.iter().any(chooses))
}

/// The id that `command` itself gives to its conversation, if it is a plain word.
pub fn chosen_id<'a>(profile: &Profile, command: &'a str) -> Option<&'a str> {
    let flag = profile.conversation.id_flag.as_deref()?;
    let arguments = AgentCommand::parse(profile, command)?.arguments;
    let mut words = arguments
        .into_iter()
        .skip_while(|word| flag_of(word) != Some(flag));
    let attached = bare(words.next()?).split_once('=').map(|(_, value)| value);
    attached.or_else(|| words.next()).map(bare)
}

fn has(flags: &[String], flag: &str) -> bool {
    flags.iter().any(|each| each == flag)
}

/// A word without the quotes around it.
fn bare(word: &str) -> &str {
    word.trim_matches(['\'', '"'])
}

/// The flag that a word is, without any `=VALUE`.
fn flag_of(word: &str) -> Option<&str> {
    let flag = bare(word).split('=').next()?;
    (flag.starts_with('-') && !flag.contains(char::is_whitespace)).then_some(flag)
}

struct AgentCommand<'a> {
    /// The text up to the end of the agent's own name.
    start: &'a str,
    arguments: Vec<&'a str>,
}

impl<'a> AgentCommand<'a> {
    fn parse(profile: &Profile, text: &'a str) -> Option<Self> {
        let mut commands = simple_commands(text)?;
        let last = commands.pop()?;
        let is_assignment = |(_, word): &(usize, &str)| word.contains('=');
        let prepares = |words: &Vec<(usize, &str)>| {
            PREPARATIONS.contains(&words[0].1) || words.iter().all(is_assignment)
        };
        // Behind a wrapper with another name, the agent's own words start at the first flag or text.
        let is_argument = |word| flag_of(word).is_some() || word.contains(char::is_whitespace);
        let named = last
            .iter()
            .position(|(_, word)| profile.is_program(bare(word)));
        let wrapper = || {
            let before = last.iter().take_while(|each| {
                is_assignment(each) && flag_of(each.1).is_none() || !is_argument(each.1)
            });
            before.count().checked_sub(1)
        };
        let program = named.or_else(wrapper)?;
        commands.iter().all(prepares).then(|| Self {
            start: &text[..last[program].0],
            arguments: last[program + 1..].iter().map(|(_, word)| *word).collect(),
        })
    }
}

/// The words of each command in a list joined by `;`, `&&` or newlines, each with the position of
/// its end. `None` for any other syntax, such as a pipe or a redirection.
fn simple_commands(text: &str) -> Option<Vec<Vec<(usize, &str)>>> {
    let (mut commands, mut words, mut start) = (Vec::new(), Vec::new(), None);
    // The characters that close the quotes and substitutions that are open.
    let mut open = Vec::new();
    let mut characters = text.char_indices().chain([(text.len(), '\n')]).peekable();
    while let Some((at, character)) = characters.next() {
        let mut takes = |wanted| characters.next_if(|(_, next)| *next == wanted).is_some();
        let is_separator = match (open.last().copied(), character) {
            (Some(closer), _) if closer == character => open.pop().is_none(),
            (Some('\''), _) => false,
            (None, '\\') if start.is_none() && takes('\n') => continue,
            (_, '\\') => characters.next().is_none(),
            (_, '$') => {
                open.extend(
                    [('(', ')'), ('{', '}')]
                        .iter()
                        .find(|(opener, _)| takes(*opener))
                        .map(|pair| pair.1),
                );
                false
            }
            (Some('"' | '`'), _) => false,
            (_, '\'' | '"' | '`') => {
                open.push(character);
                false
            }
            (Some(_), _) => false,
            (None, ' ' | '\t' | ';' | '\n') => true,
            (None, '&') if takes('&') => true,
            (None, '&' | '|' | '<' | '>' | '(' | ')') => return None,
            (None, '#') if start.is_none() => return None,
            (None, _) => false,
        };
        if !is_separator {
            start.get_or_insert(at);
            continue;
        }
        words.extend(start.take().map(|start| (at, &text[start..at])));
        if !matches!(character, ' ' | '\t') && !words.is_empty() {
            commands.push(std::mem::take(&mut words));
        }
    }
    start.is_none().then_some(commands)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::status::agent::Agent;

    fn profile(name: &str) -> &'static Profile {
        name.parse::<Agent>().unwrap().profile()
    }

    #[test]
    fn flags_are_kept_as_written_and_messages_are_not() {
        for (agent, command, expected) in [
            ("claude", "exec claude", "exec claude --resume ID"),
            (
                "claude",
                "claude --model \"$M\" --append-system-prompt 'be; brief' 'fix it'",
                "claude --resume ID --model \"$M\" --append-system-prompt 'be; brief'",
            ),
            (
                "claude",
                "claude --verbose hello --add-dir a b --effort=low hi -- --model",
                "claude --resume ID --verbose --add-dir a b --effort=low",
            ),
            (
                "claude",
                "claude --session-id A -c go -r B --resume=C \\\n --model m",
                "claude --resume ID --model m",
            ),
            (
                "claude",
                "unset A; cd 'a b' && K=$(cat k | tr a b) /opt/claude --bare",
                "unset A; cd 'a b' && K=$(cat k | tr a b) /opt/claude --resume ID --bare",
            ),
            (
                "claude",
                "python3 wrap.py --model m 'fix it'",
                "python3 wrap.py --resume ID --model m",
            ),
            ("claude", "wrap 'fix it'", "wrap --resume ID"),
            (
                "codex",
                "npx -y @openai/codex@1 resume --last -m o3 -c 'a=\"b\"'",
                "npx -y @openai/codex@1 resume ID -m o3 -c 'a=\"b\"'",
            ),
            ("gemini", "gemini -y -i 'do it'", "gemini --resume ID -y"),
            (
                "opencode",
                "opencode sub --prompt hi",
                "opencode --session ID sub",
            ),
            ("copilot", "copilot --resume X", "copilot --resume=ID"),
        ] {
            let resumed = resuming(profile(agent), command, "ID");
            assert_eq!(resumed.as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_command_that_does_more_is_not_resumed() {
        for command in [
            "make && claude",
            "claude; make",
            "echo hi | claude",
            "claude > log",
            "(claude)",
            "claude 'open",
            "claude # note",
            "",
        ] {
            assert_eq!(
                resuming(profile("claude"), command, "ID"),
                None,
                "{command}"
            );
        }
        assert_eq!(resuming(profile("aider"), "aider", "ID"), None);
    }

    #[test]
    fn an_id_is_given_only_to_a_command_that_chooses_no_conversation() {
        let gemini = profile("gemini");
        assert!(leaves_id_open(gemini, "exec gemini -m pro"));
        for command in ["gemini -r latest", "gemini --session-id=a", "gemini | cat"] {
            assert!(!leaves_id_open(gemini, command), "{command}");
        }
        for command in ["gemini --session-id=a", "gemini -y --session-id 'a' hi"] {
            assert_eq!(chosen_id(gemini, command), Some("a"));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn resuming_a_resumed_command_changes_only_the_id(
            arguments in "( (--model|--bare|--add-dir|é|'a b'|\\$\\(x y\\)|[-'\"\\\\$&;])){0,8}",
        ) {
            let claude = profile("claude");
            if let Some(once) = resuming(claude, &format!("claude{arguments}"), "A") {
                let twice = resuming(claude, &once, "B");
                prop_assert_eq!(twice, Some(once.replacen("--resume A", "--resume B", 1)));
            }
        }
    }
}
