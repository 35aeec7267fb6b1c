//! The real binary, as a daemon in a folder of its own and as its client.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

/// The binary, with nothing inherited that would change what it does. `DEPTHGATE_TEST_BINARY` names
/// another than the one just built.
pub fn depthgate() -> Command {
    let named = std::env::var_os("DEPTHGATE_TEST_BINARY");
    let mut command = Command::new(named.unwrap_or(env!("CARGO_BIN_EXE_depthgate").into()));
    command
        .env_remove("DEPTHGATE_DATA_DIR")
        .env_remove("DEPTHGATE_LOG")
        .env_remove("DEPTHGATE_SERVER")
        .env_remove("DEPTHGATE_SITE")
        .env_remove("DEPTHGATE_TOKEN_FILE")
        .env_remove("NOTIFY_SOCKET")
        .env(
            "DEPTHGATE_MODELS",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/no-models"),
        )
        .stdin(Stdio::null());
    command
}

/// Polls until `check` gives a value. The limit is only there to end a test that has failed.
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let limit = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < limit, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// What a finished command left.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts exit status 2 and an error that holds `words`.
    #[track_caller]
    pub fn fails_with(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self.exits(2)
    }

    /// Each line of standard output, as JSON.
    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:#?}"));
        self.stdout.lines().map(parse).collect()
    }

    /// The only line of standard output, as JSON.
    #[track_caller]
    pub fn object(&self) -> Value {
        let mut objects = self.objects();
        assert_eq!(objects.len(), 1, "{self:#?}");
        objects.remove(0)
    }
}

/// A command in the background, with its output in files. It does not outlive its test.
pub struct Process {
    child: Child,
    output: TempDir,
}

impl Process {
    /// Starts it.
    pub fn start(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|name| File::create(output.path().join(name)).unwrap());
        let child = command.stdout(stdout).stderr(stderr).spawn().unwrap();
        Self { child, output }
    }

    /// Its standard output so far.
    pub fn stdout(&self) -> String {
        self.printed("stdout")
    }

    /// Its standard error so far.
    pub fn stderr(&self) -> String {
        self.printed("stderr")
    }

    fn printed(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    /// Its process id.
    #[allow(dead_code, reason = "the benchmarks share this file")]
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Its exit status, if it has ended.
    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    /// Waits for it to end.
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.ended())
    }

    /// Waits for it to end, and gives what it left.
    pub fn finish(mut self) -> Run {
        Run {
            code: self.wait().code(),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `depthgate serve`, with a temporary data directory.
pub struct Daemon {
    pub process: Process,
    folder: TempDir,
}

impl Daemon {
    /// Starts one with this `--camera`, and waits until it answers.
    pub fn start(camera: &str) -> Self {
        Self::start_with(|serve| serve.args(["--camera", camera]))
    }

    /// As [`Self::start`], with the caller's own flags and environment.
    pub fn start_with(set_up: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        Self::start_in(TempDir::new().unwrap(), set_up)
    }

    /// Kills it, if it still runs, and starts another on the same store.
    pub fn restart(self, camera: &str) -> Self {
        self.restart_with(|serve| serve.args(["--camera", camera]))
    }

    /// As [`Self::restart`], with the caller's own flags and environment.
    pub fn restart_with(self, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        drop(self.process);
        Self::start_in(self.folder, set_up)
    }

    fn start_in(folder: TempDir, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut serve = depthgate();
        serve
            .arg("serve")
            .env("DEPTHGATE_DATA_DIR", folder.path().join("data"));
        let process = Process::start(set_up(&mut serve));
        let mut daemon = Self { process, folder };
        wait_for("the daemon to answer", || {
            let ended = daemon.process.ended();
            assert_eq!(ended, None, "the daemon ended: {}", daemon.log());
            (daemon.run(&["status"]).code == Some(0)).then_some(())
        });
        daemon
    }

    /// Its data directory.
    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Its socket.
    pub fn socket(&self) -> PathBuf {
        self.data_dir().join("depthgate.sock")
    }

    /// All that it has logged.
    pub fn log(&self) -> String {
        self.process.stderr()
    }

    /// A client's command, not yet run.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = depthgate();
        command.arg("--data-dir").arg(self.data_dir()).args(args);
        command
    }

    /// Runs a client's command.
    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a client's command with `--json`, and `paths` after `args`.
    pub fn json<P: AsRef<OsStr>>(&self, args: &[&str], paths: impl IntoIterator<Item = P>) -> Run {
        Run::of(self.command(args).arg("--json").args(paths))
    }

    /// What `status --json` prints.
    pub fn status(&self) -> Value {
        self.run(&["status", "--json"]).exits(0).object()
    }

    /// Tries to enrol one capture, or a folder of them, with `--json`.
    pub fn enroll(&self, person: &str, captures: &Path) -> Run {
        self.json(&["enroll", person, "--consent", "a test"], [captures])
    }

    /// Sends a signal, and waits for the daemon to end.
    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.process.signal(signal);
        self.process.wait()
    }
}
