//! The porter, on scripted frames.
