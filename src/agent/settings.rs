//! Putting our hooks into the text of an agent's settings, and taking them out again. All else in
//! the text stays as it is, comments included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};

use super::Hooks;

const BOM: char = '\u{feff}';
/// The parser recurses, and settings are a few levels deep.
const MAX_DEPTH: usize = 200;
/// JSON with comments, which is the most that any of the agents reads.
const GRAMMAR: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// `text` with exactly the hooks in `wanted`, each an event and a command, as our own. An error
/// says what is wrong with the text.
pub fn with_hooks(text: &str, hooks: &Hooks, wanted: &[(&str, String)]) -> Result<String, String> {
    let body = text.trim_start_matches(BOM);
    if depth(body) > MAX_DEPTH {
        return Err("it is nested too deeply".into());
    }
    let root = CstRootNode::parse(body, &GRAMMAR).map_err(|error| error.to_string())?;
    if root.value().is_none() && wanted.is_empty() {
        return Ok(text.into());
    }
    let settings = root.object_value_or_create().ok_or("it is not an object")?;
    require_unique_names(&settings)?;
    if settings.get("hooks").is_none() && wanted.is_empty() {
        return Ok(text.into());
    }
    let events = settings
        .object_value_or_create("hooks")
        .ok_or("its \"hooks\" is not an object")?;
    require_unique_names(&events)?;
    let mut missing = Vec::from_iter(wanted);
    let mut has_removed = false;
    for event in events.properties() {
        let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value()) else {
            continue;
        };
        let mut is_emptied = false;
        for group in groups.elements() {
            let Some(list) = group
                .as_object()
                .and_then(|group| group.array_value("hooks"))
            else {
                continue;
            };
            for hook in list.elements() {
                let Some(command) = command_of(&hook).filter(|command| hooks.is_own(command))
                else {
                    continue;
                };
                if let Some(at) = missing
                    .iter()
                    .position(|(e, c)| *e == name && *c == command)
                {
                    missing.remove(at);
                    continue;
                }
                has_removed = true;
                if list.elements().len() > 1 {
                    hook.remove();
                } else {
                    group.clone().remove();
                    is_emptied = groups.elements().is_empty();
                }
            }
        }
        if is_emptied && !has_comment(&event.to_string()) {
            event.remove();
        }
    }
    for (event, command) in missing {
        let groups = events.array_value_or_create(event);
        groups
            .ok_or_else(|| format!("its \"hooks\".\"{event}\" is not an array"))?
            .append(group(command, hooks.profile.named));
    }
    let is_emptied =
        has_removed && events.properties().is_empty() && !has_comment(&events.to_string());
    if let Some(emptied) = settings.get("hooks").filter(|_| is_emptied) {
        emptied.remove();
    }
    Ok(format!("{}{root}", &text[..text.len() - body.len()]))
}

/// For a part that has no values left in it.
fn has_comment(emptied: &str) -> bool {
    emptied.contains('/')
}

fn depth(text: &str) -> usize {
    let step = |depth: &mut usize, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    };
    text.bytes().scan(0, step).max().unwrap_or(0)
}

/// Of two members with one name, the agent reads the last and we would edit the first.
fn require_unique_names(object: &CstObject) -> Result<(), String> {
    let mut seen = std::collections::HashSet::new();
    let mut names = object
        .properties()
        .into_iter()
        .filter_map(|member| member.decoded_name());
    match names.find(|name| !seen.insert(name.clone())) {
        Some(name) => Err(format!("it has two members called {name:?}")),
        None => Ok(()),
    }
}

fn command_of(hook: &CstNode) -> Option<String> {
    hook.as_object()?
        .get("command")?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

fn group(command: &str, is_named: bool) -> CstInputValue {
    let mut hook = vec![
        ("type".into(), "command".into()),
        ("command".into(), command.into()),
    ];
    hook.extend(is_named.then(|| ("name".into(), "pairmux".into())));
    let list = CstInputValue::Array(vec![CstInputValue::Object(hook)]);
    CstInputValue::Object(vec![("hooks".into(), list)])
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = "/bin/pairmux agent state idle --agent claude";

    fn edited(text: &str, command: Option<&str>) -> Result<String, String> {
        let hooks = Hooks::of("claude".parse().unwrap()).unwrap();
        with_hooks(
            text,
            &hooks,
            &Vec::from_iter(command.map(|command| ("Stop", command.into()))),
        )
    }

    #[test]
    fn an_uninstall_gives_back_the_text_from_before_the_install() {
        for text in [
            "{\n  // mine\n  \"z\": 1.50,\n  \"a\": \"\\u00e9\" /* too */\n}\n",
            "\u{feff}{\r\n\t\"z\": [1, 2]\r\n}\r\n",
            "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"say; pairmux agent state idle --agent claude\"}]}\n    ]\n  }\n}",
        ] {
            let installed = edited(text, Some(OURS)).unwrap();
            assert!(installed.contains(OURS));
            assert_eq!(installed.contains("\r\n"), text.contains("\r\n"));
            assert_eq!(edited(&installed, Some(OURS)).unwrap(), installed);
            assert_eq!(edited(&installed, None).unwrap(), text);
        }
    }

    #[test]
    fn a_hook_of_a_moved_binary_is_replaced() {
        let old = edited(
            "",
            Some("'/old place/pairmux' agent state idle --agent claude"),
        )
        .unwrap();
        let new = edited(&old, Some(OURS)).unwrap();
        assert!(
            !new.contains("old place") && new.matches(OURS).count() == 1,
            "{new}"
        );
    }

    #[test]
    fn what_is_not_settings_is_refused() {
        let deep = "[".repeat(100_000);
        for text in [
            "{",
            "[]",
            "{a: 1}",
            "{} {}",
            r#"{"hooks": []}"#,
            r#"{"hooks": {"Stop": 1}}"#,
            r#"{"hooks": {}, "hooks": {}}"#,
            &deep,
        ] {
            assert!(edited(text, Some(OURS)).is_err(), "{text:.40}");
        }
    }
}
