//! Runs work away from tokio's workers, and turns its panics into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::sync::oneshot;

use super::EngineError;

/// Runs a job, and reports its panic as an error.
pub(super) fn guarded<T>(job: impl FnOnce() -> Result<T, EngineError>) -> Result<T, EngineError> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or(Err(EngineError::Panicked))
}

/// Starts a thread that nobody joins.
pub(super) fn thread(name: &str, job: impl FnOnce() + Send + 'static) -> Result<(), EngineError> {
    let started = std::thread::Builder::new().name(name.to_owned()).spawn(job);
    (started.map(drop)).map_err(|error| EngineError::Thread(error.to_string()))
}

/// Queues a job on rayon at once. It is skipped if the future is dropped before its turn.
///
/// The job may not lock the roster: rayon runs other jobs on a thread that waits inside one, and
/// those would wait for ever behind a queued writer.
pub(super) fn vision<T, F>(job: F) -> impl Future<Output = Result<T, EngineError>>
where
    T: Send + 'static,
    F: FnOnce() -> Result<T, EngineError> + Send + 'static,
{
    let (sender, receiver) = oneshot::channel();
    rayon::spawn(move || {
        if !sender.is_closed() {
            sender.send(guarded(job)).ok();
        }
    });
    async { receiver.await.unwrap_or(Err(EngineError::Panicked)) }
}

/// Runs a job that may wait for a lock or the disk. Once begun it ends, whatever the caller does.
pub(super) async fn blocking<T: Send + 'static>(
    job: impl FnOnce() -> Result<T, EngineError> + Send + 'static,
) -> Result<T, EngineError> {
    tokio::task::spawn_blocking(job)
        .await
        .unwrap_or(Err(EngineError::Panicked))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_an_error_and_the_next_job_runs() {
        let boom = || -> Result<u8, EngineError> { panic!("boom") };
        assert!(matches!(vision(boom).await, Err(EngineError::Panicked)));
        assert!(matches!(blocking(boom).await, Err(EngineError::Panicked)));
        assert_eq!(vision(|| Ok(7)).await.unwrap(), 7);
    }
}
