//! Modal boxes, which take the keyboard: forms, confirmations, agents' dialogs and the palette.

use super::command::CommandRow;
use crate::core::Context;
use crate::model::Result;
use crate::tui::{Field, InputEvent, Item, Job, JobResult, JobTarget, Role, UiCommand};

/// Makes the job from the text of each field, or from the index of the choice.
type Make<From> = Box<dyn Fn(&From) -> Job + Send>;

/// A form whose job has yet to be given.
pub struct Form<const N: usize>(Modal, &'static str);

impl<const N: usize> Form<N> {
    pub fn new(title: impl Into<String>, button: &'static str, fields: [Field; N]) -> Self {
        let mut modal = Modal::new(title, "", ModalKind::Notice);
        modal.fields = fields.into();
        Self(modal, button)
    }

    /// Adds an explanation above the fields.
    pub fn with_text(self, role: Role, text: impl Into<String>) -> Self {
        Self(self.0.with_text(role, text), self.1)
    }

    /// Accepting the form runs `work` with the text of each field.
    pub fn runs<W>(self, label: &'static str, work: W) -> Modal
    where
        W: FnOnce(&Context, [String; N]) -> Result<JobResult> + Clone + Send + 'static,
    {
        self.finish(move |texts| Job::new(label, move |root| work(root, texts)))
    }

    /// Like [`Self::runs`], for a job on one row.
    pub fn runs_on<W>(self, item: &Item, doing: &'static str, work: W) -> Modal
    where
        W: FnOnce(JobTarget<'_>, [String; N]) -> Result<JobResult> + Clone + Send + 'static,
    {
        let item = item.clone();
        self.finish(move |texts| Job::on(&item, doing, move |target| work(target, texts)))
    }

    fn finish(mut self, make: impl FnOnce([String; N]) -> Job + Clone + Send + 'static) -> Modal {
        let make = move |texts: &[String]| make.clone()(std::array::from_fn(|n| texts[n].clone()));
        self.0.kind = ModalKind::Form(self.1, Box::new(make));
        self.0
    }
}

pub enum ModalKind {
    /// Holds its button's label. A form without fields is a confirmation, which only `y` accepts.
    Form(&'static str, Make<[String]>),
    Dialog(Make<usize>),
    /// Holds the commands that apply. Those that match the query are the choices.
    Palette(Vec<&'static CommandRow>),
    Quit,
    /// A message that only Escape closes, so that letters typed ahead do nothing.
    Notice,
}

pub struct MenuItem {
    pub key: String,
    pub label: String,
}

pub struct Modal {
    pub title: String,
    pub role: Role,
    pub text: String,
    /// The first line of the text on screen.
    pub scroll: usize,
    pub fields: Vec<Field>,
    pub focus: usize,
    pub choices: Vec<MenuItem>,
    pub chosen: usize,
    pub kind: ModalKind,
}

/// How a modal ends.
pub enum ModalEnd {
    Closed,
    Run(Job),
    Perform(UiCommand),
    Quit,
}

impl Modal {
    pub fn new(title: impl Into<String>, text: impl Into<String>, kind: ModalKind) -> Self {
        Self {
            title: title.into(),
            role: Role::Accent,
            text: text.into(),
            scroll: 0,
            fields: Vec::new(),
            focus: 0,
            choices: Vec::new(),
            chosen: 0,
            kind,
        }
    }

    pub fn with_text(mut self, role: Role, text: impl Into<String>) -> Self {
        (self.role, self.text) = (role, text.into());
        self
    }

    pub fn palette(selected: Option<&Item>) -> Self {
        let fitting = UiCommand::all().filter(|(command, ..)| {
            *command != UiCommand::Palette && command.why_unavailable(selected).is_none()
        });

        let title = selected.map_or("Commands".into(), |item| {
            format!("Commands · {}", item.title)
        });
        let mut palette = Self::new(title, "", ModalKind::Palette(fitting.collect()));
        palette.fields.push(Field::new("›", "type to search"));
        palette.filter_choices();
        palette
    }

    /// Filters the palette's choices by the query. Commands whose label starts with it come first.
    fn filter_choices(&mut self) {
        let ModalKind::Palette(offered) = &self.kind else {
            return;
        };
        let query = self.fields[0].text.to_lowercase();
        let mut matching = Vec::from_iter(offered.iter().filter(|(_, _, word, label)| {
            let all = format!("{word} {}", label.to_lowercase());
            query.split_whitespace().all(|word| all.contains(word))
        }));
        matching.sort_by_key(|(_, _, word, _)| !word.starts_with(query.trim()));
        self.choices = Vec::from_iter(matching.iter().map(|(_, key, _, label)| MenuItem {
            key: key.to_string(),
            label: label.to_string(),
        }));
        self.chosen = 0;
    }

    /// The key and the label of the button that accepts, if there is one.
    pub fn button(&self) -> Option<(&'static str, &'static str)> {
        match self.kind {
            ModalKind::Form(word, _) if self.fields.is_empty() => Some(("y", word)),
            ModalKind::Form(word, _) => Some(("Enter", word)),
            ModalKind::Quit => Some(("y", "Quit")),
            ModalKind::Dialog(_) => Some(("Enter", "Choose")),
            ModalKind::Palette(_) | ModalKind::Notice => None,
        }
    }

    /// The title and fields to restore if the form's job fails. Secrets are never kept.
    pub fn draft(&self) -> Option<(String, Vec<Field>)> {
        let is_keepable = !self.fields.is_empty() && self.fields.iter().all(|f| !f.is_secret);
        is_keepable.then(|| (self.title.clone(), self.fields.clone()))
    }

    pub fn accept(&self) -> Option<ModalEnd> {
        let texts = Vec::from_iter(self.fields.iter().map(|field| field.text.clone()));
        Some(match &self.kind {
            ModalKind::Form(_, make) => ModalEnd::Run(make(&texts)),
            ModalKind::Dialog(make) => ModalEnd::Run(make(&self.chosen)),
            ModalKind::Palette(_) => {
                ModalEnd::Perform(UiCommand::of_key(&self.choices.get(self.chosen)?.key)?)
            }
            ModalKind::Quit => ModalEnd::Quit,
            ModalKind::Notice => return None,
        })
    }

    /// Moves among the choices if there are any, or else among the fields.
    fn step(&mut self, by: isize) {
        let (at, count) = match self.kind {
            ModalKind::Dialog(_) | ModalKind::Palette(_) => (&mut self.chosen, self.choices.len()),
            _ if self.fields.is_empty() => return self.scroll_by(by),
            _ => (&mut self.focus, self.fields.len()),
        };
        *at = (*at as isize + by).rem_euclid(count.max(1) as isize) as usize;
    }

    pub fn scroll_by(&mut self, lines: isize) {
        if matches!(self.kind, ModalKind::Palette(_)) {
            let last = self.choices.len().saturating_sub(1);
            self.chosen = self.chosen.saturating_add_signed(lines).min(last);
        }
        self.scroll = self.scroll.saturating_add_signed(lines);
    }

    pub fn handle(&mut self, input: &InputEvent) -> Option<ModalEnd> {
        let focused = self.fields.get_mut(self.focus);
        if focused.is_some_and(|field| field.edit(input)) {
            self.filter_choices();
            return None;
        }
        let InputEvent::Key(key) = input else {
            return None;
        };
        match key.as_str() {
            "Escape" | "C-c" | "C-q" => return Some(ModalEnd::Closed),
            _ if matches!(self.kind, ModalKind::Notice) => {}
            "n" | "q" => return Some(ModalEnd::Closed),
            "Down" | "Tab" | "C-n" | "j" => self.step(1),
            "Up" | "BTab" | "C-p" | "k" => self.step(-1),
            "NPage" => self.scroll_by(3),
            "PPage" => self.scroll_by(-3),
            key if key == self.button().map_or("Enter", |(key, _)| key) => return self.accept(),
            key if matches!(self.kind, ModalKind::Dialog(_)) => {
                self.chosen = self.choices.iter().position(|choice| choice.key == key)?;
                return self.accept();
            }
            _ => {}
        }
        None
    }
}
