//! The messages, client and server generated from `proto/depthgate/v1`.
#![allow(clippy::large_enum_variant)]

tonic::include_proto!("depthgate.v1");

/// The encoded descriptors that reflection serves.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// The largest request that the daemon reads, in bytes.
pub const MAX_REQUEST_BYTES: usize = 256 << 20;
