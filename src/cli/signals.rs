//! The signals that ask a long-running command to finish.

use tokio::signal::unix::{SignalKind, signal};

/// Resolves at the first SIGTERM or SIGINT after this call, however late it is first polled.
pub fn termination() -> anyhow::Result<impl Future<Output = ()> + Unpin> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(Box::pin(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }))
}

/// Makes a write past `ulimit -f` an error like a full disk, where it would kill the process.
pub fn survive_file_size_limit() -> anyhow::Result<()> {
    // tokio's handler stays for the life of the process.
    drop(signal(SignalKind::from_raw(
        rustix::process::Signal::XFSZ.as_raw(),
    ))?);
    Ok(())
}
