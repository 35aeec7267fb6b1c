//! What enrolment keeps of a capture.

use crate::frame::Frame;

/// The head's part of a frame, with where the face is in it. Every template derives from this.
#[derive(Debug, Clone)]
pub struct FaceCrop {
    frame: Frame,
}

impl FaceCrop {
    /// The stored form, which carries its own version.
    pub fn to_bytes(&self) -> Vec<u8> {
        todo!("{:?}", self.frame)
    }

    /// Reads the stored form.
    pub fn from_bytes(_bytes: &[u8]) -> Result<Self, postcard::Error> {
        todo!()
    }
}
