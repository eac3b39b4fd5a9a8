//! The commands for tasks, from the tree or from a review.

use super::App;
use crate::task::{Defaults, Project};
use crate::tui::actions::task::{self, Ending};
use crate::tui::actions::{send, view};
use crate::tui::review::{Review, Reviewed};
use crate::tui::{Item, Modal, UiCommand};

impl App {
    /// The repository of a task's row, or of the directory of another.
    fn project_of(&self, item: &Item) -> Option<&Project> {
        let directory = match &item.task {
            Some(card) => &card.repository,
            None => std::path::Path::new(&item.directory),
        };
        let around = self.listings.projects.iter();
        let around = around.filter(|project| directory.starts_with(&project.root));
        around.max_by_key(|project| project.root.as_os_str().len())
    }

    /// Opens the form that `make` gives. If `needs` a command of the repository's that is not trusted,
    /// the user is asked about that first.
    fn open_with_trust(
        &mut self,
        project: Option<Project>,
        needs: fn(&Defaults) -> bool,
        make: impl FnOnce() -> Modal + Clone + Send + 'static,
    ) {
        match project.filter(|project| !project.is_trusted && needs(&project.defaults)) {
            Some(project) => self.open(task::trust(&project, make)),
            None => self.open(make()),
        }
    }

    pub(super) fn new_task(&mut self, selected: Option<Item>) {
        // A row in a repository that has no tasks yet keeps its own directory.
        let is_elsewhere = selected.as_ref().is_some_and(|item| item.branch.is_some());
        let project = selected.as_ref().and_then(|item| self.project_of(item));
        let project = project
            .or(self.listings.projects.first().filter(|_| !is_elsewhere))
            .cloned();
        let needs = |file: &Defaults| file.cmd.is_some() || file.setup.is_some();
        self.open_with_trust(project.clone(), needs, move || {
            task::start(selected.as_ref(), project.as_ref())
        });
    }

    /// `shown` is the review from which the command was given, if any.
    pub(super) fn perform_on_task(
        &mut self,
        command: UiCommand,
        item: &Item,
        shown: Option<Reviewed>,
    ) {
        let Some(card) = item.task.clone() else {
            return;
        };
        let (project, item) = (self.project_of(item).cloned(), item.clone());
        let test = project
            .as_ref()
            .and_then(|project| project.defaults.test.clone());
        match (command, Ending::of(command)) {
            (_, Some(ending)) => {
                let needs = |file: &Defaults| file.test.is_some() || file.teardown.is_some();
                let form = move || task::complete(&item, &card, test.as_ref(), ending, shown);
                self.open_with_trust(project, needs, form);
            }
            (UiCommand::Abort, _) => self.open_with_trust(
                project,
                |file| file.teardown.is_some(),
                move || task::abort(&item),
            ),
            (UiCommand::Sync, _) => self.open(task::sync(&item, &card)),
            (UiCommand::Diff, _) => drop(self.run(view::review(&item))),
            (UiCommand::TestOutput, _) => drop(self.run(view::test_output(&item))),
            _ => {}
        }
    }

    pub fn review(&self) -> Option<&Review> {
        self.pager.as_ref()?.review.as_ref()
    }

    /// A command during a review is for the reviewed task, whichever row is selected by now.
    pub(super) fn perform_in_review(&mut self, command: UiCommand) {
        let Some((pager, review)) = self.pager.as_ref().zip(self.review()) else {
            return;
        };
        let current = self
            .outline
            .find(&review.item.key)
            .map(|at| &self.outline.items[at]);
        let Some(item) = current.cloned() else {
            return self.show_toast("this task has ended");
        };
        let file = review
            .files
            .get(pager.section())
            .map(|file| file.path.clone());
        match command {
            UiCommand::Send if item.agent.is_none() => {
                self.show_toast("no comment: it has no agent that takes messages")
            }
            UiCommand::Send => self.open(send::comment(&item, file.as_deref())),
            _ => self.perform_on_task(command, &item, Some(review.shown.clone())),
        }
    }
}
