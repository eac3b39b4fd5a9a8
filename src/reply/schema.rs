//! JSON Schemas, generated from the types that are serialized.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{Body, Envelope};

/// A tool's schema names the choices of an enumeration only up to this many.
const LONGEST_LIST: usize = 6;

/// The schema of a reply with this body. It refers to nothing, since not every client follows `$ref`.
pub fn schema_of<B: Body>() -> Value {
    published_schema::<Envelope<'_, B>>()
}

/// The same for any type, with each object described by one list of members.
pub fn published_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.inline_subschemas = true);
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    each_schema(&mut schema, &mut |schema| {
        schema.retain(|key, _| {
            !matches!(
                key.as_str(),
                "format" | "default" | "title" | "maximum" | "minimum"
            )
        });
        merge_variants(schema);
        forbid_null_where_left_out(schema);
    });
    schema
}

/// `schema` without the prose and long lists that would otherwise be repeated for every tool. Only
/// the envelope's members stay required, because an error has no others.
pub fn compact_schema(mut schema: Value) -> Value {
    each_schema(&mut schema, &mut |schema| {
        schema.retain(|key, value| match key.as_str() {
            "enum" => value
                .as_array()
                .is_some_and(|words| words.len() <= LONGEST_LIST),
            key => !matches!(key, "description" | "required" | "$schema"),
        });
    });
    schema["required"] = json!(["schema", "ok", "status"]);
    schema
}

/// Visits a schema and every schema inside it, the innermost first.
fn each_schema(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else {
        return;
    };
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(members)) => members
                .values_mut()
                .for_each(|inner| each_schema(inner, visit)),
            ("oneOf" | "anyOf", Value::Array(variants)) => variants
                .iter_mut()
                .for_each(|inner| each_schema(inner, visit)),
            ("items" | "additionalProperties", inner) => each_schema(inner, visit),
            _ => {}
        }
    }
    visit(schema);
}

/// Replaces the variants of an enum or an `Option` by one schema that allows them all.
fn merge_variants(schema: &mut Map<String, Value>) {
    let Some(Value::Array(variants)) = schema.remove("oneOf").or_else(|| schema.remove("anyOf"))
    else {
        return;
    };
    let is_option = variants.iter().any(|variant| variant["type"] == "null");
    for variant in variants {
        let Value::Object(mut variant) = variant else {
            continue;
        };
        variant.retain(|key, _| is_option || (key != "description" && key != "required"));
        merge(schema, variant);
    }
}

/// Widens `schema` to allow whatever `other` does.
pub fn merge(schema: &mut Map<String, Value>, mut other: Map<String, Value>) {
    let as_list = |value: Value| match value {
        Value::Array(items) => items,
        one => vec![one],
    };
    if schema.get("const") != other.get("const") {
        for side in [&mut *schema, &mut other] {
            side.remove("const")
                .map(|word| side.insert("enum".into(), json!([word])));
        }
    }
    for (keyword, theirs) in other {
        let Some(ours) = schema.get_mut(&keyword).filter(|ours| **ours != theirs) else {
            schema.insert(keyword, theirs);
            continue;
        };
        match (keyword.as_str(), ours, theirs) {
            ("properties", Value::Object(members), Value::Object(more)) => {
                for (name, member) in more {
                    if let (Value::Object(ours), Value::Object(theirs)) =
                        (members.entry(name).or_insert(json!({})), member)
                    {
                        merge(ours, theirs);
                    }
                }
            }
            ("items", Value::Object(ours), Value::Object(theirs)) => merge(ours, theirs),
            ("required", Value::Array(ours), Value::Array(theirs)) => {
                ours.retain(|name| theirs.contains(name))
            }
            ("type" | "enum", ours, theirs) => {
                let mut all = as_list(ours.take());
                all.extend(Vec::from_iter(
                    as_list(theirs)
                        .into_iter()
                        .filter(|each| !all.contains(each)),
                ));
                *ours = all.into();
            }
            _ => {}
        }
    }
}

/// A member that is left out when it is empty is never null.
fn forbid_null_where_left_out(schema: &mut Map<String, Value>) {
    let required = schema
        .get("required")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    let members = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (_, member) in members
        .into_iter()
        .flatten()
        .filter(|(name, _)| !required.contains(&json!(name)))
    {
        if let Some(Value::Array(words)) = member.get_mut("enum") {
            words.retain(|word| !word.is_null());
        }
        if let Some(kind) = member["type"]
            .get(0)
            .filter(|_| member["type"][1] == "null")
        {
            member["type"] = kind.clone();
        }
    }
}
