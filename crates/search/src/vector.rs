//! Embedding vectors. The closer two texts are in meaning, the smaller the angle between their vectors.

/// The width of the model's output.
pub(crate) const DIMENSIONS: usize = 384;

/// A vector of length one.
pub(crate) struct Vector([f32; DIMENSIONS]);

impl Vector {
    /// The weighted mean of `rows`, scaled to length one.
    pub(crate) fn mean(rows: impl IntoIterator<Item = ([f32; DIMENSIONS], f32)>) -> Self {
        let mut sum = Self([0.0; DIMENSIONS]);
        for (row, weight) in rows {
            sum.0.iter_mut().zip(&row).for_each(|(total, value)| *total += weight * value);
        }
        let length = sum.similarity(&sum).sqrt().max(f32::EPSILON);
        Self(sum.0.map(|value| value / length))
    }

    /// The cosine of the angle between the two.
    pub(crate) fn similarity(&self, other: &Self) -> f32 {
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; 16];
        for (ours, theirs) in self.0.as_chunks::<16>().0.iter().zip(other.0.as_chunks::<16>().0) {
            for lane in 0..16 {
                sums[lane] += ours[lane] * theirs[lane];
            }
        }
        sums.iter().sum()
    }
}

/// A vector of any length, rounded to four bits a value. It takes an eighth of the space and ranks as well.
#[derive(Debug, PartialEq)]
pub(crate) struct QuantizedVector {
    /// The difference between two neighbouring levels.
    step: f32,
    /// Two levels in each byte, the first in the low bits.
    levels: [u8; DIMENSIONS / 2],
}

impl QuantizedVector {
    /// The size of what [`bytes`](Self::bytes) returns.
    pub(crate) const BYTES: usize = size_of::<f32>() + DIMENSIONS / 2;
    /// The level that stands for zero. There are as many levels above it as below.
    const ZERO: f32 = 7.0;

    pub(crate) fn new(values: &[f32; DIMENSIONS]) -> Self {
        let step = values.iter().map(|value| value.abs()).fold(f32::EPSILON, f32::max) / Self::ZERO;
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a level is from 0 to 14")]
        let level = |index: usize| (values[index] / step + Self::ZERO).round() as u8;
        Self { step, levels: std::array::from_fn(|byte| level(2 * byte) | level(2 * byte + 1) << 4) }
    }

    pub(crate) fn values(&self) -> [f32; DIMENSIONS] {
        let value = |level: u8| (f32::from(level) - Self::ZERO) * self.step;
        let mut values = [0.0; DIMENSIONS];
        for (pair, byte) in values.as_chunks_mut().0.iter_mut().zip(&self.levels) {
            *pair = [value(byte & 0xf), value(byte >> 4)];
        }
        values
    }

    pub(crate) fn bytes(&self) -> impl Iterator<Item = u8> {
        self.step.to_le_bytes().into_iter().chain(self.levels)
    }

    /// Returns `None` if `bytes` have the wrong size.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (step, levels) = bytes.split_first_chunk()?;
        Some(Self { step: f32::from_le_bytes(*step), levels: levels.try_into().ok()? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_stored_value_is_off_by_half_a_step_at_most(values in prop::collection::vec(-9.0..9.0_f32, DIMENSIONS)) {
            let bytes: Vec<u8> = QuantizedVector::new(values.as_slice().try_into().unwrap()).bytes().collect();
            let stored = QuantizedVector::from_bytes(&bytes).unwrap();
            prop_assert!(stored.step <= 9.0 / 7.0);
            for (before, after) in values.iter().zip(stored.values()) {
                prop_assert!((before - after).abs() <= 0.501 * stored.step);
            }
        }
    }
}
