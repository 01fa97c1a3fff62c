//! Chooses the lines of a long output that explain a failure, or that give the verdict of a success.
//!
//! The lines stay in order and word for word, but for leading timestamps and the middle of a very long one. Every gap
//! is marked with its size. One method serves every program: `sieve` bounds what is remembered of a stream, `signs`
//! reads each line, `rank` gives it points, and `selection` takes the best that fit.

mod line;
mod rank;
mod selection;
mod sieve;
mod signs;
mod timestamp;
mod words;
mod worth;

pub(super) use self::rank::NOTE_START;
use self::selection::Selection;
pub(super) use self::sieve::Sieve;

/// What an excerpt is to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// Each failure with its place and values, and the totals.
    Failures,
    /// The totals and the last lines.
    Verdict,
}

/// A line is first taken at the least of these widths. Each greater one competes for room with this many points less.
const WIDTHS: [(usize, f32); 4] = [(400, 0.0), (1_200, 10.0), (3_000, 35.0), (7_000, 70.0)];

/// A line with fewer points is left out even if there is room for it.
const LEAST_POINTS: f32 = 10.0;

/// The lines of `text` that best explain a failure, in at most `room` bytes. A text that fits stays whole.
pub fn failure_excerpt(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let [excerpt] = excerpts([&Sieve::of(text.as_bytes())], Goal::Failures, room);
    excerpt.trim_end().to_owned()
}

/// The excerpts of some streams, which share `room` bytes.
pub(super) fn excerpts<const N: usize>(streams: [&Sieve; N], goal: Goal, room: usize) -> [String; N] {
    let parts = streams.map(Sieve::parts);
    let mut selections: [Selection<'_>; N] = std::array::from_fn(|at| Selection::new(streams[at], &parts[at]));
    let mut wishes = Vec::new();
    for (stream, selection) in selections.iter().enumerate() {
        let lines = selection.lines();
        for (at, points) in rank::points(lines, goal).into_iter().enumerate() {
            for (width, discount) in WIDTHS {
                if points - discount > LEAST_POINTS {
                    wishes.push((points - discount, stream, at, width));
                }
                if lines[at].text.len() <= width {
                    break;
                }
            }
        }
    }
    wishes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut room = room.saturating_sub(selections.iter().map(Selection::least_bytes).sum());
    for (_, stream, at, width) in wishes {
        // With little room left, going on would only fill it with whichever lines happen to be short.
        if !selections[stream].take(at, width, &mut room) && room < 100 {
            break;
        }
    }
    selections.map(|selection| selection.render())
}
