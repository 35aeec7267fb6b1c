//! The `depthgate` command.

fn main() {}
