//! Reading the filters of an ONNX file. The messages hold just the fields used here, under their
//! numbers in `onnx.proto`.

use ndarray::Array4;
use prost::Message;

use super::{Filters, NetworkError};

#[derive(Message)]
struct Model {
    #[prost(message, required, tag = 7)]
    graph: Graph,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = 1)]
    nodes: Vec<Node>,
    #[prost(message, repeated, tag = 5)]
    constants: Vec<Tensor>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = 1)]
    inputs: Vec<String>,
    #[prost(string, tag = 4)]
    operator: String,
}

#[derive(Message)]
struct Tensor {
    #[prost(uint64, repeated, tag = 1)]
    shape: Vec<u64>,
    #[prost(string, tag = 8)]
    name: String,
    #[prost(bytes = "vec", tag = 9)]
    bytes: Vec<u8>,
}

impl Tensor {
    fn floats(&self) -> Vec<f32> {
        let numbers = self.bytes.as_chunks().0.iter();
        numbers.copied().map(f32::from_le_bytes).collect()
    }
}

/// The filters of each convolution, in the file's order.
pub fn read_filters(onnx: &[u8]) -> Result<Vec<Filters>, NetworkError> {
    let Model { graph } =
        Model::decode(onnx).map_err(|error| NetworkError::Unreadable(error.to_string()))?;
    let filters = |node: &Node| {
        let input = |index: usize| {
            let name = node.inputs.get(index)?;
            graph.constants.iter().find(|tensor| tensor.name == *name)
        };
        let (weights, biases) = (input(1)?, input(2)?.floats());
        let shape = <[u64; 4]>::try_from(&weights.shape[..]).ok()?;
        let weights = Array4::from_shape_vec(shape.map(|n| n as usize), weights.floats()).ok()?;
        (biases.len() == weights.dim().0).then_some(Filters { weights, biases })
    };
    let convolutions = graph.nodes.iter().filter(|node| node.operator == "Conv");
    (convolutions.map(filters).collect::<Option<_>>())
        .ok_or_else(|| NetworkError::Unsuitable("a convolution's weights are missing".into()))
}
