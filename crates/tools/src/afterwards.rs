//! Keeps tidying up from delaying a reply.

/// Does `chore` once every task that is ready has run, which includes the one that sends the reply.
pub fn afterwards(chore: impl FnOnce() + Send + 'static) {
    tokio::spawn(async {
        tokio::task::yield_now().await;
        chore();
    });
}
