//! Gives each line of a stream its points. A line has the most that any one rule here gives it.

use super::Goal;
use super::line::Line;
use super::signs::{Signs, Verdict};
use super::worth::{Tally, Worth, worths};

/// How the lines start that we add to a tool's stderr.
pub(in crate::output) const NOTE_START: &str = "[toolbang: ";

/// A gap of this many bytes would take about as much room to mark as to show.
const SHORTEST_GAP: usize = 30;

pub(super) fn points(lines: &[Line<'_>], goal: Goal) -> Vec<f32> {
    let signs: Vec<Signs> = lines.iter().map(|line| Signs::of(line.message())).collect();
    let mut ranking = Ranking { lines, signs: &signs, points: vec![0.0; lines.len()] };
    match goal {
        Goal::Failures => {
            let worths = worths(lines, &signs);
            ranking.share_with_neighbours(&worths);
            ranking.share_by_indentation(&worths);
            ranking.share_with_places(&worths);
            ranking.keep_last_lines(3);
        }
        Goal::Verdict => ranking.keep_last_lines(5),
    }
    ranking.keep_totals();
    ranking.close_short_gaps();
    ranking.keep_notes();
    ranking.points
}

struct Ranking<'a> {
    lines: &'a [Line<'a>],
    signs: &'a [Signs],
    points: Vec<f32>,
}

impl Ranking<'_> {
    fn raise(&mut self, at: usize, points: f32) {
        self.points[at] = self.points[at].max(points);
    }

    /// Whether text was lost before this line, so that the line before it is not its neighbour.
    fn starts_passage(&self, at: usize) -> bool {
        at > 0 && !self.lines[at].follows(&self.lines[at - 1])
    }

    /// A line's worth fades over the lines after it, and twice as fast over those before. The two ends of the stream
    /// have a worth too, as that is where a program says what it does and how it ended.
    fn share_with_neighbours(&mut self, worths: &[Worth]) {
        let mut share = 45.0;
        for (at, worth) in worths.iter().enumerate() {
            share = if self.starts_passage(at) { 0.0 } else { share - worth.distance };
            self.raise(at, worth.alone.max(share + worth.as_context));
            share = share.max(worth.alone - 8.0);
        }
        let (mut share, mut share_of_end) = (0.0_f32, 90.0);
        for (at, worth) in worths.iter().enumerate().rev() {
            (share, share_of_end) = (share - 2.0 * worth.distance, share_of_end - worth.distance);
            self.raise(at, share.max(share_of_end) + worth.as_context);
            share = if self.starts_passage(at) { 0.0 } else { share.max(worth.alone - 10.0) };
        }
    }

    /// What is indented under a failure belongs to it. A failure in turn needs the headings that it is indented under,
    /// which may be all that names its file or its suite.
    fn share_by_indentation(&mut self, worths: &[Worth]) {
        struct Heading {
            at: usize,
            indent: usize,
            share: f32,
        }
        let mut headings: Vec<Heading> = Vec::new();
        for (at, worth) in worths.iter().enumerate() {
            if self.starts_passage(at) {
                headings.clear();
            }
            let signs = &self.signs[at];
            let is_another_result = matches!(signs.verdict, Verdict::Warning | Verdict::Passed);
            let Some(indent) = self.indent(at).filter(|_| !is_another_result) else { continue };
            headings.truncate(headings.partition_point(|heading| heading.indent < indent));
            if signs.verdict == Verdict::Failed || signs.has_place {
                headings.iter().rev().take(3).for_each(|heading| self.raise(heading.at, worth.alone));
            }
            let share = headings.last_mut().map_or(0.0, |heading| {
                heading.share -= 0.4;
                heading.share
            });
            self.raise(at, share - 4.0 + worth.as_context);
            headings.push(Heading { at, indent, share: share.max(worth.alone) });
        }
    }

    /// How far a line is indented, unless it is blank. A tag that it shares with a neighbour, such as `[web]` or
    /// `api:test:`, comes before the indentation.
    fn indent(&self, at: usize) -> Option<usize> {
        let tag = |at: usize| {
            let word = self.lines.get(at)?.text.split(|&byte| byte == b' ').next()?;
            matches!(word, [.., b']' | b':']).then_some(word)
        };
        let shared = tag(at).filter(|&own| [tag(at.wrapping_sub(1)), tag(at + 1)].contains(&Some(own)));
        let text = &self.lines[at].text[shared.map_or(0, |tag| tag.len() + 1).min(self.lines[at].text.len())..];
        text.iter().position(|byte| !byte.is_ascii_whitespace())
    }

    /// The first place after a failure is that failure's, however long a diff comes between them.
    fn share_with_places(&mut self, worths: &[Worth]) {
        let mut share = 0.0_f32;
        for (at, worth) in worths.iter().enumerate() {
            share = match self.signs[at].verdict {
                Verdict::Failed => share.max(worth.alone),
                Verdict::Passed => 0.0,
                _ => share - 0.2 * worth.distance,
            };
            if self.signs[at].has_own_place() {
                self.raise(at, std::mem::take(&mut share) - 1.0);
            }
        }
    }

    fn keep_last_lines(&mut self, count: usize) {
        let (lines, mut points) = (self.lines, 130.0);
        for at in (0..lines.len()).rev().filter(|&at| !lines[at].is_blank()).take(count) {
            self.raise(at, points);
            points -= 15.0;
        }
    }

    /// The later totals come first, since they often sum up the earlier ones.
    fn keep_totals(&mut self) {
        let (mut shapes, mut points) = (Tally::new(), 115.0);
        for (at, signs) in self.signs.iter().enumerate().rev() {
            if signs.has_totals && signs.verdict != Verdict::Passed && !self.lines[at].is_logged {
                let alike = shapes.add(signs.shape);
                self.raise(at, points - 22.0 * alike);
                points -= if alike > 0.0 { 0.0 } else { 3.0 };
            }
        }
    }

    /// The lines of a short gap come just after the lesser of the two lines round it. A gap at an end has only one.
    fn close_short_gaps(&mut self) {
        for first in 0..self.lines.len() {
            let mut bytes = 0;
            for last in first..self.lines.len() {
                bytes += self.lines[last].least_bytes();
                if bytes > SHORTEST_GAP {
                    break;
                }
                let sides = [first.wrapping_sub(1), last + 1].into_iter().filter_map(|at| self.points.get(at).copied());
                let points = sides.reduce(f32::min).unwrap_or_default() - 0.01;
                (first..=last).for_each(|at| self.raise(at, points));
            }
        }
    }

    /// Our own lines come at the end of a stream, and go before all else. One may follow a line that a tool left
    /// unfinished.
    fn keep_notes(&mut self) {
        for (at, points) in (0..self.lines.len()).rev().zip([3_000.0, 2_000.0, 1_000.0]) {
            if memchr::memmem::find(self.lines[at].text, NOTE_START.as_bytes()).is_some() {
                self.raise(at, points);
            }
        }
    }
}
