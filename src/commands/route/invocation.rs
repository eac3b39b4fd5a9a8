//! A call as it was given, whether on the command line or to a tool, with its arguments by the
//! names of the request's fields.

use std::ffi::OsString;

use clap::FromArgMatches;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Routing;
use crate::commands::registry::CommandSpec;
use crate::host::{Arguments, Form};
use crate::model::{Error, Result};

#[derive(Clone)]
pub struct Invocation {
    pub command: &'static CommandSpec,
    /// The words that call the command.
    pub words: String,
    /// The socket that the caller named, which then applies on the host.
    pub socket: Option<String>,
    pub form: Form,
    given: Given,
}

#[derive(Clone)]
enum Given {
    /// In order, because the order of `send`'s flags can count.
    Line(Vec<Word>),
    Tool(Map<String, Value>),
}

#[derive(Clone)]
struct Word {
    field: String,
    /// `None` for a positional argument.
    flag: Option<String>,
    value: Option<OsString>,
}

impl Invocation {
    /// A tool's call, whose reply comes as JSON.
    pub fn of_tool(command: &'static CommandSpec, words: &str, fields: Map<String, Value>) -> Self {
        Self {
            command,
            words: words.into(),
            socket: None,
            form: Form::JSON,
            given: Given::Tool(fields),
        }
    }

    /// A command line that fits `definition`.
    pub fn of_line(
        command: &'static CommandSpec,
        words: &str,
        definition: &clap::Command,
        flags: &[(String, Option<OsString>)],
        positionals: &[OsString],
    ) -> Self {
        let field =
            |arg: Option<&clap::Arg>| arg.map(|arg| arg.get_id().to_string()).unwrap_or_default();
        let flags = flags.iter().map(|(flag, value)| Word {
            field: field(
                definition
                    .get_arguments()
                    .find(|arg| arg.get_long() == Some(flag)),
            ),
            flag: Some(flag.clone()),
            value: value.clone(),
        });
        let positionals = positionals.iter().enumerate().map(|(index, value)| Word {
            field: field(definition.get_positionals().take(index + 1).last()),
            flag: None,
            value: Some(value.clone()),
        });
        Self {
            given: Given::Line(flags.chain(positionals).collect()),
            ..Self::of_tool(command, words, Map::new())
        }
    }

    /// Another call of the same command, as a tool's. `fields` is an object.
    pub fn as_tool(&self, fields: Value) -> Self {
        let fields = fields.as_object().cloned().unwrap_or_default();
        Self {
            socket: self.socket.clone(),
            ..Self::of_tool(self.command, &self.words, fields)
        }
    }

    /// The same call, for a reply that is only to be read here.
    pub fn in_json(self) -> Self {
        Self {
            form: Form::JSON,
            ..self
        }
    }

    /// The same call, for a reply that is to be read here and may be passed on too.
    pub fn also_in_json(mut self) -> Self {
        self.form.json = true;
        self
    }

    /// The same call for only one of its addresses.
    pub fn narrowed_to(&self, address: &str) -> Self {
        let (mut call, routing) = (self.clone(), self.routing());
        let keep = |_: &str, each: &str| (each.trim() == address).then(|| address.into());
        call.edit_addresses(|field| routing.is_address(field), keep);
        call
    }

    pub(super) fn routing(&self) -> Routing {
        self.command.routing.unwrap_or(Routing::PLAIN)
    }

    /// Whether the argument was given, and is not `false`.
    pub fn has(&self, field: &str) -> bool {
        match &self.given {
            Given::Line(words) => words.iter().any(|word| word.field == field),
            Given::Tool(fields) => fields.get(field).is_some_and(|value| *value != false),
        }
    }

    /// The last value of an argument that takes text.
    pub fn text(&self, field: &str) -> Option<&str> {
        match &self.given {
            Given::Line(words) => words
                .iter()
                .rfind(|word| word.field == field)?
                .value
                .as_ref()?
                .to_str(),
            Given::Tool(fields) => fields.get(field)?.as_str(),
        }
    }

    pub(super) fn reads_input(&self) -> bool {
        let has_dash = |field| self.text(field) == Some("-");
        matches!(self.given, Given::Line(_))
            && (self.has("stdin") || self.routing().input.is_some_and(has_dash))
    }

    pub fn without(mut self, field: &str) -> Self {
        match &mut self.given {
            Given::Line(words) => words.retain(|word| word.field != field),
            Given::Tool(fields) => drop(fields.remove(field)),
        }
        self
    }

    /// Sets a flag whose name is that of its field. `true` gives a switch.
    pub fn with(self, field: &str, value: impl Into<Value>) -> Self {
        let (mut call, value) = (self.without(field), value.into());
        match &mut call.given {
            Given::Tool(fields) => drop(fields.insert(field.into(), value)),
            Given::Line(words) => words.push(Word {
                field: field.into(),
                flag: Some(field.replace('_', "-")),
                value: match value {
                    Value::Bool(_) => None,
                    Value::String(text) => Some(text.into()),
                    number => Some(number.to_string().into()),
                },
            }),
        }
        call
    }

    /// Each address, with its field. An argument may have several, with commas between them.
    pub(super) fn addresses(&self, is_address: impl Fn(&str) -> bool) -> Vec<(&str, String)> {
        let texts: Vec<(&String, Option<&str>)> = match &self.given {
            Given::Line(words) => words
                .iter()
                .map(|word| {
                    (
                        &word.field,
                        word.value.as_ref().and_then(|value| value.to_str()),
                    )
                })
                .collect(),
            Given::Tool(fields) => {
                let items = |value| {
                    Value::as_array(value).map_or(std::slice::from_ref(value), Vec::as_slice)
                };
                let texts = fields.iter().flat_map(|(field, value)| {
                    items(value).iter().map(move |item| (field, item.as_str()))
                });
                texts.collect()
            }
        };
        let mut found = Vec::new();
        for (field, text) in texts.into_iter().filter(|(field, _)| is_address(field)) {
            let addresses = text
                .unwrap_or_default()
                .split(',')
                .filter(|each| !each.trim().is_empty());
            found.extend(addresses.map(|address| (field.as_str(), address.into())));
        }
        found
    }

    /// Replaces each address by what `edit` makes of it, given its field. An argument that is left
    /// with none is dropped.
    pub(super) fn edit_addresses(
        &mut self,
        is_address: impl Fn(&str) -> bool,
        edit: impl Fn(&str, &str) -> Option<String>,
    ) {
        let edited = |field: &str, text: &str| {
            let kept = Vec::from_iter(text.split(',').filter_map(|address| edit(field, address)));
            (!kept.is_empty()).then(|| kept.join(","))
        };
        let edit_item = |field: &str, item: &mut Value| match item.as_str() {
            Some(text) => edited(field, text)
                .map(|text| *item = text.into())
                .is_some(),
            None => true,
        };
        match &mut self.given {
            Given::Line(words) => words.retain_mut(|word| {
                let text = word.value.as_ref().and_then(|value| value.to_str());
                let text = text.filter(|_| is_address(&word.field));
                let text = text.map(|text| edited(&word.field, text));
                text.is_none_or(|text| text.map(|text| word.value = Some(text.into())).is_some())
            }),
            Given::Tool(fields) => fields.retain(|field, value| match value {
                _ if !is_address(field) => true,
                Value::Array(items) => {
                    items.retain_mut(|item| edit_item(field, item));
                    true
                }
                one => edit_item(field, one),
            }),
        }
    }

    /// The arguments as they travel. On a command line they have the one form that clap takes.
    pub(super) fn arguments(&self) -> Arguments {
        let words = match &self.given {
            Given::Tool(fields) => return Arguments::Tool(fields.clone()),
            Given::Line(words) => words,
        };
        let (mut line, mut positionals) = (Vec::new(), vec!["--".into()]);
        for Word { flag, value, .. } in words {
            let Some(flag) = flag else {
                positionals.extend(value.clone());
                continue;
            };
            let mut word = OsString::from(format!("--{flag}"));
            word.extend(
                value
                    .iter()
                    .flat_map(|value| ["=".as_ref(), value.as_os_str()]),
            );
            line.push(word);
        }
        Arguments::Line([line, positionals].concat())
    }

    /// The typed request, to run on this machine.
    pub fn request<R: FromArgMatches + DeserializeOwned>(&self) -> Result<R> {
        match self.arguments() {
            Arguments::Tool(fields) => serde_json::from_value(fields.into()).map_err(Error::usage),
            Arguments::Line(line) => {
                let matches = self.command.definition().try_get_matches_from(line);
                matches
                    .and_then(|matches| R::from_arg_matches(&matches))
                    .map_err(Error::usage)
            }
        }
    }
}
