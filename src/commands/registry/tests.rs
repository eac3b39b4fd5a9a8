//! The published schemas are made from the registry. `UPDATE_DOCS=1` writes them again.

use serde_json::{Map, Value, json};

use super::all_commands;
use crate::events::StreamLine;
use crate::reply::{merge_schemas, published_schema};

fn assert_published(file: &str, mut schema: Value, title: &str) {
    schema["title"] = title.into();
    crate::assert_generated(
        file,
        &(serde_json::to_string_pretty(&schema).unwrap() + "\n"),
    );
}

#[test]
fn the_reply_schema_describes_every_command() {
    let mut all = Map::new();
    for schema in all_commands().filter_map(|(_, entry)| entry.reply_schema) {
        merge_schemas(&mut all, schema().as_object().unwrap().clone());
    }
    assert_eq!(all["required"], json!(["schema", "ok", "status"]));
    all.insert(
        "description".into(),
        "The reply to any command. Later releases may add members and values.".into(),
    );
    assert_published("docs/reply.schema.json", all.into(), "pairmux.v1");
}

#[test]
fn the_event_schema_describes_the_stream() {
    assert_published(
        "docs/events.schema.json",
        published_schema::<StreamLine<'_>>(),
        "pairmux.events.v1",
    );
}

#[test]
fn a_commands_schema_holds_only_its_own_members() {
    let members = |words: &str| {
        let (_, entry) = all_commands().find(|(name, _)| name == words).unwrap();
        let schema = entry.reply_schema.unwrap()();
        Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned()).join(" ")
    };
    assert_eq!(
        members("ls"),
        "error next ok schema status terminals unreachable"
    );
    assert_eq!(members("note"), "error next ok schema status terminal");
    assert_eq!(members("mux ls"), "error next ok schema status topology");
}
