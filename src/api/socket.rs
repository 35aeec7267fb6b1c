//! The daemon's Unix socket.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use tokio::net::{UnixListener, UnixSocket};

use super::{ServeError, Tcp};
use crate::engine::Engine;

/// The socket's name in the data directory.
pub const SOCKET_NAME: &str = "depthgate.sock";

const BACKLOG: u32 = 1024;

/// A short name for the socket in a data directory, good for as long as this value lives.
///
/// A socket's address holds only 107 bytes, so it goes through an open handle on the directory.
pub struct SocketAddress(OwnedFd);

impl SocketAddress {
    /// Fails if the directory is missing or out of reach.
    pub fn new(data_dir: &Path) -> io::Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::open(data_dir, flags, Mode::empty())?))
    }

    /// The path to bind or connect to, in this process.
    pub fn path(&self) -> String {
        format!("/proc/self/fd/{}/{SOCKET_NAME}", self.0.as_raw_fd())
    }
}

/// The listening socket. Callers can connect at once, and are answered from [`serve`](super::serve).
pub struct Socket {
    pub(super) listener: UnixListener,
    pub(super) file: SocketFile,
    pub(super) tcp: Option<Tcp>,
    pub(super) monitoring: Option<Tcp>,
}

/// Removes the socket's file when dropped.
pub(super) struct SocketFile {
    path: PathBuf,
    /// Keeps the directory locked, so that the file removed cannot be a later daemon's.
    _engine: Engine,
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

impl Socket {
    /// Listens in the engine's data directory, for its user and group. Needs a tokio runtime.
    pub fn bind(engine: &Engine) -> Result<Self, ServeError> {
        let path = engine.data_dir().join(SOCKET_NAME);
        match listen(engine.data_dir(), &path) {
            Ok(listener) => Ok(Self {
                listener,
                file: SocketFile {
                    path,
                    _engine: engine.clone(),
                },
                tcp: None,
                monitoring: None,
            }),
            Err(cause) => Err(ServeError::Bind { path, cause }),
        }
    }

    /// Adds a TCP port, to be served along with it.
    pub fn with_tcp(self, tcp: Option<Tcp>) -> Self {
        Self { tcp, ..self }
    }

    /// Adds a port for the metrics and readiness.
    pub fn with_monitoring(self, monitoring: Option<Tcp>) -> Self {
        Self { monitoring, ..self }
    }

    /// Where the port for calls is.
    pub fn url(&self) -> Option<String> {
        self.tcp.as_ref().map(Tcp::url)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.file.path
    }
}

fn listen(data_dir: &Path, path: &Path) -> io::Result<UnixListener> {
    // The engine has the directory locked, so a socket here is one that a killed daemon left.
    match path.symlink_metadata() {
        Ok(found) if found.file_type().is_socket() => fs::remove_file(path)?,
        Ok(_) => {
            return Err(io::Error::other(
                "a file that is not a socket is in the way",
            ));
        }
        Err(_) => {}
    }
    let address = SocketAddress::new(data_dir)?;
    let socket = UnixSocket::new_stream()?;
    socket.bind(address.path())?;
    // Nobody can connect before `listen`, so the umask's mode never lets anyone in.
    fs::set_permissions(path, Permissions::from_mode(0o660))?;
    socket.listen(BACKLOG)
}
