//! The gRPC service, on the daemon's Unix socket.

pub mod proto;
