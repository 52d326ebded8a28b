//! Ctrl-C, Ctrl-Z and stopping, in an interactive shell on a real terminal.
//!
//! Each test runs twice, bare and recorded, and expects the same of both.

use std::{
    io::{Read, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use super::{
    confined::{CROSSCUT, send, wait_until},
    programs::build,
    support::Sandbox,
};

const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";
const PROMPT: &str = "prompt>";

/// bash on a pseudo-terminal, in which `$R` stands for the recorder or for nothing, and `$J` for `job.c`.
struct Shell {
    terminal: Child,
    output: Receiver<Vec<u8>>,
    /// What has been shown, and how much of it has been expected.
    screen: String,
    seen: usize,
    sandbox: Sandbox,
    is_recorded: bool,
}

fn bare_and_recorded(test: impl Fn(&mut Shell)) {
    for is_recorded in [false, true] {
        let mut shell = Shell::start(is_recorded);
        test(&mut shell);
        if shell.is_recorded {
            wait_until("the trace is saved", || shell.sandbox.path("run.crosscut").exists());
        }
    }
}

impl Shell {
    fn start(is_recorded: bool) -> Self {
        let sandbox = Sandbox::new();
        let recorder = if is_recorded { format!("{CROSSCUT} record --") } else { String::new() };
        // A test runner in the background has SIGINT ignored, and a shell would pass that on.
        let bash = format!("exec env --default-signal 'PS1={PROMPT}' bash --norc --noediting -i");
        let mut script = Command::new("script");
        script.args(["--quiet", "--flush", "--command", &bash, "/dev/null"]);
        script
            .envs([("R", recorder), ("J", build("job.c", &[]))])
            .env("HISTFILE", "")
            .env("LC_ALL", "C");
        script.current_dir(sandbox.path(".")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut terminal = script.spawn().unwrap();
        let (mut screen, (sender, output)) = (terminal.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        let mut shell =
            Self { terminal, output, screen: String::new(), seen: 0, sandbox, is_recorded };
        shell.expect(PROMPT);
        shell
    }

    fn press(&mut self, keys: &str) {
        self.terminal.stdin.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// Waits until `text` is shown, and gives what was shown before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some((before, _)) = self.screen[self.seen..].split_once(text) {
                self.seen += before.len() + text.len();
                return before.into();
            }
            let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(60)) else {
                panic!(
                    "{text:?} was not shown after the first {} bytes of\n{}",
                    self.seen, self.screen
                )
            };
            self.screen += &String::from_utf8_lossy(&bytes);
        }
    }

    /// Enters a command that runs the job, and gives the job's process ID once it is ready.
    fn start_job(&mut self, command: &str) -> i64 {
        self.press(&format!("{command}\n"));
        self.expect("pid ");
        self.expect(" is ready").parse().unwrap()
    }

    #[track_caller]
    fn expect_status(&mut self, status: i32) {
        self.expect(PROMPT);
        self.press("echo \"status\" $?.\n");
        self.expect("status ");
        assert_eq!(self.expect("."), status.to_string(), "{}", self.screen);
        self.expect(PROMPT);
    }

    /// Gives the job its line of input, after which it exits.
    fn finish_job(&mut self) {
        self.press("words\n");
        self.expect("read words");
        self.expect_status(7);
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.terminal.kill().and_then(|()| self.terminal.wait());
    }
}

#[test]
fn ctrl_c_ends_a_loop() {
    bare_and_recorded(|shell| {
        shell.start_job("for i in 1 2 3; do $R $J plain; done");
        shell.press(CTRL_C);
        shell.expect_status(130);
        assert_eq!(shell.screen.matches("is ready").count(), 1, "{}", shell.screen);
    });
}

#[test]
fn ctrl_c_and_ctrl_z_do_nothing_to_a_program_that_catches_them() {
    bare_and_recorded(|shell| {
        shell.start_job("$R $J catching");
        for key in [CTRL_Z, CTRL_C] {
            shell.press(key);
            shell.expect("caught");
        }
        shell.finish_job();
        assert_eq!(shell.screen.matches("caught").count(), 2, "{}", shell.screen);
    });
}

#[test]
fn ctrl_z_gives_a_prompt_and_fg_goes_on() {
    bare_and_recorded(|shell| {
        shell.start_job("$R $J plain");
        shell.press(CTRL_Z);
        shell.expect("Stopped");
        shell.expect_status(148);
        shell.press("fg\n");
        shell.expect("$J plain");
        shell.finish_job();
    });
}

#[test]
fn a_program_that_stops_itself_gives_a_prompt() {
    bare_and_recorded(|shell| {
        shell.start_job("$R $J stopping");
        shell.expect("Stopped");
        shell.expect_status(148);
        shell.press("fg\n");
        shell.expect("resumed");
        shell.finish_job();
    });
}

#[test]
fn a_background_job_that_reads_stops_until_it_is_in_the_foreground() {
    bare_and_recorded(|shell| {
        shell.start_job("$R $J plain & wait $!");
        shell.expect_status(149);
        shell.press("fg\n");
        shell.expect("$J plain");
        shell.finish_job();
    });
}

#[test]
fn a_stopped_program_that_alone_is_continued_runs_to_its_end() {
    bare_and_recorded(|shell| {
        let pid = shell.start_job("$R $J leaving");
        shell.expect_status(147);
        send("CONT", pid);
        shell.expect("resumed");
    });
}
