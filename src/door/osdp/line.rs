//! The port to the panel.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::fs::{FlockOperation, flock};
use serial2::SerialPort;

use super::OsdpConfig;
use super::frame::Frame;

/// How long a silent line is listened to before the caller has its turn.
const LISTEN: Duration = Duration::from_millis(20);

/// A panel waits no longer than this for a reply.
const REPLY: Duration = Duration::from_millis(200);

enum Port {
    Serial(SerialPort),
    Socket(UnixStream),
}

/// An open port. After any error it is of no more use.
pub(super) struct Line {
    port: Port,
    address: u8,
    heard: Vec<u8>,
}

impl Line {
    pub fn open(config: &OsdpConfig) -> io::Result<Self> {
        let port = if fs::metadata(&config.port)?.file_type().is_socket() {
            let socket = UnixStream::connect(&config.port)?;
            socket.set_read_timeout(Some(LISTEN))?;
            socket.set_write_timeout(Some(REPLY))?;
            Port::Socket(socket)
        } else {
            // The lock comes before the settings, which would disturb whoever holds it.
            let mut port = SerialPort::open(&config.port, serial2::KeepSettings)?;
            flock(&port, FlockOperation::NonBlockingLockExclusive).map_err(|_| {
                io::Error::other("another program, perhaps the daemon, is using it")
            })?;
            let mut settings = port.get_configuration()?;
            settings.set_raw();
            settings.set_baud_rate(config.baud)?;
            port.set_configuration(&settings)?;
            port.set_read_timeout(LISTEN)?;
            port.set_write_timeout(REPLY)?;
            port.discard_buffers()?;
            Port::Serial(port)
        };
        Ok(Self {
            port,
            address: config.address,
            heard: Vec::new(),
        })
    }

    /// Waits briefly for a command to this reader.
    pub fn listen(&mut self) -> io::Result<Option<Frame>> {
        let mut bytes = [0; 4096];
        let count = match &mut self.port {
            Port::Serial(port) => port.read(&mut bytes),
            Port::Socket(socket) => socket.read(&mut bytes),
        };
        match count.as_ref().map_err(io::Error::kind) {
            Ok(0) => return Err(io::Error::other("it was closed or unplugged")),
            Err(ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => self.heard.extend(&bytes[..count?]),
        }
        Ok(Frame::take_last(&mut self.heard).filter(|frame| frame.is_for(self.address)))
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.port {
            Port::Serial(port) => port.write_all(bytes),
            Port::Socket(socket) => socket.write_all(bytes),
        }
    }

    /// Discards what a stalled port has yet to transmit.
    pub fn recall(&self) {
        if let Port::Serial(port) = &self.port {
            // A port that fails here has gone, and its buffer with it.
            port.discard_output_buffer().ok();
        }
    }
}

/// Else closing waits for a stalled port to transmit.
impl Drop for Line {
    fn drop(&mut self) {
        self.recall();
    }
}
