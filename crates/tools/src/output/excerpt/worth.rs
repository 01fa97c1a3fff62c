//! What each line is worth by itself, before its neighbours are looked at.
//!
//! The first line that is labelled as a failure is worth 100 points. The other figures here and in `rank` are on that
//! scale, and were chosen by measuring what arrives of real logs.

use std::collections::HashMap;
use std::hash::Hash;

use super::line::Line;
use super::signs::{Signs, Verdict};

/// A line's points in each of its roles.
#[derive(Clone, Copy, Debug)]
pub(super) struct Worth {
    /// What it is worth alone. The lines round it get a share.
    pub(super) alone: f32,
    /// What is added to the share that it gets from another line.
    pub(super) as_context: f32,
    /// What a share loses on its way past this line.
    pub(super) distance: f32,
}

/// Counts things, and gives each count as the number of its doublings: 0 for one, 1 for two, 2 for four.
pub(super) struct Tally<T>(HashMap<T, f32>);

impl<T: Hash + Eq> Tally<T> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    pub(super) fn add(&mut self, thing: T) -> f32 {
        self.0.entry(thing).and_modify(|count| *count += 1.0).or_insert(1.0).log2()
    }

    fn get(&self, thing: &T) -> f32 {
        self.0.get(thing).map_or(0.0, |count| count.log2())
    }
}

pub(super) fn worths<'a>(lines: &[Line<'a>], signs: &[Signs]) -> Vec<Worth> {
    let mut all_shapes = Tally::new();
    let mut lines_left = 0.0;
    for signs in signs {
        all_shapes.add(signs.shape);
        lines_left += 1.0;
    }
    let (mut texts, mut shapes, mut openings) = (Tally::new(), Tally::new(), Tally::new());
    let worth = |(line, signs): (&Line<'a>, &Signs)| {
        lines_left -= 1.0;
        if line.is_blank() {
            // A blank line is shown only between two lines that are.
            return Worth { alone: 0.0, as_context: f32::NEG_INFINITY, distance: 1.0 };
        }
        let (copies, alike) = (texts.add(line.text.trim_ascii()), shapes.add(signs.shape));
        let from_end = f32::log2(1.0 + lines_left / 50.0);
        let alone = if signs.verdict == Verdict::Failed {
            // Only a new shape counts for its opening. So one odd message among a hundred that are alike keeps its
            // points, while a hundred failures that differ only in their tests' names lose them in turn.
            let others = if alike > 0.0 { openings.get(&signs.opening) } else { openings.add(signs.opening) };
            (if signs.has_log_level { 85.0 } else { 100.0 }) - 8.0 * alike - 6.0 * others - 4.0 * from_end
        } else {
            suspicion(signs) - if signs.has_place { 5.0 } else { 3.0 } * alike - 6.0 * from_end
        };
        let width = u8::try_from(line.text.len()).unwrap_or(u8::MAX);
        let logged = if line.is_logged { 1.0 } else { 0.0 };
        Worth {
            alone: alone + if signs.has_own_place() { 5.0 } else { 0.0 } - 4.0 * copies - 20.0 * logged,
            as_context: relevance(signs) - 2.0 * copies - 0.5 * all_shapes.get(&signs.shape) - 10.0 * logged,
            distance: if signs.verdict == Verdict::Passed { 17.0 } else { 1.0 + f32::from(width) / 125.0 },
        }
    };
    lines.iter().zip(signs).map(worth).collect()
}

/// The points of a line that is not labelled as a failure.
fn suspicion(signs: &Signs) -> f32 {
    match signs.verdict {
        Verdict::Passed => 0.0,
        Verdict::Information => 20.0,
        Verdict::Warning => 50.0,
        _ if signs.starts_with_place => 80.0,
        Verdict::Mention => 70.0,
        Verdict::Trouble => 60.0,
        _ if signs.has_own_place() => 50.0,
        _ => 30.0,
    }
}

/// Near a failure, its place and its values matter most, and other tests' results least.
fn relevance(signs: &Signs) -> f32 {
    match signs.verdict {
        Verdict::Passed => -30.0,
        Verdict::Warning => -15.0,
        _ if signs.has_own_place() => 15.0,
        _ if signs.is_in_library => -5.0,
        Verdict::Trouble | Verdict::Mention => 5.0,
        _ => 0.0,
    }
}
