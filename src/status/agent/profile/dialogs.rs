//! The part of a profile about dialogs.

use serde::Deserialize;
use toml::Spanned;

use super::{KeyName, ProfileRegex};
use crate::status::agent::DialogKind;

/// `[[dialog]]`: one way in which the agent draws a question with options.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DialogProfile {
    /// Its position gives the dialog's line in `screen --explain`.
    pub frame: Spanned<FrameLayout>,
    /// For an open or a ruled frame: matches the dialog's first row.
    pub start: Option<ProfileRegex>,
    /// For an open frame: the last paragraph that starts in bold type starts the dialog.
    #[serde(default)]
    pub bold_heading: bool,
    /// For a ruled frame: matches the rows below it. Without this there may be none.
    pub below: Option<ProfileRegex>,
    /// Matches rows that are no part of the dialog.
    pub ignore: Option<ProfileRegex>,
    /// The character before the selected option. Without one, its background colour differs.
    pub mark: Option<char>,
    #[serde(default)]
    pub unnumbered: bool,
    /// An option that wraps loses its indentation, so only an empty row ends the list.
    #[serde(default)]
    pub ragged: bool,
    /// Matches each label in a row of buttons, which stands in place of a list.
    pub buttons: Option<ProfileRegex>,
    /// The page has no options: Enter confirms it.
    #[serde(default)]
    pub no_options: bool,
    /// Must match the text after the options, joined into one line.
    pub hints: Option<ProfileRegex>,
    /// Matches the hints of a dialog that stands above a live message box.
    pub over_box: Option<ProfileRegex>,
    /// Matches if part of the dialog is hidden.
    pub truncated: Option<ProfileRegex>,
    /// Matches the options and hints while a text field has the keyboard.
    pub typing: Option<ProfileRegex>,
    /// Matches the start of a label whose checkbox is ticked, and of one whose checkbox is not.
    pub checked: Option<ProfileRegex>,
    pub unchecked: Option<ProfileRegex>,
    /// The key that ticks the selected checkbox, if a digit does not.
    pub toggle: Option<KeyName>,
    /// Matches the row after the checkboxes that submits them.
    pub submit_row: Option<ProfileRegex>,
    /// The key that submits them, if there is no such row. The default is Enter.
    pub submit: Option<KeyName>,
    /// Matches the option that closes the dialog, if Escape does not.
    pub cancel_option: Option<ProfileRegex>,
    #[serde(default)]
    pub fields: Vec<FieldRule>,
    pub kinds: Vec<KindRule>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FrameLayout {
    /// From a rule to the end of the screen.
    TopRule,
    /// Between two rules.
    Ruled,
    /// Inside a box with rounded corners.
    Rounded,
    /// Indented text at the end of the screen.
    Open,
    /// To the right of a vertical bar.
    Bar,
    /// `Question? (Y)es/(N)o [Yes]:` on the last line.
    Line,
}

/// Says what a dialog is about. The first that matches decides, and with none it is no dialog.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindRule {
    pub kind: DialogKind,
    /// Must match the text before the options, joined into one line. Never matches a dialog whose
    /// top is off the screen.
    pub heading: Option<ProfileRegex>,
    /// Must match the last paragraph before the options.
    pub asks: Option<ProfileRegex>,
    /// Finds the question in the text before the options, if it is not that paragraph.
    pub question: Option<ProfileRegex>,
    /// Finds the command or the file in the subject, for a row of the dashboard.
    pub about: Option<ProfileRegex>,
    /// Matches the option that `answer --trust` chooses.
    pub accept: Option<ProfileRegex>,
    #[serde(default)]
    pub choose: ChooseBy,
}

/// How a numbered option is chosen. Any other is reached with the arrow keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChooseBy {
    #[default]
    Digit,
    /// For a dialog in which a digit does nothing, or only moves the mark.
    Arrows,
}

/// An option that takes text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldRule {
    pub label: ProfileRegex,
    /// The key that opens the field, if moving the mark to the option does not.
    pub open: Option<KeyName>,
    /// The key that gives this answer without any text.
    pub without_text: Option<KeyName>,
}
