//! What the daemon tells systemd. `make test-deb` runs it under a real one.

use std::os::unix::net::UnixDatagram;

use rustix::process::Signal;

use super::Files;
use crate::support::PATIENCE;
use crate::support::daemon::Daemon;

#[test]
fn it_says_that_it_is_ready_alive_and_stopping_though_its_camera_is_missing() {
    let files = Files::new();
    let config = files.write("depthgate.toml", "[camera]\nlibrary = 'no-such-library.so'");
    let systemd = UnixDatagram::bind(files.path("notify")).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut told = std::iter::repeat_with(|| {
        let mut message = [0; 256];
        let length = systemd.recv(&mut message).unwrap();
        String::from_utf8(message[..length].to_vec()).unwrap()
    });
    let mut daemon = Daemon::start_with(|serve| {
        (serve.arg("--config").arg(config))
            .env("NOTIFY_SOCKET", files.path("notify"))
            .env("WATCHDOG_USEC", "1000000")
            .env_remove("WATCHDOG_PID")
    });

    assert!(told.next().unwrap().starts_with("READY=1\n"));
    let alive = "WATCHDOG=1\nSTATUS=Serving, but the camera gives no frames\n";
    assert!(told.by_ref().take(20).any(|message| message == alive));
    daemon.process.signal(Signal::TERM);
    let last = told.find(|message| !message.starts_with("WATCHDOG=1\n"));
    assert!(last.unwrap().starts_with("STOPPING=1\n"));
    assert!(daemon.process.wait().success());
}
