//! The ideal view of a scene, and the z-buffer rasteriser that draws meshes into it.

use nalgebra::{Isometry3, Vector3, Vector4};
use ndarray::Array2;

use super::mesh::{Mesh, Texture};
use crate::frame::{Colour, Intrinsics};

/// Triangles that come closer to the lens than this are left out rather than clipped.
const NEAR_PLANE_MM: f32 = 20.0;

/// One distant lamp, and the light that the room scatters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Light {
    /// Degrees from the camera towards the image's right.
    pub azimuth: f32,
    /// Degrees above the camera.
    pub elevation: f32,
    /// 1 is well exposed and 0 is dark.
    pub brightness: f32,
    /// The share that is scattered: 0 gives black shade and 1 none.
    pub ambient: f32,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            azimuth: -12.0,
            elevation: 26.0,
            brightness: 1.0,
            ambient: 0.42,
        }
    }
}

impl Light {
    /// The gain for a surface, given its unit normal in camera space.
    fn shader(self) -> impl Fn(Vector3<f32>) -> f32 {
        let (across, forward) = self.azimuth.to_radians().sin_cos();
        let (up, level) = self.elevation.to_radians().sin_cos();
        let lamp = Vector3::new(across * level, -up, -forward * level);
        move |normal| {
            let direct = 1.08 * normal.dot(&lamp).max(0.0);
            let scattered = 0.92 - 0.08 * normal.y - 0.08 * normal.z;
            self.brightness * (self.ambient * scattered + (1.0 - self.ambient) * direct)
        }
    }
}

/// What a perfect RGB-D camera would see. The three images have one size.
#[derive(Clone)]
pub struct Scene {
    pub(super) colour: Colour,
    /// Infinite where there is nothing.
    pub(super) depth_mm: Array2<f32>,
    /// [`Texel::dropout`](super::Texel::dropout), from 0 to 255.
    pub(super) dropout: Array2<u8>,
    pub(super) intrinsics: Intrinsics,
}

/// A projected vertex. `carried` is u, v, shade and 1, each over z, and so linear in the image.
#[derive(Clone, Copy)]
struct Corner {
    x: f32,
    y: f32,
    carried: Vector4<f32>,
}

impl Scene {
    /// A Kinect's 640x480 view of nothing.
    pub fn empty() -> Self {
        let (rows, columns) = (480, 640);
        Self {
            colour: Array2::from_elem((rows, columns), [0; 3]),
            depth_mm: Array2::from_elem((rows, columns), f32::INFINITY),
            dropout: Array2::zeros((rows, columns)),
            intrinsics: Intrinsics::centred(Intrinsics::KINECT_FOCAL, columns, rows),
        }
    }

    /// True depth along the optical axis; infinite where there is nothing.
    pub fn depth_mm(&self) -> &Array2<f32> {
        &self.depth_mm
    }

    /// Draws `mesh`, moved into camera space by `placement`.
    pub fn draw(&mut self, mesh: &Mesh, placement: &Isometry3<f32>, light: Light) {
        let shade = light.shader();
        let rotation = placement.rotation.to_rotation_matrix();
        let corners: Vec<_> = mesh
            .vertices
            .iter()
            .map(|vertex| {
                let point = rotation * vertex.position + placement.translation.vector;
                let pixel = self.intrinsics.project(point);
                let gain = shade(rotation * vertex.normal);
                let carried = Vector4::new(vertex.uv.x, vertex.uv.y, gain, 1.0) / point.z;
                (point.z > NEAR_PLANE_MM).then_some(Corner {
                    x: pixel.x,
                    y: pixel.y,
                    carried,
                })
            })
            .collect();
        for triangle in &mesh.triangles {
            if let [Some(a), Some(b), Some(c)] = triangle.map(|i| corners[i as usize]) {
                self.fill([a, b, c], &mesh.texture);
            }
        }
    }

    fn fill(&mut self, [a, b, c]: [Corner; 3], texture: &Texture) {
        // Exactly negated when p and q swap, so that no pixel falls between two triangles.
        let side =
            |p: &Corner, q: &Corner, x: f32, y: f32| (p.y - y) * (q.x - x) - (p.x - x) * (q.y - y);
        let area = side(&a, &b, c.x, c.y);
        if area <= 0.0 {
            return;
        }
        let span = |p: f32, q: f32, r: f32, len: usize| {
            (p.min(q).min(r) + 0.99) as usize..((p.max(q).max(r) + 1.01) as usize).min(len)
        };
        let (rows, columns) = self.depth_mm.dim();
        let across = span(a.x, b.x, c.x, columns);
        for row in span(a.y, b.y, c.y, rows) {
            for column in across.clone() {
                let (x, y) = (column as f32, row as f32);
                let (wa, wb, wc) = (side(&b, &c, x, y), side(&c, &a, x, y), side(&a, &b, x, y));
                if (wa < 0.0) | (wb < 0.0) | (wc < 0.0) {
                    continue;
                }
                let carried = a.carried * wa + b.carried * wb + c.carried * wc;
                let scale = carried.w.recip();
                let z = (wa + wb + wc) * scale;
                let at = [row, column];
                if z < self.depth_mm[at] {
                    let here = carried * scale;
                    let [red, green, blue, dropout] = texture.sample(here.x, here.y);
                    self.depth_mm[at] = z;
                    self.colour[at] = [red, green, blue].map(|level| (level * here.z) as u8);
                    self.dropout[at] = dropout as u8;
                }
            }
        }
    }
}
