//! libosdp's control panel, on a pseudo-terminal or a socket.

use std::fs;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use libosdp::{
    Channel, ChannelError, ControlPanel, ControlPanelBuilder, OsdpCommand, OsdpEvent, OsdpFlag,
    PdInfoBuilder,
};
use parking_lot::Mutex;
use serial2::SerialPort;

use crate::support::daemon::wait_for;

pub const ADDRESS: u8 = 5;

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

/// What is between the panel and the reader.
#[derive(Default)]
pub struct Wiring {
    pub stream: Option<Box<dyn Stream>>,
    /// The link to the reader's end, and a hold on that end that keeps it raw.
    far_end: Option<(PathBuf, SerialPort)>,
    /// Replies with this code are lost.
    pub lose: Option<u8>,
    /// The code of each sealed reply, lost or not.
    pub replies: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Cable(pub Arc<Mutex<Wiring>>);

impl Cable {
    /// Makes a new pseudo-terminal appear at `path`.
    pub fn plug(&self, path: &Path) {
        let (mut near, far) = SerialPort::pair().unwrap();
        let mut settings = far.get_configuration().unwrap();
        settings.set_raw();
        near.set_configuration(&settings).unwrap();
        near.set_read_timeout(Duration::ZERO).unwrap();
        let name = fs::read_link(format!("/proc/self/fd/{}", far.as_raw_fd())).unwrap();
        symlink(name, path).unwrap();
        let mut wiring = self.0.lock();
        wiring.stream = Some(Box::new(near));
        wiring.far_end = Some((path.to_owned(), far));
    }

    pub fn unplug(&self) {
        let mut wiring = self.0.lock();
        // The link goes first, as the terminal's number may pass to another program.
        if let Some((path, _)) = wiring.far_end.take() {
            fs::remove_file(path).unwrap();
        }
        wiring.stream = None;
    }
}

impl Channel for Cable {
    fn get_id(&self) -> i32 {
        0
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ChannelError> {
        let mut wiring = self.0.lock();
        let stream = wiring.stream.as_mut();
        let count = stream.and_then(|s| s.read(bytes).ok()).unwrap_or(0);
        if let [0xff, 0x53, _, _, _, _, 2, 0x16 | 0x18, code, ..] = bytes[..count] {
            wiring.replies.push(code);
            if wiring.lose == Some(code) {
                return Ok(0);
            }
        }
        Ok(count)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, ChannelError> {
        if let Some(stream) = &mut self.0.lock().stream {
            stream.write_all(bytes).ok();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ChannelError> {
        while self.read(&mut [0; 256])? > 0 {}
        Ok(())
    }

    fn close(&mut self) -> Result<(), ChannelError> {
        Ok(())
    }
}

/// A panel that polls from its own thread until it is dropped.
pub struct Panel {
    pub device: Arc<Mutex<ControlPanel>>,
    events: Arc<Mutex<Vec<OsdpEvent>>>,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Panel {
    /// One that insists on this key.
    pub fn secure(cable: &Cable, key: [u8; 16]) -> Self {
        Self::start(cable, Some(key), OsdpFlag::EnforceSecure)
    }

    /// One that tries its key, then sets it under the default key, then goes on in the clear.
    pub fn lenient(cable: &Cable, key: Option<[u8; 16]>) -> Self {
        Self::start(cable, key, OsdpFlag::empty())
    }

    fn start(cable: &Cable, key: Option<[u8; 16]>, flags: OsdpFlag) -> Self {
        let info = PdInfoBuilder::new().address(ADDRESS.into()).unwrap();
        let mut info = info.baud_rate(9600).unwrap().flag(flags);
        if let Some(key) = key {
            info = info.secure_channel_key(key);
        }
        let builder = ControlPanelBuilder::new().add_channel(Box::new(cable.clone()), vec![info]);
        let mut device = builder.build().unwrap();
        let events = Arc::<Mutex<Vec<_>>>::default();
        let seen = events.clone();
        device.set_event_callback(move |_, event| {
            seen.lock().push(event);
            0
        });
        let (device, stop) = (Arc::new(Mutex::new(device)), Arc::<AtomicBool>::default());
        let (polled, stopped) = (device.clone(), stop.clone());
        let thread = thread::spawn(move || {
            while !stopped.load(Ordering::Relaxed) {
                polled.lock().refresh();
                thread::sleep(Duration::from_millis(5));
            }
        });
        Self {
            device,
            events,
            stop,
            thread: Some(thread),
        }
    }

    pub fn send(&self, command: OsdpCommand) {
        wait_for("the panel to take a command", || {
            self.device.lock().send_command(0, command.clone()).ok()
        });
    }

    pub fn events(&self) -> Vec<OsdpEvent> {
        self.events.lock().clone()
    }
}

impl Drop for Panel {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}
