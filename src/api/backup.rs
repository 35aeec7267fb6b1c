//! The Backup RPC.

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use super::proto::BackupResponse;
use crate::engine::Engine;
use crate::store::Backup;

/// Well under the 4 MiB that gRPC clients accept by default.
const MESSAGE_BYTES: usize = 1 << 20;

type Message = Result<BackupResponse, Status>;

pub(super) type Stream = ReceiverStream<Message>;

/// Starts a backup, which goes only as fast as the stream is read.
pub(super) async fn stream(engine: Engine) -> Result<Stream, Status> {
    let backup = engine.begin_backup().await?;
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        let last = send_file(&engine, backup, &sender).await;
        sender.send(last).await.ok();
    });
    Ok(ReceiverStream::new(receiver))
}

/// Sends the file's bytes, and returns the message that ends the stream.
async fn send_file(engine: &Engine, mut backup: Backup, sender: &mpsc::Sender<Message>) -> Message {
    let message = |data: &[u8], complete_under_key| BackupResponse {
        data: data.to_vec(),
        complete_under_key,
    };
    loop {
        let piece;
        (backup, piece) = engine.backup_piece(backup).await?;
        let Some(piece) = piece else {
            return Ok(message(&[], Some(backup.key().to_string())));
        };
        for data in piece.chunks(MESSAGE_BYTES) {
            let sent = sender.send(Ok(message(data, None))).await;
            sent.map_err(|_| Status::cancelled("the caller went away"))?;
        }
    }
}
