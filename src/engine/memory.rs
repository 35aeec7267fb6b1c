//! Giving freed memory back to the system.

#![allow(unsafe_code)]

// SAFETY: this is glibc's declaration, and the function accepts any argument on any thread.
unsafe extern "C" {
    safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
}

/// glibc keeps freed pages that lie among those in use, as they do after a large job.
pub(super) fn trim() {
    malloc_trim(0);
}
