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
    TurnLeft, PoorQuality, "turn_left", "The face is turned away. Turn to your left.";
    TurnRight, PoorQuality, "turn_right", "The face is turned away. Turn to your right.";
    ChinUp, PoorQuality, "chin_up", "The face is turned down. Lift your chin.";
    ChinDown, PoorQuality, "chin_down", "The face is turned up. Lower your chin.";
    Covered, PoorQuality, "covered", "Something covers the face. Take away your hand, mask or scarf.";
    MoveLeft, PoorQuality, "move_left", "The edge of the picture cuts the face. Move to your left.";
    MoveRight, PoorQuality, "move_right", "The edge of the picture cuts the face. Move to your right.";
    MoveUp, PoorQuality, "move_up", "The bottom of the picture cuts the face. Stand taller or step back, or tilt the camera down.";
    MoveDown, PoorQuality, "move_down", "The top of the picture cuts the face. Bend down or step back, or tilt the camera up.";
    NoDepth, PoorQuality, "no_depth", "There is no depth on the face. Stand 0.6 to 1.4 m away, out of direct sunlight.";
    Unclear, PoorQuality, "unclear", "The shape of the face could not be made out. Look straight at the camera, with nothing over your face.";
    WrongSize, Spoof, "wrong_size", "The face is larger or smaller than a real one, like a picture.";
    NotFaceShaped, Spoof, "not_face_shaped", "The surface does not have the shape of a face.";
    Flat, Spoof, "flat", "The face is flat, like a photograph or a screen.";
}
