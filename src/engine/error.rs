//! How a use case fails. A face that is refused or not recognised is an answer, not an error.

use crate::frame::CaptureError;
use crate::pipeline::PipelineError;
use crate::store::events::TrailError;
use crate::store::{Alias, GalleryName, NameError, StoreError};

/// Why a call could not be carried out. Its text is for the caller and may hold names.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// Some text is unusable.
    #[error(transparent)]
    Name(#[from] NameError),
    /// The request makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// An upload cannot be decoded.
    #[error("{which}: {cause}")]
    BadCapture {
        /// The capture, as its sender knows it.
        which: String,
        /// What is wrong with it.
        cause: CaptureError,
    },
    /// Nobody has this alias.
    #[error("nobody is enrolled as \"{}\"", .0.as_str())]
    NoSuchPerson(Alias),
    /// No gallery has this name.
    #[error("there is no gallery \"{}\"", .0.as_str())]
    NoSuchGallery(GalleryName),
    /// The person is enrolled, but elsewhere.
    #[error("\"{}\" is not in the gallery \"{}\"", .0.as_str(), .1.as_str())]
    NotInGallery(Alias, GalleryName),
    /// The change would pass a limit, or leave someone in no gallery.
    #[error("{0}")]
    NotAllowed(String),
    /// Only an admin may change this of someone already enrolled.
    #[error("only an admin may change the {0} of someone already enrolled")]
    AdminOnly(&'static str),
    /// The card number is somebody else's.
    #[error(
        "somebody else has this card number (leading zeros do not count); `people list --search` finds them"
    )]
    CardTaken,
    /// The enrolment, or the one that it repeats, began before its person was erased.
    #[error(
        "this person was erased after this enrolment was first sent, so nothing was stored; enrolling them afresh needs a new request id"
    )]
    ErasedSince,
    /// No valid token has this id.
    #[error("no valid token has the id {}", hex::encode(.0))]
    NoSuchToken(crate::store::TokenId),
    /// The caller lacks the authority.
    #[error("{0}")]
    Forbidden(&'static str),
    /// A live enrolment has the camera.
    #[error("the camera is being used for an enrolment; try again when that has ended")]
    CameraBusy,
    /// The door has not yet taken the claims before this one.
    #[error("claims are coming faster than the door can take them")]
    TooManyClaims,
    /// The caller went away.
    #[error("the call was cancelled")]
    Cancelled,
    /// The daemon is shutting down.
    #[error("the daemon is stopping")]
    Stopping,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The site could not be used.
    #[error(transparent)]
    Site(#[from] crate::store::SiteError),
    /// The audit trail failed.
    #[error(transparent)]
    Trail(#[from] TrailError),
    /// The pipeline failed.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A thread could not be started.
    #[error("cannot start a thread: {0}")]
    Thread(String),
    /// A bug stopped this call.
    #[error("an internal error stopped this call; the daemon's log has the details")]
    Panicked,
}
