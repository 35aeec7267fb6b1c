//! Descriptors of a face: pure functions of images.

mod template;

pub use template::Template;
