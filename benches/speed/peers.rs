//! The peers, which run in a Python process so that each can take its turn beside ours.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::Context;
use serde_json::{Value, json};

/// `benches/peers.py`, under the Python that `DEPTHGATE_PEERS` names.
pub struct Peers {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Peers {
    pub fn start() -> anyhow::Result<Self> {
        let python = std::env::var_os("DEPTHGATE_PEERS").context("DEPTHGATE_PEERS is not set")?;
        let mut child = Command::new(python)
            .args(["-W", "ignore"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers.py"))
            .envs(["OMP", "OPENBLAS", "MKL"].map(|name| (format!("{name}_NUM_THREADS"), "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe")?);
        Ok(Self { child, replies })
    }

    /// Calls one of the script's jobs, and gives its result.
    pub fn ask(&mut self, job: &str, arguments: Value) -> anyhow::Result<Value> {
        let requests = self.child.stdin.as_mut().context("no pipe")?;
        writeln!(requests, "{}", json!([job, arguments]))?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        serde_json::from_str(&line).with_context(|| format!("the peers gave no answer to {job}"))
    }

    /// As [`Self::ask`], for a job that gives its milliseconds.
    pub fn time(&mut self, job: &str, arguments: Value) -> anyhow::Result<f64> {
        self.ask(job, arguments)?.as_f64().context("not a time")
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
