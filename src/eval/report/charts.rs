//! The charts, as SVG. They hold only numbers and our own words, so they need no escaping.
//!
//! Each colour here is a key, which `style.css` replaces for the light and the dark theme.

use std::io;

use maud::{Markup, PreEscaped};
use plotters::coord::Shift;
use plotters::coord::ranged1d::{Ranged, ValueFormatter};
use plotters::prelude::*;

use crate::eval::{Histogram, Performance};

/// The most curves in a chart; there is a colour and a dash for each.
pub(super) const CURVES: usize = 8;

/// Plotters draws on whole pixels, so a chart is drawn at twice the size at which it is shown.
const LARGE: (u32, u32) = (1080, 720);
const SMALL: (u32, u32) = (520, 280);
const LETTERS: u32 = 30;
const INK: RGBColor = RGBColor(0x55, 0x55, 0x55);
const GRID: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);
const OWN: RGBColor = RGBColor(0, 1, 0);
const OTHERS: RGBColor = RGBColor(0, 2, 0);

type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;
type Chart<'a, 'b, X, Y> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, Y>>;

/// The share of probes whose person is within each rank.
pub(super) fn cmc(results: &[&Performance]) -> io::Result<Markup> {
    let ranks = results
        .iter()
        .map(|result| result.cmc.len())
        .fold(2, usize::max);
    let shares = results.iter().flat_map(|result| &result.cmc);
    let lowest = (shares.fold(0.9, |lowest, share| share.min(lowest)) * 10.0).floor() / 10.0;
    svg(LARGE, |area| {
        // A little above 100%, so that a perfect curve is not cut in half.
        let mut chart =
            frame(area).build_cartesian_2d(1..ranks, lowest..1.0 + (1.0 - lowest) / 100.0)?;
        axes(&mut chart, ("Rank", "Probes identified"), &usize::to_string)?;
        for (place, result) in results.iter().enumerate().rev() {
            let points = (1..).zip(result.cmc.iter().copied());
            chart.draw_series(LineSeries::new(
                points.filter(|(_, y)| y.is_finite()),
                pen(place),
            ))?;
        }
        Ok(())
    })
}

/// False non-matches against false matches. A rate below an axis, as 0 is, is drawn on its edge.
pub(super) fn det(results: &[&Performance]) -> io::Result<Markup> {
    let floor = |rate: fn(&(f64, f64)) -> f64| {
        let rates = results.iter().flat_map(|result| &result.det).map(rate);
        let least = rates.filter(|rate| *rate > 0.0).fold(0.01, f64::min);
        10f64.powf(least.log10().floor()).max(1e-5)
    };
    let (left, bottom) = (floor(|point| point.0), floor(|point| point.1));
    svg(LARGE, |area| {
        let mut chart =
            frame(area).build_cartesian_2d((left..1.0).log_scale(), (bottom..1.0).log_scale())?;
        axes(&mut chart, ("False matches", "False non-matches"), &percent)?;
        for (place, result) in results.iter().enumerate().rev() {
            let points = result.det.iter().filter(|(x, y)| (x + y).is_finite());
            let points = points.map(|(x, y)| (x.max(left), y.max(bottom)));
            chart.draw_series(LineSeries::new(points, pen(place)))?;
        }
        Ok(())
    })
}

/// Both kinds of score, each scaled to the same area. Empty if the scores have no spread.
pub(super) fn scores(histogram: &Histogram) -> io::Result<Markup> {
    let (low, high) = histogram.range;
    // An axis cannot be marked in steps that are lost in rounding.
    if !(high - low).is_finite() || high - low <= 1e-9 * high.abs().max(1.0) {
        return Ok(Markup::default());
    }
    let outline = |counts: &[usize]| {
        let total = counts.iter().sum::<usize>().max(1) as f64;
        let edge = |bin: usize| low + (high - low) * bin as f64 / counts.len() as f64;
        let tops = counts.iter().enumerate().flat_map(|(bin, &count)| {
            [bin, bin + 1].map(|side| (edge(side), count as f64 / total))
        });
        [(low, 0.0)]
            .into_iter()
            .chain(tops)
            .chain([(high, 0.0)])
            .collect::<Vec<_>>()
    };
    let shapes = [
        (outline(&histogram.others), OTHERS),
        (outline(&histogram.own), OWN),
    ];
    let heights = shapes.iter().flat_map(|(points, _)| points);
    let top = heights.fold(0.01, |top, (_, y)| y.max(top));
    svg(SMALL, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin_left(30)
            .margin_right(30)
            .x_label_area_size(48)
            .build_cartesian_2d(low..high, 0.0..top * 1.05)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .x_labels(5)
            .axis_style(INK)
            .label_style(letters())
            .draw()?;
        for (points, colour) in shapes {
            chart.draw_series([Polygon::new(points, colour)])?;
        }
        Ok(())
    })
}

fn svg(
    size: (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Drawn,
) -> io::Result<Markup> {
    let mut text = String::new();
    {
        let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
        draw(&area)
            .and_then(|()| area.present())
            .map_err(io::Error::other)?;
    }
    Ok(PreEscaped(text))
}

fn frame<'a, 'b, 'c>(
    area: &'a DrawingArea<SVGBackend<'b>, Shift>,
) -> ChartBuilder<'a, 'c, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .margin_top(20)
        .margin_right(40)
        .x_label_area_size(84)
        .y_label_area_size(120);
    builder
}

fn axes<X, Y>(
    chart: &mut Chart<X, Y>,
    (across, up): (&str, &str),
    label: &dyn Fn(&X::ValueType) -> String,
) -> Drawn
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged<ValueType = f64> + ValueFormatter<f64>,
{
    chart
        .configure_mesh()
        // With none, plotters never finishes an axis of whole numbers.
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .axis_style(INK)
        .label_style(letters())
        .x_desc(across)
        .y_desc(up)
        .x_label_formatter(label)
        .y_label_formatter(&percent)
        .draw()
}

fn letters() -> TextStyle<'static> {
    ("sans-serif", LETTERS).into_font().color(&INK)
}

fn percent(share: &f64) -> String {
    format!("{}%", (share * 1e5).round() / 1e3)
}

fn pen(place: usize) -> ShapeStyle {
    RGBColor(0, 0, place as u8 + 1).stroke_width(4)
}

/// A short length of the line that draws the curve in this place.
pub(super) fn swatch(place: usize) -> Markup {
    let colour = format!("#0000{:02X}", pen(place).color.2);
    maud::html! {
        svg.swatch viewBox="0 0 72 16" aria-hidden="true" {
            path d="M0 8H72" stroke=(colour) stroke-width="6" {}
        }
    }
}
