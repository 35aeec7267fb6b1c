//! The small functions that shapes and textures are drawn with.

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the smaller of the two.
pub fn ramp(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// 1 at the origin, falling to 1/e at `reach`.
pub fn bell(x: f32, reach: f32) -> f32 {
    blob(x / reach, 0.0)
}

/// 1 at the origin, falling to 1/e on the unit circle.
pub fn blob(x: f32, y: f32) -> f32 {
    let square = x * x + y * y;
    if square > 9.0 { 0.0 } else { (-square).exp() }
}

/// The width of a dome: 1 up to `t` = 0, closing to 0 at `t` = 1.
pub fn dome(t: f32) -> f32 {
    (1.0 - t.clamp(0.0, 1.0).powi(2)).sqrt()
}

/// A Catmull-Rom curve through `(x, y)` knots in rising `x`, level beyond its ends.
pub fn spline(knots: &[(f32, f32)], x: f32) -> f32 {
    let last = knots.len() - 1;
    let i = knots.partition_point(|knot| knot.0 <= x).clamp(1, last) - 1;
    let slope = |i: usize| {
        let (before, after) = (knots[i.saturating_sub(1)], knots[(i + 1).min(last)]);
        (after.1 - before.1) / (after.0 - before.0)
    };
    let ((x0, y0), (x1, y1)) = (knots[i], knots[i + 1]);
    let t = ((x - x0) / (x1 - x0)).clamp(0.0, 1.0);
    let bend = (1.0 - t) * slope(i) - t * slope(i + 1);
    y0 + (y1 - y0) * ramp(0.0, 1.0, t) + (x1 - x0) * t * (1.0 - t) * bend
}

/// Smooth value noise in -1 to 1, with features one unit across.
pub fn grain(seed: u32, x: f32, y: f32) -> f32 {
    let (left, top) = (x.floor(), y.floor());
    let corner = |right: i32, down: i32| {
        let column = ((left as i32 + right) as u32).wrapping_mul(0x9e37_79b1);
        let row = ((top as i32 + down) as u32).wrapping_mul(0x85eb_ca6b);
        let mixed = (seed ^ column ^ row).wrapping_mul(0xc2b2_ae35);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x27d4_eb2f) as i32 as f32 / i32::MAX as f32
    };
    let (across, down) = (ramp(0.0, 1.0, x - left), ramp(0.0, 1.0, y - top));
    let edge = |row| corner(0, row) * (1.0 - across) + corner(1, row) * across;
    edge(0) * (1.0 - down) + edge(1) * down
}
