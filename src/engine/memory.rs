//! Keeping glibc from holding much more memory than is in use.

#![allow(unsafe_code)]

use std::ffi::c_int;

// From `malloc.h`.
const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
const M_ARENA_MAX: c_int = -8;

const SETTINGS: [(c_int, c_int); 3] = [
    // glibc's own choice is eight heaps for each core.
    (M_ARENA_MAX, 2),
    // sled's buffers are mapped apart, while a Kinect's frames, which are just smaller, reuse the heap.
    (M_MMAP_THRESHOLD, 1 << 20),
    // With the last one fixed this would stay at 128 KiB, and a heap would shrink after each frame.
    (M_TRIM_THRESHOLD, 16 << 20),
];

// SAFETY: these are glibc's declarations, and `malloc_trim` accepts any argument on any thread.
unsafe extern "C" {
    safe fn malloc_trim(pad: usize) -> c_int;
    fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

/// Sets glibc up for a daemon. Frames and sled's buffers pass between threads, and by default the
/// gaps that they leave in the heaps grow by megabytes a minute under load.
///
/// Call it before the process starts its threads.
pub fn tune_heaps() {
    for (parameter, value) in SETTINGS {
        // SAFETY: each sets a number, within its documented range, that only guides later allocations.
        unsafe { mallopt(parameter, value) };
    }
}

/// glibc keeps freed pages that lie among those in use, as they do after a large job.
pub(super) fn trim() {
    malloc_trim(0);
}
