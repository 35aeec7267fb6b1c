//! Debian's PostgreSQL, on a loopback address and in a folder of its own.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use super::daemon::{Process, Run, wait_for};

/// The password of `door`, who owns the database `site` and is no superuser.
pub const PASSWORD: &str = "open-sesame";

/// The user and group `nobody`, as the server will not run as root.
const NOBODY: u32 = 65534;

/// A server. It ends when this is dropped, or with the thread that started it.
pub struct Postgres {
    server: Option<Process>,
    programs: PathBuf,
    pub address: SocketAddr,
    folder: TempDir,
}

impl Postgres {
    /// Starts one with these further lines of `postgresql.conf`, if PostgreSQL is installed.
    pub fn start(address: SocketAddr, settings: &str) -> Option<Self> {
        let programs = (fs::read_dir("/usr/lib/postgresql").ok()?)
            .map(|version| version.unwrap().path().join("bin"))
            .filter(|programs| programs.join("initdb").exists())
            .max()?;
        let mut postgres = Self {
            server: None,
            programs,
            address,
            folder: TempDir::new().unwrap(),
        };
        postgres.hand_over("", 0o700);
        let flags = "--no-sync --no-locale --encoding=UTF8 --username=postgres data";
        Run::of(postgres.server_program("initdb").args(flags.split(' '))).exits(0);
        postgres.write(
            "pg_hba.conf",
            "local all all trust\nhost site door 127.0.0.0/8 scram-sha-256\n",
        );
        let (host, port, folder) = (address.ip(), address.port(), postgres.folder.path());
        let settings = format!(
            "listen_addresses = '{host}'\nport = {port}\nunix_socket_directories = '{}'\n{settings}\n",
            folder.display()
        );
        postgres.write("postgresql.conf", &settings);
        postgres.resume();
        postgres.administer(&[
            &format!("create role door login password '{PASSWORD}'"),
            "create database site owner door",
        ]);
        Some(postgres)
    }

    /// The URL of `site`, with the password and without TLS.
    pub fn url(&self) -> String {
        let address = self.address;
        format!("postgresql://door:{PASSWORD}@{address}/site?sslmode=disable")
    }

    /// Writes a file of the server's own, in its data directory.
    pub fn write(&self, name: &str, text: &str) {
        let name = format!("data/{name}");
        fs::write(self.folder.path().join(&name), text).unwrap();
        self.hand_over(&name, 0o600);
    }

    fn hand_over(&self, name: &str, mode: u32) {
        let path = self.folder.path().join(name);
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        if geteuid().is_root() {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    /// Runs under util-linux's `setpriv`, so that a test that is itself killed leaves no server.
    fn server_program(&self, name: &str) -> Command {
        let mut command = Command::new("setpriv");
        if geteuid().is_root() {
            let ids = ["--reuid", "--regid"].map(|flag| format!("{flag}={NOBODY}"));
            command.args(ids).arg("--clear-groups");
        }
        command
            .args(["--pdeathsig", "QUIT"])
            .arg(self.programs.join(name))
            .current_dir(self.folder.path());
        command
    }

    /// A client program, as the superuser on the server's socket.
    fn client(&self, name: &str, database: &str) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command
            .env_clear()
            .env("PGHOST", self.folder.path())
            .env("PGPORT", self.address.port().to_string())
            .env("PGUSER", "postgres")
            .env("PGDATABASE", database);
        command
    }

    fn psql(&self, database: &str) -> Command {
        let mut command = self.client("psql", database);
        command.args(["-XqAt", "--set=ON_ERROR_STOP=1"]);
        command
    }

    fn administer(&self, statements: &[&str]) {
        let commands = statements.iter().flat_map(|statement| ["-c", statement]);
        Run::of(self.psql("postgres").args(commands)).exits(0);
    }

    /// Runs statements in `site`, and gives their rows.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        let run = Run::of(self.psql("site").args(["-c", statements]));
        run.exits(0).stdout.trim_end().to_owned()
    }

    /// All of `site`, as SQL.
    pub fn dump(&self) -> String {
        Run::of(&mut self.client("pg_dump", "site")).exits(0).stdout
    }

    /// Replaces `site` with a dump, and keeps its clients out meanwhile.
    pub fn restore(&self, dump: &str) {
        let file = self.folder.path().join("dump.sql");
        fs::write(&file, dump).unwrap();
        self.administer(&[
            "drop database site with (force)",
            "create database site owner door connection limit 0",
        ]);
        Run::of(self.psql("site").arg("-f").arg(file)).exits(0);
        self.administer(&["alter database site connection limit -1"]);
    }

    /// Starts a server that was stopped or killed, and waits until it answers.
    pub fn resume(&mut self) {
        let start = || Process::start(self.server_program("postgres").args(["-D", "data"]));
        let mut server = start();
        wait_for("PostgreSQL to answer", || {
            if server.ended().is_some() {
                // The processes of a killed server take a moment to let go of its memory.
                let log = server.stderr();
                assert!(log.contains("is still in use"), "{log}");
                server = start();
            }
            (Run::of(&mut self.client("pg_isready", "postgres")).code == Some(0)).then_some(())
        });
        self.server = Some(server);
    }

    /// Stops the server at once, with every connection.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.signal(Signal::QUIT);
            server.wait();
        }
    }

    /// Sends SIGKILL to the server and to each process that it has started.
    pub fn kill(&mut self) {
        let server = self.server.take().unwrap();
        // Stopped, it neither starts a child nor reaps one, so these ids stay its children's.
        server.signal(Signal::STOP);
        let parent = format!("\nPPid:\t{}\n", server.id());
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            let status = fs::read_to_string(entry.path().join("status")).unwrap_or_default();
            if status.contains(&parent) {
                let id = entry.file_name().to_str().unwrap().parse().unwrap();
                kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).ok();
            }
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
