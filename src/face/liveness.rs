//! Whether the measured surface is a face.

use nalgebra::{SMatrix, SVector};

use super::finder::BOX_MM;
use super::patch::region_about;
use super::{Face, MeanFace, Refusal, grid_to_mm};

/// Checks the face against depth that the sensor measured; bridged holes count for nothing.
pub fn check_liveness(face: &Face, mean: &MeanFace) -> Result<(), Refusal> {
    if departure_from_plane(face).ok_or(Refusal::NoDepth)? < 3.5 {
        return Err(Refusal::Flat);
    }
    if face
        .crop
        .detection
        .is_some_and(|found| !BOX_MM.contains(&(found.size * face.pixel_mm())))
    {
        return Err(Refusal::WrongSize);
    }
    if relief(face, mean).ok_or(Refusal::NoDepth)? >= 0.5 {
        Ok(())
    } else {
        Err(Refusal::NotFaceShaped)
    }
}

/// The root mean square distance, in millimetres, of the face's raw depth from its best plane.
fn departure_from_plane(face: &Face) -> Option<f32> {
    let (frame, centre) = (&face.crop.frame, face.crop.centre);
    let depth = region_about(frame, centre, 50.0)?.cut(&frame.depth().0);
    let points: Vec<([f32; 3], f32)> = depth
        .indexed_iter()
        .map(|((row, column), &mm)| ([1.0, row as f32, column as f32], f32::from(mm) - centre.z))
        .filter(|(_, offset)| offset.abs() < 100.0)
        .collect();
    if points.len() * 5 < depth.len() * 2 {
        return None;
    }
    let residuals = residuals(&points)?;
    Some((residuals.iter().map(|r| r * r).sum::<f32>() / residuals.len() as f32).sqrt())
}

/// The correlation between this face and the mean face once the best quadric is taken from each.
/// Paper can follow the quadric, but not the nose and eye sockets that are left.
fn relief(face: &Face, mean: &MeanFace) -> Option<f32> {
    let frontal = &face.frontal;
    let (mut seen, mut expected) = (Vec::new(), Vec::new());
    for ((row, column), &z) in frontal.depth.indexed_iter() {
        let (x, y) = grid_to_mm(row as f32, column as f32);
        let (u, v) = (x / 48.0, (y - 15.0) / 50.0);
        if u * u + v * v < 1.0
            && frontal.measured[[row, column]] > 0.5
            && frontal.seen[[row, column]] > 0.2
        {
            let terms = [1.0, u, v, u * u, u * v, v * v];
            seen.push((terms, z));
            expected.push((terms, mean.maps().depth[[row, column]]));
        }
    }
    if seen.len() < 500 {
        return None;
    }
    let (seen, expected) = (residuals(&seen)?, residuals(&expected)?);
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    Some(dot(&seen, &expected) / (dot(&seen, &seen) * dot(&expected, &expected)).sqrt())
}

/// What a least-squares fit of the terms leaves of each value.
fn residuals<const N: usize>(points: &[([f32; N], f32)]) -> Option<Vec<f32>> {
    let (mut normal, mut moment) = (SMatrix::<f32, N, N>::zeros(), SVector::<f32, N>::zeros());
    for &(terms, value) in points {
        let terms = SVector::from(terms);
        normal += terms * terms.transpose();
        moment += terms * value;
    }
    let fit = normal.cholesky()?.solve(&moment);
    Some(
        points
            .iter()
            .map(|&(terms, value)| value - fit.dot(&SVector::from(terms)))
            .collect(),
    )
}
