//! The one mapping from failures to gRPC statuses.

use tonic::{Code, Status};

use crate::engine::EngineError;
use crate::pipeline::PipelineError;
use crate::store::StoreError;
use crate::store::events::TrailError;

impl From<EngineError> for Status {
    fn from(error: EngineError) -> Self {
        use EngineError::*;
        let code = match error {
            Name(_) | Invalid(_) | BadCapture { .. } => Code::InvalidArgument,
            NoSuchPerson(_) | NoSuchGallery(_) | NotInGallery(..) => Code::NotFound,
            NotAllowed(_) | Pipeline(PipelineError::NeedsDepth) => Code::FailedPrecondition,
            ErasedSince => Code::FailedPrecondition,
            AdminOnly(_) => Code::PermissionDenied,
            CardTaken => Code::AlreadyExists,
            NoSuchToken(_) => Code::NotFound,
            Forbidden(_) => Code::PermissionDenied,
            CameraBusy => Code::Aborted,
            Cancelled => Code::Cancelled,
            Stopping => Code::Unavailable,
            Site(ref cause) if cause.is_outage() => Code::Unavailable,
            Site(_) => Code::FailedPrecondition,
            Store(StoreError::Full(_)) => {
                tracing::error!(%error, "a change was refused");
                Code::ResourceExhausted
            }
            Trail(TrailError::Backlog) | TooManyClaims => Code::ResourceExhausted,
            Trail(TrailError::Future { .. }) => Code::OutOfRange,
            Trail(TrailError::Damaged { .. }) => Code::DataLoss,
            // Only these are logged: the others' text may hold names.
            Store(_) | Trail(_) | Pipeline(_) | Thread(_) | Panicked => {
                tracing::error!(%error, "a call failed");
                Code::Internal
            }
        };
        Self::new(code, error.to_string())
    }
}
