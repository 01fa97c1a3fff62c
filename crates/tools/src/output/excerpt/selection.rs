//! The lines taken from one stream, what they cost, and their text with a mark for every gap.

use std::fmt::Write;

use super::line::{LEAST_LINE_BYTES, Line, lines};
use super::sieve::{Passage, Sieve};
use crate::output::window::decode;

pub(super) struct Selection<'a> {
    lines: Vec<Line<'a>>,
    /// For each line, the width at which it is shown, or 0.
    widths: Vec<usize>,
    /// Stands for a line after the last.
    end: Line<'a>,
    /// The most that a mark for whole lines takes.
    gap_bytes: usize,
    /// The most that any other mark takes.
    cut_bytes: usize,
}

impl<'a> Selection<'a> {
    pub(super) fn new(stream: &Sieve, parts: &'a [Passage]) -> Self {
        let lines = lines(parts, stream.len());
        let end = Line { offset: stream.len(), index: stream.line_count(), ..Line::default() };
        let (gap_bytes, cut_bytes) = (mark(end.index + 1, "line").len() + 1, mark(end.offset + 1, "byte").len() + 2);
        Self { widths: vec![0; lines.len()], lines, end, gap_bytes, cut_bytes }
    }

    pub(super) fn lines(&self) -> &[Line<'a>] {
        &self.lines
    }

    /// What it takes with no line taken.
    pub(super) fn least_bytes(&self) -> usize {
        if self.end.index == 0 { 0 } else { self.gap_bytes }
    }

    /// Takes a line, or widens one that was taken, if that fits in `room`. Says whether it did.
    pub(super) fn take(&mut self, at: usize, width: usize, room: &mut usize) -> bool {
        let line = &self.lines[at];
        // A new line splits its gap in two, unless it touches a line that was taken or an end of the stream.
        let (cost, refund) = if self.widths[at] == 0 {
            let is_taken = |at: usize| self.widths[at] > 0;
            let joins_before = line.index == 0 || at > 0 && is_taken(at - 1) && line.follows(&self.lines[at - 1]);
            let joins_after = match self.lines.get(at + 1) {
                Some(next) => is_taken(at + 1) && next.follows(line),
                None => self.end.follows(line),
            };
            (self.gap_bytes, self.gap_bytes * (usize::from(joins_before) + usize::from(joins_after)))
        } else {
            (0, self.bytes(line, self.widths[at]))
        };
        let Some(left) = (*room + refund).checked_sub(cost + self.bytes(line, width)) else { return false };
        (*room, self.widths[at]) = (left, width);
        true
    }

    fn bytes(&self, line: &Line<'_>, width: usize) -> usize {
        let bytes = |piece: Line<'_>| {
            decode(piece.text).len() + self.cut_bytes * (usize::from(piece.lacks_start) + usize::from(piece.lacks_end))
        };
        (line.shortened(width).map(bytes).sum::<usize>() + 1).max(LEAST_LINE_BYTES)
    }

    pub(super) fn render(&self) -> String {
        let taken = self.lines.iter().zip(&self.widths).filter(|&(_, &width)| width > 0);
        let mut text = String::new();
        // The offset and the line that come next in the stream, and whether the text ends within a line.
        let (mut offset, mut index, mut is_within_line) = (0, 0, false);
        for piece in taken.flat_map(|(line, &width)| line.shortened(width)).chain([self.end]) {
            if is_within_line || piece.lacks_start {
                text.push_str(&mark(piece.offset - offset, "byte"));
                text.extend((!piece.lacks_start).then_some('\n'));
            } else if piece.index > index {
                let _ = writeln!(text, "{}", mark(piece.index - index, "line"));
            }
            is_within_line = piece.lacks_end;
            (offset, index) = (piece.end() + usize::from(!is_within_line), piece.index + 1);
            if piece.index < self.end.index {
                text.push_str(&decode(piece.text));
                text.extend((!is_within_line).then_some('\n'));
            }
        }
        text
    }
}

fn mark(count: usize, unit: &str) -> String {
    format!("[... {count} {unit}{} cut]", if count == 1 { "" } else { "s" })
}
