//! Moves a child's output from its pipes to a [`Sink`].

use std::io;

use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

use super::{Sink, Stream};

/// A whole pipe at its usual size.
const CHUNK: usize = 64 * 1024;

/// Reads until both pipes close or `drained` fires. What is in them by then is still passed on.
pub(super) async fn relay(pipes: [Receiver; 2], sink: &mut impl Sink, drained: &CancellationToken) -> io::Result<()> {
    let [mut stdout, mut stderr] = pipes.map(Some);
    let mut buffer = Vec::with_capacity(CHUNK);
    while (stdout.is_some() || stderr.is_some()) && !drained.is_cancelled() {
        let (stream, pipe) = tokio::select! {
            () = readable(stdout.as_ref()) => (Stream::Stdout, &mut stdout),
            () = readable(stderr.as_ref()) => (Stream::Stderr, &mut stderr),
            () = drained.cancelled() => break,
        };
        buffer.clear();
        match pipe.as_ref().map_or(Ok(0), |pipe| pipe.try_read_buf(&mut buffer)) {
            Ok(0) => *pipe = None,
            Ok(_) => {
                sink.write(stream, &buffer).await?;
                // A pipe that is never empty would otherwise starve timers and other calls.
                tokio::task::consume_budget().await;
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    for (stream, pipe) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
        let Some(mut pipe) = pipe else { continue };
        let mut waiting = vec![0; usize::try_from(rustix::io::ioctl_fionread(&pipe)?).unwrap_or(CHUNK)];
        let length = rustix::io::read(&pipe, &mut waiting).unwrap_or(0);
        // A child in the background still has the pipe, and would die of SIGPIPE if we closed it.
        tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        sink.write(stream, &waiting[..length]).await?;
    }
    Ok(())
}

async fn readable(pipe: Option<&Receiver>) {
    match pipe {
        // The read that follows reports any error.
        Some(pipe) => drop(pipe.readable().await),
        None => std::future::pending().await,
    }
}
