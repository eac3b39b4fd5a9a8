//! Input schemas, derived from the requests, and the checking of arguments against them.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::commands::Edit;

/// The schema of a request, without what would only cost a model tokens.
pub fn trimmed(schema: schemars::Schema) -> JsonObject {
    let Value::Object(mut schema) = schema.to_value() else {
        return JsonObject::new();
    };
    schema.retain(|key, _| key != "$schema" && key != "title");
    schema.insert("additionalProperties".into(), false.into());
    reword(&mut schema);
    let properties = schema.entry("properties").or_insert_with(|| json!({}));
    let properties = properties.as_object_mut().into_iter().flatten();
    for property in properties.filter_map(|(_, property)| property.as_object_mut()) {
        property.retain(|key, _| key != "format" && key != "default");
        reword(property);
        // An optional argument is left out, never null.
        if let Some(Value::Array(kinds)) = property.get_mut("type") {
            kinds.retain(|kind| kind != "null");
            if let [only] = &kinds[..] {
                property["type"] = only.clone();
            }
        }
        if let Some(Value::Array(choices)) = property.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        // The variants that serde skips leave one with an empty `enum`, which Ajv rejects.
        let variants = property
            .get_mut("items")
            .and_then(|items| items.get_mut("oneOf"));
        if let Some(Value::Array(variants)) = variants {
            variants.retain(|variant| variant["enum"] != json!([]));
        }
    }
    schema
}

/// Drops from a description the clauses that hold only on a command line.
fn reword(schema: &mut JsonObject) {
    let Some(Value::String(text)) = schema.get_mut("description") else {
        return;
    };
    *text = without_flags(&text.replace("\n\n", ". ").replace('\n', " "));
    *text = text.replace("; may be repeated", "");
    if let Some((before, _)) = text.split_once("standard input") {
        let clause = before.rfind("; ").max(before.rfind(". "));
        text.truncate(clause.unwrap_or(text.len()));
    }
}

/// `text` with each flag, such as `--max-bytes`, written as its argument, `max_bytes`.
pub fn without_flags(text: &str) -> String {
    let argument = |word: &str| match word.strip_prefix("--") {
        Some(flag) if flag.starts_with(char::is_alphabetic) => flag.replace('-', "_"),
        _ => word.into(),
    };
    Vec::from_iter(text.split(' ').map(argument)).join(" ")
}

pub fn edited(schema: JsonObject, edits: &[Edit]) -> JsonObject {
    let mut schema = Value::Object(schema);
    for edit in edits {
        match *edit {
            Edit::Summarise(text) => schema["description"] = text.into(),
            Edit::Describe(name, text) => schema["properties"][name]["description"] = text.into(),
            Edit::Rename(field, name) => {
                let properties = schema["properties"].as_object_mut();
                let property = properties.and_then(|all| all.remove(field));
                schema["properties"][name] = property.unwrap_or_default();
                let required = schema.get_mut("required").and_then(Value::as_array_mut);
                for each in required.into_iter().flatten().filter(|each| *each == field) {
                    *each = name.into();
                }
            }
        }
    }
    schema.as_object().cloned().unwrap_or_default()
}

/// Checks the arguments against the schema, so that an error names the argument, and renames them
/// to the request's fields.
pub fn fields(
    schema: &JsonObject,
    edits: &[Edit],
    arguments: JsonObject,
) -> Result<JsonObject, String> {
    let names = |given: &str| {
        edits.iter().find_map(|edit| match *edit {
            Edit::Rename(field, name) if given == field || given == name => Some((field, name)),
            _ => None,
        })
    };
    let properties = schema.get("properties").unwrap_or(&Value::Null);
    let mut fields = JsonObject::new();
    for (given, value) in arguments {
        let (field, name) = names(&given).unwrap_or((&given, &given));
        let Some(property) = properties.get(name) else {
            let known = properties.as_object().into_iter().flatten();
            let known = Vec::from_iter(known.map(|(name, _)| name.as_str())).join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            return Err(format!("unknown field `{given}`; the tool takes {known}"));
        };
        check(property, &value).map_err(|rule| format!("{given} must {rule}"))?;
        if fields.insert(field.into(), value).is_some() {
            return Err(format!("{field} and {name} are the same argument"));
        }
    }
    let required = schema.get("required").and_then(Value::as_array);
    let mut required = required.into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !fields.contains_key(names(name).map_or(*name, |(f, _)| f))) {
        Some(name) => Err(format!("missing field `{name}`")),
        None => Ok(fields),
    }
}

/// The rule that a value breaks, if any.
fn check(property: &Value, value: &Value) -> Result<(), String> {
    let kinds = match &property["type"] {
        Value::Array(kinds) => kinds.as_slice(),
        kind => std::slice::from_ref(kind),
    };
    let kinds = Vec::from_iter(kinds.iter().filter_map(Value::as_str));
    let fits = |&kind: &&str| match value {
        Value::Null => false,
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    };
    if !kinds.is_empty() && !kinds.iter().any(fits) {
        let kind = kinds.join(" or ");
        return Err(format!("be of type {kind}, or be left out"));
    }
    let against = |bound: &str| value.as_f64().zip(property[bound].as_f64());
    if against("minimum").is_some_and(|(number, least)| number < least) {
        return Err(format!("be at least {}", property["minimum"]));
    }
    if against("maximum").is_some_and(|(number, most)| number > most) {
        return Err(format!("be at most {}", property["maximum"]));
    }
    if property["minItems"] == 1 && value.as_array().is_some_and(Vec::is_empty) {
        return Err("not be empty".into());
    }
    match property["enum"].as_array() {
        Some(choices) if !choices.contains(value) => Err(format!("be one of {}", property["enum"])),
        _ => Ok(()),
    }
}
