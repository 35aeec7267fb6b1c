//! dlib's face network as an ONNX graph.
//!
//! `rten` packs a convolution's weights anew on every run, but a matrix product's only once. So
//! after the first layer an image is a matrix with a row for each pixel, and a convolution gathers
//! each window's rows and multiplies.

use ndarray::s;

use super::dlib_file::{Convolution, Weights};
use crate::inference::{Graph, Value};

/// The side of the input, in pixels.
pub(super) const SIDE: usize = 150;

/// A square image with a row for each pixel and a column for each channel.
#[derive(Clone, Copy)]
struct Image {
    value: Value,
    side: usize,
    channels: usize,
}

pub(super) fn onnx(weights: &Weights) -> Vec<u8> {
    let mut graph = Graph::default();
    let mut image = stem(&mut graph, &weights.stem);
    for [first, second] in &weights.blocks {
        let inner = convolve(&mut graph, image, first);
        let inner = relu(&mut graph, inner);
        let inner = convolve(&mut graph, inner, second);
        if first.stride == 2 {
            image = halve(&mut graph, image);
        }
        let sum = add(&mut graph, inner, image);
        image = relu(&mut graph, sum);
    }
    let mean = graph.apply("ReduceMean", &[image.value], &[("axes", &[0])]);
    let projection = constant(&mut graph, weights.projection.view());
    let embedding = graph.apply("MatMul", &[mean, projection], &[]);
    graph.finish(&[embedding])
}

fn stem(graph: &mut Graph, layer: &Convolution) -> Image {
    let (channels, _, window, _) = layer.filters.dim();
    let inputs = [
        graph.input(&[1, 3, SIDE, SIDE]),
        constant(graph, layer.filters.view()),
        graph.floats(&[channels], &layer.biases),
    ];
    let attributes = [
        ("kernel_shape", &[window; 2][..]),
        ("strides", &[layer.stride; 2]),
    ];
    let value = graph.apply("Conv", &inputs, &attributes);
    let attributes = [("kernel_shape", &[3, 3][..]), ("strides", &[2, 2])];
    let value = graph.apply("MaxPool", &[value], &attributes);
    let side = ((SIDE - window) / layer.stride + 1 - 3) / 2 + 1;
    let value = graph.reshape(value, &[channels, side * side]);
    let value = graph.apply("Transpose", &[value], &[]);
    // dlib rectifies before pooling, which gives the same for four times the work.
    relu(
        graph,
        Image {
            value,
            side,
            channels,
        },
    )
}

fn convolve(graph: &mut Graph, image: Image, layer: &Convolution) -> Image {
    // Of a one-pixel image, only the filter's middle sees anything but padding.
    let (filters, padding) = match image.side {
        1 => (layer.filters.slice(s![.., .., 1..2, 1..2]), 0),
        _ => (layer.filters.view(), layer.padding),
    };
    let (channels, _, window, _) = filters.dim();
    let side = (image.side + 2 * padding - window) / layer.stride + 1;
    let windows = windows(graph, image, side, window, layer.stride, padding);
    let length = window * window * image.channels;
    let windows = graph.reshape(windows, &[side * side, length]);
    let filters = in_order(filters.permuted_axes([2, 3, 1, 0]));
    let filters = graph.floats(&[length, channels], &filters);
    let product = graph.apply("MatMul", &[windows, filters], &[]);
    let biases = graph.floats(&[channels], &layer.biases);
    let value = graph.apply("Add", &[product, biases], &[]);
    Image {
        value,
        side,
        channels,
    }
}

/// The pixels under each of `side` x `side` windows, by window, pixel and channel; 0 outside.
fn windows(
    graph: &mut Graph,
    image: Image,
    side: usize,
    window: usize,
    stride: usize,
    padding: usize,
) -> Value {
    let outside = image.side * image.side;
    let along = |place: usize, offset: usize| {
        (place * stride + offset)
            .checked_sub(padding)
            .filter(|&at| at < image.side)
    };
    let rows: Vec<usize> = ndarray::indices((side, side, window, window))
        .into_iter()
        .map(|(y, x, down, across)| along(y, down).zip(along(x, across)))
        .map(|at| at.map_or(outside, |(y, x)| y * image.side + x))
        .collect();
    let mut pixels = image.value;
    if rows.contains(&outside) {
        let zeros = graph.floats(&[1, image.channels], &vec![0.0; image.channels]);
        pixels = graph.apply("Concat", &[pixels, zeros], &[("axis", &[0])]);
    }
    let rows = graph.indices(&[side * side, window * window], &rows);
    graph.apply("Gather", &[pixels, rows], &[])
}

/// The mean of each 2x2 block.
fn halve(graph: &mut Graph, image: Image) -> Image {
    let side = image.side / 2;
    let blocks = windows(graph, image, side, 2, 2, 0);
    // `ReduceMean` is slow along any axis but the last.
    let corners = [0, 1, 2, 3].map(|corner| {
        let corner = graph.indices(&[], &[corner]);
        graph.apply("Gather", &[blocks, corner], &[("axis", &[1])])
    });
    let terms = [
        graph.apply("Sum", &corners, &[]),
        graph.floats(&[], &[0.25]),
    ];
    let value = graph.apply("Mul", &terms, &[]);
    Image {
        value,
        side,
        ..image
    }
}

/// dlib adds images of unequal size or depth as if the smaller went on with zeros.
fn add(graph: &mut Graph, a: Image, b: Image) -> Image {
    let (side, channels) = (a.side.max(b.side), a.channels.max(b.channels));
    let terms = [a, b].map(|image| {
        let mut value = image.value;
        if image.side < side {
            value = windows(graph, image, side, 1, 1, 0);
            value = graph.reshape(value, &[side * side, image.channels]);
        }
        if image.channels < channels {
            let pads = graph.indices(&[4], &[0, 0, 0, channels - image.channels]);
            value = graph.apply("Pad", &[value, pads], &[]);
        }
        value
    });
    let value = graph.apply("Add", &terms, &[]);
    Image {
        value,
        side,
        channels,
    }
}

fn relu(graph: &mut Graph, image: Image) -> Image {
    let value = graph.apply("Relu", &[image.value], &[]);
    Image { value, ..image }
}

fn constant<D: ndarray::Dimension>(graph: &mut Graph, array: ndarray::ArrayView<f32, D>) -> Value {
    graph.floats(array.shape(), &in_order(array.view()))
}

fn in_order<D: ndarray::Dimension>(array: ndarray::ArrayView<f32, D>) -> Vec<f32> {
    array.iter().copied().collect()
}
