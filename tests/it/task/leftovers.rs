//! The processes that a task leaves running.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::project::{Project, message};
use crate::support::until;

/// A program that ignores SIGHUP and SIGTERM, and runs until its sandbox is deleted.
struct Stubborn<'a> {
    project: &'a Project,
    command: String,
    pid_file: std::path::PathBuf,
}

impl<'a> Stubborn<'a> {
    /// `prelude` is Python that runs first.
    fn new(project: &'a Project, prelude: &str) -> Self {
        let pid_file = project.fresh("pid");
        let command = project.python(&format!(
            "import os, signal, time\n{prelude}\n\
             for each in signal.SIGHUP, signal.SIGTERM: signal.signal(each, signal.SIG_IGN)\n\
             with open({pid_file:?}, 'w') as file: file.write(str(os.getpid()))\n\
             while os.path.exists({pid_file:?}): time.sleep(0.1)"
        ));
        Self {
            project,
            command,
            pid_file,
        }
    }

    /// A set-up that ends once the program is running in its background.
    fn setup(&self) -> String {
        let file = self.pid_file.display();
        format!("{} & until [ -s {file} ]; do :; done", self.command)
    }

    fn pid(&self) -> String {
        let read = || fs::read_to_string(&self.pid_file).unwrap_or_default();
        until("the program to start", || !read().is_empty());
        read()
    }

    fn is_running(&self) -> bool {
        let state = self
            .project
            .sh(&format!("ps -o stat= -p {} || :", self.pid()));
        !state.is_empty() && !state.trim().starts_with('Z')
    }
}

#[test]
fn a_server_from_the_setup_lasts_through_the_test_and_ends_with_the_task() {
    let project = Project::new();
    for verb in ["abort", "complete"] {
        let server = Stubborn::new(&project, "os.chdir('/')");
        project.finish(project.begin(verb, "echo new >a", &["--setup", &server.setup()]));
        let test = format!("kill -0 {}", server.pid());
        let reply = match verb {
            "abort" => project.task(&[verb, verb]).expect("aborted"),
            _ => project
                .task(&[verb, verb, "--test", &test])
                .expect("merged"),
        };
        assert!(
            reply.mentions(&server.pid()) && !server.is_running(),
            "{reply}"
        );
    }
}

#[test]
fn a_start_that_fails_ends_the_server_of_its_setup() {
    let project = Project::new();
    let server = Stubborn::new(&project, "");
    let failed = project.begin("t", "exit 127", &["--setup", &server.setup()]);
    if failed["ok"] == true {
        // The agent's exit came too late for the start to see it.
        project.task(&["abort", "t"]).expect("aborted");
    } else {
        assert!(message(&failed).contains(&server.pid()), "{failed}");
    }
    assert!(!server.is_running());
    project.assert_clean("master");
}

#[test]
fn an_agent_that_outlived_its_tmux_server_is_ended() {
    let project = Project::new();
    let agent = Stubborn::new(&project, "");
    project.begin("t", &agent.command, &[]).expect("created");
    agent.pid();
    let server = project.tmux(&["display-message", "-p", "#{pid}"]);
    kill(
        Pid::from_raw(server.trim().parse().unwrap()),
        Signal::SIGKILL,
    )
    .unwrap();
    until("the task to be aborted", || {
        project.task(&["abort", "t"])["ok"] == true
    });
    assert!(!agent.is_running());
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_in_the_worktree_is_named_and_not_signalled() {
    let project = Project::new();
    let daemon = Stubborn::new(&project, "os.setsid()");
    project.finish(project.begin("t", "true", &["--setup", &daemon.setup()]));
    let reply = project.task(&["abort", "t"]).expect("aborted");
    assert!(
        reply.mentions(&daemon.pid()) && daemon.is_running(),
        "{reply}"
    );
}

#[test]
fn a_process_that_has_reused_a_recorded_pid_is_left_alone() {
    let project = Project::new();
    let stranger = Stubborn::new(&project, "os.setsid()");
    project.sh(&format!("exec >/dev/null 2>&1; {}", stranger.setup()));
    project.work("t", "true");
    let path = project
        .top()
        .join(project.sh("ls .git/pairmux/tasks/*/task.json"));
    let mut record: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let earlier = serde_json::json!({"pid": stranger.pid().parse::<i32>().unwrap(), "started": 1});
    record["sessions"] = serde_json::json!([{"id": earlier["pid"], "members": [earlier]}]);
    record["terminal"]["leader"] = earlier;
    fs::write(path, record.to_string()).unwrap();
    let reply = project.task(&["abort", "t"]).expect("aborted");
    assert!(
        stranger.is_running() && !reply.mentions("running"),
        "{reply}"
    );
}

#[test]
fn a_worktree_stays_while_its_agent_runs_and_cannot_be_reached() {
    let project = Project::new();
    let agent = Stubborn::new(&project, "");
    project.begin("t", &agent.command, &[]).expect("created");
    agent.pid();
    // With its sockets elsewhere, tmux either cannot be reached or has to be made to recover.
    project.sh("mv \"$TMUX_TMPDIR\" \"$TMUX_TMPDIR.away\"; mkdir \"$TMUX_TMPDIR\"");
    let reply = project.task(&["abort", "t"]);
    project.sh("rm -r \"$TMUX_TMPDIR\"; mv \"$TMUX_TMPDIR.away\" \"$TMUX_TMPDIR\"");
    assert_eq!(reply["ok"] == true, !agent.is_running(), "{reply}");
    assert_eq!(project.tree("t").exists(), agent.is_running());
}
