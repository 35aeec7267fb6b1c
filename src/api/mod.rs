//! The gRPC service, on the daemon's Unix socket and on TCP. `docs/api.md` describes it for clients.

mod access;
mod backup;
mod connection;
mod door;
mod enrol;
mod events;
mod health;
mod list;
mod metrics;
mod preview;
pub mod proto;
mod reply;
mod request;
mod server;
mod service;
mod site;
mod socket;
mod status;
mod tcp;
mod tokens;
mod web;

pub use access::check_shape;
pub use reply::time as wire_time;
pub use server::{ServeError, serve};
pub use socket::{SOCKET_NAME, Socket, SocketAddress};
pub use tcp::{Tcp, TlsFiles};
pub use web::Pages;
