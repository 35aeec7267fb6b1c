//! libosdp's peripheral, given one command at a time and kept away from the port.
//!
//! Left to itself, the library queues a read until it is polled, however late; ends the session
//! when a command is repeated; and trusts some commands that it should not (see [`admissible`]).

use std::collections::VecDeque;
use std::io::{self, Read};
use std::mem;
use std::sync::Arc;

use libosdp::{
    Channel, ChannelError, OsdpCommand, OsdpEvent, OsdpEventCardRead, OsdpFlag, PdCapEntity,
    PdCapability, PdId, PdInfoBuilder, PeripheralDevice,
};
use parking_lot::Mutex;

use super::frame::{CHALLENGE, Frame, NAK, PANEL_PROOF, POLL, RAW, READER_PROOF};
use super::wiegand::Bits;
use super::{Key, OsdpConfig, OsdpError};

/// Sent before a packet, to give the bus's receivers time to settle.
const MARK: u8 = 0xff;

// libosdp draws its challenges from C's `rand` and never seeds it, so they would repeat after each
// start, and a recorded session could be played again.
#[expect(
    unsafe_code,
    reason = "glibc's `srand` takes any number, on any thread"
)]
unsafe extern "C" {
    safe fn srand(seed: std::ffi::c_uint);
}

/// What passes between us and the library's callbacks.
#[derive(Default)]
struct Exchange {
    command: VecDeque<u8>,
    reply: Vec<u8>,
    key_change: Option<io::Result<()>>,
}

struct Wire(Arc<Mutex<Exchange>>);

impl Channel for Wire {
    fn get_id(&self) -> i32 {
        0
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ChannelError> {
        Ok(self.0.lock().command.read(bytes)?)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, ChannelError> {
        self.0.lock().reply.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ChannelError> {
        Ok(())
    }

    fn close(&mut self) -> Result<(), ChannelError> {
        Ok(())
    }
}

/// What a command came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// It was answered outside a session under the reader's key.
    Insecure,
    /// It was refused or repeated, which shows nothing new about the panel.
    Inconclusive,
    /// It was carried out in a session. Its MAC covers the reply before, so the panel has that.
    Secure,
    /// As `Secure`, and the reply carries the read.
    Presented,
}

/// The reply to a command.
pub(super) struct Answer {
    pub bytes: Vec<u8>,
    pub outcome: Outcome,
    /// Whether the key that the command set was saved. If not, it was refused.
    pub key_change: Option<io::Result<()>>,
}

pub(super) struct Reader {
    device: PeripheralDevice,
    exchange: Arc<Mutex<Exchange>>,
    /// The last command, and its reply.
    last: Option<(Frame, Frame)>,
}

impl Reader {
    /// A reader that opens sessions under this key alone.
    pub fn new(config: &OsdpConfig, key: &Key) -> Result<Self, OsdpError> {
        Self::with(config, key, OsdpFlag::EnforceSecure)
    }

    /// A reader that also accepts the default key, until the panel has set another.
    pub fn installing(config: &OsdpConfig) -> Result<Self, OsdpError> {
        let flags = OsdpFlag::EnforceSecure | OsdpFlag::InstallMode;
        Self::with(config, &Key::random(), flags)
    }

    fn with(config: &OsdpConfig, key: &Key, flags: OsdpFlag) -> Result<Self, OsdpError> {
        let version = |part: &str| part.parse().unwrap_or(u8::MAX);
        let id = PdId {
            version: 1,
            model: 1,
            // The project has no IEEE vendor code.
            vendor_code: (0, 0, 0),
            serial_number: [config.address, 0, 0, 0],
            // The library sends these last first.
            firmware_version: (
                version(env!("CARGO_PKG_VERSION_PATCH")),
                version(env!("CARGO_PKG_VERSION_MINOR")),
                version(env!("CARGO_PKG_VERSION_MAJOR")),
            ),
        };
        let info = PdInfoBuilder::new()
            .address(config.address.into())?
            .baud_rate(config.baud as i32)?
            .id(&id)
            .flag(flags)
            .secure_channel_key(*key.expose())
            .capability(PdCapability::CardDataFormat(PdCapEntity::new(1, 0)))
            // Panels drive these on every reader, and some take one that refuses off line.
            .capability(PdCapability::LedControl(PdCapEntity::new(1, 1)))
            .capability(PdCapability::AudibleOutput(PdCapEntity::new(1, 1)));
        let exchange = Arc::<Mutex<Exchange>>::default();
        let mut device = PeripheralDevice::new(info, Box::new(Wire(exchange.clone())))?;
        let (config, shared) = (config.clone(), exchange.clone());
        device.set_command_callback(move |command| {
            if obey(command, &config, &shared) {
                0
            } else {
                -1
            }
        });
        Ok(Self {
            device,
            exchange,
            last: None,
        })
    }

    /// Answers a command, with `read` if it is a poll in a session under the reader's own key.
    pub fn answer(&mut self, command: Frame, read: Option<Bits>) -> Option<Answer> {
        if let Some((last, reply)) = &self.last
            && *last == command
            && !command.restarts()
        {
            return Some(Answer {
                bytes: marked(reply),
                outcome: Outcome::Inconclusive,
                key_change: None,
            });
        }
        if !admissible(&command, self.last.as_ref().map(|(_, reply)| reply)) {
            return None;
        }
        // A session under the default key does not count as active.
        let secure = command.is_sealed() && self.device.is_sc_active();
        if let Some(bits) = read.filter(|_| secure && command.code == POLL) {
            let read = OsdpEventCardRead::new_wiegand(bits.count, bits.bytes());
            let queued = read.and_then(|read| self.device.notify_event(OsdpEvent::CardRead(read)));
            queued.expect("the queue is empty, and a read is five bytes at most");
        }
        if command.code == CHALLENGE {
            srand(rand::random());
        }
        self.last = None;
        self.exchange.lock().command = marked(&command).into();
        self.device.refresh();
        self.device.flush_events();

        let mut exchange = mem::take(&mut *self.exchange.lock());
        let reply = Frame::take_last(&mut exchange.reply)?;
        let outcome = match reply.code {
            _ if !secure || !reply.is_sealed() => Outcome::Insecure,
            NAK => Outcome::Inconclusive,
            RAW => Outcome::Presented,
            _ => Outcome::Secure,
        };
        let bytes = marked(&reply);
        self.last = Some((command, reply));
        Some(Answer {
            bytes,
            outcome,
            key_change: exchange.key_change,
        })
    }

    /// Makes sure that a read is not sent again. A panel that missed it must open a new session.
    pub fn withdraw_read(&mut self) {
        self.last.take_if(|(_, reply)| reply.code == RAW);
    }
}

fn marked(frame: &Frame) -> Vec<u8> {
    [&[MARK], &frame.bytes[..]].concat()
}

/// Whether a command may reach libosdp 3.2. In a session it checks no MAC on a command that has a
/// handshake's security block, and it checks a proof that follows no challenge against blank keys.
fn admissible(command: &Frame, last_reply: Option<&Frame>) -> bool {
    match (command.security, command.code) {
        (Some(0x13), PANEL_PROOF) => last_reply.is_some_and(|reply| reply.code == READER_PROOF),
        (_, PANEL_PROOF) => false,
        (Some(0x11), CHALLENGE) | (None | Some(0x15 | 0x17), _) => true,
        _ => false,
    }
}

/// Carries out a command, filling in its reply, or refuses it.
fn obey(command: &mut OsdpCommand, config: &OsdpConfig, exchange: &Mutex<Exchange>) -> bool {
    match command {
        OsdpCommand::Led(_) | OsdpCommand::Buzzer(_) | OsdpCommand::ComSetDone(_) => true,
        // No tampering, and no loss of power.
        OsdpCommand::Status(status) => {
            status.report.fill(0);
            true
        }
        // The reply says what the reader will use, and that stays as the config file has it.
        OsdpCommand::ComSet(line) => {
            (line.address, line.baud_rate) = (config.address, config.baud);
            true
        }
        OsdpCommand::KeySet(set) => {
            let saved = Key::new(&set.data).and_then(|key| key.save(&config.key_file, true));
            exchange.lock().key_change.insert(saved).is_ok()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::super::frame::tests::frame;
    use super::*;

    fn reader() -> Reader {
        let config = toml::from_str("port = 'p'\nkey_file = 'absent/key'").unwrap();
        Reader::new(&config, &Key::random()).unwrap()
    }

    #[test]
    fn a_handshakes_block_carries_only_the_handshake() {
        for block in 0x11..=0x14 {
            for code in [POLL, 0x75] {
                let command = frame(0, 0, &[3, block, 1], &[code]);
                assert!(reader().answer(command, None).is_none());
            }
        }
    }

    #[test]
    fn a_proof_is_heard_only_straight_after_a_challenge() {
        let mut reader = reader();
        let proof = |sequence| frame(0, sequence, &[3, 0x13, 1], &[PANEL_PROOF; 17]);
        assert!(reader.answer(proof(0), None).is_none());
        let challenge = frame(0, 0, &[3, 0x11, 1], &[CHALLENGE; 9]);
        assert!(reader.answer(challenge, None).is_some());
        let wrong = reader.answer(proof(1), None).unwrap();
        assert_eq!(wrong.outcome, Outcome::Insecure);
        assert!(reader.answer(proof(2), None).is_none());
    }
}
