//! Reading a dialog: what it asks about, its question, its options, and how they are chosen.

use super::frame::DialogBody;
use super::options::{Labels, OptionList};
use crate::model::Key;
use crate::status::agent::capture::{ScreenRow, flat, joined, paragraphs};
use crate::status::agent::profile::{DialogProfile, FrameLayout, KindRule, ProfileRegex};
use crate::status::agent::{Choice, Controls, Dialog, DialogKind, Submit, TextField};

/// The dialog that ends the screen.
pub fn dialog_ending(screen: &[ScreenRow], profile: &DialogProfile) -> Option<Dialog> {
    read(screen, profile, &profile.hints, 1)
}

/// The dialog that ends the rows above a live message box. It has no mark.
pub fn dialog_above_box(above: &[ScreenRow], profile: &DialogProfile) -> Option<Dialog> {
    profile.over_box.as_ref()?;
    (0..=1).find_map(|marks| read(above, profile, &profile.over_box, marks))
}

/// `hints` must match what follows the options, and `marks` of them must be selected.
fn read(
    screen: &[ScreenRow],
    profile: &DialogProfile,
    hints: &Option<ProfileRegex>,
    marks: usize,
) -> Option<Dialog> {
    let body = DialogBody::find(screen, profile)?;
    if *profile.frame.get_ref() == FrameLayout::Line {
        return lettered(&body, profile);
    }
    let (list, rows) = match profile.no_options {
        true => (
            None,
            paragraphs(&body.rows)
                .pop()
                .map(|last| last.start..last.start)?,
        ),
        false => OptionList::find(&body, profile)
            .map(|list| (list.rows.clone(), list))
            .map(|(rows, list)| (Some(list), rows))?,
    };
    let (head, listed) = (&body.rows[..rows.start], &body.rows[rows.start..]);
    // Buttons share their row with the hints.
    let tail = profile
        .buttons
        .as_ref()
        .map_or(&body.rows[rows.end..], |_| listed);
    if !ProfileRegex::allows(hints, &flat(tail)) {
        return None;
    }
    let (rule, question) = classify(head, body.has_top, profile)?;
    let labels = match rule.kind {
        DialogKind::Question | DialogKind::Menu => Labels::Described,
        _ => Labels::Alone,
    };
    let choices = list
        .iter()
        .flat_map(|list| list.choices(labels, body.width));
    let options = Vec::from_iter(choices.map(|choice| with_controls(choice, profile)));
    let submit_row = list.as_ref().and_then(|list| list.submit_row);
    let marked = options.iter().position(|option| option.selected);
    let found_marks = options.iter().filter(|option| option.selected).count();
    if list.is_some() && found_marks + usize::from(submit_row == Some(true)) != marks {
        return None;
    }
    let field_rows = if list.is_some() { listed } else { &body.rows };
    let is_on_field = marked.and_then(|at| options[at].field);
    let controls = Controls {
        choose: rule.choose,
        is_horizontal: profile.buttons.is_some(),
        toggle: profile.toggle.map(|key| key.0),
        submit: match submit_row {
            _ if profile.submit_row.is_some() => Submit::Row {
                is_marked: submit_row == Some(true),
            },
            _ => Submit::Key(profile.submit.map_or(Key::ENTER, |key| key.0)),
        },
        field_text: flat(field_rows),
        ..Controls::default()
    };
    let starts_late = options.first().is_some_and(|first| first.number > Some(1));
    let dialog = Dialog::new(rule.kind, &question, head, options);
    let about = rule
        .about
        .as_ref()
        .and_then(|it| it.captures(&dialog.subject));
    Some(Dialog {
        about: about
            .and_then(|found| found.get(1).or(found.get(0)))
            .map(|part| part.as_str().into()),
        truncated: !body.has_top
            || starts_late
            || ProfileRegex::finds(&profile.truncated, &joined(screen)),
        is_typing: field_rows
            .iter()
            .any(|row| row.has_cursor() && row.has_cells())
            || is_on_field.is_some_and(|field| field.open.is_none())
            || ProfileRegex::finds(&profile.typing, &joined(listed)),
        trusting: position_of(&rule.accept, &dialog.options),
        controls,
        ..dialog
    })
}

/// The first of the profile's kinds that fits the rows before the options, and the question.
fn classify<'a>(
    head: &[ScreenRow],
    has_top: bool,
    profile: &'a DialogProfile,
) -> Option<(&'a KindRule, String)> {
    let last = &head[paragraphs(head).pop()?];
    let after_frame = last.iter().rposition(ScreenRow::is_drawing);
    let last = &last[after_frame.map_or(0, |frame| frame + 1)..];
    let (heading, asks) = (flat(head), flat(last));
    let rule = profile.kinds.iter().find(|rule| {
        (has_top || rule.heading.is_none())
            && ProfileRegex::allows(&rule.heading, &heading)
            && ProfileRegex::allows(&rule.asks, &asks)
    })?;
    let found = rule.question.as_ref().and_then(|it| it.captures(&heading));
    let question = match found.and_then(|found| found.get(1).or(found.get(0))) {
        Some(question) => question.as_str().into(),
        None if rule.kind == DialogKind::Menu && !asks.ends_with('?') => {
            last.first()?.trimmed().into()
        }
        None => asks,
    };
    Some((rule, question))
}

/// Adds what the label says about a checkbox or a text field.
fn with_controls(choice: Choice, profile: &DialogProfile) -> Choice {
    let label = &choice.label;
    let bracketed = label
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    let (checked, bare) = match bracketed.filter(|(tick, _)| tick.chars().count() == 1) {
        Some((tick, bare)) => (Some(tick != " "), bare),
        None if ProfileRegex::finds(&profile.checked, label) => (Some(true), &label[..]),
        None if ProfileRegex::finds(&profile.unchecked, label) => (Some(false), &label[..]),
        None => (None, &label[..]),
    };
    let field = profile.fields.iter().find(|rule| rule.label.is_match(bare));
    Choice {
        checked,
        field: field.map(|rule| TextField {
            open: rule.open.map(|key| key.0),
            without_text: rule.without_text.map(|key| key.0),
        }),
        ..choice
    }
}

fn position_of(label: &Option<ProfileRegex>, options: &[Choice]) -> Option<usize> {
    let fits = |option: &Choice| ProfileRegex::finds(label, &option.label);
    options.iter().position(fits)
}

/// `Run it? (Y)es/(N)o [Yes]: `, and whatever has been typed after that.
fn lettered(body: &DialogBody, profile: &DialogProfile) -> Option<Dialog> {
    let (mut line, mut start) = (String::new(), body.rows.len());
    // The terminal wraps the line at its last column.
    while let Some(row) = start.checked_sub(1).map(|above| &body.rows[above]) {
        let is_whole = line.starts_with(char::is_uppercase) && line.contains("? (");
        if is_whole || (!line.is_empty() && row.width() + 1 < body.width) {
            break;
        }
        let lost_space = if row.width() < body.width { " " } else { "" };
        (line, start) = (format!("{}{lost_space}{line}", row.text), start - 1);
    }
    let (asked, typed) = line.rsplit_once("]:")?;
    let (asked, default) = asked.rsplit_once(" [")?;
    let (question, offered) = asked.split_at(asked.rfind(" (Y)")?);
    let choice = |offer: &str| {
        let (letter, rest) = offer.trim().strip_prefix('(')?.split_once(')')?;
        let label = format!("{letter}{rest}");
        Some(Choice {
            letter: Some(letter.parse::<char>().ok()?.to_ascii_lowercase()),
            ..Choice::new(None, &label, label == default)
        })
    };
    let options: Vec<_> = offered.split('/').map(choice).collect::<Option<_>>()?;
    let fits = |rule: &&KindRule| ProfileRegex::allows(&rule.asks, question);
    let kind = profile.kinds.iter().find(fits)?.kind;
    // Without a blank row before it, the paragraph starts with earlier output.
    let rule = body.rows[..start].iter().rposition(ScreenRow::is_rule);
    let subject = &body.rows[rule.map_or(0, |rule| rule + 1)..start];
    Some(Dialog {
        is_typing: !typed.trim().is_empty(),
        controls: Controls {
            cancel_option: position_of(&profile.cancel_option, &options),
            field_text: typed.trim().into(),
            ..Controls::default()
        },
        ..Dialog::new(kind, question, subject, options)
    })
}
