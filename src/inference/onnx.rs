//! Writing ONNX, which is the only way to give `rten` a network. The messages hold just the
//! fields used here, under their numbers in `onnx.proto`.

use prost::Message;

use super::NetworkError;

const FLOAT: i32 = 1;
const INT64: i32 = 7;

#[derive(Message)]
struct ModelProto {
    #[prost(int64, tag = 1)]
    ir_version: i64,
    #[prost(message, required, tag = 7)]
    graph: GraphProto,
    #[prost(message, repeated, tag = 8)]
    operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(string, tag = 1)]
    domain: String,
    #[prost(int64, tag = 2)]
    version: i64,
}

/// Nodes and constants stay encoded, so that those of a file pass through whole.
#[derive(Message)]
struct GraphProto {
    #[prost(bytes = "vec", repeated, tag = 1)]
    nodes: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = 5)]
    constants: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 11)]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = 1)]
    inputs: Vec<String>,
    #[prost(string, tag = 2)]
    output: String,
    #[prost(string, tag = 4)]
    operator: String,
    #[prost(message, repeated, tag = 5)]
    attributes: Vec<Attribute>,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    integer: Option<i64>,
    #[prost(int64, repeated, packed = "false", tag = 8)]
    integers: Vec<i64>,
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = 1)]
    shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    element: i32,
    #[prost(string, tag = 8)]
    name: String,
    #[prost(bytes = "vec", tag = 9)]
    bytes: Vec<u8>,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, optional, tag = 2)]
    kind: Option<Type>,
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    element: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    sizes: Vec<Size>,
}

#[derive(Message)]
struct Size {
    #[prost(int64, optional, tag = 1)]
    fixed: Option<i64>,
}

/// The same network without the sizes that its file declares, which `rten` would insist on.
pub fn with_any_image_size(onnx: &[u8]) -> Result<Vec<u8>, NetworkError> {
    let mut model =
        ModelProto::decode(onnx).map_err(|error| NetworkError::Unreadable(error.to_string()))?;
    for value in model
        .graph
        .inputs
        .iter_mut()
        .chain(&mut model.graph.outputs)
    {
        value.kind = None;
    }
    Ok(model.encode_to_vec())
}

/// A tensor in a [`Graph`].
#[derive(Debug, Clone, Copy)]
pub struct Value(usize);

impl Value {
    fn name(self) -> String {
        format!("v{}", self.0)
    }
}

/// A network being built, from the operators of ONNX's set 13.
#[derive(Default)]
pub struct Graph {
    proto: GraphProto,
    values: usize,
}

impl Graph {
    /// Adds an input of floats.
    pub fn input(&mut self, shape: &[usize]) -> Value {
        let value = self.value();
        let sizes = wide(shape).into_iter().map(|n| Size { fixed: Some(n) });
        let tensor = TensorType {
            element: FLOAT,
            shape: Shape {
                sizes: sizes.collect(),
            },
        };
        self.proto.inputs.push(ValueInfo {
            name: value.name(),
            kind: Some(Type { tensor }),
        });
        value
    }

    /// Adds a constant of floats.
    pub fn floats(&mut self, shape: &[usize], values: &[f32]) -> Value {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes());
        self.constant(shape, FLOAT, bytes.collect())
    }

    /// Adds a constant of sizes or indices.
    pub fn indices(&mut self, shape: &[usize], values: &[usize]) -> Value {
        let bytes = wide(values).into_iter().flat_map(i64::to_le_bytes);
        self.constant(shape, INT64, bytes.collect())
    }

    /// Adds an operator. `axis` takes one number; other attributes take a list.
    pub fn apply(
        &mut self,
        operator: &str,
        inputs: &[Value],
        attributes: &[(&str, &[usize])],
    ) -> Value {
        let output = self.value();
        let attribute = |&(name, values): &(&str, &[usize])| {
            let mut integers = wide(values);
            Attribute {
                name: name.into(),
                integer: integers.pop_if(|_| name == "axis"),
                integers,
            }
        };
        let node = Node {
            inputs: inputs.iter().map(|input| input.name()).collect(),
            output: output.name(),
            operator: operator.into(),
            attributes: attributes.iter().map(attribute).collect(),
        };
        self.proto.nodes.push(node.encode_to_vec());
        output
    }

    /// The same numbers in another shape.
    pub fn reshape(&mut self, value: Value, shape: &[usize]) -> Value {
        let shape = self.indices(&[shape.len()], shape);
        self.apply("Reshape", &[value, shape], &[])
    }

    /// The ONNX file of the network that gives `outputs`.
    pub fn finish(mut self, outputs: &[Value]) -> Vec<u8> {
        self.proto
            .outputs
            .extend(outputs.iter().map(|output| ValueInfo {
                name: output.name(),
                kind: None,
            }));
        let model = ModelProto {
            ir_version: 8,
            graph: self.proto,
            operator_sets: vec![OperatorSet {
                domain: String::new(),
                version: 13,
            }],
        };
        model.encode_to_vec()
    }

    fn value(&mut self) -> Value {
        self.values += 1;
        Value(self.values)
    }

    fn constant(&mut self, shape: &[usize], element: i32, bytes: Vec<u8>) -> Value {
        let value = self.value();
        let tensor = Tensor {
            shape: wide(shape),
            element,
            name: value.name(),
            bytes,
        };
        self.proto.constants.push(tensor.encode_to_vec());
        value
    }
}

fn wide(values: &[usize]) -> Vec<i64> {
    values.iter().map(|&value| value as i64).collect()
}
