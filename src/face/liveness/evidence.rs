//! The measurements that liveness is decided on.

use nalgebra::{Point2, Point3, Vector2};

use super::relief::{Agreement, FACING, MEASURED, Relief, in_core, on_nose};
use crate::face::landmarks::{BOX_MM, FOR_LIVENESS, MIDDLE};
use crate::face::{Face, MeanFace, grid_to_mm};

/// How much of the face the sensor measured. All are shares, from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Coverage {
    /// Of the face, what was measured.
    pub face: f32,
    /// Of the part of the nose that is towards the camera, what was.
    pub nose: f32,
    /// Of the part of the face that is, what has no depth.
    pub holes: f32,
    /// And what has depth, but nowhere near a face's.
    pub astray: f32,
}

impl Coverage {
    pub fn new(face: &Face, mean: &MeanFace) -> Self {
        let (frame, frontal) = (&face.crop.frame, &face.frontal);
        let pose = face.fit.pose.unscaled();
        let view = pose.view();
        let [mut all, mut towards, mut measured, mut astray] = [0.0; 4];
        let [mut nose, mut nose_measured] = [0.0; 2];
        for (cell, normal) in mean.normals.indexed_iter().step_by(5) {
            let (x, y) = grid_to_mm(cell.0 as f32, cell.1 as f32);
            all += f32::from(in_core(x, y));
            let in_view = in_core(x, y) && -normal.dot(&view) > FACING;
            if !in_view {
                continue;
            }
            let known = f32::from(frontal.measured[cell] > MEASURED);
            towards += 1.0;
            measured += known;
            if on_nose(x, y) {
                nose += 1.0;
                nose_measured += known;
            }
            if frontal.seen[cell] == 0.0 {
                let point = pose.place(Point3::new(x, y, mean.maps().depth[cell]));
                let at = frame
                    .intrinsics()
                    .project(point)
                    .map(|v| (v + 0.5) as usize);
                astray += f32::from(frame.depth().0.get([at.y, at.x]).is_some_and(|&mm| mm > 0));
            }
        }
        Self {
            face: measured / all,
            nose: nose_measured / nose,
            holes: 1.0 - (measured + astray) / towards,
            astray: astray / towards,
        }
    }
}

/// How the measured surface follows the mean face, in ways that different forgeries lack.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    /// The surface's distance from a plane.
    pub depth_mm: f32,
    /// Its distance from the mean face.
    pub misfit_mm: f32,
    /// The share of the face's slopes that it follows, which terraces do not.
    pub followed: f32,
    /// The whole: a nose that stands out, and cheeks that fall away.
    pub whole: Agreement,
    /// Its slopes, which creases and bumps get wrong.
    pub slopes: Agreement,
    /// What no cylinder, ball or saddle has.
    pub relief: Agreement,
    /// What no sheet bent to a profile or a section has.
    pub unbent: Agreement,
    /// The nose's ridge, tip and sides.
    pub nose: Agreement,
    /// The brow, eye sockets, cheekbones and lips, without the nose.
    pub surround: Agreement,
    /// What no smooth dome has of those.
    pub undomed: Agreement,
}

impl Shape {
    pub fn new(face: &Face, mean: &MeanFace) -> Option<Self> {
        let measured = Relief::new(&face.frontal, mean);
        let whole = measured.beyond_plane()?;
        let relief = whole.beyond_quadric()?;
        // The nose goes before any filter runs, or a dome would borrow eye sockets from it.
        let noseless = whole.only(|x, y| !on_nose(x, y)).beyond_quadric()?;
        Some(Self {
            depth_mm: whole.spread_mm(),
            misfit_mm: whole.misfit_mm(),
            followed: measured.slopes()?.share_followed(1.2, 0.3),
            whole: whole.agreement(),
            slopes: whole.quiet().slopes()?.agreement(),
            relief: relief.agreement(),
            unbent: relief.quiet().beyond_bends().agreement(),
            nose: relief.features().only(on_nose).agreement(),
            surround: noseless.features().agreement(),
            undomed: noseless.quiet().beyond_dome()?.agreement(),
        })
    }
}

/// Where a detector that saw only colour puts the face, against where the surface has it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Placement {
    /// How far apart the two are.
    pub apart_mm: f32,
    /// The size of the face in colour, relative to the mean face.
    pub size: f32,
}

impl Placement {
    /// By five landmarks.
    pub fn of_landmarks(face: &Face) -> Option<Self> {
        let camera = face.crop.frame.intrinsics();
        let pose = face.fit.pose.unscaled();
        let expected = FOR_LIVENESS.map(|point| camera.project(pose.place(point.into())));
        let [seen, expected] = [face.landmarks?, expected].map(|points: [Point2<f32>; 5]| {
            let middle = points.iter().map(|p| p.coords).sum::<Vector2<f32>>() / 5.0;
            let squares = points.iter().map(|p| (p.coords - middle).norm_squared());
            (middle, squares.sum::<f32>().sqrt())
        });
        Some(Self {
            apart_mm: (seen.0 - expected.0).norm() * face.pixel_mm(),
            size: seen.1 / expected.1,
        })
    }

    /// By Viola-Jones's box.
    pub fn of_box(face: &Face) -> Option<Self> {
        let found = face.crop.detection?;
        let middle = face.fit.pose.place(MIDDLE);
        let expected = face.crop.frame.intrinsics().project(middle);
        Some(Self {
            apart_mm: (found.centre - expected).norm() * face.pixel_mm(),
            size: found.size * face.pixel_mm() / BOX_MM,
        })
    }
}
