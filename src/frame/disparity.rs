//! A Kinect v1's raw 11-bit depth, by the nominal law z = `REACH_MM` / (`AT_INFINITY` - raw).

const REACH_MM: f32 = 9000.0 * 4.0 / 0.1042;
const AT_INFINITY: f32 = 800.0 + 4.0 * (7.5 / 0.1042 + 0.375);

/// Raw values from here on mean no data.
pub const RAW_LIMIT: usize = 1055;

/// The depth that a raw value stands for.
#[inline]
pub fn raw_to_mm(raw: f32) -> f32 {
    REACH_MM / (AT_INFINITY - raw)
}

/// The raw value, before rounding, of a depth.
#[inline]
pub fn mm_to_raw(mm: f32) -> f32 {
    AT_INFINITY - REACH_MM / mm
}
