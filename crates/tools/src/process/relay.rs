//! Moves a child's output from its pipes to a [`Sink`].

use std::io;

use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

use super::{Sink, Stream};

/// Most tools say little. Once a read fills this, reads and the pipe grow to the larger size.
const FIRST_CHUNK: usize = 4 * 1024;
const LARGE_CHUNK: usize = 256 * 1024;

const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

/// Reads until both pipes close or `drained` fires. What is in them by then is still passed on.
///
/// Returns the pipes if they closed, for the caller to drop when it has time.
pub(super) async fn relay(
    pipes: [Receiver; 2],
    sink: &mut impl Sink,
    drained: &CancellationToken,
) -> io::Result<Option<[Receiver; 2]>> {
    let mut is_open = [true; 2];
    let mut has_read = false;
    let mut buffer = Vec::with_capacity(FIRST_CHUNK);
    while is_open.contains(&true) && !drained.is_cancelled() {
        // The read that follows reports any error.
        let index = tokio::select! {
            _ = pipes[0].readable(), if is_open[0] => 0,
            _ = pipes[1].readable(), if is_open[1] => 1,
            () = drained.cancelled() => break,
        };
        buffer.clear();
        match pipes[index].try_read_buf(&mut buffer) {
            Ok(0) => is_open[index] = false,
            Ok(length) => {
                sink.write(STREAMS[index], &buffer).await?;
                if length == FIRST_CHUNK && buffer.capacity() < LARGE_CHUNK {
                    buffer = Vec::with_capacity(LARGE_CHUNK);
                    // It only saves waking each other, so a refusal does no harm.
                    #[cfg(target_os = "linux")]
                    let _ = rustix::pipe::fcntl_setpipe_size(&pipes[index], LARGE_CHUNK);
                }
                // A pipe that is never empty would otherwise starve timers and other calls.
                if std::mem::replace(&mut has_read, true) {
                    tokio::task::yield_now().await;
                }
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    if is_open.contains(&true) {
        return hand_over(pipes, sink).await.map(|()| None);
    }
    Ok(Some(pipes))
}

/// A child in the background still has a pipe, and would die of SIGPIPE if we closed it. What it writes is discarded.
async fn hand_over(pipes: [Receiver; 2], sink: &mut impl Sink) -> io::Result<()> {
    for (stream, mut pipe) in STREAMS.into_iter().zip(pipes) {
        let mut waiting = vec![0; usize::try_from(rustix::io::ioctl_fionread(&pipe)?).unwrap_or(LARGE_CHUNK)];
        let length = rustix::io::read(&pipe, &mut waiting).unwrap_or(0);
        tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        sink.write(stream, &waiting[..length]).await?;
    }
    Ok(())
}
