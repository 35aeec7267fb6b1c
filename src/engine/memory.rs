//! Keeping glibc from holding much more memory than is in use.

#![allow(unsafe_code)]

use std::ffi::c_int;

/// From `malloc.h`.
const M_ARENA_MAX: c_int = -8;

/// glibc's own choice is eight for each core.
const HEAPS: c_int = 2;

// SAFETY: these are glibc's declarations, and `malloc_trim` accepts any argument on any thread.
unsafe extern "C" {
    safe fn malloc_trim(pad: usize) -> c_int;
    fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

/// Makes the process's later threads share a few heaps. Frames and sled's buffers pass between
/// threads, and with a heap for each thread the gaps that they leave grow by megabytes a minute.
pub fn share_heaps() {
    // SAFETY: it sets one number under glibc's lock, which is read only when a heap is added.
    unsafe { mallopt(M_ARENA_MAX, HEAPS) };
}

/// glibc keeps freed pages that lie among those in use, as they do after a large job.
pub(super) fn trim() {
    malloc_trim(0);
}
