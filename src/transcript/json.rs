//! Helpers for JSON from any MCP server, whose meaning is guessed from the names of its members.

use serde_json::Value;

/// The JSON pointer to a member of what `parent` points to.
pub fn below(parent: &str, member: &str) -> String {
    format!("{parent}/{}", member.replace('~', "~0").replace('/', "~1"))
}

/// A value somewhere in a document.
pub struct JsonNode<'a> {
    pub at: String,
    /// The name of the nearest member that holds it.
    pub name: &'a str,
    pub value: &'a Value,
}

/// Iterates over `value`, whose JSON pointer is `at`, and everything in it, parents first.
pub fn nodes<'a>(value: &'a Value, at: &str) -> impl Iterator<Item = JsonNode<'a>> + use<'a> {
    let (at, name) = (at.to_owned(), "");
    let mut pending = vec![JsonNode { at, name, value }];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        let child = |step: &str, name, value| JsonNode {
            at: below(&node.at, step),
            name,
            value,
        };
        match node.value {
            Value::Array(items) => {
                let items = items.iter().enumerate().rev();
                pending.extend(items.map(|(n, item)| child(&n.to_string(), node.name, item)));
            }
            Value::Object(members) => {
                let members = members.iter().rev();
                pending.extend(members.map(|(name, value)| child(name, name.as_str(), value)));
            }
            _ => {}
        }
        Some(node)
    })
}

/// `value` with `change` applied to each string and to each member's name.
pub fn rewritten(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| rewritten(item, change)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, value)| (change(name), rewritten(value, change)))
            .collect(),
        _ => value.clone(),
    }
}

/// Parses a string that contains a JSON object or array.
pub fn embedded(text: &str) -> Option<Value> {
    let text = Some(text.trim_start()).filter(|text| text.starts_with(['{', '[']))?;
    serde_json::from_str(text).ok()
}

/// The lowercase words of a name such as `pane_id`, `paneId` or `kill-pane`.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lowercase) = (String::new(), false);
    for character in name.chars() {
        if character.is_uppercase() && follows_lowercase {
            spaced.push(' ');
        }
        follows_lowercase = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(String::from))
}

/// Whether any word of `name` is one of `wanted`.
pub fn mentions(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&&**word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_node_is_where_its_pointer_says() {
        let document = json!({"a/b": [1, {"~": null}], "": "x"});
        let found = Vec::from_iter(nodes(&document, ""));
        assert_eq!(found.len(), 6);
        for node in found {
            assert_eq!(document.pointer(&node.at), Some(node.value), "{}", node.at);
        }
    }

    #[test]
    fn names_have_the_same_words_in_any_style() {
        for name in ["pane_id", "paneId", "PaneID", "pane-id"] {
            assert_eq!(words(name), ["pane", "id"]);
        }
    }
}
