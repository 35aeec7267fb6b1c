//! Textured triangle meshes.

use nalgebra::{Point3, Vector2, Vector3};
use ndarray::Array2;

/// Red, green and blue, each from 0 to 255.
pub type Rgb = Vector3<f32>;

/// What a surface is like at one point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Texel {
    /// Its colour in full light.
    pub colour: Rgb,
    /// From 0 to 1, how readily it loses the projector's pattern, as hair does.
    pub dropout: f32,
}

impl From<Rgb> for Texel {
    fn from(colour: Rgb) -> Self {
        Self {
            colour,
            dropout: 0.0,
        }
    }
}

/// A picture over the unit square, `u` rightwards and `v` downwards.
#[derive(Clone)]
pub struct Texture(Array2<[u8; 4]>);

impl Texture {
    /// Samples `paint(u, v)` on a grid of at least 2 by 2.
    pub fn paint(columns: usize, rows: usize, paint: impl Fn(f32, f32) -> Texel) -> Self {
        Self(unit_grid(columns, rows).map(|uv| {
            let Texel { colour, dropout } = paint(uv.x, uv.y);
            [colour.x, colour.y, colour.z, 255.0 * dropout].map(|level| (level + 0.5) as u8)
        }))
    }

    /// Red, green, blue and dropout, each from 0 to 255, interpolated bilinearly.
    #[inline]
    pub(super) fn sample(&self, u: f32, v: f32) -> [f32; 4] {
        let cell = |t: f32, len: usize| {
            let at = t * (len - 1) as f32;
            let index = (at as u32 as usize).min(len - 2);
            (index, at - index as f32)
        };
        let ((x, across), (y, down)) = (cell(u, self.0.ncols()), cell(v, self.0.nrows()));
        let mix = |a: [f32; 4], b: [f32; 4], t: f32| [0, 1, 2, 3].map(|i| a[i] + (b[i] - a[i]) * t);
        let texel = |y, x| self.0[[y, x]].map(f32::from);
        let edge = |y| mix(texel(y, x), texel(y, x + 1), across);
        mix(edge(y), edge(y + 1), down)
    }
}

#[derive(Clone)]
pub(super) struct Vertex {
    pub position: Point3<f32>,
    pub normal: Vector3<f32>,
    pub uv: Vector2<f32>,
}

/// A one-sided surface, in millimetres.
#[derive(Clone)]
pub struct Mesh {
    pub(super) vertices: Vec<Vertex>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) texture: Texture,
}

impl Mesh {
    /// Samples `surface(u, v)` on a grid of at least 2 by 2 over the unit square. The visible side
    /// is the one from which `u` runs rightwards and `v` downwards.
    pub fn from_surface(
        columns: usize,
        rows: usize,
        surface: impl Fn(f32, f32) -> Point3<f32>,
        texture: Texture,
    ) -> Self {
        let grid = unit_grid(columns, rows);
        let mut vertices: Vec<_> = grid
            .iter()
            .map(|&uv| Vertex {
                position: surface(uv.x, uv.y),
                normal: Vector3::zeros(),
                uv,
            })
            .collect();
        let (rows, columns) = (grid.nrows() as u32, grid.ncols() as u32);
        let triangles: Vec<_> = (0..rows - 1)
            .flat_map(|row| (0..columns - 1).map(move |column| row * columns + column))
            .flat_map(|i| {
                [
                    [i, i + columns, i + 1],
                    [i + 1, i + columns, i + columns + 1],
                ]
            })
            .collect();
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|i| vertices[i as usize].position);
            for &i in triangle {
                vertices[i as usize].normal += (b - a).cross(&(c - a));
            }
        }
        for vertex in &mut vertices {
            vertex.normal = vertex.normal.try_normalize(0.0).unwrap_or_default();
        }
        Self {
            vertices,
            triangles,
            texture,
        }
    }
}

fn unit_grid(columns: usize, rows: usize) -> Array2<Vector2<f32>> {
    let (columns, rows) = (columns.max(2), rows.max(2));
    Array2::from_shape_fn((rows, columns), |(y, x)| {
        Vector2::new(
            x as f32 / (columns - 1) as f32,
            y as f32 / (rows - 1) as f32,
        )
    })
}
