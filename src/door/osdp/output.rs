//! The reader's thread: it keeps the port open, and offers each grant's card while it is fresh.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tracing::{info, warn};

use super::line::Line;
use super::reader::{Outcome, Reader};
use super::wiegand::{Bits, Unfit};
use super::{Key, OsdpConfig, OsdpError};
use crate::engine::{Outlet, Ruled, Ruling, Watch};

/// How long after its ruling a read may be sent, and how long the panel has to acknowledge it.
const FRESH: Duration = Duration::from_secs(1);

/// The link is down after this long without a secure command.
const QUIET: Duration = Duration::from_secs(2);

const REOPEN: Duration = Duration::from_millis(200);

/// The running reader.
pub struct Osdp(JoinHandle<()>);

impl Osdp {
    /// Waits briefly for it to account for its last read, once the daemon is stopping.
    pub async fn finish(self) {
        let ended = tokio::task::spawn_blocking(|| self.0.join());
        tokio::time::timeout(FRESH, ended).await.ok();
    }
}

/// Checks the settings and the key, and starts a thread that ends when the daemon stops.
pub fn start(config: &OsdpConfig, watch: &Watch) -> Result<Osdp, OsdpError> {
    config.check_settings()?;
    let output = Output {
        reader: Reader::new(config, &Key::read(&config.key_file)?)?,
        outlet: watch.outlet("osdp")?,
        config: config.clone(),
        waiting: None,
        sent: None,
        health: None,
    };
    let thread = thread::Builder::new().name("osdp".to_owned());
    thread
        .spawn(|| output.run())
        .map(Osdp)
        .map_err(OsdpError::Thread)
}

struct Output {
    config: OsdpConfig,
    outlet: Outlet,
    /// It outlives the port, so that a session survives a brief unplugging.
    reader: Reader,
    /// The read for the next poll.
    waiting: Option<(Arc<Ruling>, Bits)>,
    /// The read that the panel has yet to acknowledge, and when it left.
    sent: Option<(Arc<Ruling>, Instant)>,
    /// What was last reported.
    health: Option<Result<(), String>>,
}

impl Output {
    fn run(mut self) {
        while !self.outlet.is_stopping() {
            if let Err(cause) = Line::open(&self.config).and_then(|line| self.serve(line)) {
                self.report(Err(format!("{}: {cause}", self.config.port.display())));
                self.settle(false);
                self.next_read();
                thread::sleep(REOPEN);
            }
        }
        self.settle(false);
        if let Some((ruling, _)) = &self.waiting {
            self.outlet.dropped(ruling, "link_down");
        }
    }

    /// Answers the panel until the port fails or the daemon stops.
    fn serve(&mut self, mut line: Line) -> io::Result<()> {
        let (mut since, mut spoken_to) = (Instant::now(), false);
        while !self.outlet.is_stopping() {
            let command = line.listen()?;
            if let Some((ruling, left)) = &self.sent {
                let late = left.elapsed() > FRESH;
                if late || !self.is_fresh(ruling) {
                    self.reader.withdraw_read();
                    line.recall();
                }
                if late {
                    self.settle(false);
                }
            }
            let read = self.next_read().filter(|_| self.sent.is_none());
            if let Some(answer) = command.and_then(|command| self.reader.answer(command, read)) {
                match answer.outcome {
                    Outcome::Insecure => self.settle(false),
                    Outcome::Inconclusive => {}
                    Outcome::Secure => self.settle(true),
                    Outcome::Presented => {
                        self.sent =
                            (self.waiting.take()).map(|(ruling, _)| (ruling, Instant::now()));
                    }
                }
                line.send(&answer.bytes)?;
                match answer.key_change {
                    Some(Ok(())) => info!("the OSDP panel set a new key, which is saved"),
                    Some(Err(cause)) => warn!(%cause, "refused the OSDP panel's new key"),
                    None => {}
                }
                spoken_to = true;
                if matches!(answer.outcome, Outcome::Secure | Outcome::Presented) {
                    (since, spoken_to) = (Instant::now(), false);
                    self.report(Ok(()));
                }
            }
            if since.elapsed() > QUIET {
                self.report(Err(self.why_quiet(spoken_to)));
                since = Instant::now();
            }
        }
        Ok(())
    }

    fn why_quiet(&self, spoken_to: bool) -> String {
        let OsdpConfig { address, baud, .. } = self.config;
        if spoken_to {
            "the panel opened no secure channel: it has another key, or none".to_owned()
        } else {
            format!("no panel is polling address {address} at {baud} baud")
        }
    }

    fn is_fresh(&self, ruling: &Ruling) -> bool {
        // The clock is read last, as the other question may wait for a lock.
        self.outlet.stands(ruling) && ruling.made.elapsed() <= FRESH
    }

    /// The read that may be sent now. Grants that never can be are dropped on the way.
    fn next_read(&mut self) -> Option<Bits> {
        loop {
            if let Some((ruling, bits)) = &self.waiting {
                if self.is_fresh(ruling) {
                    return Some(*bits);
                }
                let reason = match self.health {
                    _ if ruling.made.elapsed() <= FRESH => "expired",
                    Some(Ok(())) => "not_taken",
                    _ => "link_down",
                };
                self.outlet.dropped(ruling, reason);
                self.waiting = None;
            }
            let ruling = self.outlet.try_next()?;
            if let Ruled::Granted(pass) = &ruling.kind {
                let (format, facility) = (self.config.format, self.config.facility);
                let card = pass.card.as_ref().ok_or("no_card");
                match card.and_then(|card| format.encode(card, facility).map_err(Unfit::code)) {
                    Ok(bits) => self.waiting = Some((ruling, bits)),
                    Err(reason) => self.outlet.dropped(&ruling, reason),
                }
            }
        }
    }

    /// Ends the wait for the panel to acknowledge a read.
    fn settle(&mut self, acknowledged: bool) {
        self.reader.withdraw_read();
        match self.sent.take() {
            Some(_) if acknowledged => self.outlet.delivered(),
            Some((ruling, _)) => self.outlet.dropped(&ruling, "unconfirmed"),
            None => {}
        }
    }

    fn report(&mut self, health: Result<(), String>) {
        if self.health.as_ref() != Some(&health) {
            match &health {
                Ok(()) => self.outlet.up(),
                Err(why) => self.outlet.down(why),
            }
            self.health = Some(health);
        }
    }
}
