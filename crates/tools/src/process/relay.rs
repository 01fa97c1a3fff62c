//! Moves a child's output from its pipes to a [`Sink`].

use std::io;

use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

use super::{Sink, Stream};

/// Most tools say little. Once a read fills this, reads and the pipe grow to the larger size.
const FIRST_CHUNK: usize = 4 * 1024;
const LARGE_CHUNK: usize = 256 * 1024;

const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

/// Reads until both pipes close or `time_is_up` fires, and returns whether they closed.
pub(super) async fn relay(
    pipes: [Receiver; 2],
    sink: &mut impl Sink,
    time_is_up: &CancellationToken,
) -> io::Result<bool> {
    let mut pipes = pipes.map(Some);
    let mut has_read = false;
    let mut buffer = Vec::with_capacity(FIRST_CHUNK);
    while pipes.iter().any(Option::is_some) && !time_is_up.is_cancelled() {
        let (index, pipe) = tokio::select! {
            Some(pipe) = readable(pipes[0].as_ref()) => (0, pipe),
            Some(pipe) = readable(pipes[1].as_ref()) => (1, pipe),
            () = time_is_up.cancelled() => break,
        };
        buffer.clear();
        let length = match pipe.try_read_buf(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => continue,
            length => length?,
        };
        if length == 0 || !pass_on(sink, STREAMS[index], &buffer).await? {
            pipes[index] = None;
            continue;
        }
        if length == FIRST_CHUNK && buffer.capacity() < LARGE_CHUNK {
            buffer = Vec::with_capacity(LARGE_CHUNK);
            // A larger pipe only saves waking each other, so a refusal does no harm.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, LARGE_CHUNK);
        }
        // A pipe that is never empty would otherwise starve timers and other calls.
        if std::mem::replace(&mut has_read, true) {
            tokio::task::yield_now().await;
        }
    }
    let mut have_closed = true;
    for (stream, pipe) in STREAMS.into_iter().zip(pipes) {
        if let Some(pipe) = pipe {
            have_closed &= let_go(pipe, stream, sink).await?;
        }
    }
    Ok(have_closed)
}

async fn readable(pipe: Option<&Receiver>) -> Option<&Receiver> {
    // The read that follows reports any error.
    let _ = pipe?.readable().await;
    pipe
}

/// Returns whether anyone still reads the stream.
async fn pass_on(sink: &mut impl Sink, stream: Stream, bytes: &[u8]) -> io::Result<bool> {
    match sink.write(stream, bytes).await {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}

/// Passes on what is waiting in `pipe`, and returns whether that was all there will be.
///
/// A process in the background that still has the pipe would die of SIGPIPE if we closed it. So we keep it open, and
/// discard what comes.
async fn let_go(mut pipe: Receiver, stream: Stream, sink: &mut impl Sink) -> io::Result<bool> {
    let mut waiting = vec![0; usize::try_from(rustix::io::ioctl_fionread(&pipe)?).unwrap_or(LARGE_CHUNK)];
    let length = rustix::io::read(&pipe, &mut waiting).unwrap_or(0);
    let has_closed = rustix::io::read(&pipe, &mut [0]) == Ok(0);
    tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    pass_on(sink, stream, &waiting[..length]).await?;
    Ok(has_closed)
}
