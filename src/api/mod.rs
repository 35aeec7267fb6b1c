//! The gRPC service, on the daemon's Unix socket. `docs/api.md` describes it for clients.

mod health;
pub mod proto;
mod reply;
mod request;
mod server;
mod service;
mod socket;
mod status;

pub use server::{ServeError, serve};
pub use socket::{SOCKET_NAME, Socket, SocketAddress};
