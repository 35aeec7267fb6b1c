//! Writing small ONNX networks. The messages hold just the
//! fields used here, under their numbers in `onnx.proto`.

use prost::Message;

const FLOAT: i32 = 1;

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

#[derive(Message)]
struct GraphProto {
    #[prost(message, repeated, tag = 1)]
    nodes: Vec<Node>,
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
        let sizes = shape.iter().map(|&n| Size {
            fixed: Some(n as i64),
        });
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

    /// Adds an operator.
    pub fn apply(&mut self, operator: &str, inputs: &[Value]) -> Value {
        let output = self.value();
        self.proto.nodes.push(Node {
            inputs: inputs.iter().map(|input| input.name()).collect(),
            output: output.name(),
            operator: operator.into(),
        });
        output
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
}
