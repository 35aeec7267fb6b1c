//! Why a frame cannot be trusted to say who is there.

/// The broad cause of a refusal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    /// Nobody is there.
    NoFace,
    /// More than one person is.
    SeveralFaces,
    /// The person can put it right.
    PoorQuality,
    /// The surface is not a face.
    Spoof,
}

/// What the liveness check found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Liveness {
    /// Raw depth shows a face where the colour image does.
    Passed,
    /// It does not.
    Failed,
    /// There was too little to judge.
    NotAssessed,
}

macro_rules! refusals {
    ($($name:ident, $kind:ident, $code:literal, $message:literal;)*) => {
        /// Why a frame may not be enrolled or matched.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Refusal {
            $(#[doc = $message] $name,)*
        }

        impl Refusal {
            /// Every refusal.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The broad cause.
            pub fn kind(self) -> RefusalKind {
                match self { $(Self::$name => RefusalKind::$kind,)* }
            }

            /// The stable code that programs rely on.
            pub fn code(self) -> &'static str {
                match self { $(Self::$name => $code,)* }
            }

            /// The cause in words, with what the person can do about it.
            pub fn message(self) -> &'static str {
                match self { $(Self::$name => $message,)* }
            }
        }
    };
}

refusals! {
    NoFace, NoFace, "no_face", "No face was found. Stand in front of the camera and look at it.";
    SeveralFaces, SeveralFaces, "several_faces", "More than one face is in view. Come one at a time.";
    TooDark, PoorQuality, "too_dark", "It is too dark. Put more light on the face.";
    TooFar, PoorQuality, "too_far", "The face is too far away. Come closer.";
    TooNear, PoorQuality, "too_near", "The face is too near. Step back.";
    NoDepth, PoorQuality, "no_depth", "There is no depth on the face. Stand 0.6 to 1.4 m away, out of direct sunlight.";
    WrongSize, Spoof, "wrong_size", "The face is larger or smaller than a real one, like a picture.";
    NotFaceShaped, Spoof, "not_face_shaped", "The surface does not have the shape of a face.";
    Flat, Spoof, "flat", "The face is flat, like a photograph or a screen.";
}
